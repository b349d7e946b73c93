//! Loop devices on sparse files of our own.

use std::{
    fs::{self, File},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use super::Scratch;
use crate::{
    host::{BlockDevice, Program, signals},
    model::Size,
};

pub fn attach(folder: &Path, number: u64, size: Size) -> Result<Scratch> {
    let image = folder.join(format!("disk{number}.img"));
    let file = File::options().write(true).create_new(true).mode(0o600).open(&image);
    file.and_then(|file| file.set_len(size.0))
        .with_context(|| format!("cannot create {}", image.display()))?;
    let node =
        Program::new("losetup", ["--find".as_ref(), "--show".as_ref(), image.as_os_str()]).run()?;
    let device = BlockDevice::at(Path::new(node.trim()))?;
    ensure!(attached_in(folder).contains(&device), "{device} is not the loop device that was made");
    // Where the filesystem allows it, this keeps the host's page cache out of the numbers.
    // The loop driver's own test is fooled by overlayfs.
    if File::options().read(true).custom_flags(nix::libc::O_DIRECT).open(&image).is_ok() {
        Program::new("losetup", ["--direct-io=on", node.trim()]).finish()?;
    }
    Scratch::of_our_own_making(device)
}

fn attached_in(folder: &Path) -> Vec<BlockDevice> {
    let folder = folder.canonicalize().unwrap_or(folder.into());
    let mut devices = BlockDevice::all();
    devices.retain(|device| {
        device.text("loop/backing_file").is_some_and(|file| Path::new(&file).starts_with(&folder))
    });
    devices
}

/// Detaches every loop device whose file is in `folder`, and deletes the files.
pub fn detach_all(folder: &Path) -> Result<()> {
    for device in attached_in(folder) {
        Program::new("losetup", ["--detach".into(), device.node()]).uninterruptible().run()?;
    }
    // A busy one is only marked for later.
    signals::retry(Duration::from_secs(10), || match attached_in(folder).first() {
        Some(device) => anyhow::bail!("{device} is still open, and cannot be detached"),
        None => Ok(()),
    })?;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "img") {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
