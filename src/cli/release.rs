use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::output;
use crate::scratch;

/// Take the scratch mark off devices, so that no sweep will write to them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo raidsweep release /dev/disk/by-id/ata-A")]
pub struct Args {
    /// Claimed disks or partitions
    #[arg(required = true, value_name = "DEVICE")]
    devices: Vec<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let line = |(device, was_claimed)| {
            if was_claimed {
                format!("released {device}\n")
            } else {
                format!("{device} was not claimed\n")
            }
        };
        output::print(scratch::release(&self.devices)?.into_iter().map(line).join(""))
    }
}
