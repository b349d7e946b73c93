//! What can be read off a device to tell whose it is.

use anyhow::Result;
use itertools::Itertools;
use uuid::Uuid;

use super::{
    contents::{self, Signature},
    mark,
};
use crate::{
    host::{BlockDevice, boot, md},
    model::Token,
};

pub(super) trait Evidence {
    fn has_mark(&self, mark: Uuid) -> Result<bool>;
    fn has_witness(&self, mark: Uuid, token: Token) -> Result<bool>;
    /// Each in words, with the UUID and the label that it bears.
    fn signatures(&self) -> Result<Vec<(String, Vec<String>)>>;
    /// What the kernel calls it, if it is a mapping, an array, a cache or a ZFS volume.
    fn kernel_name(&self) -> Option<String>;
}

pub(super) struct OnDevice<'a> {
    pub device: &'a BlockDevice,
    pub probe: &'a dyn Fn() -> Result<Vec<Signature>>,
}

impl Evidence for OnDevice<'_> {
    fn has_mark(&self, mark: Uuid) -> Result<bool> {
        mark::is_intact(self.device, mark)
    }

    fn has_witness(&self, mark: Uuid, token: Token) -> Result<bool> {
        mark::is_witnessed(self.device, mark, token)
    }

    fn signatures(&self) -> Result<Vec<(String, Vec<String>)>> {
        let mut named = Vec::new();
        for signature in (self.probe)()? {
            let usual = signature.uuid.iter().chain(&signature.label).cloned().collect_vec();
            // A physical volume outside any group holds nothing and proves nothing, and neither does
            // ZFS's cache device, which names no pool.
            let names = match signature.kind.as_str() {
                "LVM2_member" => match contents::volume_group(self.device)? {
                    Some(group) => vec![group],
                    None => continue,
                },
                "zfs_member" if usual.is_empty() && self.kernel_name().is_some() => continue,
                "bcache" => contents::bcache_names(self.device)?,
                "xfs_external_log" => Vec::from_iter(boot::probe(self.device)?.remove("LOGUUID")),
                _ => usual,
            };
            named.push((signature.to_string(), names));
        }
        Ok(named)
    }

    fn kernel_name(&self) -> Option<String> {
        self.device
            .text("dm/name")
            .or_else(|| array_uuid(self.device))
            .or_else(|| bcache_name(self.device))
            .or_else(|| Some(self.device.zvol_name()?.replace('/', "-")))
    }
}

/// Its label, or its cache set's UUID until it has one. It leaves the set if the cache fails.
fn bcache_name(device: &BlockDevice) -> Option<String> {
    let set = || {
        let folder = device.sysfs().join("bcache/cache").canonicalize().ok()?;
        Some(folder.file_name()?.to_str()?.to_owned())
    };
    device.is_bcache().then(|| device.text("bcache/label").or_else(set))?
}

pub fn array_uuid(device: &BlockDevice) -> Option<String> {
    device.text("md/uuid").filter(|text| text.parse() != Ok(Uuid::nil())).or_else(|| {
        // An array that has not been started shows no UUID, and neither does an old kernel.
        let slaves = if md::is_array(device) { device.slaves() } else { Vec::new() };
        let mut readable = slaves.iter().filter_map(|slave| contents::md_uuid(slave).ok());
        readable.all_equal_value().ok()?.map(|uuid| uuid.to_string())
    })
}
