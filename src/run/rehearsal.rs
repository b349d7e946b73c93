//! A rehearsal: the real configurations, once each, on small disks with tiny workloads.

use std::time::Duration;

use crate::{
    model::{Benchmark, Size},
    stack::Spec,
    sweep::VirtualDisks,
};

/// Room for the tiny workloads, beyond the least that a filesystem takes.
const ROOM: Size = Size::mib(48);

pub fn disks(count: usize) -> VirtualDisks {
    VirtualDisks { memory: Size::mib(2048), ..VirtualDisks::new(count as u64, Size::mib(2048)) }
}

pub fn shrink_benchmark(benchmark: &mut Benchmark) {
    benchmark.repeats = 1;
    benchmark.size = Size::mib(1);
    benchmark.workloads.retain_mut(|one| one.shrink(benchmark.size, Duration::from_millis(20)));
}

/// As little of each member as will do, so that syncs and fills take seconds.
pub(super) fn shrink_stack(spec: Spec) -> Spec {
    let capacity = spec.smallest_device().0 + ROOM.0;
    let share = (capacity as f64 / spec.redundancy().data_members) as u64;
    let unit = spec.chunk.unwrap_or_default().max(Size::mib(4)).0 * 2;
    Spec { member_size: Some(Size(share.next_multiple_of(unit) + unit)), ..spec }
}
