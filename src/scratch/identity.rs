//! What a device is, whatever it is called today.

use std::fs;

use serde::{Deserialize, Serialize};

use crate::{
    host::{BlockDevice, udev},
    model::{Disk, Role, Size},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The WWID or serial number. Some virtual disks have neither, and are known by their mark.
    pub hardware: Option<String>,
    pub size: Size,
    /// A partition's first sector.
    pub start: u64,
}

fn serial(disk: &BlockDevice) -> Option<String> {
    let scsi = || {
        let page = fs::read(disk.sysfs().join("device/vpd_pg80")).ok()?;
        Some(String::from_utf8_lossy(page.get(4..)?).trim_matches([' ', '\0']).to_owned())
    };
    disk.text("serial").or_else(|| disk.text("device/serial")).or_else(scsi)
}

fn hardware(disk: &BlockDevice) -> Option<String> {
    let backing = || {
        let offset = disk.count("loop/offset").filter(|offset| *offset > 0);
        let offset = offset.map(|offset| format!("+{offset}")).unwrap_or_default();
        Some(format!("loop:{}{offset}", disk.text("loop/backing_file")?))
    };
    let unique = ["wwid", "device/wwid", "dm/uuid", "md/uuid"];
    unique.iter().find_map(|file| disk.text(file)).or_else(|| serial(disk)).or_else(backing)
}

/// One word, with the partition's number.
fn qualified(device: &BlockDevice, name: Option<String>) -> Option<String> {
    let name = name?.replace("\\0", " ").split_whitespace().collect::<Vec<_>>().join("_");
    let part = device.partition_number().map(|number| format!("-part{number}")).unwrap_or_default();
    (!name.is_empty()).then(|| name + &part)
}

impl Identity {
    pub fn of(device: &BlockDevice) -> Self {
        Self {
            hardware: qualified(device, hardware(&device.whole_disk())),
            size: device.size(),
            start: device.count("start").unwrap_or(0),
        }
    }

    /// The devices that have this identity.
    pub fn devices(&self) -> Vec<BlockDevice> {
        let mut devices = BlockDevice::all();
        // NVMe shows each path to a namespace as a hidden device.
        devices.retain(|device| {
            device.size() == self.size
                && device.count("hidden") != Some(1)
                && Self::of(device) == *self
        });
        devices
    }
}

fn id(device: &BlockDevice) -> String {
    Identity::of(device).hardware.unwrap_or(device.name().into())
}

/// What the user types to give up a device's data. The kernel's name is too easily another disk's,
/// so it serves only where there is nothing better.
pub fn names(device: &BlockDevice) -> Vec<String> {
    let links = udev::links(device);
    let links = links.iter().filter_map(|link| Some(link.file_name()?.to_str()?.to_owned()));
    let serial = qualified(device, serial(&device.whole_disk()));
    std::iter::once(id(device)).chain(serial).chain(links).collect()
}

pub fn describe(device: &BlockDevice) -> Disk {
    let disk = device.whole_disk();
    let path = udev::links(device).into_iter().next().unwrap_or(device.node());
    Disk {
        role: Role::Member,
        path: path.display().to_string(),
        id: id(device),
        size: device.size(),
        model: disk.text("device/model"),
        firmware: disk.text("device/firmware_rev").or_else(|| disk.text("device/rev")),
        is_partition: *device != disk,
        has_queue: disk.sysfs().join("mq").exists(),
        cache_attribute: device.cache_attribute(),
        discards: disk.count("queue/discard_max_bytes").is_some_and(|bytes| bytes > 0),
        rotates: disk.count("queue/rotational") == Some(1),
        sector: Size(disk.count("queue/logical_block_size").unwrap_or(0)),
        physical_sector: Size(disk.count("queue/physical_block_size").unwrap_or(0)),
        writes_through: !disk.has_volatile_cache(),
        mounted_from: None,
        part_of: (*device != disk).then(|| id(&disk)),
        queue: disk.queue(),
        is_virtual: false,
        bandwidth: None,
    }
}
