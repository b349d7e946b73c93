//! Fills a mounted filesystem with files, and churns it until its free space is broken up.

mod history;
mod tree;

use std::{
    fs::File,
    path::Path,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread,
};

use anyhow::{Context, Result, anyhow, ensure};
use history::History;
use itertools::Itertools;
use nix::{
    sched::{CpuSet, sched_getcpu, sched_setaffinity},
    sys::statvfs::statvfs,
    unistd::Pid,
};
use tree::Tree;

use super::follower::Follower;
use crate::{
    host::{Program, mounts, signals},
    model::AgeingSchedule,
    stack::Population,
};

/// A fullness is reached within this share of the filesystem.
const TOLERANCE: f64 = 0.005;
/// Files take more or less room than their bytes, so each batch goes only so far of the way.
const STRIDE: f64 = 0.7;
const MOST_BATCHES: usize = 40;

struct Populator<'a> {
    root: &'a Path,
    pool: Option<String>,
    history: History,
    tree: Tree,
    /// The bytes added so far.
    added: &'a AtomicU64,
    is_called_off: &'a AtomicBool,
}

/// The bytes in use and those that could be, as df counts them.
fn usage(root: &Path) -> Result<(f64, f64)> {
    let space = statvfs(root)?;
    let used = space.blocks().saturating_sub(space.blocks_free());
    let bytes = |blocks: u64| (blocks * space.fragment_size()) as f64;
    Ok((bytes(used), bytes(used + space.blocks_available())))
}

/// Returns the fullness that was reached, in percent.
pub fn populate(root: &Path, population: Population, mut follower: Follower) -> Result<f64> {
    let Population { percent, aged, solid, whole } = population;
    let (schedule, (_, capacity)) = (AgeingSchedule::of(percent, aged), usage(root)?);
    let (added, is_called_off) = (&AtomicU64::new(0), &AtomicBool::new(false));
    let mut populator = Populator {
        root,
        pool: mounts::at(root)?.and_then(|mount| mount.dataset),
        history: History::new(capacity as u64, whole),
        tree: Tree::new(root.join("old"), solid),
        added,
        is_called_off,
    };
    let total = (schedule.added() * capacity) as u64;
    let name = if aged { "ageing" } else { "filling the filesystem" };
    thread::scope(|scope| {
        let work = scope.spawn(|| populator.follow(&schedule, capacity));
        let progress = || Some((added.load(Relaxed), total.max(added.load(Relaxed))));
        let followed = follower.follow(name, || !work.is_finished(), progress);
        is_called_off.store(true, Relaxed);
        followed?;
        work.join().map_err(|_| anyhow!("a thread panicked"))?.context(name)
    })?;
    let (used, capacity) = usage(root)?;
    let reached = 100.0 * used / capacity;
    ensure!(
        reached + 2.0 >= percent as f64,
        "the filesystem took no more files at {reached:.0}% full; lower `fullness`"
    );
    Ok(reached)
}

impl Populator<'_> {
    /// The churn goes by the history's own bytes, so that it is the same on every filesystem.
    fn follow(&mut self, schedule: &AgeingSchedule, capacity: f64) -> Result<()> {
        // Allocators keep some state for each processor, so moving between them changes the layout.
        let mut one = CpuSet::new();
        one.set(sched_getcpu()?)?;
        sched_setaffinity(Pid::from_raw(0), &one)?;
        let stops = schedule.stops();
        stops.first().iter().try_for_each(|share| self.reach(**share))?;
        for (from, to) in stops.iter().tuple_windows() {
            self.batch((to - from) * capacity)?;
            self.await_space()?;
        }
        stops.last().iter().try_for_each(|share| self.reach(**share))
    }

    /// Fills or empties the filesystem to this share, or as near as it can come: the last of the space may be unusable, and metadata stays.
    fn reach(&mut self, share: f64) -> Result<()> {
        for _ in 0..MOST_BATCHES {
            let (used, capacity) = usage(self.root)?;
            let gap = share * capacity - used;
            if gap.abs() <= TOLERANCE * capacity {
                break;
            }
            let went_on = self.batch(gap * STRIDE)?;
            self.await_space()?;
            if !went_on {
                break;
            }
        }
        Ok(())
    }

    /// Adds so many bytes, or deletes them. False if there was no more room, or no more to delete.
    fn batch(&mut self, bytes: f64) -> Result<bool> {
        let mut moved = 0;
        while (moved as f64) < bytes.abs() {
            signals::check()?;
            ensure!(!self.is_called_off.load(Relaxed), "it was called off");
            if bytes > 0.0 {
                let growth = self.history.grow();
                if !self.tree.append(growth)? {
                    return Ok(false);
                }
                self.added.fetch_add(growth.length, Relaxed);
                moved += growth.length;
            } else {
                let Some(file) = self.history.delete() else { return Ok(false) };
                self.tree.delete(file)?;
                moved += file.size;
            }
        }
        Ok(true)
    }

    /// Returns once the free space shows what was done.
    fn await_space(&self) -> Result<()> {
        nix::unistd::syncfs(File::open(self.root)?)?;
        self.pool
            .iter()
            .try_for_each(|pool| Program::new("zpool", ["sync", pool]).run().map(drop))?;
        // xfs frees deleted files in the background, and uses their space once that is logged.
        let (mut before, mut now) = (None, usage(self.root)?);
        while before.replace(now) != Some(now) {
            signals::check()?;
            thread::sleep(signals::GLANCE);
            nix::unistd::syncfs(File::open(self.root)?)?;
            now = usage(self.root)?;
        }
        Ok(())
    }
}
