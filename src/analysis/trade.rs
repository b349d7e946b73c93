//! What a configuration gives beside speed: space, and failures survived.

use crate::{
    model::{Axis, Configuration, Level, Machine, Redundancy, Size},
    stack::Spec,
};

pub fn redundancy(configuration: &Configuration, machine: Option<&Machine>) -> Option<Redundancy> {
    let (spec, disks) = (Spec::of(configuration)?, machine.iter().flat_map(|one| &one.disks));
    Some(spec.redundancy().on(disks.take(spec.members as usize)))
}

/// An imported table may leave out the members, or even the level. The fewest then stand in.
fn least_stack(configuration: &Configuration) -> Option<Spec> {
    Spec::of(configuration).or_else(|| {
        let level = configuration.typed(&Axis::Level).unwrap_or(Level::None);
        let groups: u64 = configuration.typed(&Axis::Groups).unwrap_or(1);
        let mut completed = configuration.clone();
        completed.set(Axis::Level, level.to_string());
        completed.set(Axis::Members, level.fewest_members().saturating_mul(groups).to_string());
        Spec::of(&completed)
    })
}

pub fn survives(configuration: &Configuration, machine: Option<&Machine>) -> Option<u64> {
    configuration.typed::<Level>(&Axis::Level)?;
    let known = redundancy(configuration, machine);
    Some(known.or_else(|| Some(least_stack(configuration)?.redundancy()))?.failures_survived)
}

/// Drives of which nothing is known are taken to have a volatile cache, as nearly all have.
pub fn drops_flushes(configuration: &Configuration, machines: &[Machine]) -> Option<String> {
    let spec = least_stack(configuration)?;
    let mut members = machines.iter().flat_map(|one| one.disks.iter().take(spec.members as usize));
    spec.drops_flushes(machines.is_empty() || members.any(|disk| !disk.writes_through))
}

/// With whole disks as members. Of an imported table's disks only `member_size` is known.
pub fn usable(configuration: &Configuration, machine: Option<&Machine>) -> Option<Size> {
    let spec = Spec::of(configuration)?;
    let Some(machine) = machine else { return spec.member_size.map(|size| spec.capacity(size)) };
    let disks = machine.disks.iter().take(spec.members as usize).map(|disk| disk.size);
    Some(spec.for_production().capacity_on(&disks.collect::<Vec<_>>())).filter(|size| size.0 > 0)
}
