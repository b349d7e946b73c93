//! How long trials take, and how much they write: a guess from typical disks, corrected by earlier trials.

use super::fit;
use crate::{
    model::{
        Age, Benchmark, Configuration, Course, Disk, Effort, Filesystem, InitialSync, Machine,
        Precondition, Size, Trial, Workload,
    },
    stack::Spec,
};

/// What one disk streams, on average over its surface.
const HARD_DISK_BYTES_PER_S: f64 = 150e6;
const SSD_BYTES_PER_S: f64 = 500e6;
/// md's `speed_limit_max`.
const SYNC_BYTES_PER_S: f64 = 200_000.0 * 1024.0;
const FILES_PER_S: f64 = 3000.0;
/// The mean of the files that fill a filesystem.
const OLD_FILE_BYTES: f64 = 270e3;
const BUILD_SECONDS: f64 = 5.0;
const INODE_BYTES: u64 = 256;

/// A part of a trial that grows with the members rather than with the data.
pub(super) struct SlowStep {
    pub name: &'static str,
    pub seconds: f64,
    /// To each member.
    written: f64,
}

/// The slowest member's.
fn bytes_per_s(spec: &Spec, machine: &Machine) -> f64 {
    let usual = |disk: &Disk| if disk.is_ssd() { SSD_BYTES_PER_S } else { HARD_DISK_BYTES_PER_S };
    let of = |disk: &Disk| disk.bandwidth.map_or(usual(disk), |rate| rate.0 as f64);
    fit::members(spec, machine).map(of).reduce(f64::min).unwrap_or(HARD_DISK_BYTES_PER_S)
}

/// What mke2fs writes where it cannot leave that to the kernel. It gives a larger filesystem
/// fewer inodes for its size.
fn inode_tables(capacity: Size) -> f64 {
    let bytes_per_inode = match capacity.0 >> 40 {
        ..4 => Size::kib(16),
        4..16 => Size::kib(32),
        _ => Size::kib(64),
    };
    (capacity.0 / bytes_per_inode.0 * INODE_BYTES) as f64
}

pub(super) fn slow_steps(spec: &Spec, benchmark: &Benchmark, machine: &Machine) -> Vec<SlowStep> {
    let (disk, pace) =
        (fit::smallest_member(spec, machine).unwrap_or_default(), bytes_per_s(spec, machine));
    let spec = &spec.clone().sized_for(Workload::space_for(&benchmark.workloads), disk);
    let member = spec.member_size.unwrap_or(disk).0 as f64;
    let pass = |name, pace| SlowStep { name, seconds: member / pace, written: member };
    let syncs = spec.sync == InitialSync::Wait && spec.md_level().is_redundant();
    let writes_tables = matches!(spec.filesystem, Filesystem::Ext2 | Filesystem::Ext3)
        || spec.mkfs_options.contains("lazy_itable_init=0");
    let mkfs = || {
        let tables = inode_tables(spec.capacity(disk));
        // Scattered in pieces of 2M, the tables go at about one disk's pace.
        let (seconds, written) = (tables / pace, tables / data_members(spec));
        SlowStep { name: "mkfs, which writes ext's inode tables,", seconds, written }
    };
    let aged = spec.age == Age::Aged;
    let populate = || {
        let bytes = spec.capacity(disk).0 as f64 * Course::of(spec.filled_percent(), aged).added();
        let written = bytes / data_members(spec);
        let name = if aged { "ageing the filesystem" } else { "filling the filesystem" };
        SlowStep { name, seconds: written / pace + bytes / OLD_FILE_BYTES / FILES_PER_S, written }
    };
    let steps = [
        syncs.then(|| pass("the initial sync", pace.min(SYNC_BYTES_PER_S))),
        (spec.precondition == Precondition::Fill).then(|| pass("filling the members", pace)),
        writes_tables.then(mkfs),
        (aged || spec.filled_percent() > 0).then(populate),
    ];
    steps.into_iter().flatten().collect()
}

fn data_members(spec: &Spec) -> f64 {
    spec.redundancy().data_members.max(1.0)
}

/// About how many bytes one trial writes to each SSD; `None` if it uses none. Writes of less than
/// a stripe cost more.
pub fn ssd_writes(
    configuration: &Configuration,
    benchmark: &Benchmark,
    machine: &Machine,
) -> Option<f64> {
    let spec = Spec::of(configuration)?;
    fit::members(&spec, machine).find(|disk| disk.is_ssd())?;
    let pace = bytes_per_s(&spec, machine) * data_members(&spec);
    let loads = benchmark.workloads.iter().map(|workload| workload.written(pace).0 as f64);
    let building = slow_steps(&spec, benchmark, machine).into_iter().map(|step| step.written);
    Some(
        (benchmark.size.0 as f64 + loads.sum::<f64>()) / data_members(&spec)
            + building.sum::<f64>(),
    )
}

pub fn guess(configuration: &Configuration, benchmark: &Benchmark, machine: &Machine) -> f64 {
    let spec = Spec::of(configuration);
    let pace = spec.as_ref().map(|spec| bytes_per_s(spec, machine) * data_members(spec));
    let streaming = |size: Size| size.0 as f64 / pace.unwrap_or(HARD_DISK_BYTES_PER_S);
    let seconds = |effort| match effort {
        Effort::Time(duration) => duration.as_secs_f64(),
        Effort::Files(files) => (files as f64 / FILES_PER_S).max(1.0),
        Effort::Stream(size) => streaming(size).max(1.0),
    };
    let slow =
        spec.iter().flat_map(|spec| slow_steps(spec, benchmark, machine)).map(|step| step.seconds);
    BUILD_SECONDS
        + streaming(benchmark.size)
        + slow
            .chain(benchmark.workloads.iter().flat_map(Workload::efforts).map(seconds))
            .sum::<f64>()
}

/// How much longer than guessed these trials took; `None` without any that were timed.
pub fn correction(trials: &[&Trial], benchmark: &Benchmark, machine: &Machine) -> Option<f64> {
    let timed = trials.iter().filter_map(|trial| {
        Some((trial.seconds?, guess(&trial.configuration, benchmark, machine)))
    });
    let (taken, guessed) = timed.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1))?;
    Some(taken / guessed)
}
