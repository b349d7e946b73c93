//! The settings that live in sysfs.

use std::{io, path::PathBuf, time::Duration};

use anyhow::Result;

use super::Port;
use crate::{
    host::{BlockDevice, mounts, signals, sysfs},
    model::shell_word,
};

/// Stands for the file that switches a drive's cache, whose path differs from drive to drive.
pub const CACHE_TYPE: &str = "cache_type";

/// The file that holds a setting of a device.
pub struct Setting(PathBuf);

impl Setting {
    pub fn of(port: Port, device: &BlockDevice, attribute: &str) -> Result<Self> {
        if port == Port::MOUNTED {
            return mounts::btrfs_attribute(device, attribute).map(Self);
        }
        let special = device.cache_attribute().filter(|_| attribute == CACHE_TYPE);
        // A partition has no queue of its own.
        Ok(Self(device.whole_disk().sysfs().join(special.as_deref().unwrap_or(attribute))))
    }

    pub fn read(&self) -> Result<String> {
        sysfs::read(&self.0).map(|text| selected(&text).into())
    }

    /// What a user would type to write it.
    pub fn command(&self, value: &str) -> String {
        format!("echo {} >{}", shell_word(value), shell_word(&self.0.to_string_lossy()))
    }

    pub fn write(&self, value: &str) -> Result<()> {
        // New kernels only try the lock that a controller's queues share.
        let attempt = || match sysfs::write(&self.0, value) {
            Err(error) if is_busy(&error) => Err(error),
            outcome => Ok(outcome),
        };
        signals::retry(Duration::from_secs(5), attempt)?
    }
}

fn is_busy(error: &anyhow::Error) -> bool {
    error
        .downcast_ref()
        .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::ResourceBusy)
}

/// The value among what sysfs shows: `none [bfq] kyber`, `5000 (local)`.
fn selected(text: &str) -> &str {
    let bracketed = text.split_once('[').and_then(|(_, rest)| rest.split_once(']'));
    let bare = || [" (local)", " (system)"].iter().find_map(|suffix| text.strip_suffix(suffix));
    bracketed.map(|(value, _)| value).or_else(bare).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mds_own_suffixes_are_cut_from_a_value() {
        let shown = ["none [bfq] kyber", "5000 (local)", "write back, no read (daft)"];
        assert_eq!(shown.map(selected), ["bfq", "5000", "write back, no read (daft)"]);
    }
}
