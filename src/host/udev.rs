//! Keeps udev from probing and assembling our disks at the wrong moment.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};

use super::{BlockDevice, Program, files, signals, sysfs::has_udev};

/// Waits for udev's queue. A queue that stays busy with other devices is no error of ours.
pub fn settle() {
    // The queue may still look empty just after a write, until udevadm has pinged the daemon.
    if has_udev() {
        Program::new("udevadm", ["settle", "--timeout=30"]).uninterruptible().finish().ok();
    }
}

/// udev leaves a disk alone while its whole-disk node is locked. Dropping the files ends that.
pub fn keep_away<'a>(devices: impl IntoIterator<Item = &'a BlockDevice>) -> Result<Vec<File>> {
    if !has_udev() {
        return Ok(Vec::new());
    }
    // In the order of their numbers, as every program that takes these locks must.
    let mut disks = BTreeMap::new();
    for disk in devices.into_iter().map(BlockDevice::whole_disk) {
        disks.extend(disk.number().ok().map(|number| (number, disk)));
    }
    let lock = |disk: &BlockDevice| {
        let node = disk.open(File::options().read(true))?;
        signals::retry(Duration::from_secs(60), || Ok(node.try_lock()?))
            .with_context(|| format!("another program keeps {disk} locked"))?;
        Ok(node)
    };
    disks.values().map(lock).collect()
}

/// The device's own names under /dev/disk/by-id, the most telling first.
pub fn links(device: &BlockDevice) -> Vec<PathBuf> {
    let mut links: Vec<_> = files::paths_in(Path::new("/dev/disk/by-id"))
        .filter(|link| link.canonicalize().is_ok_and(|node| node == device.node()))
        .filter(|link| !device.shares_link(link))
        .collect();
    let opaque = |link: &Path| {
        let name = link.to_string_lossy();
        ["/wwn-", "/nvme-eui", "/nvme-nvme", "/lvm-pv"].iter().any(|kind| name.contains(kind))
    };
    links.sort_by_key(|link| (opaque(link), link.clone()));
    links
}
