//! Compares a stack in production with the decision: by the read-backs of the same steps, and by
//! what the next boot will make of it. Everything here only reads.

mod boot;
mod options;

use std::{collections::BTreeMap, path::Path};

use anyhow::{Error, Result};
use itertools::Itertools;

use super::Buildable;
pub use crate::run::read_back::Mismatch;
use crate::{
    host::{
        BlockDevice, md,
        mounts::{self, Mount},
    },
    model::{Action, Check, Size, Target, Token, bad_input},
    run::read_back::ReadBack,
    stack::{Roles, Spec, Stack},
};

#[derive(Default)]
pub struct Findings {
    pub differences: Vec<Mismatch>,
    /// What is worth knowing, and is no difference.
    pub notes: Vec<String>,
}

/// The stack as it stands, beside what it should be.
struct Standing<'a> {
    spec: &'a Spec,
    mount: Mount,
    devices: Roles<BlockDevice>,
}

pub fn compare(
    Buildable { spec, decision, .. }: &Buildable,
    mount_point: &Path,
) -> Result<Findings> {
    let shown = mount_point.display();
    let mount_point =
        &mount_point.canonicalize().map_err(|error| bad_input!("{shown}: {error}"))?;
    let only = |finding| Findings {
        differences: vec![Mismatch::new("the filesystem", finding)],
        notes: Vec::new(),
    };
    let Some(mount) = mounts::at(mount_point)? else {
        return Ok(only(format!("{shown} is no mount point")));
    };
    let top = mount.backing();
    if top.is_empty() {
        return Ok(only(format!("{shown} is {}, and not on one block device", mount.filesystem)));
    }
    let stack = Stack::of(spec);
    let (devices, others) = roles(&top, &stack);
    let standing = Standing { spec, mount, devices };
    let devices = &standing.devices;
    let mut steps = stack.steps(Token::NIL, Size(0)).map_err(Error::msg)?;
    steps.retain(|step| step.action != Action::ReadBack || !step.test_only);

    let mut effective = BTreeMap::new();
    let mut read_back = ReadBack { devices, mount_point, effective: &mut effective };
    let mut outcomes = vec![Ok(layers(&stack, spec, devices, &others))];
    for mut check in steps.iter().flat_map(|step| step.checks.clone()) {
        // The filesystem is judged where it is, whatever lies under it.
        if let Check::Stripe { target, .. } | Check::Mounted { target, .. } = &mut check {
            *target = Target::Filesystem;
        }
        if !devices.of(check.target()).is_empty() {
            outcomes.push(read_back.compare(&check));
        }
    }
    outcomes.push(Ok(options::mismatches(&standing, decision, &effective)));
    let ailment = stack.ailment(devices, true);
    outcomes
        .extend(ailment.map(|one| Ok(vec![Mismatch::new(one.device.to_string(), one.how.into())])));
    outcomes.extend(boot::mismatches(&standing, &steps));

    let unreadable =
        |error: Error| vec![Mismatch::new("a setting", format!("it cannot be checked: {error:#}"))];
    let differences = outcomes.into_iter().flat_map(|outcome| outcome.unwrap_or_else(unreadable));
    Ok(Findings {
        differences: differences
            .unique_by(|one| (one.setting.clone(), one.finding.clone()))
            .collect(),
        notes: devices.all().unique().filter_map(sync).collect(),
    })
}

fn sync(array: &BlockDevice) -> Option<String> {
    let action = array.text("md/sync_action")?;
    let is_unsynced = array.text("md/resync_start")? != "none" && md::missing_members(array) == 0;
    let (done, all) = md::progress(array).unwrap_or((Size(0), Size(1)));
    (is_unsynced || action == "resync").then(|| {
        format!(
            "{array} is at {:.1}% of its first sync, or of a resync after a crash. It is not fully \
             redundant until that ends.",
            100.0 * done.0 as f64 / all.0.max(1) as f64
        )
    })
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
