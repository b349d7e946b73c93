//! The driver of each filesystem.

use super::{Driver, btrfs, ext, f2fs, jfs, reiserfs, xfs, zfs};
use crate::model::Filesystem;

pub fn driver(filesystem: Filesystem) -> Option<&'static Driver> {
    Some(match filesystem {
        Filesystem::Ext2 => &ext::EXT2,
        Filesystem::Ext3 => &ext::EXT3,
        Filesystem::Ext4 => &ext::EXT4,
        Filesystem::Xfs => &xfs::XFS,
        Filesystem::Reiserfs => &reiserfs::REISERFS,
        Filesystem::Jfs => &jfs::JFS,
        Filesystem::Btrfs => &btrfs::BTRFS,
        Filesystem::F2fs => &f2fs::F2FS,
        Filesystem::Zfs | Filesystem::Zvol => &zfs::ZFS,
        Filesystem::None => return None,
    })
}
