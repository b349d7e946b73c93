//! The one-line files through which the kernel shows and takes its settings.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

pub use super::block::read_attribute as read;

pub fn write(path: &Path, value: &str) -> Result<()> {
    super::echo::tell(format_args!("$ echo {value} >{}", path.display()));
    fs::write(path, value).with_context(|| format!("cannot set {} to {value}", path.display()))
}

/// The file of a module's parameter, given as `zfs.zfs_arc_max`. It holds for the whole machine.
pub fn parameter(name: &str) -> PathBuf {
    Path::new("/sys/module").join(name.replace('.', "/parameters/"))
}

pub fn has_udev() -> bool {
    Path::new("/run/udev/control").exists()
}
