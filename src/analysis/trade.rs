//! What a configuration gives beside speed: space, and failures survived.

use crate::{
    model::{Axis, Configuration, Disk, Filesystem, Level, Machine, Metric, Redundancy, Size},
    stack::{Stack, Usage},
};

fn disks(machine: Option<&Machine>) -> &[Disk] {
    machine.map_or(&[], |machine| &machine.disks)
}

/// An imported table may leave out the filesystem. The raw device then stands in.
fn stack(configuration: &Configuration, disks: &[Disk], usage: Usage) -> Option<Stack> {
    let raw = [(Axis::Filesystem, Filesystem::None.to_string())];
    Stack::of(configuration, disks, usage)
        .or_else(|| Stack::of(&configuration.or(raw), disks, usage))
}

/// It may also leave out the members, or even the level. The fewest then stand in.
fn least_stack(configuration: &Configuration, disks: &[Disk]) -> Option<Stack> {
    stack(configuration, disks, Usage::TRIAL).or_else(|| {
        let level = configuration.typed(&Axis::Level).unwrap_or(Level::None);
        let groups: u64 = configuration.typed(&Axis::Groups).unwrap_or(1);
        let members = level.fewest_members().saturating_mul(groups);
        let least = [(Axis::Level, level.to_string()), (Axis::Members, members.to_string())];
        stack(&configuration.or(least), disks, Usage::TRIAL)
    })
}

pub fn redundancy(configuration: &Configuration, machine: Option<&Machine>) -> Option<Redundancy> {
    Some(stack(configuration, disks(machine), Usage::TRIAL)?.redundancy())
}

pub fn survives(configuration: &Configuration, machine: Option<&Machine>) -> Option<u64> {
    configuration.typed::<Level>(&Axis::Level)?;
    Some(least_stack(configuration, disks(machine))?.reliance().survives())
}

/// Drives of which nothing is known are taken to have a volatile cache, as nearly all have.
pub fn drops_flushes(configuration: &Configuration, machines: &[Machine]) -> Option<String> {
    let stack = least_stack(configuration, disks(machines.first()))?;
    let mut members = machines.iter().flat_map(|one| stack.disks(&one.disks));
    stack.drops_flushes(machines.is_empty() || members.any(|disk| !disk.writes_through))
}

/// With whole disks as members. Of an imported table's disks only `member_size` is known.
pub fn usable(configuration: &Configuration, machine: Option<&Machine>) -> Option<Size> {
    let whole = match machine {
        Some(machine) => stack(configuration, &machine.disks, Usage::Production)?,
        None => {
            let Stack { raid, conditions, .. } = stack(configuration, &[], Usage::TRIAL)?;
            let disks = Disk::alike(raid.members as usize, conditions.member_size?);
            stack(configuration, &disks, Usage::TRIAL)?
        }
    };
    Some(whole.capacity()).filter(|size| size.0 > 0)
}

/// One of the metrics that belong to a configuration.
pub fn figure(
    metric: Metric,
    configuration: &Configuration,
    machine: Option<&Machine>,
) -> Option<f64> {
    match metric {
        Metric::Survives => survives(configuration, machine).map(|count| count as f64),
        Metric::Usable => usable(configuration, machine).map(|size| size.0 as f64),
        _ => None,
    }
}
