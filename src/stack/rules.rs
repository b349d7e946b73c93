//! Which axes apply to a configuration, which combinations cannot be built, and what each needs.

use uuid::Uuid;

use super::{Spec, filesystems};
use crate::model::{
    ArrayState, Axis, Bitmap, Configuration, Filesystem, InitialSync, Level, Lvm, Token,
};

/// Fills in the defaults that depend on the devices and the level.
pub fn fill_defaults(configuration: &mut Configuration, devices: usize) {
    let Some(level) = configuration.typed::<Level>(&Axis::Level) else { return };
    if configuration.get(&Axis::Members).is_empty() {
        configuration.set(Axis::Members, devices.to_string());
    }
    if let Some(layout) =
        level.default_layout().filter(|_| configuration.get(&Axis::Layout).is_empty())
    {
        configuration.set(Axis::Layout, layout.to_string());
    }
}

/// Empties the axes that mean nothing here, so that equal configurations read alike.
pub fn drop_meaningless(configuration: &mut Configuration) {
    let Some(Spec { level, lvm, filesystem, state, .. }) = Spec::of(configuration) else { return };
    let striped = lvm == Lvm::Striped || !matches!(level, Level::Raid1 | Level::None);
    let driver = filesystems::driver(filesystem);
    let applies = [
        (Axis::Chunk, striped),
        (Axis::Layout, level.default_layout().is_some()),
        (Axis::Bitmap, level.is_redundant()),
        (Axis::StripeCacheSize, level.has_parity()),
        (Axis::GroupThreadCnt, level.has_parity()),
        (Axis::SyncSpeedMin, state == ArrayState::Rebuilding),
        (Axis::Stride, striped && driver.is_some_and(|driver| driver.read_stripe.is_some())),
        (Axis::MkfsOptions, driver.is_some()),
        (Axis::MountOptions, driver.is_some()),
    ];
    for (axis, _) in applies.into_iter().filter(|(_, applies)| !applies) {
        configuration.set(axis, "");
    }
    if level == Level::None && lvm != Lvm::Striped {
        configuration.set(Axis::Members, "1");
    }
    // Reconstruction from unsynced parity returns garbage.
    if state != ArrayState::Healthy {
        configuration.set(Axis::Sync, InitialSync::Wait.to_string());
    }
}

/// Why no machine could build this from so many devices, with the axis most to blame.
pub fn impossibility(spec: &Spec, devices: usize) -> Option<(Axis, String)> {
    let Spec { level, members, state, .. } = *spec;
    let name = level.to_string().to_uppercase();
    let fewest = level.fewest_members().max(spec.copies());
    Some(if members > devices as u64 {
        (Axis::Members, format!("{members} members need as many devices, and there are {devices}"))
    } else if let Some(layout) = spec.layout.filter(|layout| !layout.suits(level)) {
        (Axis::Layout, format!("{name} has no layout {layout}; `layout` can be keyed by level"))
    } else if members < fewest {
        let fewest = ["two", "three", "four"]
            .get(fewest as usize - 2)
            .map_or(fewest.to_string(), |&word| word.into());
        (
            Axis::Level,
            format!("{name} needs {fewest} members or more, and has {members}; add devices"),
        )
    } else if spec.lvm == Lvm::Striped && (level != Level::None || members < 2) {
        (Axis::Lvm, "striped LVM needs `level: none` and two members or more".into())
    } else if spec.bitmap == Some(Bitmap::Ppl) && (level != Level::Raid5 || members > 64) {
        (Axis::Bitmap, "ppl is for RAID5 of up to 64 members only".into())
    } else if state != ArrayState::Healthy && !level.is_redundant() {
        (Axis::State, format!("level {level} has no redundancy, so it cannot be {state}"))
    } else if let Some(reason) = filesystems::removed_option(spec) {
        (Axis::MountOptions, reason)
    } else {
        (Axis::MkfsOptions, filesystems::make_and_mount(spec, Token(Uuid::nil())).err()?)
    })
}

/// The kernel drivers that a configuration needs, and the programs with their packages.
pub fn needs(spec: &Spec) -> (Vec<String>, Vec<(&'static str, &'static str)>) {
    let (mut drivers, mut programs) = (Vec::new(), Vec::new());
    if let Some(driver) = spec.level.driver() {
        drivers.push(driver.to_owned());
        programs.push(("mdadm", "mdadm"));
    }
    if spec.lvm != Lvm::None {
        drivers.push("dm-mod".into());
        programs.push(("lvcreate", "lvm2"));
    }
    if let Some(driver) = filesystems::driver(spec.filesystem) {
        drivers.push(spec.filesystem.to_string());
        programs.push((driver.program, driver.package));
    }
    drivers.extend(spec.scheduler.clone().filter(|scheduler| scheduler != "none"));
    (drivers, programs)
}

/// Every program that some configuration may need.
pub fn programs() -> Vec<&'static str> {
    programs_for(|_, _| true)
}

/// The programs behind those values of the axes that are `wanted`.
pub fn programs_for(wanted: impl Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
    let lvm = ["linear", "striped"].iter().any(|kind| wanted(&Axis::Lvm, kind));
    let names = <Filesystem as strum::VariantNames>::VARIANTS.iter();
    let names = names.filter(|name| wanted(&Axis::Filesystem, name));
    let mkfs = names.filter_map(|name| Some(filesystems::driver(name.parse().ok()?)?.program));
    ["mdadm"].into_iter().chain(lvm.then_some("lvcreate")).chain(mkfs).collect()
}
