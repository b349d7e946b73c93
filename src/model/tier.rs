//! What a stack does with its fast devices.

use std::{collections::BTreeSet, fmt, str::FromStr};

use itertools::Itertools;

use super::{Size, spelling, words};

words! {
    "snake_case";
    TierKind {
        Bcache,
        /// LVM's dm-cache.
        Lvmcache,
        /// LVM's dm-writecache.
        Writecache,
        MdJournal,
        /// A filesystem's external journal, or ZFS's log device.
        Log,
        Special,
        L2arc,
    }

    /// Whether a write is done once it is on the fast devices.
    TierMode { Writethrough, Writeback }
}

impl TierKind {
    /// Of dm-cache. LVM would pick a larger one for a whole SSD than for a slice of it.
    pub const LVM_CHUNK: Size = Size::kib(256);

    pub fn has_mode(self) -> bool {
        matches!(self, Self::Bcache | Self::Lvmcache | Self::MdJournal)
    }

    /// Whether it holds copies of the data that is used most, so that its size decides its worth.
    pub fn is_cache(self) -> bool {
        matches!(self, Self::Bcache | Self::Lvmcache | Self::Writecache | Self::L2arc)
    }

    pub fn is_by_lvm(self) -> bool {
        matches!(self, Self::Lvmcache | Self::Writecache)
    }

    pub fn suits_zfs(self) -> bool {
        matches!(self, Self::Log | Self::Special | Self::L2arc)
    }
}

/// It is empty for `none`. Only ZFS has several kinds at once.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Tier(BTreeSet<TierKind>);

impl Tier {
    pub fn kinds(&self) -> impl ExactSizeIterator<Item = TierKind> + Clone {
        self.0.iter().copied()
    }

    pub fn has(&self, kind: TierKind) -> bool {
        self.0.contains(&kind)
    }

    pub fn is_none(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_mode(&self) -> bool {
        self.kinds().any(TierKind::has_mode)
    }
}

impl FromStr for Tier {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::default());
        }
        let kinds = text.split('+').map(|word| spelling::variant(word.trim()));
        let tier = Self(kinds.try_collect()?);
        if tier.0.len() > 1 && !tier.kinds().all(TierKind::suits_zfs) {
            return Err(format!("`{text}` cannot be built; `+` joins only log, special and l2arc"));
        }
        Ok(tier)
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_none() { f.write_str("none") } else { self.kinds().format("+").fmt(f) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tier_has_one_spelling_and_only_zfs_joins_several() {
        let read = |text: &str| text.parse::<Tier>().map(|tier| tier.to_string());
        assert_eq!(read("L2ARC + log").as_deref(), Ok("log+l2arc"));
        assert_eq!(read("md-journal").as_deref(), Ok("md_journal"));
        assert_eq!(read("None").as_deref(), Ok("none"));
        assert!(read("bcache+log").is_err() && read("log+").is_err());
    }
}
