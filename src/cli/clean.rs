use anyhow::{Result, ensure};

use super::output;
use crate::{
    host::{machine, signals, tracing},
    model::counted,
    trial::{
        Event,
        cleanup::{Recovery, recover},
    },
};

/// Undo what a killed run left on this machine: mounts, arrays, loop devices, files and settings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo raidsweep clean")]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        signals::catch()?;
        let Recovery { runs_cleaned, troubles, mut failures, awaited } = recover(&mut tell)?;
        troubles.iter().chain(&awaited).for_each(|trouble| output::warn(&format!("{trouble:#}")));
        let runs_cleaned = runs_cleaned + tracing::remove_abandoned();
        let last = failures.pop();
        failures.iter().for_each(output::error);
        output::note(&match runs_cleaned {
            0 if last.is_some() || !awaited.is_empty() => String::new(),
            0 if machine::is_root() => "Nothing was left behind.".into(),
            0 => "Your own runs left nothing behind. For those on disks, use sudo.".into(),
            count => format!("Cleaned up after {}.", counted(count, "killed run")),
        });
        last.map_or(Ok(()), Err)?;
        ensure!(troubles.is_empty(), "not everything could be put back as it was");
        Ok(())
    }
}

fn tell(event: Event) {
    if let Event::Warning(text) = event {
        output::warn(&text);
    }
}

/// What cannot be cleaned is only a warning here: if it holds this run's disks, they are refused.
pub fn recover_before_a_run() -> Result<()> {
    let Recovery { runs_cleaned, troubles, failures, .. } = recover(&mut tell)?;
    troubles.iter().chain(&failures).for_each(|trouble| output::warn(&format!("{trouble:#}")));
    if runs_cleaned > 0 {
        output::note(&format!("Cleaned up after {}.", counted(runs_cleaned, "killed run")));
    }
    Ok(())
}
