//! What is read back of a logical volume.

use std::path::Path;

use anyhow::Result;

use crate::{
    host::{BlockDevice, Program},
    model::Size,
    stack::{Check, Mismatch, Port, ReadBack},
};

/// LVM's table has this many stripes of this size.
pub struct Striped {
    pub volume: Port,
    pub stripes: u64,
    pub size: Size,
}

impl Check for Striped {
    fn port(&self) -> Port {
        self.volume
    }

    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let Self { volume, stripes, size } = self;
        let name = read_back.devices.first(*volume)?.read("dm/name")?;
        let table = Program::new("dmsetup", ["table", &name]).run()?;
        let wanted = format!(" striped {stripes} {} ", size.0 / Size::SECTOR);
        let finding = format!("the volume is {}, not {stripes} stripes of {size}", table.trim());
        let differs = !table.lines().all(|segment| segment.contains(&wanted));
        Ok(differs.then(|| Mismatch::new("the stripes", finding)).into_iter().collect())
    }
}

pub fn activation(volume: &BlockDevice) -> Result<Vec<Mismatch>> {
    let path = format!("/dev/mapper/{}", volume.read("dm/name")?);
    let fields = "--options=autoactivation,vg_autoactivation,lv_skip_activation";
    let said =
        Program::new("lvs", ["--readonly", "--noheadings", "--binary", fields, &path]).run()?;
    let is_activated = said.split_whitespace().eq(["1", "1", "0"]);
    Ok(Vec::from_iter(
        (!is_activated).then(|| Mismatch::new(path, "LVM does not activate it at boot".into())),
    ))
}

/// Only Debian's kind of initramfs has this list, and only that kind needs the driver.
pub fn in_initramfs(driver: &str) -> Result<Vec<Mismatch>> {
    const MODULES: &str = "/etc/initramfs-tools/modules";
    if !Path::new(MODULES).exists() {
        return Ok(Vec::new());
    }
    let listed = std::fs::read_to_string(MODULES)?.replace('_', "-");
    let finding = format!("it lacks {driver}, so the volume is not activated at boot");
    let is_listed = listed.lines().any(|line| line.trim() == driver);
    Ok(Vec::from_iter((!is_listed).then(|| Mismatch::new(MODULES, finding))))
}
