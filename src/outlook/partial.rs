//! The stack of a configuration that may leave things out, as an imported table does.

use std::borrow::Cow;

use crate::{
    model::{Axis, Configuration, Disk, Filesystem, Level, Machine, Redundancy},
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
    let mut members = machines.iter().flat_map(|one| stack.drives(&one.disks));
    stack.drops_flushes(machines.is_empty() || members.any(|disk| !disk.writes_through))
}

/// On whole disks, with the machine's disks. Of an imported table's only `member_size` is known.
pub fn whole_stack<'a>(
    configuration: &Configuration,
    machine: Option<&'a Machine>,
) -> Option<(Stack, Cow<'a, [Disk]>)> {
    if let Some(Machine { disks, .. }) = machine {
        return Some((stack(configuration, disks, Usage::Production)?, disks.into()));
    }
    let Stack { raid, conditions, .. } = stack(configuration, &[], Usage::TRIAL)?;
    let disks = Disk::alike(raid.members as usize, conditions.member_size.unwrap_or_default());
    let healthy = configuration.only(|axis| *axis != Axis::State);
    Some((stack(&healthy, &disks, Usage::TRIAL)?, disks.into()))
}
