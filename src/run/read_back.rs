//! Reads each setting back, so that no trial is recorded under a name that is not true of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::live::LiveStack;
use crate::{
    host::{BlockDevice, Program, files, mounts},
    model::{Check, Filesystem, Size, Target},
    scratch,
    stack::{CACHE_TYPE, filesystems},
};

type Effective = BTreeMap<String, String>;

/// The disk and the file that hold a device's setting. A partition has no queue of its own.
pub fn setting_of(device: &BlockDevice, attribute: &str) -> (BlockDevice, String) {
    let special = device.cache_attribute().filter(|_| attribute == CACHE_TYPE);
    (device.whole_disk(), special.unwrap_or(attribute.into()))
}

/// The value among what sysfs shows: `none [bfq] kyber`, `5000 (local)`.
pub fn selected(text: &str) -> String {
    let bracketed = text.split_once('[').and_then(|(_, rest)| rest.split_once(']'));
    bracketed.or(text.split_once(" (")).map_or(text, |(value, _)| value).into()
}

pub fn verify(check: &Check, live: LiveStack, effective: &mut Effective) -> Result<()> {
    match check {
        Check::Reads { target, attribute, expected } => {
            reads(live, *target, attribute, expected.as_deref(), effective)
        }
        Check::Stripe { target, filesystem, expected } => {
            let start = scratch::start_of(&live.find(*target)?[0], Size::kib(4))?;
            let read = filesystems::driver(*filesystem).and_then(|driver| driver.read_stripe);
            let (unit, width) =
                read.and_then(|read| read(&start)).context("mkfs left no superblock")?;
            if let Some((wanted_unit, wanted_width)) =
                expected.filter(|wanted| *wanted != (unit, width))
            {
                bail!(
                    "the stripe did not take effect: {filesystem} has unit {unit} and width \
                     {width}, not {wanted_unit} and {wanted_width}"
                );
            }
            effective.extend([
                ("stripe_unit".into(), unit.to_string()),
                ("stripe_width".into(), width.to_string()),
            ]);
            Ok(())
        }
        Check::Mounted { target, filesystem, options, at_most } => {
            let in_force = mount_options(live, &live.find(*target)?[0], *filesystem)?;
            effective.insert("mount_options".into(), in_force.join(","));
            let mut wanted = options.iter().map(String::as_str).chain(["rw"]);
            if let Some(absent) = wanted.find(|option| !in_force.iter().any(|one| one == option)) {
                bail!(
                    "the mount option `{absent}` did not take effect: the kernel shows {}",
                    in_force.join(",")
                );
            }
            let (size, _) = files::space(&live.mount_point())?;
            ensure!(
                at_most.is_none_or(|most| size <= most),
                "member_size did not take effect: {filesystem} has {size}"
            );
            Ok(())
        }
        Check::Striped { stripes, size } => {
            let table =
                Program::new("dmsetup", ["table".into(), live.token.volume_name()]).run()?;
            let wanted = format!(" striped {stripes} {} ", size.0 / Size::SECTOR);
            ensure!(
                table.contains(&wanted),
                "the stripes did not take effect: the volume is {}",
                table.trim()
            );
            Ok(())
        }
    }
}

fn reads(
    live: LiveStack,
    target: Target,
    attribute: &str,
    expected: Option<&str>,
    effective: &mut Effective,
) -> Result<()> {
    let mut values = Vec::new();
    for device in live.find(target)? {
        let (disk, file) = setting_of(&device, attribute);
        let text = if target == Target::Btrfs {
            mounts::read_btrfs(&device, attribute)
        } else {
            disk.read(&file)
        };
        let Some(expected) = expected else {
            values.extend(text.ok().map(|text| selected(&text)));
            continue;
        };
        let value = selected(&text?);
        ensure!(
            value == expected,
            "{attribute} of {device} did not take effect: it reads {value}, not {expected}"
        );
        values.push(value);
    }
    if !values.is_empty() {
        let key = attribute.rsplit('/').next().unwrap_or(attribute);
        effective.insert(key.into(), values.iter().unique().join(", "));
    }
    Ok(())
}

fn mount_options(
    live: LiveStack,
    device: &BlockDevice,
    filesystem: Filesystem,
) -> Result<Vec<String>> {
    let mount =
        mounts::at(&live.mount_point())?.context("mount succeeded, but nothing is mounted")?;
    ensure!(mount.devices == [device.clone()], "what is mounted is not {device} alone");
    ensure!(
        mount.filesystem == filesystem.to_string(),
        "{device} is mounted as {}",
        mount.filesystem
    );
    Ok(mount.options.into_iter().chain(mounts::ext4_options(device)).unique().collect())
}
