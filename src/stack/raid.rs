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
}

impl Raid {
    /// How many members one group has.
    pub fn width(self) -> u64 {
        self.members / self.groups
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
            _ if level == Level::Raidz3 && by != Some(Filesystem::Zfs) => {
                (Axis::Level, "raidz3 is for zfs alone; `level` can be keyed by filesystem".into())
            }
            Some(filesystem) if level == Level::Raid4 => {
                (Axis::Level, format!("{filesystem} has no RAID4"))
            }
            _ if !members.is_multiple_of(groups) => {
                (Axis::Groups, format!("{members} members do not make {groups} equal groups"))
            }
            _ if state != ArrayState::Healthy && !level.is_redundant() => {
                (Axis::State, format!("level {level} has no redundancy, so it cannot be {state}"))
            }
            _ => return self.too_few(level.fewest_members()),
        })
    }

    pub(super) fn too_few(self, fewest: u64) -> Option<Flaw> {
        let (name, width) = (self.level.to_string().to_uppercase(), self.width());
        let in_words = ["none", "one", "two", "three", "four", "five"].get(fewest as usize);
        let count = in_words.map_or(fewest.to_string(), |&word| word.into());
        let (axis, each) =
            if self.groups > 1 { (Axis::Groups, " in each group") } else { (Axis::Level, "") };
        let reason = format!("{name} needs {count} members or more{each}, and has {width}");
        (width < fewest).then(|| (axis, reason + "; add devices"))
    }

    /// For people, such as `RAID6 of 8 disks, 256K chunk`.
    pub(super) fn in_words(self) -> String {
        let (disks, name) =
            (counted(self.members as usize, "disk"), self.level.to_string().to_uppercase());
        let kind = match (self.by, self.level) {
            (Some(Filesystem::Zfs), Level::Raid0) => "a stripe".into(),
            (Some(Filesystem::Zfs), Level::Raid1) => "a mirror".into(),
            (Some(Filesystem::Zfs), Level::Raid10) => "striped mirrors".into(),
            (Some(Filesystem::Zfs), level) => format!("raidz{}", level.parity_disks()),
            (Some(filesystem), _) => format!("{filesystem}'s own {name}"),
            (None, _) => name,
        };
        let array = match self.level {
            Level::None => disks,
            _ if self.groups > 1 => {
                format!("{} striped groups, each {kind} of {} disks", self.groups, self.width())
            }
            _ => format!("{kind} of {disks}"),
        };
        self.chunk.iter().fold(array, |array, chunk| format!("{array}, {chunk} chunk"))
    }
}
