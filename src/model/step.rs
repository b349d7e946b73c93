//! Steps are data: `plan` prints them, `run` executes them, the result folder keeps them, and
//! the recipe is rendered from them. They name devices by role, never by path.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Filesystem, Size};

/// What everything that one trial makes is labelled with, so that it can be told from others'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token(pub Uuid);

impl Token {
    /// Every token starts with this, so that what an earlier trial left can be recognised too.
    const FAMILY: u32 = 0x5c4a_7c11;

    pub fn random() -> Self {
        let random = Uuid::new_v4();
        let (_, second, third, rest) = random.as_fields();
        Self(Uuid::from_fields(Self::FAMILY, second, third, rest))
    }

    /// Whether a UUID or label could be some trial's.
    pub fn is_any(text: &str) -> bool {
        let name = text.strip_prefix("rs").filter(|digits| digits.len() == 10);
        name.is_some_and(|digits| digits.chars().all(|digit| digit.is_ascii_hexdigit()))
            || text.parse().is_ok_and(|uuid: Uuid| uuid.as_fields().0 == Self::FAMILY)
    }

    /// Short enough for any filesystem label, and plain enough for LVM.
    pub fn name(self) -> String {
        format!("rs{}", &self.0.simple().to_string()[22..])
    }

    pub fn volume_name(self) -> String {
        format!("{}-bench", self.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Each member in use.
    Members,
    /// The one that a degraded array loses.
    LastMember,
    Array,
    Volume,
    /// Where the filesystem's own read-ahead lives, if it ignores its device's.
    Btrfs,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arg {
    Text(String),
    /// Differs between the test and the recipe; `None` leaves it out.
    Either {
        test: Option<String>,
        production: Option<String>,
    },
    Device(Target),
    /// The name of the array that is being made.
    NewArray,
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
    /// Writes a file under the device's folder in sysfs.
    Set {
        target: Target,
        attribute: String,
        value: String,
    },
    /// Discards the first bytes of each member.
    Discard(Size),
    /// Writes random data over the first bytes of each member.
    Fill(Size),
    AwaitSync,
    /// Clears the superblock of the member that was removed from the array.
    WipeLastMember,
    /// Only the checks.
    ReadBack,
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
}

/// What takes a step back. It is journalled before the step runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Undo {
    /// Puts back what this file of each member read before.
    Restore(String),
    /// Wipes the members and marks them as scratch again.
    RenewMarks,
    StopArray,
    RemoveVolume,
    Unmount,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Precondition,
    Array,
    Volume,
    Mkfs,
    Mount,
    Tune,
    Degrade,
    /// Taken anew before each workload, so that each meets a rebuild from its start.
    Rebuild,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub phase: Phase,
    pub action: Action,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undo: Vec<Undo>,
    /// Left out of the recipe.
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
