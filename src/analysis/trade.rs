//! What a configuration gives beside speed: space, and failures survived.

use crate::{
    model::{Axis, Configuration, Level, Machine, Redundancy, Size},
    stack::Spec,
};

pub fn redundancy(configuration: &Configuration, machine: Option<&Machine>) -> Option<Redundancy> {
    let (spec, disks) = (Spec::of(configuration)?, machine.iter().flat_map(|one| &one.disks));
    Some(spec.redundancy().on(disks.take(spec.members as usize)))
}

/// An imported table may give the level without the members.
pub fn survives(configuration: &Configuration, machine: Option<&Machine>) -> Option<u64> {
    let least = |level: Level| level.parity_disks().max(level.is_redundant().into());
    let known = redundancy(configuration, machine).map(|one| one.failures_survived);
    known.or(configuration.typed(&Axis::Level).map(least))
}

/// With whole disks as members. Of an imported table's disks only `member_size` is known.
pub fn usable(configuration: &Configuration, machine: Option<&Machine>) -> Option<Size> {
    let spec = Spec::of(configuration)?;
    let Some(machine) = machine else { return spec.member_size.map(|size| spec.capacity(size)) };
    let disks = machine.disks.iter().take(spec.members as usize).map(|disk| disk.size);
    Some(spec.for_production().capacity_on(&disks.collect::<Vec<_>>())).filter(|size| size.0 > 0)
}
