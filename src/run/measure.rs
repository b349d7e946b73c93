//! Runs a trial's workloads in a child process, which can be killed if it hangs.

use std::{
    fs::{self, File},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

use super::{
    Event, Order,
    builder::Builder,
    health::Health,
    worker::{Command, Reply, Setup},
};
use crate::{
    bench::Ground,
    host::{Dialogue, Heard, Program, md, mounts, signals, syscalls, udev},
    model::{Action, Filesystem, Measurement, Phase, State, Step, Target, Undo, Workload},
    scratch::Usage,
    stack::Spec,
};

pub struct Measurer<'a, 'b> {
    pub builder: &'a mut Builder<'b>,
    pub health: &'a mut Health,
    pub order: &'a Order,
    /// `None` for a directory.
    pub spec: Option<&'a Spec>,
    pub steps: &'a [Step],
}

impl Measurer<'_, '_> {
    pub fn measure_all(mut self, measurements: &mut Vec<Measurement>) -> Result<()> {
        let site = self.builder.site;
        self.health.may_lack = self.spec.map(|spec| u64::from(spec.state != State::Healthy));
        let ground = self.ground()?;
        let raw = matches!(ground, Ground::Device { .. });
        // Each close after writing would have udev run its rules, which may reset the scheduler.
        let _quiet =
            udev::keep_away(site.devices().iter().filter(|_| raw && site.arrays().is_empty()))?;
        let mut worker = Dialogue::start(&Program::myself("worker"), None)?;
        let parity_stripe = self.spec.and_then(Spec::parity_stripe);
        worker.say(&Setup { ground, engine: self.order.engine, parity_stripe })?;
        for workload in
            self.order.workloads.iter().filter(|one| !(raw && one.kind.uses_many_files()))
        {
            (self.builder.tell)(Event::Activity(workload.name.clone()));
            let measurement =
                self.measure(&mut worker, workload).inspect_err(|_| self.abandon_filesystem());
            let measurement = measurement.with_context(|| workload.name.clone())?;
            self.health.check(site)?;
            let mut tuning = self.steps.iter().filter(|step| step.phase == Phase::Tune);
            tuning.try_for_each(|step| self.builder.verify(step))?;
            measurements.push(measurement);
        }
        Ok(())
    }

    fn ground(&mut self) -> Result<Ground> {
        let site = self.builder.site;
        let folder = match self.spec {
            Some(spec) if spec.filesystem == Filesystem::None => {
                let device = site.find(spec.top())?.remove(0);
                Usage::require_idle(&[&device])?;
                let offset = if spec.top() == Target::Members {
                    site.members[0].interior().start
                } else {
                    0
                };
                return Ok(Ground::Device { path: device.node(), offset });
            }
            Some(_) => site.mount_point().join("bench"),
            None => {
                self.builder.journal.save()?;
                self.builder
                    .journal
                    .trial()?
                    .work_folder
                    .clone()
                    .context("the trial has no directory")?
            }
        };
        let made = fs::DirBuilder::new().mode(0o700).create(&folder);
        made.with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(Ground::Folder(folder))
    }

    fn measure(&mut self, worker: &mut Dialogue, workload: &Workload) -> Result<Measurement> {
        let (start, limit) = (Instant::now(), self.order.timeout);
        let mut first_pass = true;
        worker.say(&Command::Measure(workload.clone()))?;
        loop {
            match worker.hear(limit.saturating_sub(start.elapsed()))? {
                Heard::Message(Reply::Evict) => self.evict_metadata()?,
                Heard::Message(Reply::Starting) if std::mem::take(&mut first_pass) => {
                    self.start_rebuild()?
                }
                Heard::Message(Reply::Starting) => {}
                Heard::Message(Reply::Measured(measurement)) => {
                    return self.confirm_rebuild(*measurement);
                }
                Heard::Message(Reply::Failed(cause)) => bail!(cause),
                Heard::HungUp => {
                    bail!("the benchmark process died; the machine may be out of memory")
                }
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

    /// Our own filesystem is mounted anew, which is thorough and leaves the machine's cache alone.
    fn evict_metadata(&mut self) -> Result<()> {
        if self.spec.is_none() {
            // Where this is not allowed, the counters show it and the figure is flagged.
            mounts::drop_caches().ok();
            return Ok(());
        }
        Program::new("umount", [self.builder.site.mount_point()])
            .limit(self.order.timeout)
            .run()?;
        let goes_with_mount = |step: &&Step| {
            step.undo.contains(&Undo::Unmount)
                || matches!(step.action, Action::Set { target: Target::Btrfs, .. })
        };
        self.steps.iter().filter(goes_with_mount).try_for_each(|step| {
            self.builder.act(step)?;
            self.builder.verify(step)
        })
    }

    fn rebuilds(&self) -> bool {
        self.spec.is_some_and(|spec| spec.state == State::Rebuilding)
    }

    fn start_rebuild(&mut self) -> Result<()> {
        if !self.rebuilds() {
            return Ok(());
        }
        let mut steps = self.steps.iter().filter(|step| step.phase == Phase::Rebuild);
        steps.try_for_each(|step| self.builder.apply(step))?;
        let array = self.builder.site.find(Target::Array)?.remove(0);
        signals::retry(Duration::from_secs(10), || {
            ensure!(
                md::is_rebuilding(&array) || md::missing_members(&array) == 0,
                "the rebuild did not start"
            );
            Ok(())
        })
    }

    fn confirm_rebuild(&self, measurement: Measurement) -> Result<Measurement> {
        // A rehearsal's members are too small to outlast anything.
        let cut_short =
            self.rebuilds() && !self.order.rehearsal && measurement.rebuild_bytes_per_s.is_none();
        ensure!(
            !cut_short,
            "the rebuild ended before the measurement did; raise `member_size`, or shorten the \
             workload"
        );
        Ok(measurement)
    }

    /// Lets the unmount skip writing out gigabytes that nobody will read.
    fn abandon_filesystem(&self) {
        let site = self.builder.site;
        if signals::check().is_err()
            && let Ok(root) = File::open(site.mount_point())
            && let (Ok(status), Ok(number)) =
                (root.metadata(), site.top().and_then(|top| top.number()))
            && status.dev() == number
        {
            syscalls::shut_down_filesystem(&root).ok();
        }
    }
}
