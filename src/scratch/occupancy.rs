//! Whether a device is in use, in any way that can be seen from here.

use std::{fs::File, io, os::unix::fs::OpenOptionsExt, time::Duration};

use anyhow::Result;
use nix::libc::{EBUSY, O_EXCL};

use crate::{
    host::{
        BlockDevice, machine, md,
        mounts::{self, Mount},
        processes::{self, Opener},
        signals,
        syscalls::LoopBacking,
        sysfs, udev, zfs,
    },
    model::refuse,
};

/// One look at everything on the machine that can hold a device.
pub struct Occupancy {
    mounts: Vec<Mount>,
    swaps: Vec<BlockDevice>,
    pools: Vec<(String, Vec<BlockDevice>)>,
    loops: Vec<(BlockDevice, LoopBacking)>,
    openers: Vec<Opener>,
}

impl Occupancy {
    pub(super) fn survey() -> Result<Self> {
        let attached = BlockDevice::all().into_iter().filter(BlockDevice::is_attached_loop);
        Ok(Self {
            mounts: mounts::all()?,
            swaps: mounts::swap_devices(),
            pools: zfs::pools().iter().map(|pool| (pool.name.clone(), pool.devices())).collect(),
            loops: attached
                .filter_map(|one| one.loop_backing().ok().map(|backing| (one, backing)))
                .collect(),
            openers: processes::openers(),
        })
    }

    /// Refuses unless every one of the devices is idle.
    pub fn require_idle(devices: &[&BlockDevice]) -> Result<()> {
        let look = || {
            let occupancy = Self::survey()?;
            let causes = devices.iter().filter_map(|device| {
                occupancy.cause(device).map(|cause| format!("{device} is in use: {cause}"))
            });
            match causes.collect::<Vec<_>>() {
                causes if causes.is_empty() => Ok(()),
                causes => Err(refuse!("{}", causes.join("\n"))),
            }
        };
        // udev opens a device for a moment whenever someone has written to it.
        let patience = Duration::from_millis(if sysfs::has_udev() { 1000 } else { 0 });
        look().or_else(|_| {
            udev::settle();
            signals::retry(patience, look)
        })
    }

    pub(super) fn cause(&self, device: &BlockDevice) -> Option<String> {
        let of_partition = |partition: BlockDevice| {
            let cause = self.own_cause(&partition).or_else(|| exclusive_cause(&partition))?;
            Some(format!("its partition {partition}: {cause}"))
        };
        let of_disk = || {
            let disk = Some(device.whole_disk()).filter(|disk| disk != device)?;
            Some(format!("its disk {disk}: {}", self.own_cause(&disk)?))
        };
        self.own_cause(device)
            .or_else(|| device.partitions().into_iter().find_map(of_partition))
            .or_else(of_disk)
            .or_else(|| exclusive_cause(device))
    }

    fn own_cause(&self, device: &BlockDevice) -> Option<String> {
        let number = device.number().ok()?;
        if let Some(mount) = self.mounts.iter().find(|mount| mount.devices.contains(device)) {
            return Some(format!("mounted on {} as {}", mount.point.display(), mount.filesystem));
        }
        if let Some((name, _)) = self.pools.iter().find(|(_, members)| members.contains(device)) {
            return Some(format!("a member of the imported ZFS pool {name}"));
        }
        if self.swaps.contains(device) {
            return Some("active swap".into());
        }
        if let Some(holder) = device.holders().first() {
            return Some(held_by(holder));
        }
        if let Some((front, _)) = self.loops.iter().find(|(_, backing)| backing.device == number) {
            return Some(format!("behind the loop device {front}"));
        }
        if let Some(opener) = self.openers.iter().find(|opener| opener.device_number == number) {
            return Some(format!("open in process {} ({})", opener.pid, opener.program));
        }
        self.shared_backing(device)
    }

    /// A loop device is only as free as what lies behind it.
    fn shared_backing(&self, device: &BlockDevice) -> Option<String> {
        let (_, ours) = self.loops.iter().find(|(front, _)| front == device)?;
        if let Some(behind) = BlockDevice::numbered(ours.device).filter(|_| ours.device != 0) {
            return Some(format!("a loop device in front of {behind}; name that device itself"));
        }
        let end = |of: &LoopBacking| {
            if of.size_limit == 0 { u64::MAX } else { of.offset + of.size_limit }
        };
        let (twin, _) = self.loops.iter().find(|(front, theirs)| {
            front != device
                && (theirs.file_device, theirs.file_inode) == (ours.file_device, ours.file_inode)
                && theirs.offset < end(ours)
                && ours.offset < end(theirs)
        })?;
        Some(format!("its file is also behind the loop device {twin}"))
    }
}

fn held_by(holder: &BlockDevice) -> String {
    if md::is_array(holder) {
        return format!("a member of the md array {holder}");
    }
    let Some(name) = holder.text("dm/name") else { return format!("held by {holder}") };
    let uuid = holder.text("dm/uuid").unwrap_or_default();
    let kind = match uuid.split('-').next() {
        Some("LVM") => "the LVM volume",
        Some("CRYPT") => "the dm-crypt mapping",
        Some("mpath") => "the multipath device",
        _ => "the device-mapper device",
    };
    format!("held by {kind} {name}")
}

/// The kernel's own answer, which covers what other namespaces and drivers hold.
fn exclusive_cause(device: &BlockDevice) -> Option<String> {
    let error = device.open(File::options().read(true).custom_flags(O_EXCL)).err()?;
    if error.downcast_ref::<io::Error>().and_then(io::Error::raw_os_error) == Some(EBUSY) {
        Some("busy: mounted in another namespace or lazily unmounted, or held by a driver".into())
    } else {
        machine::is_root().then(|| format!("it cannot be examined: {error:#}"))
    }
}
