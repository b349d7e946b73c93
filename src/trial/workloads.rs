//! Runs a trial's workloads in a child process, which can be killed if it hangs.

use std::{
    fs::{self, File},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{
    Event, TrialRequest,
    build::Executor,
    failures::FailureWatch,
    hooks::{self, Lifetime},
};
use crate::{
    bench::BenchTarget,
    host::{ChildChannel, Heard, Program, mounts, processes, signals, syscalls, udev, zfs},
    measure::{
        Setup, Shell,
        loads::{self, Cache, Errand},
        worker::{Command, Reply},
    },
    model::{ArrayState, Load, Measurement, Method, TierKind, Workload},
    stack::{Action, Class, Phase, Port, Procedure, Stack, Step, Subject, Tiering, Write},
};

/// How often a silent worker's pool is looked at.
const LOOK_AFTER: Duration = Duration::from_secs(2);

pub struct Measurer<'a, 'b> {
    pub executor: &'a mut Executor<'b>,
    pub failures: &'a mut FailureWatch,
    pub request: &'a TrialRequest,
    pub subject: &'a Subject,
    pub steps: &'a [Step],
    /// Whether files' data is being kept out of the stack's own caches.
    pub is_cache_off: bool,
    /// Whether the member that a rebuild would be about is out of the stack.
    pub is_member_out: bool,
}

impl<'b> Measurer<'_, 'b> {
    /// However it ends, nothing that it started is left to hold the stack.
    pub fn measure_all(mut self, measurements: &mut Vec<Measurement>) -> Result<()> {
        let shell = self.shell()?;
        let measured = hooks::after_mount(self.request, &shell)
            .and_then(|()| self.run_workloads(&shell, measurements));
        if self.runs_programs() {
            let survivors = hooks::survivors(&shell.tag.end_all());
            survivors.into_iter().for_each(|text| (self.executor.tell)(Event::Warning(text)));
        }
        measured
    }

    fn stack(&self) -> Option<&'b Stack> {
        self.executor.live.stack
    }

    fn runs_programs(&self) -> bool {
        let TrialRequest { hooks, workloads, .. } = self.request;
        !hooks.after_mount.is_empty() || workloads.iter().any(Workload::runs_programs)
    }

    /// For `after_mount` and the workloads, which are told of the stack.
    fn shell(&self) -> Result<Shell> {
        let live = self.executor.live;
        let devices = live.devices();
        let mount = match self.subject {
            Subject::Stack(stack) if stack.filesystem.kind.is_raw() => Default::default(),
            Subject::Stack(_) => live.mount_point(),
            Subject::Directory(path) => std::path::absolute(path)?,
        };
        let array = devices.of_class(Class::Array).last().map(ToString::to_string);
        Ok(hooks::shell(
            self.request,
            [Port::MEMBERS, Port::FAST].map(|port| devices.of(port)),
            Lifetime::Stack.tag(self.executor.journal)?,
        )
        .with("mount", mount.display())
        .with("array", array.unwrap_or_default()))
    }

    fn run_workloads(&mut self, shell: &Shell, measurements: &mut Vec<Measurement>) -> Result<()> {
        let live = self.executor.live;
        let target = self.target()?;
        let raw = matches!(target, BenchTarget::Device { .. });
        // Each close after writing would have udev run its rules, which may reset the scheduler.
        let is_bare = self.stack().is_some_and(|stack| stack.top() == Port::MEMBERS);
        let members = live.members.iter().map(|member| member.device());
        let _quiet = udev::keep_away(members.filter(|_| raw && is_bare))?;
        let mut worker = ChildChannel::start(&Program::myself("worker"), None)?;
        let (stack, rehearsal) = (self.stack(), self.request.rehearsal);
        let data = Workload::space_behind_tier(&self.request.workloads);
        let tiering = stack.and_then(|stack| stack.tiering.as_ref());
        let cache = tiering.filter(|_| !rehearsal).and_then(|it| {
            Some(Cache { size: it.tested_cache(&self.request.workloads)?, granule: it.granule() })
        });
        worker.say(&Setup {
            cache,
            has_log_device: tiering.is_some_and(|it| it.is_on_zfs && it.tier.has(TierKind::Log)),
            target: target.clone(),
            engine: self.request.engine,
            method: self.request.method,
            parity_stripe: stack.and_then(Stack::parity_stripe),
            has_own_pool: stack.is_some_and(|stack| stack.filesystem.kind.is_zfs()),
            gauge: stack.and_then(Stack::repair).map(|repair| repair.gauge),
            lap: stack.and_then(|stack| stack.lap(data)),
            shell: shell.clone(),
        })?;
        let runs = |one: &&Workload| {
            stack.is_none_or(|stack| stack.can_run(one)) && !(rehearsal && one.runs_programs())
        };
        for workload in self.request.workloads.iter().filter(runs).sorted_by_key(|one| one.task()) {
            (self.executor.tell)(Event::Activity(workload.name.clone()));
            let kills = processes::out_of_memory_kills();
            let measured = match self.measure(&mut worker, workload) {
                Ok(measured) => measured,
                Err(mut error) => {
                    if processes::out_of_memory_kills() > kills {
                        error = error.context("the kernel killed a process for lack of memory");
                    }
                    if workload.runs_programs() {
                        // A worker that is killed cannot clean up itself.
                        drop(worker);
                        if let Err(trouble) = loads::clean_up(workload, &target, shell) {
                            (self.executor.tell)(Event::Warning(format!("{trouble:#}")));
                        }
                    }
                    self.abandon_filesystem();
                    return Err(error.context(workload.name.clone()));
                }
            };
            self.failures.check(live)?;
            let mut tuning = self.steps.iter().filter(|step| step.phase == Phase::Tune);
            tuning.try_for_each(|step| self.executor.verify(step))?;
            measurements.extend(measured);
        }
        Ok(())
    }

    fn target(&mut self) -> Result<BenchTarget> {
        let live = self.executor.live;
        let folder = match self.stack() {
            Some(stack) if stack.filesystem.kind.is_raw() => {
                let top = stack.top();
                let authorised = live.authorise(&[Write::Exclusive(top)])?;
                let device = authorised.first(top)?.device();
                let offset = live.member(device).map_or(0, |member| member.interior().start);
                let path = Some(live.mount_point()).filter(|link| link.is_symlink());
                return Ok(BenchTarget::Device { path: path.unwrap_or(device.node()), offset });
            }
            Some(_) => live.mount_point().join("bench"),
            None => {
                self.executor.journal.save()?;
                self.executor
                    .journal
                    .trial()?
                    .work_folder
                    .clone()
                    .context("the trial has no directory")?
            }
        };
        let made = fs::DirBuilder::new().mode(0o700).create(&folder);
        made.with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(BenchTarget::Folder(folder))
    }

    fn measure(
        &mut self,
        worker: &mut ChildChannel,
        workload: &Workload,
    ) -> Result<Vec<Measurement>> {
        let (mut start, limit) = (Instant::now(), self.request.timeout);
        let (off_to_prepare, off_to_time) = self.cache_is_off(workload)?;
        let tiering = self.stack().and_then(|stack| stack.tiering.as_ref());
        if off_to_time
            && workload.task().is_none()
            && tiering.is_some_and(|it| it.tier.has(TierKind::L2arc))
        {
            bail!(Tiering::starves_l2arc(workload));
        }
        self.switch_cache(off_to_prepare)?;
        let mut first_pass = true;
        let repair = self.stack().and_then(Stack::repair);
        let procedure = workload.task().and_then(|task| repair.as_ref()?.procedure(task));
        worker.say(&Command::Measure(workload.clone()))?;
        loop {
            match worker.hear(limit.saturating_sub(start.elapsed()).min(LOOK_AFTER))? {
                Heard::Message(Reply::Errand(errand)) => {
                    let paused = Instant::now();
                    match errand {
                        Errand::Evict => self.evict_metadata()?,
                        Errand::FailMember => {
                            procedure.map_or(Ok(()), |it| self.fail_member(it))?
                        }
                        Errand::Start if std::mem::take(&mut first_pass) => {
                            self.switch_cache(off_to_time)?;
                            self.start_workload(procedure)?;
                        }
                        Errand::Start => {}
                        Errand::Rest(rests) => self.rest_tier(rests, off_to_time)?,
                        Errand::Keep(text) => {
                            let workload = workload.name.clone();
                            (self.executor.tell)(Event::Printed { workload, text })
                        }
                    }
                    // Waiting for an earlier rebuild is not the workload's time.
                    start += paused.elapsed();
                }
                Heard::Message(Reply::Measured(measured)) if let Some(procedure) = procedure => {
                    // What has ended by itself cannot be stopped.
                    procedure.stop.iter().for_each(|step| drop(self.executor.apply(step)));
                    return Ok(measured);
                }
                Heard::Message(Reply::Measured(measured)) => {
                    let fullness_percent = self.executor.fullness_percent;
                    let measured =
                        measured.into_iter().map(|one| Measurement { fullness_percent, ..one });
                    return measured.map(|one| self.confirm_rebuild(one)).collect();
                }
                Heard::Message(Reply::Failed(cause)) => bail!(cause),
                Heard::HungUp => bail!("the benchmark process died"),
                Heard::Silence if zfs::is_suspended(&self.executor.live.token.name()) => {
                    bail!("ZFS has suspended the pool")
                }
                Heard::Silence if start.elapsed() < limit => continue,
                Heard::Silence => {
                    bail!(
                        "it ran into the time limit of {}; `timeout:` sets it",
                        humantime::format_duration(limit)
                    )
                }
            }
            worker.say(&Command::Proceed)?;
        }
    }

    /// Whether data is kept out of ZFS's ARC while a workload is prepared, and while it is timed.
    fn cache_is_off(&self, workload: &Workload) -> Result<(bool, bool)> {
        let is_current = self.request.method == Method::Current;
        // A server keeps the pool from being exported, so what is prepared must not get in at all.
        let has_hook = !self.request.hooks.after_mount.is_empty();
        let may_be_held = has_hook || matches!(workload.load, Load::Command(_));
        // Before 2.3 ZFS caches in spite of O_DIRECT. We cannot choose fio's requests, nor empty the
        // ARC between passes while a server runs.
        let is_held = has_hook && self.is_held()?;
        let is_uncontrolled = !is_current || is_held || matches!(workload.load, Load::Fio(_));
        // Nor can the ARC be emptied between the passes of a load beside it. A command keeps its
        // cache on every stack, and a buffered load that is timed needs the ARC to read ahead.
        let is_accompanied = is_current
            && workload.beside.as_ref().is_some_and(|one| !matches!(one.load, Load::Command(_)));
        let to_time = workload.is_direct() && (is_uncontrolled || is_accompanied)
            || workload.task().is_some() && is_accompanied;
        Ok((to_time || is_current && may_be_held, to_time))
    }

    /// A server that runs on the filesystem keeps it from being mounted anew.
    fn is_held(&self) -> Result<bool> {
        Ok(self.runs_programs() && Lifetime::Stack.tag(self.executor.journal)?.is_running())
    }

    fn switch_cache(&mut self, is_off: bool) -> Result<()> {
        let changes = std::mem::replace(&mut self.is_cache_off, is_off) != is_off;
        let steps = self.stack().filter(|_| changes).map(|stack| stack.caching(is_off));
        steps.iter().flatten().try_for_each(|step| self.executor.apply(step))
    }

    /// An L2ARC is fed from the ARC, so that goes back to work with it.
    fn rest_tier(&mut self, rests: bool, is_cache_off_to_time: bool) -> Result<()> {
        if !rests {
            self.switch_cache(is_cache_off_to_time)?;
        }
        let steps = self.stack().map(|stack| stack.resting(rests, self.executor.live.token));
        steps.iter().flatten().try_for_each(|step| self.executor.apply(step))
    }

    fn evict_metadata(&mut self) -> Result<()> {
        let is_held = self.is_held()?;
        let Some(stack) = self.stack().filter(|_| !is_held) else {
            // Where this is not allowed, the counters show it and the figure is flagged.
            mounts::drop_caches().ok();
            if self.is_cache_off {
                zfs::await_eviction();
            }
            return Ok(());
        };
        // Closing a raw device has udev read it, and it must not be taken away from under that.
        if stack.filesystem.kind.is_raw() {
            udev::settle();
        }
        stack.eviction().iter().try_for_each(|step| self.executor.apply(step))
    }

    fn rebuilds(&self) -> bool {
        self.stack().is_some_and(|stack| stack.conditions.state == ArrayState::Rebuilding)
    }

    fn fail_member(&mut self, procedure: &Procedure) -> Result<()> {
        if procedure.fail.is_empty() {
            return Ok(());
        }
        self.failures.needs_all_members = false;
        // A hook's server would keep the filesystem mounted. Only rebuilds are still to come.
        if procedure.fail.iter().any(|step| step.action == Action::Unmount) && self.is_held()? {
            Lifetime::Stack.tag(self.executor.journal)?.end_all();
        }
        // The rebuild that is about to start puts it back in.
        let is_out = std::mem::take(&mut self.is_member_out);
        procedure.fail.iter().filter(|_| !is_out).try_for_each(|step| self.executor.apply(step))
    }

    fn start_workload(&mut self, procedure: Option<&Procedure>) -> Result<()> {
        let usual = self.steps.iter().filter(|step| step.phase == Phase::Workload).collect();
        let steps: Vec<_> = procedure.map_or(usual, |procedure| procedure.start.iter().collect());
        steps.into_iter().try_for_each(|step| self.executor.apply(step))
    }

    fn confirm_rebuild(&self, measurement: Measurement) -> Result<Measurement> {
        // A rehearsal's members are too small to outlast anything.
        let cut_short =
            self.rebuilds() && !self.request.rehearsal && measurement.rebuild_bytes_per_s.is_none();
        ensure!(
            !cut_short,
            "the rebuild ended before the measurement did; raise `member_size`, or shorten the \
             workload"
        );
        Ok(measurement)
    }

    /// Lets the unmount skip writing out gigabytes that nobody will read.
    fn abandon_filesystem(&self) {
        let live = self.executor.live;
        if signals::check().is_err()
            && let Ok(root) = File::open(live.mount_point())
            && let Ok(authorised) = live.authorise(&[Write::Shared(Port::MOUNTED)])
            && let Ok(number) =
                authorised.first(Port::MOUNTED).and_then(|one| one.device().number())
            && root.metadata().is_ok_and(|status| status.dev() == number)
        {
            syscalls::shut_down_filesystem(&root).ok();
        }
    }
}
