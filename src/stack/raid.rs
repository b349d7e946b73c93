//! The RAID level of a stack and its members, whatever provides it.

use super::Flaw;
use crate::model::{ArrayState, Axis, Filesystem, Level, Size, counted};

#[derive(Debug, Clone, Copy)]
pub struct Raid {
    pub level: Level,
    pub members: u64,
    pub groups: u64,
    /// The filesystem that takes the disks and provides the level, if md does not.
    pub by: Option<Filesystem>,
    /// md's chunk, or LVM's stripe size.
    pub chunk: Option<Size>,
    pub draid: Option<Draid>,
}

#[derive(Debug, Clone, Copy)]
pub struct Draid {
    /// In a stripe.
    pub data_disks: u64,
    pub spares: u64,
}

impl Draid {
    /// As zpool does, it takes up to eight data disks unless told otherwise.
    pub(super) fn new(level: Level, width: u64, spares: u64, data_disks: Option<u64>) -> Self {
        let most = width.saturating_sub(spares + level.parity_disks());
        Self { data_disks: data_disks.unwrap_or(most.clamp(1, 8)), spares }
    }
}

impl Raid {
    /// How many members one group has.
    pub fn width(self) -> u64 {
        self.members / self.groups
    }

    /// Where a distributed spare stands ready, how many times one disk's pace a rebuild goes at. Each
    /// disk that is left reads or writes its share of every stripe that lost a block.
    pub fn spare_speedup(self) -> Option<f64> {
        let draid = self.draid.filter(|draid| draid.spares > 0)?;
        Some(
            self.width().saturating_sub(1) as f64
                / (draid.data_disks + self.level.parity_disks()) as f64,
        )
    }

    pub(super) fn flaw(self, state: ArrayState, devices: usize) -> Option<Flaw> {
        let Self { level, members, groups, by, .. } = self;
        Some(match by {
            _ if members > devices as u64 => (
                Axis::Members,
                format!("{members} members need as many devices, and there are {devices}"),
            ),
            Some(filesystem) if !matches!(filesystem, Filesystem::Zfs | Filesystem::Btrfs) => {
                let reason = "has no RAID of its own; `raid_by` can be keyed by filesystem";
                (Axis::RaidBy, format!("filesystem {filesystem} {reason}"))
            }
            _ if (level == Level::Raidz3 || level.is_draid()) && by != Some(Filesystem::Zfs) => (
                Axis::Level,
                format!("{level} is for zfs alone; `level` can be keyed by filesystem"),
            ),
            Some(filesystem) if level == Level::Raid4 => {
                (Axis::Level, format!("{filesystem} has no RAID4"))
            }
            _ if !members.is_multiple_of(groups) => {
                (Axis::Groups, format!("{members} members do not make {groups} equal groups"))
            }
            _ if state != ArrayState::Healthy && !level.is_redundant() => {
                (Axis::State, format!("level {level} has no redundancy, so it cannot be {state}"))
            }
            _ => {
                let of_draid =
                    self.draid.map(|it| it.data_disks + level.parity_disks() + it.spares);
                return self.too_few(of_draid.unwrap_or(level.fewest_members()));
            }
        })
    }

    pub(super) fn too_few(self, fewest: u64) -> Option<Flaw> {
        let (name, width) = (self.name() + &self.draid_in_words(), self.width());
        let in_words = ["none", "one", "two", "three", "four", "five"].get(fewest as usize);
        let count = in_words.map_or(fewest.to_string(), |&word| word.into());
        let (axis, each) =
            if self.groups > 1 { (Axis::Groups, " in each group") } else { (Axis::Level, "") };
        let reason = format!("{name} needs {count} members or more{each}, and has {width}");
        (width < fewest).then(|| (axis, reason + "; add devices"))
    }

    /// The level as its provider calls it.
    pub fn name(self) -> String {
        match (self.by, self.level) {
            (Some(Filesystem::Zfs), Level::Raid0) => "stripe".into(),
            (Some(Filesystem::Zfs), Level::Raid1) => "mirror".into(),
            (Some(Filesystem::Zfs), Level::Raid10) => "striped mirrors".into(),
            (_, level) if level.is_draid() => level.to_string(),
            (Some(Filesystem::Zfs), level) => format!("raidz{}", level.parity_disks()),
            (_, level) => level.to_string().to_uppercase(),
        }
    }

    fn draid_in_words(self) -> String {
        self.draid.map_or(String::new(), |Draid { data_disks, spares }| {
            let (data, spares) =
                (counted(data_disks as usize, "data disk"), counted(spares as usize, "spare"));
            format!(" ({data} in a stripe, {spares})")
        })
    }

    /// For people, such as `RAID6 of 8 disks, 256K chunk`.
    pub(super) fn in_words(self) -> String {
        let (disks, name) = (counted(self.members as usize, "disk"), self.name());
        let kind = match (self.by, self.level) {
            (Some(Filesystem::Zfs), Level::Raid0 | Level::Raid1) => format!("a {name}"),
            (Some(Filesystem::Zfs) | None, _) => name,
            (Some(filesystem), _) => format!("{filesystem}'s own {name}"),
        };
        let array = match self.level {
            Level::None => disks,
            _ if self.groups > 1 => {
                format!("{} striped groups, each {kind} of {} disks", self.groups, self.width())
            }
            _ => format!("{kind} of {disks}"),
        };
        self.chunk
            .iter()
            .fold(array + &self.draid_in_words(), |array, chunk| format!("{array}, {chunk} chunk"))
    }
}
