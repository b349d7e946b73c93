//! Keeps a result folder worth looking at while its run goes on: the log, the state and the page.

use std::{
    io,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Error, Result};

use super::{destination::Destination, output, publish};
use crate::{
    model::{Fault, Trial, Workload, roughly},
    run::Tally,
    store::{Failure, Life, Logbook, Results, RunState},
    trial::Event,
};

/// Refreshing the page may take this long in all, and beyond that this share of the run's time.
const REFRESHING: (Duration, f64) = (Duration::from_millis(500), 0.05);

pub struct Watch<'a> {
    logbook: Logbook,
    destination: &'a Destination,
    workloads: &'a [Workload],
    run: RunState,
    start: Instant,
    spent_refreshing: Duration,
    has_complained: bool,
}

impl<'a> Watch<'a> {
    pub fn begin(
        destination: &'a Destination,
        workloads: &'a [Workload],
        host: &str,
        tally: Tally,
        phase: &str,
    ) -> Result<Self> {
        let mut watch = Self {
            logbook: Logbook::open(&destination.folder)?,
            destination,
            workloads,
            run: RunState {
                state: Life::Running,
                host: Some(host.into()),
                pid: Some(std::process::id()),
                started_at: Some(SystemTime::now()),
                ..RunState::default()
            },
            start: Instant::now(),
            spent_refreshing: Duration::ZERO,
            has_complained: false,
        };
        watch.count(tally);
        let arguments = std::env::args_os().skip(1).collect::<Vec<_>>().join(" ".as_ref());
        watch.note(&format!("{} on {host}: {}", Trial::OUR_TOOL, arguments.display()));
        watch.enter(&phase.to_lowercase());
        Ok(watch)
    }

    pub fn see(&mut self, event: &Event) {
        match event {
            Event::TrialStarted { label, repeat, done, total, forecast } => {
                let trial = format!("{label}, repeat {repeat}");
                let left = roughly(forecast.seconds_left());
                self.count(Tally { done: *done, total: *total, forecast: *forecast });
                self.note(&format!("trial {} of {total}: {trial}; about {left} left", done + 1));
                self.run.trial = Some(trial);
                self.refresh_page();
                self.enter("preparing");
            }
            Event::Activity(phase) => self.enter(phase),
            Event::Advance { phase, percent } => self.advance(phase, *percent),
            Event::Echo(line) => self.note(&format!("    {line}")),
            Event::Printed { .. } => {}
            Event::Warning(text) => self.note(&format!("warning: {text}")),
            Event::TrialEnded { failure } => {
                let trial = self.run.trial.take().unwrap_or_default();
                match failure.clone() {
                    Some(reason) => {
                        self.note(&format!("failed: {trial}: {reason}"));
                        self.run.failures.push(Failure { trial, reason });
                    }
                    None => self.note(&format!("done: {trial}")),
                }
                (self.run.done, self.run.phase) =
                    (self.run.done + 1, Some("between trials".into()));
                self.publish();
            }
        }
    }

    /// `error` is what kept the run from its end. A failed trial alone is none.
    pub fn end(&mut self, done: usize, error: Option<&Error>) {
        self.run.done = done;
        self.run.error = error.map(|error| format!("{error:#}"));
        self.run.state = match error {
            None => Life::Finished,
            Some(error) if Fault::is_interruption(error) => Life::Interrupted,
            Some(_) => Life::Stopped,
        };
        if error.is_none() {
            self.run.total = done;
        }
        (self.run.trial, self.run.phase, self.run.phase_percent) = (None, None, None);
        self.note(&error.map_or("finished".into(), |error| format!("stopped: {error:#}")));
        self.publish();
    }

    fn count(&mut self, Tally { done, total, forecast }: Tally) {
        (self.run.done, self.run.total, self.run.forecast) = (done, total, Some(forecast));
    }

    fn enter(&mut self, phase: &str) {
        // A workload's own commands are timed, so they are logged from here, beforehand.
        let workload = self.workloads.iter().find(|one| one.name == phase);
        self.note(&workload.map_or(format!("  {phase}"), |one| format!("  {phase}: {one}")));
        (self.run.phase, self.run.phase_percent) = (Some(phase.into()), None);
        self.publish();
    }

    fn advance(&mut self, phase: &str, percent: u64) {
        if self.run.phase.as_deref() != Some(phase) {
            self.enter(phase);
        }
        let before = self.run.phase_percent.replace(percent);
        if percent / 10 > before.unwrap_or(0) / 10 {
            self.note(&format!("  {phase} {percent}%"));
        }
        if before != Some(percent) {
            self.publish();
        }
    }

    /// The trial loop waits for it, and the page is synced, so none of it falls into a measurement.
    fn refresh_page(&mut self) {
        let allowed = REFRESHING.0 + self.start.elapsed().mul_f64(REFRESHING.1);
        if self.run.done == 0 || self.spent_refreshing > allowed {
            return;
        }
        self.publish();
        let start = Instant::now();
        let results = Results::merge(&self.destination.all());
        match results.and_then(|results| publish::page(&results, &self.destination.folder)) {
            Ok(leader) => (self.run.leader, self.run.leader_stack) = leader.unzip(),
            Err(error) => self.note(&format!("warning: the page was not refreshed: {error:#}")),
        }
        self.spent_refreshing += start.elapsed();
    }

    fn note(&mut self, line: &str) {
        let written = self.logbook.note(line);
        self.complain(written);
    }

    fn publish(&mut self) {
        self.run.updated_at = Some(SystemTime::now());
        let written = self.logbook.publish(&self.run);
        self.complain(written);
    }

    /// Hours of measuring are not given up for the sake of an onlooker.
    fn complain(&mut self, written: io::Result<()>) {
        if let Err(error) = written
            && !std::mem::replace(&mut self.has_complained, true)
        {
            let folder = self.destination.folder.display();
            output::warn(&format!("the log and status in {folder} will have gaps: {error}"));
        }
    }
}
