//! What can be read off a device to tell whose it is.

use anyhow::Result;
use itertools::Itertools;
use uuid::Uuid;

use super::{
    contents::{self, Signature},
    mark,
};
use crate::{
    host::{BlockDevice, md},
    model::Token,
};

pub(super) trait Evidence {
    fn has_mark(&self, mark: Uuid) -> Result<bool>;
    fn has_witness(&self, mark: Uuid, token: Token) -> Result<bool>;
    /// Each in words, with the UUID and the label that it bears.
    fn signatures(&self) -> Result<Vec<(String, Vec<String>)>>;
    /// What the kernel calls it, if it is a mapping or an array.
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
            let names = if signature.kind == "LVM2_member" {
                // A physical volume outside any group holds nothing, and proves nothing.
                let Some(group) = contents::volume_group(self.device)? else { continue };
                vec![group]
            } else {
                signature.uuid.iter().chain(&signature.label).cloned().collect()
            };
            named.push((signature.to_string(), names));
        }
        Ok(named)
    }

    fn kernel_name(&self) -> Option<String> {
        self.device.text("dm/name").or_else(|| array_uuid(self.device))
    }
}

pub fn array_uuid(device: &BlockDevice) -> Option<String> {
    device.text("md/uuid").filter(|text| text.parse() != Ok(Uuid::nil())).or_else(|| {
        // An array that has not been started shows no UUID, and neither does an old kernel.
        let slaves = if md::is_array(device) { device.slaves() } else { Vec::new() };
        let mut readable = slaves.iter().filter_map(|slave| contents::md_uuid(slave).ok());
        readable.all_equal_value().ok()?.map(|uuid| uuid.to_string())
    })
}
