use std::{path::PathBuf, time::Duration};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::output;
use crate::{
    host::Heard,
    model::{Size, shell_word, spelling},
    sweep::{HardDisk, Pace, VirtualDisks},
    vm::{Disks, Kernel, Qemu},
};

const END: &str = "raidsweep guest command ended with ";

/// Run a command as root in a throw-away guest. It serves this project's tests and benchmarks
#[derive(clap::Args)]
pub struct Args {
    #[arg(long, default_value = "6")]
    disks: u64,
    #[arg(long, default_value = "512M")]
    size: Size,
    #[arg(long, conflicts_with = "model")]
    iops: Option<u64>,
    /// Give the disks a hard disk's seek time, rotation and zones
    #[arg(long, value_parser = ["hdd"])]
    model: Option<String>,
    #[arg(long, requires = "model", value_parser = HardDisk::rpm)]
    rpm: Option<u64>,
    #[arg(long, requires = "model", value_parser = HardDisk::seek)]
    seek: Option<Duration>,
    #[arg(long, value_parser = VirtualDisks::bandwidth)]
    bandwidth: Option<Size>,
    #[arg(long, default_value = "1G")]
    memory: Size,
    /// An image that outlives the guest, in place of the blank disks
    #[arg(long)]
    image: Vec<PathBuf>,
    /// A word for QEMU's command line, to add disks of other kinds
    #[arg(long, value_name = "WORD")]
    qemu: Vec<String>,
    /// How long the command may be silent
    #[arg(long, default_value = "10m", value_parser = spelling::duration)]
    patience: Duration,
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { disks: count, size, iops, bandwidth, memory, .. } = self;
        let pace = match self.model {
            Some(_) => Pace::HardDisk(HardDisk::new(self.rpm, self.seek, bandwidth)),
            None => Pace::Throttled { iops, bandwidth },
        };
        let disks = Disks {
            shape: VirtualDisks { count, size, pace, memory, fast: None },
            images: self.image,
            others: self.qemu,
        };
        let folder = std::env::current_dir()?;
        let command = self.command.iter().map(|word| shell_word(word)).join(" ");
        // Through a pipe, since the line to the host can be opened only once.
        let script = format!(
            "cd {}\n{{ {command}; echo \"{END}$?\"; }} </dev/null 2>&1 3>&- | cat >&3\nsleep 9\n",
            shell_word(&folder.to_string_lossy())
        );
        let qemu = Qemu::boot(&Kernel::find()?, &disks, &script)?;
        loop {
            let line = match qemu.line.hear_line(self.patience)? {
                Heard::Message(line) => line,
                Heard::Silence => return Err(qemu.failure("the guest hung")),
                Heard::HungUp => return Err(qemu.failure("the guest stopped")),
            };
            if let Some((last, status)) = line.split_once(END) {
                output::print(last)?;
                ensure!(status == "0", "the command ended with {status}");
                return Ok(());
            }
            output::print(line + "\n")?;
        }
    }
}
