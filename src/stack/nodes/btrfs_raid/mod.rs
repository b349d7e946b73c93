//! btrfs's own RAID. Its mkfs makes it; this is what follows from that.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::{mounts, sysfs},
    model::{ArrayState, Axis, Level, Site, Size},
    stack::{
        check::{Check, Mismatch, ReadBack},
        filesystems::{Options, btrfs},
        names::Names,
        node::{Job, Needs, Node},
        output::Output,
        port::Port,
        production::Production,
        raid::Raid,
        reliance::Reliance,
        review::{Flaw, Review},
        step::{Action, Step},
    },
};

const SMALLEST: Size = Size::mib(128);

pub struct BtrfsRaid {
    on: Output,
    raid: Raid,
    state: ArrayState,
    metadata_profile: String,
}

impl BtrfsRaid {
    pub fn new(on: Output, raid: Raid, state: ArrayState, options: &Options) -> Self {
        let settings = options.settings().unwrap_or_default();
        Self { on, raid, state, metadata_profile: btrfs::metadata_profile(raid.level, &settings) }
    }

    /// How many disks may fail before some of the metadata is lost, and the filesystem with it.
    fn metadata_survives(&self) -> u64 {
        match self.metadata_profile.as_str() {
            "raid1c4" => 3,
            "raid1c3" | "raid6" => 2,
            "raid1" | "raid10" | "raid5" => 1,
            _ => 0,
        }
    }
}

impl Node for BtrfsRaid {
    /// Its RAID1 and RAID10 keep two copies, on any two of the disks, however many there are.
    fn output(&self) -> Output {
        let Raid { level, members, .. } = self.raid;
        let copies = if matches!(level, Level::Raid1 | Level::Raid10) { 2 } else { 1 };
        let data_members = members.saturating_sub(level.parity_disks()) as f64 / copies as f64;
        let sizes = || self.on.used(|size| size).map(|size| size.0);
        let (all, largest) = (sizes().sum::<u64>(), sizes().max().unwrap_or(0));
        let size = sizes().min().map(|least| match level {
            Level::Raid1 => (all / 2).min(all - largest),
            _ => (least as f64 * data_members) as u64,
        });
        let may_lose = self.metadata_survives().min(level.parity_disks() + copies - 1);
        let reliance = Reliance::on_all_but(may_lose, &*self.on.reliances);
        self.on.joined(size.map(Size), data_members, reliance)
    }

    fn needs(&self) -> Needs {
        Needs { space: SMALLEST, ..Needs::default() }
    }

    fn flaw(&self) -> Option<Flaw> {
        if self.raid.groups > 1 {
            return Some((Axis::Groups, "btrfs's own RAID has no groups".into()));
        }
        (self.state != ArrayState::Healthy)
            .then(|| (Axis::State, "btrfs's own RAID is measured healthy only".into()))
    }

    fn review(&self, review: &mut Review) {
        review.require_size(&self.on, SMALLEST);
    }

    fn build(&self, _: Job) -> Result<Vec<Step>, String> {
        let metadata = |kind| HasProfile { kind, wanted: self.metadata_profile.clone() };
        let data = HasProfile { kind: "data", wanted: self.raid.level.to_string() };
        let checks = [data, metadata("metadata"), metadata("system")];
        Ok(vec![checks.into_iter().fold(Step::new(Action::ReadBack), Step::check)])
    }

    fn production(&self, _: &Site, names: &Names) -> Production {
        let warning = "btrfs's own RAID5 and RAID6 are not fit for production, by its own manual: \
                       a power cut together with a failed disk can lose data. Use md under btrfs, \
                       or another level.";
        Production {
            functions: vec![include_str!("production.sh")],
            checks: vec!["need_at_boot 'find the members' udev udev/rules.d/64-btrfs.rules".into()],
            upkeep: vec![format!("look_after_btrfs {}", names.mount_point)],
            warnings: Vec::from_iter(self.raid.level.has_parity().then(|| warning.into())),
            ..Production::default()
        }
    }
}

/// btrfs survives only what the weakest of its profiles does, so a kind may have no second one.
struct HasProfile {
    kind: &'static str,
    wanted: String,
}

impl Check for HasProfile {
    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let (kind, wanted) = (self.kind, self.wanted.as_str());
        let allocation =
            mounts::btrfs_attribute(read_back.devices.first(Port::MOUNTED)?, "allocation")?;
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
}
