//! The blank disks of a guest that we booted ourselves.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::{Occupancy, Scratch, contents};
use crate::{
    host::{BlockDevice, machine},
    model::refuse,
};

pub fn virtual_disks() -> Result<Vec<Scratch>> {
    if !machine::is_our_guest() {
        return Err(refuse!("this runs only in a guest that raidsweep has booted"));
    }
    let mut disks = BlockDevice::all();
    disks.retain(|disk| disk.text("serial").is_some_and(|serial| serial.starts_with("scratch")));
    ensure!(!disks.is_empty(), "the virtual disks did not appear");
    Occupancy::require_idle(&disks.iter().collect_vec())?;
    ensure!(
        contents::signatures(&disks.iter().collect_vec())?.is_empty(),
        "a virtual disk is not blank"
    );
    disks.into_iter().map(Scratch::of_our_own_making).collect()
}
