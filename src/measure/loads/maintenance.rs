//! A rebuild or a scrub. The parent starts it, and this takes the slope of its progress.

use std::{
    fs::File,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::{Errand, Watcher};
use crate::{
    bench::{Bench, Observer},
    host::{md, mounts, syscalls, sysfs},
    measure::{
        Backing,
        checks::{Asked, Demand},
    },
    model::{Flag, Maintenance, Measurement, Size, Task, Workload},
    stack::Gauge,
};

/// The least and the most time between two readings.
const PERIODS: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(1));
/// The same for how long work that has not been seen yet is waited for.
const PATIENCE: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(5));

/// ZFS gives a rebuild's time in whole seconds, and with the wait for its last transaction.
const SHORTEST_ON_RECORD: u64 = 8;

/// How many bytes of one disk have been done, or `None` if the work is not under way.
fn progress(gauge: Gauge, task: Task, backing: &Backing, folder: Option<&File>) -> Option<f64> {
    match gauge {
        Gauge::Md => backing.arrays.iter().find_map(|array| {
            let (done, all) = md::progress(array)?;
            // RAID10 counts a scrub along the array, and not along a member.
            Some(
                done.0 as f64 / all.0 as f64
                    * Size::kib(array.count("md/component_size")?).0 as f64,
            )
        }),
        Gauge::Pool { disks } => {
            let pool = backing.pool()?;
            match task {
                Task::Scrub => Some(pool.scrubbed?.0 as f64 / disks as f64),
                Task::Rebuild if pool.rebuilt.is_some() && pool.resilvered.is_none() => None,
                // The resilver begins some seconds after the disk has been replaced.
                Task::Rebuild => {
                    Some(pool.resilvered.or(pool.is_degraded.then_some(Size(0)))?.0 as f64)
                }
            }
        }
        Gauge::Btrfs { device } => {
            // A replacement commits the filesystem before it copies anything.
            let is_starting = || {
                let work = mounts::btrfs_attribute(backing.top.first()?, "exclusive_operation");
                (sysfs::read(&work.ok()?).ok()? == "device replace").then_some(0)
            };
            Some(syscalls::btrfs_progress(folder?, device).ok().or_else(is_starting)? as f64)
        }
    }
}

/// Whether btrfs lacks the disk that it is to rebuild.
fn is_btrfs_degraded(gauge: Gauge, backing: &Backing) -> bool {
    let (Gauge::Btrfs { device }, Some(top)) = (gauge, backing.top.first()) else { return false };
    let missing = mounts::btrfs_attribute(top, &format!("devinfo/{device}/missing"));
    missing.is_ok_and(|path| sysfs::read(&path).is_ok_and(|text| text == "1"))
}

/// The moments at which the progress was seen to have moved, as seconds and bytes.
#[derive(Default)]
struct Slope {
    moves: Vec<(f64, f64)>,
    /// Under `zone: all`, only whole rounds of the disk's bands have its mean rate.
    lap: Option<f64>,
}

impl Slope {
    fn note(&mut self, seconds: f64, bytes: f64) {
        if bytes > self.moves.last().map_or(0.0, |last| last.1) {
            self.moves.push((seconds, bytes));
        }
    }

    fn is_long_enough(&self, duration: Duration) -> bool {
        let [first, .., last] = self.moves[..] else { return false };
        last.0 - first.0 >= duration.as_secs_f64() && last.1 - first.1 >= self.lap.unwrap_or(0.0)
    }

    /// The first and the last move that count.
    fn ends(&self) -> Option<[(f64, f64); 2]> {
        let [first, .., last] = self.moves[..] else { return None };
        let laps = self
            .lap
            .map(|lap| ((last.1 - first.1) / lap).floor() * lap)
            .filter(|bytes| *bytes > 0.0);
        let end = laps.and_then(|bytes| self.moves.iter().find(|one| one.1 - first.1 >= bytes));
        Some([first, *end.unwrap_or(&last)])
    }
}

pub fn measure(
    workload: &Workload,
    load: &Maintenance,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    let gauge = watcher.setup.gauge.context("the stack has no redundancy")?;
    let size = load.size.filter(|_| !gauge.covers_whole_disks());
    if let Some(size) = size {
        bench.provide_data(size)?;
        watcher.drain()?;
    }
    // After an earlier rebuild the disk that is written is not among those that are counted.
    let counts_all_disks = !is_btrfs_degraded(gauge, &watcher.inspector.backing);
    watcher.parent.ask(Errand::FailMember)?;
    watcher.start()?;
    let folder = size.and(bench.folder().ok()).map(File::open).transpose()?;
    // Under load the work can be so slow that a lap would take hours.
    let lap = watcher.setup.lap.filter(|_| workload.beside.is_none()).map(|lap| lap.0 as f64);
    let (start, mut slope, mut was_seen) =
        (Instant::now(), Slope { lap, ..Slope::default() }, false);
    while !slope.is_long_enough(load.duration) {
        match progress(gauge, load.task, &watcher.inspector.backing, folder.as_ref()) {
            // A pool that is still degraded when its rebuild has ended reads as at the start.
            Some(0.0) if !slope.moves.is_empty() => break,
            Some(bytes) => {
                was_seen = true;
                slope.note(start.elapsed().as_secs_f64(), bytes);
            }
            None if was_seen || start.elapsed() > load.duration.clamp(PATIENCE.0, PATIENCE.1) => {
                break;
            }
            None => {}
        }
        thread::sleep((load.duration / 40).clamp(PERIODS.0, PERIODS.1));
    }
    let elapsed = start.elapsed();
    watcher.stop(elapsed)?;
    // This program stays for as long as btrfs does the work, whose reads go on its account.
    let has_ended = !slope.is_long_enough(load.duration);
    watcher.inspector.total.adopt("btrfs", has_ended && matches!(gauge, Gauge::Btrfs { .. }));

    let checked = watcher.inspector.conclude(&Demand::of_program(Asked::Unknown), elapsed);
    let mut row = Measurement {
        workload: workload.name.clone(),
        disk_read_bytes: checked.disk_read_bytes,
        disk_written_bytes: checked.disk_written_bytes.filter(|_| counts_all_disks),
        size,
        ..Measurement::default()
    };
    // The other flags are about a load's own requests, or about the very work that is measured.
    row.flags
        .extend(checked.flags.iter().filter(|flag| matches!(flag, Flag::Busy | Flag::Emulated)));
    row.notes.extend(checked.notes.into_iter().filter(|_| row.flags.contains(&Flag::Busy)));
    // `zpool replace` can take so long to return that little or nothing of a dRAID's rebuild is left
    // to watch. Its tail is no guide, so one that has ended counts as ZFS has timed it.
    let pool = watcher.inspector.backing.pool().filter(|_| has_ended && load.task == Task::Rebuild);
    if let Some((bytes, seconds)) = pool.and_then(|pool| pool.rebuilt) {
        (row.disk_read_bytes, row.disk_written_bytes) = (None, None);
        row.seconds = (seconds >= SHORTEST_ON_RECORD).then_some(seconds as f64);
        row.bytes_per_s = row.seconds.map(|seconds| bytes.0 as f64 / seconds);
    } else if let Some([first, last]) = slope.ends() {
        row.seconds = Some(last.0 - first.0);
        row.bytes_per_s = Some((last.1 - first.1) / (last.0 - first.0));
        let member = watcher
            .inspector
            .backing
            .arrays
            .iter()
            .filter_map(|one| one.count("md/component_size"))
            .find(|kib| *kib > 0);
        let member = member.filter(|_| gauge.covers_whole_disks()).map(Size::kib);
        row.position_percent =
            member.map(|size| 100.0 * f64::midpoint(first.1, last.1) / size.0 as f64);
    }
    if row.seconds.is_none_or(|seconds| seconds < load.duration.as_secs_f64().min(2.0) / 2.0) {
        let remedy = if size.is_some() { "size" } else { "member_size" };
        row.flags.insert(Flag::TooShort);
        row.notes.push(if is_btrfs_degraded(gauge, &watcher.inspector.backing) {
            "btrfs gave the rebuild up, as it does without unallocated space; raise `member_size`, \
             or lower `size` or `fullness`"
                .into()
        } else {
            format!("the {} ended almost at once; raise `{remedy}`", load.task)
        });
    }
    Ok(vec![row])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slope_leaves_out_the_wait_for_the_start_and_takes_whole_laps() {
        let mut slope = Slope { lap: Some(300.0), ..Slope::default() };
        // After 3 s of nothing, each lap has 200 bytes in its first second and 100 in its second.
        for (second, bytes) in (0..).zip([0.0, 0.0, 0.0, 10.0, 210.0, 310.0, 510.0, 510.0]) {
            assert_eq!(slope.is_long_enough(Duration::from_secs(1)), second > 5);
            slope.note(f64::from(second), bytes);
        }
        assert_eq!(slope.ends(), Some([(3.0, 10.0), (5.0, 310.0)]));
    }
}
