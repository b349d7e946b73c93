//! How long trials take, and how much they write: a guess from typical disks, corrected by earlier trials.

use itertools::Itertools;

use super::fit;
use crate::{
    model::{
        Axis, Benchmark, Configuration, Disk, Effort, Load, Machine, Size, Status, Synthetic,
        Trial, Workload,
    },
    stack::{SlowStep, Stack, Usage},
};

const FILES_PER_S: f64 = 3000.0;
const BUILD_SECONDS: f64 = 5.0;
/// A guest may have to emulate its processor.
const GUEST_BUILD_SECONDS: f64 = 11.0;
/// In a directory nothing is built.
const START_SECONDS: f64 = 0.2;
const HARD_DISK_IOPS: f64 = 150.0;
const SSD_IOPS: f64 = 10_000.0;
/// A cache is filled, and then watched for half as long to see that it is level.
const WARMING_FILLS: f64 = 1.5;
const LEAST_WARMING_SECONDS: f64 = 6.0;

/// What the slowest member streams.
fn bytes_per_s(stack: &Stack, machine: &Machine) -> f64 {
    let of = |disk: &Disk| disk.bandwidth.map_or(disk.usual_bytes_per_s(), |rate| rate.0 as f64);
    stack
        .disks(&machine.disks)
        .into_iter()
        .map(of)
        .reduce(f64::min)
        .unwrap_or(Disk::default().usual_bytes_per_s())
}

/// The parts of a trial that grow with the members rather than with the data.
pub(super) fn slow_steps(
    configuration: &Configuration,
    benchmark: &Benchmark,
    machine: &Machine,
) -> Vec<SlowStep> {
    let steps = |stack: Stack| {
        let disk = fit::smallest_member(&stack, machine).unwrap_or_default();
        let used = stack.member_size(Workload::space_for(&benchmark.workloads), disk);
        let mut sized = configuration.clone();
        if let Some(used) = used.filter(|size| *size >= Size::mib(8)) {
            sized.set(Axis::MemberSize, used.round_down(Size::mib(1)).to_string());
        }
        let sized = Stack::of(&sized, &machine.disks, Usage::TRIAL)?;
        Some(sized.slow_steps(used.unwrap_or(disk), bytes_per_s(&stack, machine)))
    };
    Stack::of(configuration, &machine.disks, Usage::TRIAL).and_then(steps).unwrap_or_default()
}

fn data_members(stack: &Stack) -> f64 {
    stack.redundancy().data_members.max(1.0)
}

/// About how many bytes one trial writes to each SSD; `None` if it uses none. Writes of less than
/// a stripe cost more.
pub fn ssd_writes(
    configuration: &Configuration,
    benchmark: &Benchmark,
    machine: &Machine,
) -> Option<f64> {
    let stack = Stack::of(configuration, &machine.disks, Usage::TRIAL)?;
    let pace = bytes_per_s(&stack, machine) * data_members(&stack);
    let loads: f64 = benchmark.workloads.iter().map(|one| one.written(pace).0 as f64).sum();
    let on_members = stack.disks(&machine.disks).into_iter().any(Disk::is_ssd).then(|| {
        let building = slow_steps(configuration, benchmark, machine).into_iter();
        (benchmark.size.0 as f64 + loads) / data_members(&stack)
            + building.map(|step| step.written).sum::<f64>()
    });
    // At worst every write passes through each fast device, beside what warms it.
    let warming = warmed(&stack, benchmark).map(|(_, bytes)| bytes.0 as f64);
    let on_fast = stack.tiering.as_ref().map(|_| loads + warming.sum::<f64>());
    on_members.into_iter().chain(on_fast).reduce(f64::max)
}

/// Each workload that warms a cache, with how much it brings in.
fn warmed<'a>(
    stack: &'a Stack,
    benchmark: &'a Benchmark,
) -> impl Iterator<Item = (&'a Synthetic, Size)> {
    let cache = stack.tiering.as_ref().and_then(|it| it.tested_cache(&benchmark.workloads));
    let patterns = benchmark.workloads.iter().filter_map(Workload::random_pattern);
    patterns.filter_map(move |pattern| Some((pattern, cache?.min(pattern.size))))
}

/// A cache fills as fast as the members serve its misses.
fn warming_seconds(stack: &Stack, benchmark: &Benchmark, machine: &Machine) -> f64 {
    let seeks = |disk: &Disk| if disk.is_ssd() { SSD_IOPS } else { HARD_DISK_IOPS };
    let iops: f64 = stack.disks(&machine.disks).into_iter().map(seeks).sum();
    let granule = stack.tiering.as_ref().map(|tiering| tiering.granule()).unwrap_or_default();
    let seconds = |(pattern, bytes): (&Synthetic, Size)| {
        let misses = bytes.0 as f64 / pattern.block.max(granule).0 as f64;
        (WARMING_FILLS * misses / iops.max(HARD_DISK_IOPS)).max(LEAST_WARMING_SECONDS)
    };
    warmed(stack, benchmark).map(seconds).sum()
}

pub fn guess(configuration: &Configuration, benchmark: &Benchmark, machine: &Machine) -> f64 {
    let stack = Stack::of(configuration, &machine.disks, Usage::TRIAL);
    let pace = stack.as_ref().map(|stack| bytes_per_s(stack, machine) * data_members(stack));
    let streaming =
        |size: Size| size.0 as f64 / pace.unwrap_or(Disk::default().usual_bytes_per_s());
    let seconds = |effort| match effort {
        Effort::Time(duration) => duration.as_secs_f64(),
        Effort::Files(files) => (files as f64 / FILES_PER_S).max(1.0),
        Effort::Stream(size) => streaming(size).max(1.0),
    };
    let slow = slow_steps(configuration, benchmark, machine).into_iter().map(|step| step.seconds);
    let is_apart = |one| stack.as_ref().is_some_and(|stack| stack.needs_early_failure(one));
    let builds = benchmark.workloads.iter().map(is_apart).unique().count() as f64;
    // A rebuild or a scrub goes over about as much as the data, on ZFS, on btrfs and under a zone.
    let tasks = benchmark.workloads.iter().filter_map(Workload::task).count() as f64;
    let build = match stack {
        None => START_SECONDS,
        Some(_) if machine.disks.iter().any(|disk| disk.is_virtual) => GUEST_BUILD_SECONDS,
        Some(_) => BUILD_SECONDS,
    };
    // A command brings its own data.
    let fills = benchmark.workloads.iter().any(|one| !matches!(one.load, Load::Command(_)));
    builds * (build + slow.sum::<f64>())
        + stack.as_ref().map_or(0.0, |stack| warming_seconds(stack, benchmark, machine))
        + (f64::from(fills) + tasks) * streaming(benchmark.size)
        + benchmark.workloads.iter().flat_map(Workload::efforts).map(seconds).sum::<f64>()
}

/// How much longer than guessed the finished trials took; `None` without any that were timed.
pub fn correction(trials: &[Trial], benchmark: &Benchmark, machine: &Machine) -> Option<f64> {
    let finished = trials.iter().filter(|trial| trial.status == Status::Ok);
    let timed = finished.filter_map(|trial| {
        Some((trial.seconds?, guess(&trial.configuration, benchmark, machine)))
    });
    let (taken, guessed) = timed.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1))?;
    Some(taken / guessed)
}
