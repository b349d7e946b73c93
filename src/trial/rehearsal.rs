//! A rehearsal: the real configurations, once each, on small disks with tiny workloads.

use std::time::Duration;

use crate::{
    model::{Axis, Benchmark, Configuration, Disk, Role, Size},
    stack::{Stack, Usage},
    sweep::{Batch, VirtualDisks},
};

/// Room for the tiny workloads, beyond the least that a filesystem takes.
const ROOM: Size = Size::mib(48);

/// One for each of the real disks, in the same role.
pub fn disks(real: &[Disk]) -> VirtualDisks {
    let (count, size) = (|role: Role| role.among(real).count() as u64, Size::mib(2048));
    let members = VirtualDisks::new(count(Role::Member), size);
    let fast = Some(Batch { count: count(Role::Fast), size }).filter(|fast| fast.count > 0);
    VirtualDisks { memory: Size::mib(2048), fast: fast.map(|fast| (fast, members.pace)), ..members }
}

/// Returns a note for each workload that is left out.
pub fn shrink_benchmark(benchmark: &mut Benchmark) -> Vec<String> {
    benchmark.repeats = 1;
    benchmark.size = Size::mib(1);
    for workload in &mut benchmark.workloads {
        workload.shrink(benchmark.size, Duration::from_millis(20));
    }
    let left_out = benchmark.workloads.iter().filter(|one| one.runs_programs());
    left_out
        .map(|one| format!("a rehearsal runs no command or fio, so it leaves out `{}`", one.name))
        .collect()
}

/// As little of each member as will do, so that syncs and fills take seconds.
pub(super) fn shrink_members(configuration: &Configuration) -> Configuration {
    let mut shrunk = configuration.clone();
    if let Some(stack) = Stack::of(configuration, &[], Usage::TRIAL) {
        let free_percent = (100 - stack.conditions.fullness).max(20);
        let capacity = stack.filesystem.smallest_device().0 + ROOM.0 * 100 / free_percent;
        let share = (capacity as f64 / stack.redundancy().data_members) as u64;
        let unit = stack.raid.chunk.unwrap_or_default().max(Size::mib(4)).0 * 2;
        let size = Size(share.max(stack.needs().space.0).next_multiple_of(unit) + unit);
        shrunk.set(Axis::MemberSize, size.to_string());
    }
    shrunk
}
