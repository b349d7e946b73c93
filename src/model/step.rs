//! Steps are data: `plan` prints them, `run` executes them, the result folder keeps them, and
//! build.sh is rendered from them. They name devices by role, never by path.

use serde::{Deserialize, Serialize};

use super::{Filesystem, Size, Tracks};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Each member in use.
    Members,
    Member(u16),
    /// In the steps of format 1.
    LastMember,
    /// The device-mapper devices of the layer at this place in the stack, one on each device
    /// below it.
    Mappings(u8),
    Mapping(u8, u16),
    /// The arrays that the array stripes over.
    Groups,
    Group(u16),
    Array,
    Volume,
    /// For the settings of a filesystem that ignores its device's.
    #[serde(rename = "btrfs")]
    Filesystem,
}

impl Target {
    /// One of its devices.
    pub fn part(self, index: u16) -> Self {
        match self {
            Self::Members => Self::Member(index),
            Self::Mappings(layer) => Self::Mapping(layer, index),
            Self::Groups => Self::Group(index),
            single => single,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arg {
    Text(String),
    /// Differs between the test and build.sh; `None` leaves it out.
    Either {
        test: Option<String>,
        production: Option<String>,
    },
    /// A device that the program takes for itself, or writes over.
    Device(Target),
    /// A device that the stack is using.
    InUse(Target),
    /// The name of the array that is being made.
    NewArray,
    NewGroup(u16),
    /// The name of the pool that stands on these devices.
    Pool(Target),
    /// Each device after this flag, for the program to take.
    Each(String, Target),
    /// `--key-file`, with the key of the encryption.
    Key,
    /// `--devices a,b`, which confines LVM to our devices. Test only.
    Confine(Target),
    MountPoint,
}

impl Arg {
    pub fn test_only(text: impl Into<String>) -> Self {
        Self::Either { test: Some(text.into()), production: None }
    }

    pub fn either(test: impl Into<String>, production: impl Into<String>) -> Self {
        Self::Either { test: Some(test.into()), production: Some(production.into()) }
    }

    fn write(&self) -> Option<Write> {
        match self {
            Self::Device(target) | Self::Confine(target) | Self::Each(_, target) => {
                Some(Write::Exclusive(*target))
            }
            Self::InUse(target) | Self::Pool(target) => Some(Write::Shared(*target)),
            Self::Text(_) | Self::Either { .. } | Self::Key | Self::MountPoint => None,
            Self::NewArray | Self::NewGroup(_) => None,
        }
    }

    pub fn is_new_array(&self) -> bool {
        matches!(self, Self::NewArray | Self::NewGroup(_))
    }
}

impl<T: Into<String>> From<T> for Arg {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Run {
        program: String,
        args: Vec<Arg>,
    },
    /// Makes a mapping of these tracks of each device.
    Map {
        #[serde(default = "members")]
        on: Target,
        layer: u8,
        tracks: Tracks,
    },
    /// Makes a mapping over each of these, which sends a flush straight to the member under it.
    Bypass {
        on: Target,
        layer: u8,
    },
    Mount {
        device: Target,
        filesystem: Filesystem,
        options: Arg,
    },
    Unmount,
    /// Writes a file under the device's folder in sysfs.
    Set {
        target: Target,
        attribute: String,
        value: String,
    },
    /// Writes such a file with what it reads, for what the writing does.
    Reset {
        target: Target,
        attribute: String,
    },
    /// Discards the first bytes of each of these devices.
    #[serde(rename = "discard_on")]
    Discard(Target, Size),
    /// Writes random data over the first bytes of each of these devices.
    #[serde(rename = "fill_on")]
    Fill(Target, Size),
    /// Clears a device's signatures. A member gets its mark back.
    Wipe(Target),
    /// Zeroes both ends of a device that the stack has let go of.
    EraseEnds(Target),
    /// Fills the mounted filesystem with files.
    Populate {
        percent: u64,
        aged: bool,
        /// Every block is written, and not just allocated.
        solid: bool,
    },
    AwaitSync,
    AwaitRebuild(Target),
    /// Only the checks.
    ReadBack,
    #[serde(untagged)]
    Retired(Retired),
}

fn members() -> Target {
    Target::Members
}

/// Actions that format 1 recorded. They are kept as they are, and never taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Retired {
    Discard(Size),
    Fill(Size),
    WipeLastMember,
}

/// A device that an action changes. Either way it must be shown to be ours first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Write {
    /// Nothing else may be using it.
    Exclusive(Target),
    /// While the stack is using it.
    Shared(Target),
}

impl Action {
    /// An action is handed these devices and no others, so it cannot write what it leaves out.
    pub fn writes(&self) -> Vec<Write> {
        match self {
            Self::Run { args, .. } => args.iter().filter_map(Arg::write).collect(),
            Self::Mount { device: target, filesystem: Filesystem::Zfs, .. }
            | Self::EraseEnds(target) => vec![Write::Shared(*target)],
            Self::Map { on: target, .. }
            | Self::Mount { device: target, .. }
            | Self::Discard(target, _)
            | Self::Fill(target, _)
            | Self::Wipe(target) => vec![Write::Exclusive(*target)],
            Self::Bypass { on, .. } => vec![Write::Exclusive(*on), Write::Shared(Target::Members)],
            Self::Set { target, .. } | Self::Reset { target, .. } => vec![Write::Shared(*target)],
            Self::Unmount | Self::Populate { .. } => vec![Write::Shared(Target::Filesystem)],
            Self::AwaitSync | Self::AwaitRebuild(_) | Self::ReadBack | Self::Retired(_) => {
                Vec::new()
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    /// A sysfs file reads as expected. With no expectation, it is only recorded.
    Reads { target: Target, attribute: String, expected: Option<String> },
    /// The superblock's stripe unit and width; zero for none. Without them, only recorded.
    Stripe { target: Target, filesystem: Filesystem, expected: Option<(Size, Size)> },
    /// The filesystem is mounted for writing, and shows each of `options`.
    Mounted { target: Target, filesystem: Filesystem, options: Vec<String>, at_most: Option<Size> },
    /// LVM's table has this many stripes of this size.
    Striped { stripes: u64, size: Size },
    /// The mounted btrfs keeps its data in this profile.
    Profile(String),
    /// It keeps its metadata, and the tree that finds all else, in this one.
    MetadataProfile(String),
    /// The mounted pool has these vdevs, and these properties of its own or of its dataset.
    Pool { vdevs: Vec<Vdev>, properties: Vec<(String, String)> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vdev {
    /// As zpool names it: `raidz2`, `mirror`. Empty for a lone disk.
    pub kind: String,
    pub width: u64,
}

impl Check {
    pub fn target(&self) -> Target {
        match self {
            Self::Reads { target, .. }
            | Self::Stripe { target, .. }
            | Self::Mounted { target, .. } => *target,
            Self::Striped { .. } => Target::Volume,
            Self::Profile(_) | Self::MetadataProfile(_) | Self::Pool { .. } => Target::Filesystem,
        }
    }
}

/// What takes a step back. It is journalled before the step runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Undo {
    /// Puts back what this file of each member read before.
    Restore(String),
    /// Wipes the members and marks them as scratch again.
    RenewMarks,
    RemoveMappings(u8),
    /// Zeroes both ends of what these tracks of each member made up, with or without a mapping.
    EraseEnds(Tracks),
    /// The array, and any groups under it.
    StopArray,
    DestroyPool,
    RemoveVolume,
    Unmount,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Zone,
    Precondition,
    Array,
    Encryption,
    Volume,
    Mkfs,
    Mount,
    Populate,
    /// Set again whenever a later step has upset it, and checked after each workload.
    Tune,
    Degrade,
    /// Taken anew before each workload, so that each meets the stack in the same state.
    #[serde(alias = "rebuild")]
    Workload,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub phase: Phase,
    pub action: Action,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undo: Vec<Undo>,
    /// Left out of build.sh.
    #[serde(default)]
    pub test_only: bool,
}

impl Step {
    pub fn new(phase: Phase, action: Action) -> Self {
        Self { phase, action, checks: Vec::new(), undo: Vec::new(), test_only: false }
    }

    pub fn run(phase: Phase, program: &str, args: impl IntoIterator<Item = Arg>) -> Self {
        let args = args.into_iter().collect();
        Self::new(phase, Action::Run { program: program.into(), args })
    }

    pub fn set(phase: Phase, target: Target, attribute: &str, value: impl ToString) -> Self {
        let (attribute, value) = (attribute.into(), value.to_string());
        Self::new(phase, Action::Set { target, attribute, value })
    }

    pub fn check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }

    pub fn expect(self, target: Target, attribute: &str, value: impl ToString) -> Self {
        let expected = Some(value.to_string());
        self.check(Check::Reads { target, attribute: attribute.into(), expected })
    }

    pub fn record(self, target: Target, attribute: &str) -> Self {
        self.check(Check::Reads { target, attribute: attribute.into(), expected: None })
    }

    pub fn undo(mut self, undo: Undo) -> Self {
        self.undo.push(undo);
        self
    }

    pub fn test_only(self) -> Self {
        Self { test_only: true, ..self }
    }
}
