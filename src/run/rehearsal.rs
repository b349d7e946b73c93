//! A rehearsal: the real configurations, once each, on small disks with tiny workloads.

use std::time::Duration;

use crate::{
    model::{Benchmark, Size},
    stack::{Spec, Stack},
    sweep::VirtualDisks,
};

/// Room for the tiny workloads, beyond the least that a filesystem takes.
const ROOM: Size = Size::mib(48);

pub fn disks(count: usize) -> VirtualDisks {
    VirtualDisks { memory: Size::mib(2048), ..VirtualDisks::new(count as u64, Size::mib(2048)) }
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
pub(super) fn shrink_stack(spec: Spec) -> Spec {
    let capacity = spec.smallest_device().0 + ROOM.0 * 100 / (100 - spec.filled_percent()).max(20);
    let share = (capacity as f64 / spec.redundancy().data_members) as u64;
    let share = share.max(Stack::of(&spec).smallest_member().0);
    let unit = spec.chunk.unwrap_or_default().max(Size::mib(4)).0 * 2;
    Spec { member_size: Some(Size(share.next_multiple_of(unit) + unit)), ..spec }
}
