//! What is read back of a logical volume.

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
