//! Which axes apply to a configuration, which combinations cannot be built, and what each needs.

use itertools::Itertools;

use super::{Needs, Spec, Stack, layers};
use crate::model::{
    ArrayState, Axis, Configuration, Filesystem, InitialSync, Level, Lvm, Size, Token,
};

/// Fills in the defaults that depend on the devices and the level.
pub fn fill_defaults(configuration: &mut Configuration, devices: usize) {
    let Some(level) = configuration.typed::<Level>(&Axis::Level) else { return };
    if configuration.get(&Axis::Members).is_empty() {
        configuration.set(Axis::Members, devices.to_string());
    }
    if configuration.get(&Axis::RaidBy).is_empty() {
        configuration.set(Axis::RaidBy, configuration.default_of(&Axis::RaidBy));
    }
    if let Some(layout) =
        level.default_layout().filter(|_| configuration.get(&Axis::Layout).is_empty())
    {
        configuration.set(Axis::Layout, layout.to_string());
    }
}

/// The one spelling of a configuration, in which those that build the same stack are equal.
pub fn normalise(mut configuration: Configuration, devices: usize) -> Configuration {
    fill_defaults(&mut configuration, devices);
    let Some(spec) = Spec::of(&configuration) else { return configuration };
    let axes = layers::ALL.iter().flat_map(|layer| layer.axes(&spec)).into_grouping_map();
    for (axis, _) in axes.max().into_iter().filter(|(_, applies)| !applies) {
        configuration.set(axis, "");
    }
    if spec.level == Level::None && spec.lvm != Lvm::Striped {
        configuration.set(Axis::Members, "1");
    }
    if spec.level == Level::None {
        configuration.set(Axis::RaidBy, configuration.default_of(&Axis::RaidBy));
    }
    configuration.set(Axis::Groups, spec.groups.to_string());
    // Reconstruction from unsynced parity returns garbage.
    if spec.state != ArrayState::Healthy {
        configuration.set(Axis::Sync, InitialSync::Wait.to_string());
    }
    configuration.normalised()
}

/// Why no machine could build this from so many devices, with the axis most to blame.
pub fn impossibility(spec: &Spec, devices: usize) -> Option<(Axis, String)> {
    let members = spec.members;
    if members > devices as u64 {
        let reason = format!("{members} members need as many devices, and there are {devices}");
        return Some((Axis::Members, reason));
    }
    let unbuildable = || Stack::of(spec).steps(Token::NIL, Size(0)).err();
    let of_a_layer = || layers::ALL.iter().find_map(|layer| layer.impossibility(spec));
    of_any_raid(spec).or_else(of_a_layer).or_else(|| Some((Axis::MkfsOptions, unbuildable()?)))
}

/// What holds whoever provides the level.
fn of_any_raid(spec: &Spec) -> Option<(Axis, String)> {
    let Spec { level, members, groups, state, filesystem, .. } = *spec;
    let own = spec.has_own_raid();
    if own && !matches!(filesystem, Filesystem::Zfs | Filesystem::Btrfs) {
        let reason = "has no RAID of its own; `raid_by` can be keyed by filesystem";
        Some((Axis::RaidBy, format!("filesystem {filesystem} {reason}")))
    } else if level == Level::Raidz3 && !(own && filesystem == Filesystem::Zfs) {
        Some((Axis::Level, "raidz3 is for zfs alone; `level` can be keyed by filesystem".into()))
    } else if level == Level::Raid4 && own {
        Some((Axis::Level, format!("{filesystem} has no RAID4")))
    } else if !members.is_multiple_of(groups) {
        Some((Axis::Groups, format!("{members} members do not make {groups} equal groups")))
    } else if state != ArrayState::Healthy && !level.is_redundant() {
        Some((Axis::State, format!("level {level} has no redundancy, so it cannot be {state}")))
    } else {
        too_few(spec, level.fewest_members())
    }
}

pub(super) fn too_few(spec: &Spec, fewest: u64) -> Option<(Axis, String)> {
    let (name, width) = (spec.level.to_string().to_uppercase(), spec.width());
    let in_words = ["none", "one", "two", "three", "four", "five"].get(fewest as usize);
    let count = in_words.map_or(fewest.to_string(), |&word| word.into());
    let (axis, each) =
        if spec.groups > 1 { (Axis::Groups, " in each group") } else { (Axis::Level, "") };
    (width < fewest).then(|| {
        (axis, format!("{name} needs {count} members or more{each}, and has {width}; add devices"))
    })
}

pub fn needs(spec: &Spec) -> Needs {
    let each = layers::ALL.iter().filter(|layer| layer.is_in(spec)).map(|layer| layer.needs(spec));
    let (drivers, programs): (Vec<_>, Vec<_>) = each.map(|one| (one.drivers, one.programs)).unzip();
    Needs {
        drivers: drivers.into_iter().flatten().unique().collect(),
        programs: programs.into_iter().flatten().unique().collect(),
    }
}

/// Every program that some configuration may need.
pub fn programs() -> Vec<&'static str> {
    programs_for(|_, _| true)
}

/// The programs behind those values of the axes that are `wanted`.
pub fn programs_for(wanted: impl Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
    layers::ALL.iter().flat_map(|layer| layer.programs(&wanted)).unique().collect()
}
