//! Stopping a trial's bcache. Nothing is detached, so nothing waits for dirty data.

use anyhow::{Result, ensure};

use crate::{
    host::{BlockDevice, sysfs, udev},
    scratch::bcache_names,
    stack::Teardown,
};

pub fn stop(teardown: &Teardown) -> Result<()> {
    teardown.require_unused(&teardown.made(BlockDevice::is_bcache))?;
    let is_registered =
        |device: &BlockDevice| !device.is_bcache() && device.sysfs().join("bcache").exists();
    let is_signed =
        |device: &BlockDevice| bcache_names(device).is_ok_and(|names| !names.is_empty());
    // udev registers a device again at any event, for as long as it bears the superblock.
    teardown.patience.retry(|| {
        let registered = teardown.made(is_registered);
        teardown.require_unused(&registered)?;
        for device in &registered {
            // A backing device has the one file, and a cache device the other.
            let switches = ["bcache/stop", "bcache/set/stop"].map(|file| device.sysfs().join(file));
            switches
                .iter()
                .filter(|one| one.exists())
                .try_for_each(|one| sysfs::write(one, "1"))?;
        }
        ensure!(registered.is_empty(), "bcache has not let go of its devices");
        teardown.check_and_wipe(&teardown.made(is_signed))?;
        udev::settle();
        let is_left = |device: &BlockDevice| {
            is_registered(device) || teardown.has_all_members && is_signed(device)
        };
        ensure!(teardown.made(is_left).is_empty(), "bcache has taken its devices again");
        Ok(())
    })
}
