//! Reads each setting back, so that no stack goes under a name that is not true of it.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::{
    host::{BlockDevice, Program, files, mounts, sysfs, zfs},
    model::{Check, Filesystem, Size, Target, Vdev},
    scratch,
    stack::{Roles, Setting, filesystems, shell_word},
};

/// The properties of a dataset that move a figure. They are recorded under this prefix.
const TELLING: [&str; 13] = [
    "atime",
    "checksum",
    "compression",
    "copies",
    "dedup",
    "direct",
    "encryption",
    "logbias",
    "primarycache",
    "recordsize",
    "redundant_metadata",
    "sync",
    "xattr",
];
pub const PROPERTY: &str = "zfs:";

pub struct ReadBack<'a> {
    pub devices: &'a Roles<BlockDevice>,
    pub mount_point: &'a Path,
    /// The values in force.
    pub effective: &'a mut BTreeMap<String, String>,
}

#[derive(serde::Serialize)]
pub struct Mismatch {
    pub setting: String,
    /// What there is instead.
    pub finding: String,
    /// The command that mends it on a stack in use, where one can.
    pub remedy: Option<String>,
}

impl Mismatch {
    pub fn new(setting: impl Into<String>, finding: String) -> Self {
        Self { setting: setting.into(), finding, remedy: None }
    }

    pub fn mended_by(self, command: String) -> Self {
        Self { remedy: Some(command), ..self }
    }

    /// `None` if they agree.
    pub fn of_property(dataset: &str, name: &str, found: &str, wanted: &str) -> Option<Self> {
        let is_fixed = ["ashift", "encryption"].contains(&name);
        let remedy =
            format!("zfs set {} {}", shell_word(&format!("{name}={wanted}")), shell_word(dataset));
        (found != wanted).then(|| Self {
            setting: format!("the property {name}"),
            finding: format!("it is {found}, not {wanted}"),
            remedy: (!is_fixed).then_some(remedy),
        })
    }
}

impl ReadBack<'_> {
    pub fn require(&mut self, check: &Check) -> Result<()> {
        match self.compare(check)?.first() {
            Some(Mismatch { setting, finding, .. }) => {
                bail!("{setting} did not take effect: {finding}")
            }
            None => Ok(()),
        }
    }

    pub fn compare(&mut self, check: &Check) -> Result<Vec<Mismatch>> {
        match check {
            Check::Reads { target, attribute, expected } => {
                self.reads(*target, attribute, expected.as_deref())
            }
            Check::Stripe { target, filesystem, expected } => {
                self.stripe(self.devices.first(*target)?, *filesystem, *expected)
            }
            Check::Mounted { target, filesystem, options, at_most } => {
                let mut mismatches = self.mounted(*target, *filesystem, options)?;
                let (size, _) = files::space(self.mount_point)?;
                if at_most.is_some_and(|most| size > most) {
                    mismatches
                        .push(Mismatch::new("member_size", format!("{filesystem} has {size}")));
                }
                Ok(mismatches)
            }
            Check::Profile(profile) => self.profile("data", profile),
            Check::MetadataProfile(profile) => {
                Ok([self.profile("metadata", profile)?, self.profile("system", profile)?]
                    .into_iter()
                    .flatten()
                    .collect())
            }
            Check::Pool { vdevs, properties } => self.pool(vdevs, properties),
            Check::Striped { stripes, size } => {
                let name = self.devices.first(Target::Volume)?.read("dm/name")?;
                let table = Program::new("dmsetup", ["table", &name]).run()?;
                let wanted = format!(" striped {stripes} {} ", size.0 / Size::SECTOR);
                let finding =
                    format!("the volume is {}, not {stripes} stripes of {size}", table.trim());
                let differs = !table.lines().all(|segment| segment.contains(&wanted));
                Ok(differs.then(|| Mismatch::new("the stripes", finding)).into_iter().collect())
            }
        }
    }

    /// btrfs survives only what the weakest of its profiles does, so there may be no second one.
    fn profile(&self, kind: &str, wanted: &str) -> Result<Vec<Mismatch>> {
        let allocation =
            mounts::btrfs_attribute(self.devices.first(Target::Filesystem)?, "allocation")?;
        // With `--mixed`, data and metadata share their block groups.
        let folder = Some(allocation.join(kind))
            .filter(|own| own.exists())
            .unwrap_or(allocation.join("mixed"));
        let entries = std::fs::read_dir(folder)?.flatten();
        let in_use = entries.filter(|entry| {
            sysfs::read(&entry.path().join("total_bytes")).is_ok_and(|bytes| bytes != "0")
        });
        let found = in_use
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .sorted()
            .join(" and ");
        let finding = format!("btrfs keeps its {kind} as {found}, not as {wanted}");
        Ok(Vec::from_iter(
            (found != wanted).then(|| Mismatch::new(format!("the {kind} profile"), finding)),
        ))
    }

    fn reads(
        &mut self,
        target: Target,
        attribute: &str,
        expected: Option<&str>,
    ) -> Result<Vec<Mismatch>> {
        self.devices.first(target)?;
        let (mut values, mut mismatches) = (Vec::new(), Vec::new());
        for device in self.devices.of(target) {
            let setting = Setting::of(target, device, attribute)?;
            let Some(expected) = expected else {
                values.extend(setting.read().ok());
                continue;
            };
            let value = setting.read()?;
            if value != expected {
                mismatches.push(Mismatch {
                    setting: format!("{attribute} of {device}"),
                    finding: format!("it reads {value}, not {expected}"),
                    remedy: Some(setting.command(expected)),
                });
            }
            values.push(value);
        }
        if !values.is_empty() {
            let key = attribute.rsplit('/').next().unwrap_or(attribute);
            self.effective.insert(key.into(), values.iter().unique().join(", "));
        }
        Ok(mismatches)
    }

    fn stripe(
        &mut self,
        device: &BlockDevice,
        filesystem: Filesystem,
        expected: Option<filesystems::Stripe>,
    ) -> Result<Vec<Mismatch>> {
        let start = scratch::start_of(device, Size::kib(4))?;
        let read = filesystems::driver(filesystem).and_then(|driver| driver.read_stripe);
        let (unit, width) = (read.and_then(|read| read(&start)))
            .with_context(|| format!("{device} has no superblock of {filesystem}"))?;
        self.effective.insert("stripe_unit".into(), unit.to_string());
        self.effective.insert("stripe_width".into(), width.to_string());
        let mismatch = expected.filter(|wanted| *wanted != (unit, width)).map(|wanted| {
            let found = format!("unit {unit} and width {width}");
            let finding = format!("{filesystem} has {found}, not {} and {}", wanted.0, wanted.1);
            Mismatch::new("the stripe", finding)
        });
        Ok(mismatch.into_iter().collect())
    }

    fn pool(&mut self, vdevs: &[Vdev], wanted: &[(String, String)]) -> Result<Vec<Mismatch>> {
        let mount = mounts::at(self.mount_point)?.context("nothing is mounted")?;
        let (pool, dataset) = mount.pool().zip(mount.dataset).context("no pool is mounted")?;
        let mut in_force = zfs::properties("zfs", &dataset)?;
        in_force.retain(|name, _| TELLING.contains(&name.as_str()));
        in_force.extend(zfs::properties("zpool", &pool.name)?.remove_entry("ashift"));
        let recorded =
            in_force.iter().map(|(name, value)| (format!("{PROPERTY}{name}"), value.clone()));
        self.effective.extend(recorded);

        let shape = |vdevs: &[Vdev]| {
            let each =
                vdevs.iter().dedup_with_count().map(
                    |(count, Vdev { kind, width })| match &**kind {
                        "" => format!("{count} x disk"),
                        _ => format!("{count} x {kind} of {width}"),
                    },
                );
            each.collect_vec().join(" and ")
        };
        let (found, measured) = (shape(&pool.vdevs()), shape(vdevs));
        let vdevs = (found != measured)
            .then(|| Mismatch::new("the vdevs", format!("the pool has {found}, not {measured}")));
        let property = |(name, value): &(String, String)| {
            Mismatch::of_property(&dataset, name, in_force.get(name)?, value)
        };
        Ok(vdevs.into_iter().chain(wanted.iter().filter_map(property)).collect())
    }

    fn mounted(
        &mut self,
        target: Target,
        filesystem: Filesystem,
        wanted: &[String],
    ) -> Result<Vec<Mismatch>> {
        let mount = mounts::at(self.mount_point)?.context("nothing is mounted")?;
        let (device, all) = (self.devices.first(target)?, self.devices.of(target));
        let is_ours = mount.backing().iter().sorted().eq(all.iter().sorted());
        ensure!(is_ours, "what is mounted is not {} alone", all.iter().join(" and "));
        if mount.filesystem != filesystem.to_string() {
            let finding = format!("{device} is mounted as {}, not {filesystem}", mount.filesystem);
            return Ok(vec![Mismatch::new("the filesystem", finding)]);
        }
        let in_force = mount.options.into_iter().chain(mounts::ext4_options(device));
        let in_force = in_force.unique().collect_vec();
        self.effective.insert("mount_options".into(), in_force.join(","));
        let wanted = wanted.iter().map(String::as_str).chain(["rw"]);
        let absent = wanted.filter(|option| !in_force.iter().any(|one| one == option));
        let mismatch = |option| Mismatch {
            setting: format!("the mount option `{option}`"),
            finding: format!("the kernel shows {}", in_force.join(",")),
            remedy: filesystems::remount(option, self.mount_point),
        };
        Ok(absent.map(mismatch).collect())
    }
}
