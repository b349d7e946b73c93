//! Trials on this machine.

use std::{collections::BTreeMap, time::Instant};

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;

use super::{
    Event, Rig, Stop, TrialOutcome, TrialRequest,
    build::Executor,
    cleanup::{self, tear_down},
    failures::{DiskFailure, FailureWatch},
    hooks,
    journal::{Journal, OpenTrial},
    live::LiveStack,
    rehearsal, watchdog,
    workloads::Measurer,
};
use crate::{
    host::{ChildChannel, files},
    model::{ArrayState, Disk, Fault, Hooks, Site, Status, Token, Trial, Workload},
    scratch::{Scratch, loops, state},
    stack::{Action, Job, Phase, Stack, Subject, Usage, design},
};

pub struct Local {
    journal: Journal,
    members: Vec<Scratch>,
    watchdog: Option<ChildChannel>,
}

impl Local {
    /// For directories, which are measured as they are.
    pub fn without_devices() -> Result<Self> {
        Ok(Self { journal: Journal::begin()?, members: Vec::new(), watchdog: None })
    }

    pub fn on_scratch(members: Vec<Scratch>) -> Result<Self> {
        Self { members, ..Self::without_devices()? }.enrolled()
    }

    pub fn on_loops(disks: &[Disk]) -> Result<Self> {
        state::require_root("a sweep on loop devices")?;
        let mut local = Self::without_devices()?;
        match (1..)
            .zip(disks)
            .map(|(number, disk)| loops::attach(local.journal.folder(), number, disk.size))
            .try_collect()
        {
            Ok(members) => local.members = members,
            Err(error) => return Box::new(local).finish().and(Err(error)),
        }
        local.enrolled()
    }

    fn enrolled(mut self) -> Result<Self> {
        self.journal.entries.members = self.members.iter().map(Scratch::entry).collect();
        self.journal.save()?;
        Ok(self)
    }

    fn build_and_measure(
        &mut self,
        (request, fails_early): (&TrialRequest, bool),
        trial: &mut Trial,
        tell: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let token = Token::random();
        let configuration = match request.rehearsal {
            true => rehearsal::shrink_members(&request.configuration),
            false => request.configuration.clone(),
        };
        let subject = design(&configuration, &request.disks, Usage::Trial(request.method))
            .map_err(Error::msg)?;
        let (stack, work_folder) = match &subject {
            Subject::Stack(stack) => (Some(&**stack), None),
            Subject::Directory(path) => (
                None,
                Some(std::path::absolute(path)?.join(format!(".raidsweep-{}", token.name()))),
            ),
        };
        let members = stack.map(|stack| stack.drives(&self.members)).unwrap_or_default();
        let marks = members.iter().map(|member| member.member().mark).collect();
        self.journal.entries.trial =
            Some(OpenTrial { token, marks, signing: false, pending: Vec::new(), work_folder });
        let mut steps = Vec::new();
        if let Some(stack) = stack {
            let site = &Site::default();
            let job = Job { fails_early, ..stack.trial_job(token, &request.workloads, site) };
            steps = stack.steps_for(job).map_err(Error::msg)?;
            let disks = members.iter().map(|member| member.device().to_string()).collect();
            trial.steps.extend(stack.describe(&steps, token, disks).into_iter().map(Into::into));
        }

        let live = LiveStack { token, stack, members: &members };
        let mut failures = FailureWatch::new();
        let (_key, key_file) = files::in_memory(&rand::random::<[u8; 32]>())?;
        let mut executor = Executor {
            key_file: &key_file,
            fullness_percent: None,
            live,
            journal: &mut self.journal,
            limit: request.timeout,
            tell,
            effective: BTreeMap::new(),
        };
        let mut built = if members.is_empty() { Ok(()) } else { executor.take_members() };
        for (done, step) in steps.iter().enumerate() {
            if built.is_ok() && step.phase != Phase::Workload {
                built = executor.build(step, &steps[..done]).map_err(|error| {
                    let is_mute =
                        matches!(step.action, Action::Mount { .. }) && Fault::of(&error).is_none();
                    match failures.last_words(live).filter(|_| is_mute) {
                        Some(words) => anyhow!("{error:#} The kernel said: {words}"),
                        None => error,
                    }
                });
            }
        }
        failures.needs_all_members = built.is_ok() && !fails_early;
        let outcome = built.and_then(|()| {
            let measurer = Measurer {
                executor: &mut executor,
                failures: &mut failures,
                request,
                subject: &subject,
                steps: &steps,
                is_cache_off: false,
                is_member_out: fails_early
                    || stack.is_some_and(|stack| stack.conditions.state == ArrayState::Degraded),
            };
            measurer.measure_all(&mut trial.measurements)
        });
        trial.effective =
            executor.effective.into_iter().chain(std::mem::take(&mut trial.effective)).collect();
        // A failing disk first shows as some step's or workload's error.
        outcome.map_err(|error| match failures.check(live) {
            Err(failure) if !Fault::is_interruption(&error) => failure.into(),
            _ => error,
        })
    }
}

/// The workloads of each stack that a trial builds, and whether its member fails at its creation.
/// There is one stack, unless its rebuilds need another.
fn builds(request: &TrialRequest) -> Vec<(TrialRequest, bool)> {
    let stack = Stack::of(&request.configuration, &request.disks, Usage::Trial(request.method));
    let is_apart = |workload: &Workload| {
        stack.as_ref().is_some_and(|stack| stack.needs_early_failure(workload))
    };
    let parts = [false, true].map(|fails_early| {
        let mut part = request.clone();
        part.workloads.retain(|workload| is_apart(workload) == fails_early);
        (part, fails_early)
    });
    parts.into_iter().filter(|(part, _)| !part.workloads.is_empty()).collect()
}

impl Rig for Local {
    fn trial(
        &mut self,
        request: &TrialRequest,
        tell: &mut dyn FnMut(Event),
    ) -> Result<TrialOutcome> {
        let runs_programs = request.hooks != Hooks::default()
            || request.workloads.iter().any(Workload::runs_programs);
        if runs_programs && self.watchdog.is_none() {
            self.watchdog = Some(watchdog::start(&self.journal)?);
        }
        let (start, mut trial) = (Instant::now(), request.blank_trial());
        let devices = self.members.iter().map(|member| member.device().clone()).collect_vec();
        let (mut measured, mut troubles) =
            (hooks::before(request, &devices, &self.journal), Vec::new());
        for (part, fails_early) in builds(request) {
            measured = measured
                .and_then(|()| self.build_and_measure((&part, fails_early), &mut trial, tell));
            tell(Event::Activity("teardown".into()));
            troubles = tear_down(&mut self.journal, &mut self.members, request.timeout, tell)
                .unwrap_or_else(|error| {
                    vec![anyhow!("{error:#}; once that is fixed, run `raidsweep clean`")]
                });
            if troubles.is_empty() && self.members.len() < devices.len() {
                troubles.push(anyhow!("a member has gone"));
            }
            if measured.is_err() || !troubles.is_empty() {
                break;
            }
        }
        let hooked = hooks::after(request, &devices, &self.journal, tell);
        trial.seconds = Some(start.elapsed().as_secs_f64());

        // The first error is the trial's. Those of the teardown come after it, never in its place.
        let teardown = troubles.iter().map(|error| format!("{error:#}")).join("; ");
        let teardown = (!teardown.is_empty()).then(|| format!("the teardown failed: {teardown}"));
        let Err(error) = measured.and(hooked) else {
            return Ok(TrialOutcome { trial: Some(trial), stop: teardown.map(Stop::Failure) });
        };
        if let Some(fault) = Fault::of(&error) {
            teardown.into_iter().for_each(|trouble| tell(Event::Warning(trouble)));
            return Ok(TrialOutcome { trial: None, stop: Some(Stop::Fault(fault.clone())) });
        }
        let stops = error.is::<DiskFailure>() || teardown.is_some();
        let reason = std::iter::once(format!("{error:#}")).chain(teardown).join("; then ");
        (trial.status, trial.reason) = (Status::Failed, Some(reason.clone()));
        Ok(TrialOutcome { trial: Some(trial), stop: stops.then_some(Stop::Failure(reason)) })
    }

    fn finish(self: Box<Self>) -> Result<()> {
        if self.journal.entries.trial.is_some() {
            // The stack would not come down, so the journal stays for `clean`.
            return Ok(());
        }
        cleanup::close(self.journal, self.members)?.into_iter().next().map_or(Ok(()), Err)
    }
}
