//! Compares a stack in production with a measured one, by the read-backs of the same steps.
//! Everything here only reads.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Error, Result};
use itertools::Itertools;

pub use super::read_back::Mismatch;
use super::read_back::{PROPERTY, ReadBack};
use crate::{
    host::{BlockDevice, md, mounts},
    model::{Action, Check, Filesystem, Size, Target, Token, Trial, bad_input},
    stack::{Roles, Spec, Stack, filesystems},
};

/// They are about security, and change no figure.
const HARMLESS_OPTIONS: [&str; 3] = ["nodev", "nosuid", "noexec"];

pub fn mismatches(trial: &Trial, spec: &Spec, mount_point: &Path) -> Result<Vec<Mismatch>> {
    let shown = mount_point.display();
    let mount_point =
        &mount_point.canonicalize().map_err(|error| bad_input!("{shown}: {error}"))?;
    let mount = mounts::at(mount_point)?.ok_or_else(|| bad_input!("{shown} is no mount point"))?;
    let top = mount.backing();
    if top.is_empty() {
        let finding = format!("{shown} is {}, and not on one block device", mount.filesystem);
        return Ok(vec![Mismatch::new("the filesystem", finding)]);
    }
    let stack = Stack::of(spec);
    let (devices, others) = roles(&top, &stack);
    let mut mismatches = layers(&stack, spec, &devices, &others);
    let is_there = |target: &Target| !devices.of(*target).is_empty();
    let steps = stack.steps(Token::NIL, Size(0)).map_err(Error::msg)?;
    let mut effective = BTreeMap::new();
    let mut read_back = ReadBack { devices: &devices, mount_point, effective: &mut effective };
    for step in steps.iter().filter(|step| step.action != Action::ReadBack || !step.test_only) {
        for check in &step.checks {
            let mut check = check.clone();
            // The filesystem is judged where it is, whatever lies under it.
            if let Check::Stripe { target, .. } | Check::Mounted { target, .. } = &mut check {
                *target = Target::Filesystem;
            }
            if is_there(&check.target()) {
                mismatches.extend(read_back.compare(&check).unwrap_or_else(|error| {
                    vec![Mismatch::new("a setting", format!("it cannot be checked: {error:#}"))]
                }));
            }
        }
    }
    mismatches.extend(stray_options(trial, spec, effective.get("mount_options")));
    let changed = |(key, found): (&String, &String)| {
        let name = key.strip_prefix(PROPERTY)?;
        Mismatch::of_property(mount.dataset.as_ref()?, name, found, trial.effective.get(key)?)
    };
    mismatches.extend(effective.iter().filter_map(changed));
    if let Some(ailment) = stack.ailment(&devices, true) {
        mismatches.push(Mismatch::new(ailment.device.to_string(), ailment.how.into()));
    }
    Ok(mismatches.into_iter().unique_by(|one| (one.setting.clone(), one.finding.clone())).collect())
}

/// The devices under `top` by their roles, and those that have none in any stack.
fn roles(top: &[BlockDevice], stack: &Stack) -> (Roles<BlockDevice>, Vec<BlockDevice>) {
    let has = |wanted: fn(&Target) -> bool| stack.targets().map(|(target, _)| target).find(wanted);
    let is_group = |array: &BlockDevice| array.holders().iter().any(md::is_array);
    let role = |device: &BlockDevice| match device.text("dm/uuid") {
        Some(uuid) if uuid.starts_with("LVM-") => Some(Target::Volume),
        // In production, only encryption makes mappings.
        Some(uuid) if uuid.starts_with("CRYPT-") => {
            has(|target| matches!(target, Target::Mappings(_)))
        }
        _ if md::is_array(device) && is_group(device) => Some(Target::Groups),
        _ if md::is_array(device) => Some(Target::Array),
        _ => device.slaves().is_empty().then_some(Target::Members),
    };
    let array_or_itself =
        |device: BlockDevice| Some(device.whole_disk()).filter(md::is_array).unwrap_or(device);
    let all = top.iter().flat_map(BlockDevice::with_lower_layers).map(array_or_itself).unique();
    let mut roles = all.map(|device| (role(&device), device)).into_group_map();
    let others = roles.remove(&None).unwrap_or_default();
    let known = roles.into_iter().filter_map(|(role, devices)| Some((role?, devices)));
    (known.chain([(Target::Filesystem, top.to_vec())]).collect(), others)
}

fn layers(
    stack: &Stack,
    spec: &Spec,
    devices: &Roles<BlockDevice>,
    others: &[BlockDevice],
) -> Vec<Mismatch> {
    let count = |role| stack.targets().find(|(target, _)| *target == role).map_or(0, |one| one.1);
    let mut wanted = vec![
        ("md arrays", Target::Array, count(Target::Array)),
        ("groups under the array", Target::Groups, count(Target::Groups)),
        ("LVM volumes", Target::Volume, count(Target::Volume)),
    ];
    let encrypted = stack.targets().filter(|(target, _)| matches!(target, Target::Mappings(_)));
    wanted.extend(encrypted.map(|(target, count)| ("encrypted devices", target, count)));
    // An array says itself how many it is meant to have.
    wanted.extend((count(Target::Array) == 0).then_some((
        "disks",
        Target::Members,
        spec.members as usize,
    )));
    let miscounted = wanted.into_iter().filter_map(|(name, target, wanted)| {
        let found = devices.of(target).len();
        let finding = format!("the stack has {found}, not {wanted}");
        (found != wanted).then(|| Mismatch::new(format!("the number of {name}"), finding))
    });
    let stray = |device: &BlockDevice| {
        Mismatch::new(device.to_string(), "it is a layer that was not measured".into())
    };
    miscounted.chain(others.iter().map(stray)).collect()
}

/// Options that are known to matter, are in force, and were not when it was measured.
fn stray_options(trial: &Trial, spec: &Spec, in_force: Option<&String>) -> Vec<Mismatch> {
    let measured = trial.effective.get("mount_options");
    let (Some(driver), Some(in_force), Some(measured)) =
        (filesystems::driver(spec.filesystem), in_force, measured)
    else {
        return Vec::new();
    };
    // A dataset that mounts itself shows its properties as options, and those are compared.
    let in_force = if spec.filesystem == Filesystem::Zfs { "" } else { in_force };
    let stray = in_force.split(',').filter(|option| {
        driver.shows(option)
            && !HARMLESS_OPTIONS.contains(option)
            && !measured.split(',').contains(option)
    });
    let mismatch = |option| {
        let finding = "it was not measured; take it out of /etc/fstab, and mount anew";
        Mismatch::new(format!("the mount option `{option}`"), finding.into())
    };
    stray.map(mismatch).collect()
}
