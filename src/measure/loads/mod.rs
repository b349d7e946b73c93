//! Measures one workload, inside the worker. Each kind of load is one file.

mod command;
mod fio;
mod fio_log;
mod fio_rows;
mod maintenance;
mod synthetic;
mod tier;
mod timeline;
mod workspace;

use std::{
    fs::{self, File},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
pub use tier::Cache;
use workspace::Workspace;
pub use workspace::let_through;

use super::{Shell, checks::Inspector};
use crate::{
    bench::{Bench, BenchTarget, Observer},
    host::{offspring, zfs},
    model::{Engine, Flag, Load, Measurement, Method, Size, Workload, bad_input},
    stack::Gauge,
};

/// A load is shallow if under this share of its requests were in flight.
const SHALLOW: f64 = 0.5;

/// What a worker is told of its trial.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub target: BenchTarget,
    pub engine: Engine,
    pub method: Method,
    pub parity_stripe: Option<Size>,
    /// It stands on a pool of the trial's own, whose ARC can be emptied.
    pub has_own_pool: bool,
    /// Where a rebuild or a scrub shows its progress.
    pub gauge: Option<Gauge>,
    /// See [`crate::stack::Stack::lap`].
    pub lap: Option<Size>,
    /// On the fast devices.
    pub cache: Option<Cache>,
    /// Whether the pool takes synced writes on the fast devices.
    pub has_log_device: bool,
    pub shell: Shell,
}

#[derive(Serialize, Deserialize)]
pub enum Errand {
    /// Makes the stack forget what it has in memory.
    Evict,
    /// Takes a member out of the stack, if the workload in hand needs that.
    FailMember,
    /// The timing is about to start.
    Start,
    /// Rests the cache on the fast devices, or puts it back to work.
    Rest(bool),
    /// Keeps what a program printed with the results.
    Keep(String),
}

/// The process that owns the stack, and does for a load what it cannot do itself.
pub trait Parent {
    /// Returns once that has been done.
    fn ask(&mut self, errand: Errand) -> Result<()>;
    /// Whether the load only runs beside another, until it is killed.
    fn is_endless(&self) -> bool;
}

/// Takes the checks right around the timing.
pub struct Watcher<'a> {
    pub parent: &'a mut dyn Parent,
    pub inspector: Inspector,
    pub setup: &'a Setup,
    /// Whether the cache on the fast devices takes in nothing.
    is_resting: bool,
    /// Whether the passes only warm it.
    is_warming: bool,
}

impl<'a> Watcher<'a> {
    pub fn new(parent: &'a mut dyn Parent, inspector: Inspector, setup: &'a Setup) -> Self {
        Self { parent, inspector, setup, is_resting: false, is_warming: false }
    }

    /// The data is ready, and the timing is about to start.
    fn announce_start(&mut self) -> Result<()> {
        self.wake_cache()?;
        if self.is_warming { Ok(()) } else { self.parent.ask(Errand::Start) }
    }

    /// Returns once all that a program wrote is in its place on the disks.
    fn write_out(&self, workspace: &Workspace) -> Result<()> {
        self.drain().and_then(|()| workspace.flush())
    }

    /// Leaves nothing of a program's files in memory.
    fn cool_down(&mut self, workspace: &Workspace) -> Result<()> {
        self.drain()?;
        workspace.evict_data()?;
        self.evict_metadata()
    }

    /// Runs a program once; or beside another load, again and again without preparing anew.
    fn run<T>(&self, program: impl Fn() -> Result<T>, went_well: fn(&T) -> bool) -> Result<T> {
        loop {
            let outcome = program()?;
            if !self.parent.is_endless() || !went_well(&outcome) {
                return Ok(outcome);
            }
        }
    }
}

impl Observer for Watcher<'_> {
    fn evict_metadata(&mut self) -> Result<()> {
        self.parent.ask(Errand::Evict)
    }

    fn evict_data(&mut self) -> Result<()> {
        if self.setup.has_own_pool { self.evict_metadata() } else { Ok(()) }
    }

    fn cached_record(&self) -> Option<Size> {
        self.inspector
            .backing
            .record_size
            .filter(|_| self.setup.has_own_pool && self.setup.method == Method::Current)
    }

    fn drain(&self) -> Result<()> {
        let pool =
            self.inspector.backing.pool_name().filter(|_| self.setup.method == Method::Current);
        // A volume's buffered writes are still in the page cache.
        if let (Some(_), BenchTarget::Device { path, .. }) = (pool, &self.setup.target) {
            File::open(path)?.sync_all()?;
        }
        pool.map_or(Ok(()), |pool| zfs::sync(pool, self.setup.shell.limit))
    }

    fn defers_synced_writes(&self) -> bool {
        self.setup.has_log_device
    }

    fn inspect(&mut self, file: &File) {
        self.inspector.inspect(file);
    }

    fn start(&mut self) -> Result<()> {
        self.announce_start()?;
        self.inspector.start()
    }

    fn stop(&mut self, elapsed: Duration) -> Result<()> {
        self.inspector.stop(elapsed)
    }
}

pub fn measure(
    workload: &Workload,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    let Workload { name, load, beside } = workload;
    watcher.inspector.accompanied = beside.is_some();
    // A rebuild or a scrub is the members' own work.
    if workload.task().is_none() {
        watcher.rest_cache()?;
    }
    let warming = tier::warm(workload, bench, watcher)?;
    let mut rows = match load {
        Load::Synthetic(load) => synthetic::measure(name, load, None, bench, watcher),
        Load::Recorded(load) => {
            synthetic::measure(name, &load.pattern, Some(&load.recording), bench, watcher)
        }
        Load::Command(load) => command::measure(name, load, bench, watcher),
        Load::Maintenance(load) => maintenance::measure(workload, load, bench, watcher),
        Load::Fio(load) => fio::measure(workload, load, bench, watcher),
    }?;
    tier::settle(&mut rows, warming, watcher)?;
    // The counters cannot tell the two loads apart.
    for row in rows.iter_mut().filter(|_| beside.is_some()) {
        (row.cpu_percent, row.write_amplification, row.fast_amplification) = (None, None, None);
        row.flags.remove(&Flag::CpuBound);
    }
    Ok(rows)
}

/// Refuses workloads whose program or user this machine lacks, before any stack is built.
pub fn require_available(workloads: &[Workload]) -> Result<()> {
    workloads.iter().try_for_each(|Workload { name, load, .. }| {
        let available = match load {
            Load::Command(load) => command::user(load).map(drop),
            Load::Fio(load) => fio::require().and_then(|()| fio::check(load)),
            _ => Ok(()),
        };
        available.map_err(|error| bad_input!("{name}: {error}"))
    })
}

/// Refuses job files that this machine's fio, if it has one, cannot read.
pub fn check_job_files(workloads: &[Workload]) -> Result<()> {
    let jobs =
        workloads.iter().filter(|one| matches!(one.load, Load::Fio(_)) && fio::require().is_ok());
    require_available(&jobs.cloned().collect_vec())
}

/// Runs `cleanup` for a workload and the one beside it, if they have left a test directory.
pub fn clean_up(workload: &Workload, target: &BenchTarget, shell: &Shell) -> Result<()> {
    let targets = [target.clone(), target.neighbour(Size(0))];
    let clean_up = |(part, target): (&Workload, BenchTarget)| match (
        &part.load,
        target.folder().and_then(Workspace::left_in),
    ) {
        (Load::Command(load), Some(workspace)) => command::clean_up(load, &workspace, shell),
        _ => Ok(()),
    };
    workload.parts().zip(targets).map(clean_up).collect_vec().into_iter().collect()
}

/// Leaves no process and no file of a workload's programs, nor of the load beside it.
pub fn tidy(workload: &Workload, target: &BenchTarget, shell: &Shell) -> Result<()> {
    let cleaned = clean_up(workload, target, shell);
    offspring::end_descendants();
    let neighbour = target.neighbour(Size(0));
    let removed = neighbour.folder().filter(|folder| Path::exists(folder)).map(fs::remove_dir_all);
    let workspace = target.folder().and_then(Workspace::left_in);
    cleaned
        .and(workspace.map_or(Ok(()), Workspace::remove))
        .and(removed.unwrap_or(Ok(())).context("cannot remove the files of `beside`"))
}
