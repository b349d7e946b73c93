//! ZFS as a filesystem: what `mkfs_options` may say. The pool is a node of its own.

use super::{Driver, Grammar, MkfsOption};
use crate::model::{Size, spelling};

pub static ZFS: Driver = Driver {
    program: "zpool",
    package: "zfsutils-linux",
    smallest: Size::mib(16),
    reserved: Size::mib(4),
    grammar: Grammar {
        switches: "d",
        long_switches: &[],
        forbidden: &["-f", "-m", "-n", "-R", "-t"],
    },
    ..Driver::PLAIN
};

/// They would share the dataset, let the pool take other disks, or keep it from being taken down.
const FORBIDDEN: [&str; 9] = [
    "sharenfs",
    "sharesmb",
    "autoreplace",
    "replace",
    "canmount",
    "failmode",
    "keyformat",
    "encryption",
    "multihost",
];

pub fn property(setting: &MkfsOption) -> &str {
    setting.value.split('=').next().unwrap_or_default()
}

pub(super) fn check(settings: &[MkfsOption]) -> Result<(), String> {
    settings.iter().filter(|setting| setting.flag != "-d").try_for_each(|setting| {
        if !["-o", "-O"].contains(&&*setting.flag) || !setting.value.contains('=') {
            Err(format!(
                "`{}` is no property; write `-O atime=off` for the dataset, or `-o autotrim=on` \
                 for the pool",
                setting.words.join(" ")
            ))
        } else if FORBIDDEN.iter().any(|name| spelling::same_name(name, property(setting))) {
            Err(format!("`{}` could reach beyond the trial; remove it", property(setting)))
        } else {
            Ok(())
        }
    })
}
