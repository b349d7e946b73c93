//! How long trials take: a guess from typical disks, corrected by earlier trials.

use super::fit;
use crate::{
    model::{
        Benchmark, Configuration, Effort, Filesystem, InitialSync, Machine, Precondition, Size,
        Trial, Workload,
    },
    stack::Spec,
};

/// Of one hard disk.
const BYTES_PER_S: f64 = 150e6;
const FILES_PER_S: f64 = 3000.0;
const BUILD_SECONDS: f64 = 5.0;
/// ext2 and ext3 write a 256-byte inode for every 16K at mkfs.
const INODE_TABLE_SHARE: f64 = 1.0 / 64.0;

/// The parts of a trial that grow with the members rather than with the data.
pub(super) fn slow_steps(spec: &Spec, machine: &Machine) -> Vec<(&'static str, f64)> {
    let disk = fit::smallest_member(spec, machine).unwrap_or_default();
    let one_pass = spec.member_size.unwrap_or(disk).0 as f64 / BYTES_PER_S;
    let writes_tables = matches!(spec.filesystem, Filesystem::Ext2 | Filesystem::Ext3);
    let steps = [
        (spec.sync == InitialSync::Wait && spec.level.is_redundant(), "the initial sync", one_pass),
        (spec.precondition == Precondition::Fill, "filling the members", one_pass),
        // Scattered in pieces of 2M, the tables go at about one disk's pace.
        (
            writes_tables,
            "mkfs for ext2 or ext3",
            spec.capacity(disk).0 as f64 * INODE_TABLE_SHARE / BYTES_PER_S,
        ),
    ];
    steps.into_iter().filter(|step| step.0).map(|(_, name, seconds)| (name, seconds)).collect()
}

pub fn guess(configuration: &Configuration, benchmark: &Benchmark, machine: &Machine) -> f64 {
    let spec = Spec::of(configuration);
    let disks = spec.as_ref().map_or(1.0, |spec| spec.redundancy().data_members.max(1.0));
    let streaming = |size: Size| size.0 as f64 / (BYTES_PER_S * disks);
    let workload = |workload: &Workload| match workload.effort() {
        Effort::Time(duration) => duration.as_secs_f64(),
        Effort::Files(files) => (files as f64 / FILES_PER_S).max(1.0),
        Effort::Stream(size) => streaming(size).max(1.0),
    };
    let slow = spec.iter().flat_map(|spec| slow_steps(spec, machine)).map(|(_, seconds)| seconds);
    BUILD_SECONDS
        + streaming(benchmark.size)
        + slow.chain(benchmark.workloads.iter().map(workload)).sum::<f64>()
}

/// How much longer than guessed these trials took; `None` without any that were timed.
pub fn correction(trials: &[&Trial], benchmark: &Benchmark, machine: &Machine) -> Option<f64> {
    let timed = trials.iter().filter_map(|trial| {
        Some((trial.seconds?, guess(&trial.configuration, benchmark, machine)))
    });
    let (taken, guessed) = timed.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1))?;
    Some(taken / guessed)
}
