//! The kinds of node. Each has one home, with its options, steps, undo, read-back and lines for
//! build.sh, and with how its live devices are recognised.

pub(super) mod ageing;
pub(super) mod bcache;
pub(super) mod btrfs_raid;
pub(super) mod disks;
pub(super) mod fast;
pub(super) mod filesystem;
pub(super) mod luks;
pub(super) mod lvm;
pub(super) mod mapping;
pub(super) mod md;
mod mount;
pub(super) mod pool;
pub(super) mod precondition;

use anyhow::Result;
use itertools::Itertools;
use strum::VariantNames;

use super::{Removal, Teardown, filesystems};
use crate::model::{Axis, Filesystem};

pub fn remove(removal: Removal, teardown: &mut Teardown) -> Result<()> {
    match removal {
        Removal::RemoveMappings(node) => mapping::remove(node, teardown),
        Removal::EraseEnds(tracks) => mapping::erase_ends(tracks, teardown),
        Removal::StopArray => md::stop(teardown),
        Removal::StopBcache => bcache::stop(teardown),
        Removal::DestroyPool => pool::destroy(teardown),
        Removal::RemoveVolume => lvm::remove(teardown),
        Removal::StopBtrfsRepair => btrfs_raid::stop(teardown),
        Removal::Unmount => mount::unmount(teardown),
    }
}

/// Every program that some configuration may need.
pub fn programs() -> Vec<&'static str> {
    programs_for(|_, _| true)
}

/// The programs behind those values of the axes that are `wanted`.
pub fn programs_for(wanted: impl Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
    let tools = [
        mapping::DMSETUP,
        md::MDADM,
        luks::CRYPTSETUP,
        lvm::LVCREATE,
        lvm::THIN_CHECK,
        lvm::CACHE_CHECK,
        bcache::MAKE_BCACHE,
    ]
    .into_iter();
    let tools = tools.filter(|tool| {
        tool.used_by.is_empty() || tool.used_by.iter().any(|(axis, value)| wanted(axis, value))
    });
    let names = Filesystem::VARIANTS.iter().filter(|name| wanted(&Axis::Filesystem, name));
    let mkfs = names.filter_map(|name| Some(filesystems::driver(name.parse().ok()?)?.program));
    tools.map(|tool| tool.program).chain(mkfs).unique().collect()
}
