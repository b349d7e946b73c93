//! What everything that one trial makes is labelled with, so that it can be told from others'.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token(pub Uuid);

impl Token {
    /// For steps that are only shown or checked.
    pub const NIL: Self = Self(Uuid::nil());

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

    /// Whether a UUID, a label or a mapping's name is this trial's.
    pub fn is_in(self, text: &str) -> bool {
        text.parse() == Ok(self.0)
            || self.group_in(text).is_some()
            || text.split('-').next() == Some(&self.name())
    }

    /// The UUID of one of several arrays, which mdadm must be able to tell apart.
    pub fn of_group(self, group: u16) -> Uuid {
        let (first, second, third, rest) = self.0.as_fields();
        Uuid::from_fields(first, second ^ (group + 1), third, rest)
    }

    pub fn group_in(self, text: &str) -> Option<u16> {
        let uuid: Uuid = text.parse().ok()?;
        let group = (uuid.as_fields().1 ^ self.0.as_fields().1).checked_sub(1)?;
        (self.of_group(group) == uuid).then_some(group)
    }

    /// Short enough for any filesystem label, and plain enough for LVM.
    pub fn name(self) -> String {
        format!("rs{}", &self.0.simple().to_string()[22..])
    }

    pub fn volume_name(self) -> String {
        format!("{}-bench", self.name())
    }

    pub fn mapping_name(self, layer: u8, part: usize) -> String {
        format!("{}-{layer}-{part}", self.name())
    }

    /// By name, so that mdadm picks a number that no other array has.
    pub fn array_link(self) -> String {
        format!("/dev/md/{}", self.name())
    }

    pub fn mount_point(self) -> String {
        format!("/run/raidsweep-{}", self.name())
    }
}
