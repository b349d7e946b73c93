//! btrfs's own RAID. Its mkfs makes it; this is what follows from that.

mod repair;

use anyhow::Result;
use itertools::Itertools;
pub use repair::stop;

use super::filesystem::Mounted;
use crate::{
    host::{mounts, sysfs},
    model::{ArrayState, Axis, Level, Site, Size},
    stack::{
        Action, Check, Flaw, Job, Mismatch, Names, Needs, Node, Output, Port, Production, Raid,
        ReadBack, Reliance, Repair, Review, Step, filesystems::btrfs,
    },
};

const SMALLEST: Size = Size::mib(128);

pub struct BtrfsRaid {
    mounted: Mounted,
    raid: Raid,
    state: ArrayState,
    metadata_profile: String,
}

impl BtrfsRaid {
    pub fn new(mounted: Mounted, raid: Raid, state: ArrayState) -> Self {
        let settings = mounted.options.settings().unwrap_or_default();
        Self {
            mounted,
            raid,
            state,
            metadata_profile: btrfs::metadata_profile(raid.level, &settings),
        }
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
        let sizes = || self.mounted.on.used(|size| size).map(|size| size.0);
        let (all, largest) = (sizes().sum::<u64>(), sizes().max().unwrap_or(0));
        let size = sizes().min().map(|least| match level {
            Level::Raid1 => (all / 2).min(all - largest),
            _ => (least as f64 * data_members) as u64,
        });
        let may_lose = self.metadata_survives().min(level.parity_disks() + copies - 1);
        let reliance = Reliance::on_all_but(may_lose, &*self.mounted.on.reliances);
        // A mirror's rebuild reads each block once, from whichever disk has its other copy.
        let reliance = if level.has_parity() { reliance } else { reliance.reading(1) };
        self.mounted.on.joined(size.map(Size), data_members, reliance)
    }

    fn needs(&self) -> Needs {
        Needs { space: SMALLEST, ..Needs::default() }
    }

    fn flaw(&self) -> Option<Flaw> {
        if self.raid.groups > 1 {
            return Some((Axis::Groups, "btrfs's own RAID has no groups".into()));
        }
        let reason = match self.state {
            ArrayState::Healthy => return None,
            ArrayState::Degraded if self.metadata_survives() > 0 => return None,
            ArrayState::Degraded => "with this profile of its metadata, btrfs cannot lose a disk",
            ArrayState::Rebuilding => {
                "btrfs's own RAID is measured healthy or degraded; for a rebuild under load, give the \
                 workload `rebuild` a `beside`"
            }
        };
        Some((Axis::State, reason.into()))
    }

    fn review(&self, review: &mut Review) {
        review.require_size(&self.mounted.on, SMALLEST);
    }

    fn build(&self, _: Job) -> Result<Vec<Step>, String> {
        let metadata = |kind| HasProfile { kind, wanted: self.metadata_profile.clone() };
        let data = HasProfile { kind: "data", wanted: self.raid.level.to_string() };
        let checks = [data, metadata("metadata"), metadata("system")];
        Ok(vec![checks.into_iter().fold(Step::new(Action::ReadBack), Step::check)])
    }

    /// Chunks that are made after the failure would leave the lost disk out, and lack nothing.
    fn condition(&self, job: Job) -> Vec<Step> {
        if self.state != ArrayState::Degraded {
            return Vec::new();
        }
        let data = Size((job.share.0 as f64 * self.output().data_members) as u64);
        let steps =
            std::iter::once(Step::new(Action::Reserve(data))).chain(repair::fail(&self.mounted));
        steps.map(Step::test_only).collect()
    }

    fn repair(&self) -> Option<Repair> {
        let is_redundant = self.raid.level.is_redundant() && self.metadata_survives() > 0;
        Some(repair::of(&self.mounted, is_redundant, self.state == ArrayState::Healthy))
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
