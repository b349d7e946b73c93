//! What a configuration gives beside speed: space, and failures survived.

use crate::{
    model::{Axis, Configuration, Level, Machine, Redundancy, Size},
    stack::Spec,
};

pub fn redundancy(configuration: &Configuration) -> Option<Redundancy> {
    Spec::of(configuration).as_ref().map(Spec::redundancy)
}

/// An imported table may give the level without the members.
pub fn survives(configuration: &Configuration) -> Option<u64> {
    let least = |level: Level| level.parity_disks().max(level.is_redundant().into());
    let known = redundancy(configuration).map(|one| one.failures_survived);
    known.or(configuration.typed(&Axis::Level).map(least))
}

/// With whole disks as members. Of an imported table's disks only `member_size` is known.
pub fn usable(configuration: &Configuration, machine: Option<&Machine>) -> Option<Size> {
    let spec = Spec::of(configuration)?;
    let Some(machine) = machine else { return spec.member_size.map(|size| spec.capacity(size)) };
    let smallest = machine.disks.iter().take(spec.members as usize).map(|disk| disk.size).min()?;
    Some(Spec { member_size: None, ..spec }.capacity(smallest))
}
