//! btrfs's own RAID. Its mkfs makes it; this is what follows from that.

use crate::{
    model::{Action, ArrayState, Axis, Check, Filesystem, Level, Phase, Redundancy, Size, Step},
    stack::{
        Names, Production, Spec,
        filesystems::btrfs,
        geometry::Geometry,
        layer::{Base, Job, Layer},
    },
};

pub struct BtrfsRaid;

impl Layer for BtrfsRaid {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.filesystem == Filesystem::Btrfs && spec.has_own_raid()
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        let flaws = [
            (spec.groups > 1, Axis::Groups, "btrfs's own RAID has no groups"),
            (
                spec.state != ArrayState::Healthy,
                Axis::State,
                "btrfs's own RAID is measured healthy only",
            ),
        ];
        let (_, axis, reason) = flaws.into_iter().find(|flaw| flaw.0 && self.is_in(spec))?;
        Some((axis, reason.into()))
    }

    fn smallest(&self) -> Size {
        Size::mib(128)
    }

    /// Its RAID1 keeps two copies, however many disks there are.
    fn geometry(&self, base: &Base) -> Geometry {
        let Spec { level, members, .. } = *base.spec;
        let copies = if matches!(level, Level::Raid1 | Level::Raid10) { 2 } else { 1 };
        let data_members = members.saturating_sub(level.parity_disks()) as f64 / copies as f64;
        let sizes = || base.sizes(|size| size).map(|size| size.0);
        let (all, largest) = (sizes().sum::<u64>(), sizes().max().unwrap_or(0));
        let size = sizes().min().map(|least| match level {
            Level::Raid1 => (all / 2).min(all - largest),
            _ => (least as f64 * data_members) as u64,
        });
        let failures_survived =
            btrfs::metadata_survives(base.spec).min(level.parity_disks() + copies - 1);
        Geometry::of_one(size.map(Size), None, Redundancy { data_members, failures_survived })
    }

    fn build(&self, base: &Base, _: Job) -> Result<Vec<Step>, String> {
        let profile = Check::Profile(base.spec.level.to_string());
        let metadata = Check::MetadataProfile(btrfs::metadata_profile(base.spec));
        Ok(vec![Step::new(Phase::Mount, Action::ReadBack).check(profile).check(metadata)])
    }

    fn production(&self, base: &Base, names: &Names) -> Production {
        let warning = "btrfs's own RAID5 and RAID6 are not fit for production, by its own manual: \
                       a power cut together with a failed disk can lose data. Use md under btrfs, \
                       or another level.";
        Production {
            functions: vec![include_str!("btrfs_raid.sh")],
            checks: vec!["need_at_boot 'find the members' udev udev/rules.d/64-btrfs.rules".into()],
            upkeep: vec![format!("look_after_btrfs {}", names.mount_point)],
            warnings: Vec::from_iter(base.spec.level.has_parity().then(|| warning.into())),
            ..Production::default()
        }
    }
}
