//! The filesystem of one stack with its options, and what those options put at risk.

use super::{Driver, MkfsOption, btrfs, zfs};
use crate::model::{Compression, Filesystem, Machine, Size, Stride};

/// The mount options that stop a filesystem from flushing the drives' caches.
const NO_BARRIERS: [&str; 4] = ["nobarrier", "barrier=0", "barrier=none", "fsync_mode=nobarrier"];

const RISKY_OPTIONS: [(&[&str], &str); 4] = [
    (
        &NO_BARRIERS,
        "a power cut can corrupt the filesystem, unless every write cache has a battery",
    ),
    (&["data=writeback"], "after a crash, files can hold stale data"),
    (&["nointegrity"], "nothing is journalled, so a crash can corrupt the filesystem"),
    (&["nodatacow", "nodatasum"], "data has no checksums"),
];

/// These mount options are about security, or are the kernel's defaults.
const HARMLESS: [&str; 9] = [
    "nodev",
    "nosuid",
    "noexec",
    "relatime",
    "barrier",
    "data=ordered",
    "inode64",
    "logbufs=8",
    "background_gc=on",
];

/// `None` means that a setting does not apply, or is left as it is.
#[derive(Clone)]
pub struct Options {
    pub kind: Filesystem,
    pub driver: Option<&'static Driver>,
    pub mkfs: String,
    pub mount: String,
    pub compression: Option<Compression>,
    pub read_ahead: Option<Size>,
    pub stride: Option<Stride>,
}

impl Options {
    /// Refuses mkfs options that would defeat a safety check or name a second device.
    pub fn settings(&self) -> Result<Vec<MkfsOption>, String> {
        let Some(driver) = self.driver else { return Ok(Vec::new()) };
        let settings = driver.grammar.read(&self.mkfs)?;
        if self.kind.is_zfs() {
            zfs::check(&settings)?;
        }
        Ok(settings)
    }

    pub fn given_mount_options(&self) -> impl Iterator<Item = &str> {
        self.mount.split(',')
    }

    /// The user's, and those that other axes come to.
    pub fn all_mount_options(&self) -> Result<String, String> {
        match (self.kind, self.compression) {
            (Filesystem::Btrfs, Some(compression)) => {
                btrfs::mount_options(&self.mount, compression)
            }
            _ => Ok(self.mount.clone()),
        }
    }

    /// Whether a mount option that was not asked for makes it another stack than the measured one.
    pub fn is_changed_by(&self, option: &str) -> bool {
        let is_known = self.driver.is_some_and(|driver| driver.shows(option));
        let is_risky = option == "ro" || NO_BARRIERS.contains(&option);
        (is_known || is_risky) && !HARMLESS.contains(&option)
    }

    /// Whether it ignores its device's read-ahead, and has a setting of its own.
    pub fn reads_ahead_itself(&self) -> bool {
        self.kind == Filesystem::Btrfs
    }

    /// The least that mkfs takes.
    pub fn smallest_device(&self) -> Size {
        let striped = matches!(self.stride, Some(Stride::Aligned | Stride::Blocks(_)));
        self.driver.map_or(Size(0), |driver| {
            driver.smallest_striped.filter(|_| striped).unwrap_or(driver.smallest)
        })
    }

    /// Why it cannot be on a device of this size and sector.
    pub fn limit_exceeded(&self, size: Size, sector: Size, machine: &Machine) -> Option<String> {
        self.driver?.limits.exceeded(self.kind, &self.settings().ok()?, (size, sector), machine)
    }

    /// Why what a program has synced can be lost at a power cut.
    pub(in crate::stack) fn drops_flushes(&self, has_volatile_cache: bool) -> Option<String> {
        if self.kind.is_zfs() && self.mkfs.contains("sync=disabled") {
            Some("`sync=disabled` ignores every sync".into())
        } else if !has_volatile_cache {
            None
        } else if self.kind == Filesystem::Jfs {
            Some("jfs never flushes the drives' caches".into())
        } else {
            let option = self.given_mount_options().find(|option| NO_BARRIERS.contains(option))?;
            Some(format!("`{option}` never flushes the drives' caches"))
        }
    }

    /// A sentence for each choice that trades safety for speed.
    pub(in crate::stack) fn risks(&self, has_volatile_cache: bool) -> Vec<String> {
        let mut cautions = Vec::new();
        if self.kind == Filesystem::Ext2 || self.mkfs.contains("^has_journal") {
            cautions.push(
                "Without a journal, every crash means a full fsck, and can lose files.".into(),
            );
        }
        if self.kind == Filesystem::Jfs && has_volatile_cache {
            cautions.push(
                "jfs flushes no drive's cache, so a power cut can lose what a volatile one holds."
                    .into(),
            );
        }
        for option in self.given_mount_options() {
            let risk = RISKY_OPTIONS.iter().find(|(options, _)| options.contains(&option));
            cautions.extend(
                risk.map(|(_, risk)| format!("`{option}` trades safety for speed: {risk}.")),
            );
        }
        cautions
    }
}
