use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;

use super::output;
use crate::{
    host::{BlockDevice, machine, mounts, signals},
    model::{bad_input, shell_word, spelling},
    page::terminal,
    recorder::Recorder,
};

const WITHOUT_TRACING: &str = "--coarse does what it can from the disk counters";

/// Describe the load on a live device, for a sweep to play. Writes nothing to the device
#[derive(clap::Args)]
#[command(long_about = include_str!("help/record.txt").trim_end())]
#[command(
    after_help = "Example:\n  sudo raidsweep record /dev/md0 --duration 1h --output prod.load.yaml"
)]
pub struct Args {
    /// A block device, or a mount point on one
    device: PathBuf,
    /// How long to watch. Ctrl-C ends it early, and keeps what was seen
    #[arg(long, value_parser = spelling::duration)]
    duration: Duration,
    /// The load file to make, or - for stdout
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Use the disk counters alone, which need neither root nor tracing, and tell less
    #[arg(long)]
    coarse: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        output::check_creatable(&self.output)?;
        let device = device_at(&self.device)?;
        signals::catch()?;
        let start = format!(
            "Recording {device} for {}. Ctrl-C ends it early.",
            humantime::format_duration(self.duration)
        );
        let recorder = if self.coarse {
            Recorder::counting(device)?
        } else if machine::is_root() {
            let cannot = format!("cannot trace {device} ({WITHOUT_TRACING})");
            Recorder::tracing(device).context(cannot)?
        } else {
            return Err(bad_input!("tracing needs root, so use sudo; {WITHOUT_TRACING}"));
        };
        output::note(&start);
        let bar = ProgressBar::new(self.duration.as_secs())
            .with_style(ProgressStyle::with_template("{wide_bar:.cyan/blue} {elapsed_precise}")?);
        let watched = recorder.watch(self.duration, |so_far| bar.set_position(so_far.as_secs()));
        bar.finish_and_clear();
        let observation = watched.or_else(|error| signals::check().and(Err(error)))?;

        let text = observation.load_file();
        // Hours of watching are not to be lost to a full disk.
        output::create(&self.output, &text).inspect_err(|_| output::note(&text))?;
        observation.caveats.iter().for_each(|caveat| output::warn(caveat));
        if self.output.as_os_str() != "-" {
            let path = self.output.to_string_lossy();
            output::note(&terminal::paragraph("", &observation.summary()));
            output::note(&format!(
                "Wrote {path}. Next: raidsweep init --load {}",
                shell_word(&path)
            ));
        }
        signals::check()
    }
}

fn device_at(path: &Path) -> Result<BlockDevice> {
    if !path.is_dir() {
        return BlockDevice::at(path);
    }
    let shown = path.display();
    let mount = mounts::containing(path)?.with_context(|| format!("{shown} is on no mount"))?;
    match &mount.devices[..] {
        [device] => Ok(device.clone()),
        [] => Err(bad_input!(
            "{shown} is on {}, which has no block device of its own; name a disk under it",
            mount.filesystem
        )),
        several => Err(bad_input!(
            "{shown} is on several devices; name one of {}",
            several.iter().join(", ")
        )),
    }
}
