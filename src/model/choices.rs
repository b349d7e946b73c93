//! The axes and keys whose values are a fixed set of words.

use std::str::FromStr;

use strum::Display;

use super::{spelling, words};

words! {
    "kebab-case";
    /// `None` is the raw device, and `Zvol` a ZFS volume that is used raw.
    Filesystem { Ext2, Ext3, Ext4, Xfs, Reiserfs, Jfs, Btrfs, F2fs, Zfs, Zvol, None }
    RaidBy { Md, Filesystem }
    Encryption { None, Luks }
    Age { Fresh, Aged }
    Bitmap { None, Internal, Ppl }
    Lvm { None, Linear, Striped, Thin }
    ArrayState { Healthy, Degraded, Rebuilding }
    InitialSync { AssumeClean, Wait }
    Precondition { None, Discard, Fill }
    Zone { Any, Outer, Inner, All }
    /// A risk that rules a stack out, unless the user accepts it.
    Allowance { Unflushed }
}

impl Filesystem {
    /// Whether the workloads meet a block device, and no files.
    pub fn is_raw(self) -> bool {
        matches!(self, Self::None | Self::Zvol)
    }

    /// Whether it stands on a ZFS pool.
    pub fn is_zfs(self) -> bool {
        matches!(self, Self::Zfs | Self::Zvol)
    }
}

/// What mkfs is told about the stripe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Stride {
    Aligned,
    None,
    Default,
    #[strum(to_string = "{0}")]
    Blocks(u64),
}

impl FromStr for Stride {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.starts_with(|first: char| first.is_ascii_digit()) {
            // ext keeps the stride in 16 bits, and mke2fs lets it wrap.
            return Ok(match spelling::count(text, 0..=65535)? {
                0 => Self::None,
                blocks => Self::Blocks(blocks),
            });
        }
        Ok(match spelling::word(text, &["aligned", "none", "default"])? {
            "aligned" => Self::Aligned,
            "none" => Self::None,
            _ => Self::Default,
        })
    }
}
