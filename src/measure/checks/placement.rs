//! Where the data file lies on its device.

use std::{fs::File, os::unix::fs::MetadataExt};

use nix::sys::statfs::{BTRFS_SUPER_MAGIC, fstatfs};

use crate::{
    host::{
        BlockDevice,
        syscalls::{self, Extent},
    },
    model::Size,
};

const SAMPLED_BLOCKS: u64 = 256;

pub struct Placement {
    /// The share of the device between the file's first and last block.
    pub span: f64,
    /// The mean place of its blocks, from 0 at the device's start to 1 at its end.
    pub position: f64,
    /// The share of the file whose offsets are out of step with the stripes.
    pub misaligned: f64,
}

/// Without the space that xfs sets aside beyond the end of a file that grows.
fn extents(file: &File) -> impl Iterator<Item = Extent> {
    let size = file.metadata().map_or(0, |status| status.size());
    let mut next = 0;
    let batch = move || {
        let batch = syscalls::extents(file, next).ok()?;
        next = batch.last().map(|last| last.logical + last.length)?;
        Some(batch)
    };
    std::iter::from_fn(batch).flatten().map_while(move |mut extent| {
        extent.length = extent.length.min(size.saturating_sub(extent.logical));
        (extent.length > 0).then_some(extent)
    })
}

/// `None` where the filesystem does not say. Extents that follow each other count as one.
pub fn extents_per_gib(file: &File) -> Option<f64> {
    let (mut runs, mut bytes, mut end) = (0, 0, None);
    for Extent { physical, length, .. } in extents(file) {
        runs += u64::from(end.replace(physical + length) != Some(physical));
        bytes += length;
    }
    (bytes > 0).then(|| runs as f64 * Size::mib(1024).0 as f64 / bytes as f64)
}

/// jfs and reiserfs only answer for one block at a time.
fn sampled_blocks(file: &File, size: u64, block: u64) -> impl Iterator<Item = Extent> {
    let blocks = (0..SAMPLED_BLOCKS)
        .map(move |index| (size / block).saturating_sub(1) * index / (SAMPLED_BLOCKS - 1));
    blocks
        .map_while(move |index| syscalls::extent_of_block(file, index.try_into().ok()?, block).ok())
}

impl Placement {
    /// `None` where the filesystem does not say. btrfs answers in addresses of its own.
    pub fn of(file: &File, device: &BlockDevice, stripe: Option<Size>) -> Option<Self> {
        let filesystem =
            fstatfs(file).ok().filter(|one| one.filesystem_type() != BTRFS_SUPER_MAGIC)?;
        let size = file.metadata().ok().filter(|status| status.is_file())?.size();
        let origin = device.count("start").unwrap_or(0) * Size::SECTOR;
        let mut mapped = extents(file).peekable();
        let block = filesystem.block_size().try_into().ok()?;
        let sampled = mapped.peek().is_none().then(|| sampled_blocks(file, size, block));
        let (mut first, mut last, mut total, mut astray) = (u64::MAX, 0, 0, 0);
        let mut moment = 0.0;
        for Extent { logical, physical, length, .. } in mapped.chain(sampled.into_iter().flatten())
        {
            (first, last) = (first.min(physical), last.max(physical + length));
            total += length;
            moment += (physical + length / 2) as f64 * length as f64;
            if stripe.is_some_and(|stripe| (origin + physical) % stripe.0 != logical % stripe.0) {
                astray += length;
            }
        }
        (total > 0).then(|| Self {
            span: ((last - first) as f64 / device.size().0 as f64).min(1.0),
            position: moment / total as f64 / device.size().0 as f64,
            misaligned: astray as f64 / total as f64,
        })
    }
}
