//! RAID levels, and md's layouts.

use std::str::FromStr;

use strum::{Display, VariantArray, VariantNames};

use super::spelling;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantNames, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Raid0,
    Raid1,
    Raid4,
    Raid5,
    Raid6,
    Raid10,
    /// ZFS alone has a third parity.
    Raidz3,
    /// ZFS's dRAID, which spreads its stripes and its spares over all the disks.
    Draid1,
    Draid2,
    Draid3,
    /// No RAID.
    None,
}

impl Level {
    pub fn parity_disks(self) -> u64 {
        match self {
            Self::Raid4 | Self::Raid5 | Self::Draid1 => 1,
            Self::Raid6 | Self::Draid2 => 2,
            Self::Raidz3 | Self::Draid3 => 3,
            Self::Raid0 | Self::Raid1 | Self::Raid10 | Self::None => 0,
        }
    }

    pub fn has_parity(self) -> bool {
        self.parity_disks() > 0
    }

    pub fn is_draid(self) -> bool {
        matches!(self, Self::Draid1 | Self::Draid2 | Self::Draid3)
    }

    pub fn is_redundant(self) -> bool {
        !matches!(self, Self::Raid0 | Self::None)
    }

    pub fn fewest_members(self) -> u64 {
        match self {
            Self::None => 1,
            Self::Raid6 => 4,
            Self::Raidz3 => 5,
            _ => 2,
        }
    }

    /// The others are stripes already.
    pub fn forms_groups(self) -> bool {
        self.has_parity() || self == Self::Raid1
    }

    pub fn default_layout(self) -> Option<Layout> {
        match self {
            Self::Raid5 | Self::Raid6 => Some(Layout::Parity(2)),
            Self::Raid10 => Some(Layout::Near(2)),
            _ => None,
        }
    }

    /// The kernel module that runs this level.
    pub fn driver(self) -> Option<&'static str> {
        match self {
            Self::Raid0 => Some("raid0"),
            Self::Raid1 => Some("raid1"),
            Self::Raid4 | Self::Raid5 | Self::Raid6 => Some("raid456"),
            Self::Raid10 => Some("raid10"),
            Self::Raidz3 | Self::Draid1 | Self::Draid2 | Self::Draid3 | Self::None => None,
        }
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut name = text.to_ascii_lowercase().replace(['-', '_', ' '], "");
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            name.insert_str(0, "raid");
        }
        match &*name {
            "mirror" => return Ok(Self::Raid1),
            "raidz" | "raidz1" => return Ok(Self::Raid5),
            "raidz2" => return Ok(Self::Raid6),
            "draid" => return Ok(Self::Draid1),
            "raid50" | "raid60" => {
                return Err(format!("for `{text}`, write `{}` and add `groups: 2`", &name[..5]));
            }
            _ => {}
        }
        let names = <Self as VariantNames>::VARIANTS;
        let index = names.iter().position(|known| *known == name);
        index
            .map(|index| <Self as VariantArray>::VARIANTS[index])
            .ok_or_else(|| format!("`{text}` is no RAID level; write one of {}", names.join(", ")))
    }
}

/// mdadm's name, its short form, and the number in `md/layout`.
const PARITY_LAYOUTS: [(&str, &str, u64); 11] = [
    ("left-asymmetric", "la", 0),
    ("right-asymmetric", "ra", 1),
    ("left-symmetric", "ls", 2),
    ("right-symmetric", "rs", 3),
    ("parity-first", "", 4),
    ("parity-last", "", 5),
    ("left-asymmetric-6", "", 16),
    ("right-asymmetric-6", "", 17),
    ("left-symmetric-6", "", 18),
    ("right-symmetric-6", "", 19),
    ("parity-first-6", "", 20),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
pub enum Layout {
    /// By the kernel's number.
    #[display("{}", parity_name(*_0))]
    Parity(u64),
    #[display("n{_0}")]
    Near(u64),
    #[display("f{_0}")]
    Far(u64),
    #[display("o{_0}")]
    Offset(u64),
}

fn parity_name(number: u64) -> &'static str {
    PARITY_LAYOUTS.iter().find(|layout| layout.2 == number).map_or("", |layout| layout.0)
}

impl Layout {
    pub const PARITY_FIRST_6: Self = Self::Parity(20);

    /// Whether the last member holds only parity: parity-last, and those that end in -6.
    pub fn ends_in_parity(self) -> bool {
        matches!(self, Self::Parity(5 | 16..))
    }

    /// How often RAID10 stores each block.
    pub fn copies(self) -> u64 {
        match self {
            Self::Parity(_) => 1,
            Self::Near(copies) | Self::Far(copies) | Self::Offset(copies) => copies,
        }
    }

    pub fn suits(self, level: Level) -> bool {
        match self {
            Self::Parity(16..) => level == Level::Raid6,
            Self::Parity(_) => matches!(level, Level::Raid5 | Level::Raid6),
            _ => level == Level::Raid10,
        }
    }

    /// What `md/layout` reads.
    pub fn kernel_number(self) -> u64 {
        match self {
            Self::Parity(number) => number,
            Self::Near(copies) => 1 << 8 | copies,
            Self::Far(copies) => copies << 8 | 1,
            Self::Offset(copies) => 1 << 16 | copies << 8 | 1,
        }
    }
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_ascii_lowercase();
        let parity = PARITY_LAYOUTS
            .iter()
            .find(|(long, short, _)| spelling::same_name(long, &name) || *short == name);
        if let Some((.., number)) = parity.filter(|_| !name.is_empty()) {
            return Ok(Self::Parity(*number));
        }
        let style = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let copies = match &name[style.len()..] {
            "" => 2,
            digits => spelling::count(digits, 2..=200)?,
        };
        match style {
            "n" | "near" => Ok(Self::Near(copies)),
            "f" | "far" => Ok(Self::Far(copies)),
            "o" | "offset" => Ok(Self::Offset(copies)),
            _ => {
                let mut known = vec!["n2", "f2", "o2"];
                known.extend(PARITY_LAYOUTS.map(|(long, ..)| long));
                Err(format!("`{text}` is no layout; {}", spelling::hint(text, &known)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_has_many_spellings() {
        for text in ["6", "RAID-6", "raid 6", "raid6", "RAID-Z2"] {
            assert_eq!(text.parse(), Ok(Level::Raid6));
        }
        assert!("raid7".parse::<Level>().is_err());
    }

    #[test]
    fn layouts_have_the_kernels_numbers() {
        let numbers =
            ["ls", "n2", "far", "O2"].map(|text| text.parse::<Layout>().unwrap().kernel_number());
        assert_eq!(numbers, [2, 258, 513, 66049]);
    }
}
