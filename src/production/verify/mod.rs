//! Compares a stack in production with the decision: by the read-backs of the same steps, and by
//! what the next boot will make of it. Everything here only reads.

mod options;
mod udev_rules;

use std::{collections::BTreeMap, path::Path};

use anyhow::{Error, Result};
use itertools::Itertools;

use super::Buildable;
use crate::{
    host::{BlockDevice, md, mounts, tiers::Tiers},
    model::{Level, Role, Size, bad_input},
    stack::{Action, Class, Devices, Mismatch, Port, ReadBack, Stack, Standing},
};

#[derive(Default)]
pub struct Findings {
    pub differences: Vec<Mismatch>,
    /// What is worth knowing, and is no difference.
    pub notes: Vec<String>,
}

pub fn compare(
    buildable @ Buildable { stack, decision, .. }: &Buildable,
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
    let fast = Tiers::under(&top, Some(&mount), mount.pool().as_ref()).devices();
    let (devices, others) = recognise(&top, &fast, stack);
    let standing = Standing { mount, devices };
    let devices = &standing.devices;
    let mut steps = stack.steps_at(&decision.site).map_err(Error::msg)?;
    steps.retain(|step| step.action != Action::ReadBack || !step.test_only);

    let mut effective = BTreeMap::new();
    let mut read_back =
        ReadBack { devices, mount_point, effective: &mut effective, is_production: true };
    let mut outcomes = vec![Ok(miscounted(stack, devices, &others))];
    for check in steps.iter().flat_map(|step| &step.checks) {
        if !devices.of(check.port()).is_empty() {
            outcomes.push(check.compare(&mut read_back));
        }
    }
    outcomes.push(Ok(options::mismatches(&standing, buildable, &effective)));
    if let Some(failure) = stack.failure(devices, true) {
        outcomes.push(Ok(vec![Mismatch::new(failure.device.to_string(), failure.how.into())]));
    }
    outcomes.extend(stack.check_boot(&standing));
    outcomes.extend(steps.iter().map(|step| Ok(udev_rules::mismatches(&standing, step))));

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

/// A device and all under it. A pool's partition of an array stands for the array.
fn downwards(device: &BlockDevice) -> Vec<BlockDevice> {
    let device = Some(device.whole_disk()).filter(md::is_array).unwrap_or(device.clone());
    let below = md::ordered_slaves(&device).iter().flat_map(downwards).collect_vec();
    [vec![device], below].concat()
}

/// The devices from `top` down by their ports, and those that no node of the stack would make.
fn recognise(
    top: &[BlockDevice],
    fast: &[BlockDevice],
    stack: &Stack,
) -> (Devices<BlockDevice>, Vec<BlockDevice>) {
    let place = |device: BlockDevice| match fast.contains(&device) {
        true => (stack.port_of(&device, Role::Fast), device.whole_disk()),
        false => (stack.port_of(&device, Role::Member), device),
    };
    let all = top.iter().chain(fast).flat_map(downwards).filter(|one| !one.is_part_of_a_volume());
    let mut found = all.map(place).unique().into_group_map();
    let others = found.remove(&None).unwrap_or_default();
    let known = found.into_iter().filter_map(|(port, devices)| Some((port?, devices)));
    (known.chain([(Port::MOUNTED, top.to_vec())]).collect(), others)
}

fn miscounted(
    stack: &Stack,
    devices: &Devices<BlockDevice>,
    others: &[BlockDevice],
) -> Vec<Mismatch> {
    let count = |is_it: &dyn Fn(Port) -> bool| -> usize {
        stack.ports().filter(|(port, _)| is_it(*port)).map(|one| one.1).sum()
    };
    let of_class = |class| (devices.of_class(class).count(), count(&|port| port.class == class));
    let of_port = |own| (devices.of(own).len(), count(&|port| port == own));
    let mut counts = vec![
        ("md arrays", of_class(Class::Array)),
        ("bcache devices", of_class(Class::Bcache)),
        ("LVM volumes", of_class(Class::Volume)),
        ("encrypted devices", of_class(Class::Mapping)),
        ("fast devices", of_port(Port::FAST)),
    ];
    // An array says itself how many disks it is meant to have.
    let has_array = stack.raid.by.is_none() && stack.raid.level != Level::None;
    counts.extend((!has_array).then(|| ("disks", of_port(Port::MEMBERS))));
    let miscounted = counts.into_iter().filter_map(|(name, (found, wanted))| {
        let finding = format!("the stack has {found}, not {wanted}");
        (found != wanted).then(|| Mismatch::new(format!("the number of {name}"), finding))
    });
    let stray = |device: &BlockDevice| {
        Mismatch::new(device.to_string(), "it is a layer that was not measured".into())
    };
    miscounted.chain(others.iter().map(stray)).collect()
}
