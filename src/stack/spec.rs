//! A configuration in types, and the figures that follow from its stack.

use super::{Stack, filesystems, layers::zone};
use crate::model::{
    Age, ArrayState, Axis, Bitmap, Compression, Configuration, Encryption, Filesystem, InitialSync,
    Layout, Level, Lvm, Method, Precondition, RaidBy, Redundancy, Size, StackName, Stride, Tracks,
    Zone, spelling::counted,
};

/// A pool resilvers only what it holds, so under `rebuilding` it holds this much at least.
const RESILVERED_PERCENT: u64 = 40;

/// `None` means that a setting does not apply, or is left as it is.
#[derive(Debug, Clone)]
pub struct Spec {
    pub level: Level,
    pub members: u64,
    pub groups: u64,
    pub raid_by: RaidBy,
    pub encryption: Encryption,
    pub lvm: Lvm,
    pub chunk: Option<Size>,
    pub layout: Option<Layout>,
    pub bitmap: Option<Bitmap>,
    pub bitmap_chunk: Option<Size>,
    pub stripe_cache_size: Option<u64>,
    pub group_thread_cnt: Option<u64>,
    pub sync_speed_min: Option<u64>,
    pub read_ahead: Option<Size>,
    pub nr_requests: Option<u64>,
    pub scheduler: Option<String>,
    pub write_cache: Option<bool>,
    pub filesystem: Filesystem,
    pub recordsize: Option<Size>,
    pub ashift: Option<u64>,
    pub compression: Option<Compression>,
    pub stride: Option<Stride>,
    pub mkfs_options: String,
    pub mount_options: String,
    pub state: ArrayState,
    pub sync: InitialSync,
    pub member_size: Option<Size>,
    pub precondition: Precondition,
    pub zone: Zone,
    /// In percent.
    pub fullness: u64,
    pub age: Age,
    /// It is built to be measured, rather than to be used.
    pub is_trial: bool,
    pub method: Method,
    /// What it is called in production.
    pub name: StackName,
}

impl Spec {
    /// `None` for a configuration that builds nothing, such as a directory's.
    pub fn of(configuration: &Configuration) -> Option<Self> {
        let c = configuration;
        let usual_raid = || c.default_of(&Axis::RaidBy).parse().ok();
        let spec = Self {
            level: c.typed(&Axis::Level)?,
            groups: c.typed(&Axis::Groups).unwrap_or(1).max(1),
            raid_by: c.typed(&Axis::RaidBy).or_else(usual_raid)?,
            encryption: c.typed(&Axis::Encryption).unwrap_or(Encryption::None),
            bitmap_chunk: c.typed(&Axis::BitmapChunk),
            recordsize: c.typed(&Axis::Recordsize),
            ashift: c.typed(&Axis::Ashift),
            compression: c.typed(&Axis::Compression),
            members: c.typed(&Axis::Members)?,
            lvm: c.typed(&Axis::Lvm).unwrap_or(Lvm::None),
            chunk: c.typed(&Axis::Chunk),
            layout: c.typed(&Axis::Layout),
            bitmap: c.typed(&Axis::Bitmap),
            stripe_cache_size: c.typed(&Axis::StripeCacheSize),
            group_thread_cnt: c.typed(&Axis::GroupThreadCnt),
            sync_speed_min: c.typed(&Axis::SyncSpeedMin),
            read_ahead: c.typed(&Axis::ReadAhead),
            nr_requests: c.typed(&Axis::NrRequests),
            scheduler: c.typed(&Axis::Scheduler),
            write_cache: c.typed::<String>(&Axis::WriteCache).map(|cache| cache == "on"),
            filesystem: c.typed(&Axis::Filesystem).unwrap_or(Filesystem::None),
            stride: c.typed(&Axis::Stride),
            mkfs_options: c.get(&Axis::MkfsOptions).into(),
            mount_options: c.get(&Axis::MountOptions).into(),
            state: c.typed(&Axis::State).unwrap_or(ArrayState::Healthy),
            sync: c.typed(&Axis::Sync).unwrap_or(InitialSync::AssumeClean),
            member_size: c.typed(&Axis::MemberSize),
            precondition: c.typed(&Axis::Precondition).unwrap_or(Precondition::None),
            zone: c.typed(&Axis::Zone).unwrap_or(Zone::Any),
            fullness: Axis::Fullness.magnitude(c.get(&Axis::Fullness)).unwrap_or(0.0) as u64,
            age: c.typed(&Axis::Age).unwrap_or(Age::Fresh),
            is_trial: true,
            method: Method::Current,
            name: StackName::default(),
        };
        Some(Self {
            lvm: if spec.has_own_raid() { Lvm::None } else { spec.lvm },
            groups: if spec.level.forms_groups() { spec.groups } else { 1 },
            ..spec
        })
    }

    /// The filesystem takes the disks, and provides the level.
    pub fn has_own_raid(&self) -> bool {
        self.raid_by == RaidBy::Filesystem && self.level != Level::None
    }

    pub fn md_level(&self) -> Level {
        if self.has_own_raid() { Level::None } else { self.level }
    }

    /// The members of one group.
    pub fn width(&self) -> u64 {
        self.members / self.groups
    }

    pub fn resilvers(&self) -> bool {
        self.has_own_raid() && self.state == ArrayState::Rebuilding
    }

    /// Files that are only allocated lie otherwise than written ones.
    pub fn fills_by_writing(&self) -> bool {
        self.method == Method::Current
            || !matches!(self.filesystem, Filesystem::Ext4 | Filesystem::Xfs | Filesystem::Btrfs)
    }

    /// With the `member_size` that its zone comes to, for so much data on such a disk.
    pub fn sized_for(self, data: Size, disk: Size) -> Self {
        let zoned = match zone::tracks(&self, data) {
            _ if self.zone == Zone::Any => None,
            Tracks::Spread { size, .. } => Some(size.min(disk)),
            Tracks::Outer(_) | Tracks::Inner(_) => Some(Size(disk.0 / 10)),
        };
        Self { member_size: self.member_size.or(zoned), ..self }
    }

    /// How full the workloads find the filesystem, in percent.
    pub fn filled_percent(&self) -> u64 {
        self.fullness.max(if self.resilvers() { RESILVERED_PERCENT } else { 0 })
    }

    /// The whole stack for people, such as `RAID6 of 8 disks, 256K chunk, xfs`.
    pub fn in_words(&self) -> String {
        let (disks, level) =
            (counted(self.members as usize, "disk"), self.level.to_string().to_uppercase());
        let is_pool = self.has_own_raid() && self.filesystem == Filesystem::Zfs;
        let kind = match self.level {
            Level::Raid0 if is_pool => "a stripe".into(),
            Level::Raid1 if is_pool => "a mirror".into(),
            Level::Raid10 if is_pool => "striped mirrors".into(),
            _ if is_pool => format!("raidz{}", self.level.parity_disks()),
            _ if self.has_own_raid() => format!("btrfs's own {level}"),
            _ => level,
        };
        let mut parts = vec![match self.level {
            Level::None => disks,
            _ if self.groups > 1 => {
                format!("{} striped groups, each {kind} of {} disks", self.groups, self.width())
            }
            _ => format!("{kind} of {disks}"),
        }];
        parts.extend(self.chunk.map(|chunk| format!("{chunk} chunk")));
        parts.extend((self.encryption == Encryption::Luks).then(|| "LUKS".into()));
        parts.extend((self.lvm != Lvm::None).then(|| format!("{} LVM", self.lvm)));
        parts.push(match (self.filesystem, self.mount_options.as_str()) {
            (Filesystem::None, _) => "no filesystem".into(),
            (filesystem, "" | "defaults") => filesystem.to_string(),
            (filesystem, options) => format!("{filesystem} with {options}"),
        });
        parts.join(", ")
    }

    /// Why what a program has synced can be lost at a power cut, on drives that have a volatile
    /// cache or not.
    pub fn drops_flushes(&self, has_volatile_cache: bool) -> Option<String> {
        let is_set = |option: &&str| self.mount_options.split(',').any(|own| own == *option);
        if self.filesystem == Filesystem::Zfs && self.mkfs_options.contains("sync=disabled") {
            Some("`sync=disabled` ignores every sync".into())
        } else if !self.write_cache.unwrap_or(has_volatile_cache) {
            None
        } else if self.filesystem == Filesystem::Jfs {
            Some("jfs never flushes the drives' caches".into())
        } else {
            let option = filesystems::NO_BARRIERS.into_iter().find(is_set)?;
            Some(format!("`{option}` never flushes the drives' caches"))
        }
    }

    /// The same choices without the conditions of the test: what one would really build.
    pub fn for_production(self) -> Self {
        Self {
            state: ArrayState::Healthy,
            sync: InitialSync::AssumeClean,
            member_size: None,
            precondition: Precondition::None,
            zone: Zone::Any,
            fullness: 0,
            age: Age::Fresh,
            is_trial: false,
            ..self
        }
    }

    /// The stripe that a write must cover whole to need no parity reads.
    pub fn parity_stripe(&self) -> Option<Size> {
        Stack::of(self).top.geometry.stripe?.parity_row
    }

    pub fn redundancy(&self) -> Redundancy {
        Stack::of(self).top.geometry.redundancy
    }

    /// What is left of a disk for data, after md's and LVM's own. Other RAID gets as much.
    pub fn room_on(&self, disk: Size) -> Size {
        let raw = Self { raid_by: RaidBy::Md, filesystem: Filesystem::None, ..self.clone() };
        let raw = raw.for_production();
        Size((raw.capacity(disk).0 as f64 / raw.redundancy().data_members) as u64)
    }

    /// The least that mkfs takes.
    pub fn smallest_device(&self) -> Size {
        let striped = matches!(self.stride, Some(Stride::Aligned | Stride::Blocks(_)));
        filesystems::driver(self.filesystem).map_or(Size(0), |driver| {
            driver.smallest_striped.filter(|_| striped).unwrap_or(driver.smallest)
        })
    }

    /// The size of the top device, or what a filesystem's own RAID offers, on members of these sizes.
    pub fn capacity_on(&self, disks: &[Size]) -> Size {
        Stack::on(self, disks).top.geometry.sizes.first().copied().unwrap_or_default()
    }

    /// The same on members that are all alike.
    pub fn capacity(&self, disk: Size) -> Size {
        self.capacity_on(&vec![disk; self.members.min(256) as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(level: &str, members: &str, layout: &str) -> Spec {
        let values = [(Axis::Level, level), (Axis::Members, members), (Axis::Layout, layout)];
        Spec::of(&values.into_iter().chain([(Axis::Chunk, "512K")]).collect()).unwrap()
    }

    #[test]
    fn raid10_has_the_kernels_stripe_width() {
        let cases = [("n2", "2"), ("n2", "3"), ("n2", "4"), ("n2", "5"), ("f2", "4"), ("o2", "3")];
        let width = |(layout, members)| {
            Stack::of(&spec("raid10", members, layout)).top.geometry.stripe.unwrap().width
        };
        assert_eq!(cases.map(width), [1, 3, 2, 5, 4, 3]);
    }

    #[test]
    fn raid0_uses_all_of_unequal_members_and_the_other_levels_the_smallest() {
        let disks = [100, 180, 300].map(Size::mib);
        let capacity = |level| spec(level, "3", "").capacity_on(&disks);
        assert_eq!([capacity("raid0"), capacity("raid5")], [574, 196].map(Size::mib));
    }

    #[test]
    fn mdadm_keeps_two_chunks_of_headroom_on_a_small_disk_and_128m_on_a_large_one() {
        let wide = Spec { chunk: Some(Size::mib(16)), ..spec("raid5", "3", "") };
        assert_eq!(wide.room_on(Size::mib(512)), Size::mib(464));
        assert_eq!(spec("raid1", "2", "").room_on(Size::mib(1 << 20)), Size::mib((1 << 20) - 129));
    }

    #[test]
    fn raid60_has_the_width_of_all_groups_and_survives_what_one_does() {
        let raid60 = Spec { groups: 2, ..spec("raid6", "10", "") };
        let stripe = Stack::of(&raid60).top.geometry.stripe.unwrap();
        assert_eq!((stripe.chunk, stripe.width), (Size::kib(512), 6));
        assert_eq!(raid60.parity_stripe(), Some(Size::kib(1536)));
        assert_eq!(raid60.redundancy(), Redundancy { data_members: 6.0, failures_survived: 2 });
    }

    #[test]
    fn levels_trade_space_for_failures() {
        let trade = |level, layout| {
            let Redundancy { data_members, failures_survived } =
                spec(level, "5", layout).redundancy();
            (data_members, failures_survived)
        };
        assert_eq!(trade("raid0", ""), (5.0, 0));
        assert_eq!(trade("raid1", ""), (1.0, 4));
        assert_eq!(trade("raid6", ""), (3.0, 2));
        assert_eq!(trade("raid10", "f2"), (2.5, 1));
    }
}
