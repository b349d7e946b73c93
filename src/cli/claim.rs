use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use anyhow::Result;
use itertools::Itertools;

use super::output;
use crate::{
    model::{refuse, shell_word},
    scratch::{self, Candidate},
};

/// Mark devices as scratch, so that sweeps may erase them. A device that is in use is always refused
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sudo raidsweep claim /dev/disk/by-id/ata-A /dev/disk/by-id/ata-B"
)]
pub struct Args {
    /// Whole disks or partitions
    #[arg(required = true, value_name = "DEVICE")]
    devices: Vec<PathBuf>,
    /// Claim blank devices without asking. It never covers one that holds data
    #[arg(long)]
    yes: bool,
    /// Give up the data on the device of this identity, which a refusal shows
    #[arg(long, value_name = "ID")]
    erase: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let candidates = Candidate::examine(&self.devices)?;
        for Candidate { device, names, contents, .. } in &candidates {
            let model = scratch::describe(device)
                .model
                .map(|model| format!(", {model}"))
                .unwrap_or_default();
            output::note(&format!(
                "{device} ({}, {}{model}): {contents}",
                names[0],
                device.size().rounded()
            ));
        }
        let is_named =
            |id: &&String| candidates.iter().any(|candidate| candidate.names.contains(id));
        if let Some(stray) = self.erase.iter().find(|id| !is_named(id)) {
            return Err(refuse!(
                "--erase {stray} is the identity of none of these devices, so nothing was written"
            ));
        }
        let is_given_up =
            |candidate: &&Candidate| candidate.names.iter().any(|name| self.erase.contains(name));
        let open =
            candidates.iter().filter(|candidate| !candidate.is_claimed && !is_given_up(candidate));
        let (with_data, blank): (Vec<_>, Vec<_>) = open.partition(|candidate| candidate.holds_data);
        with_data.into_iter().try_for_each(Self::confirm_erasure)?;
        if !blank.is_empty() && !self.yes {
            let devices = blank.iter().map(|candidate| &candidate.device).join(", ");
            let answer = ask(&format!("Claim {devices} as scratch? [y/N]"))?;
            if !answer.is_some_and(|answer| ["y", "yes"].contains(&&*answer.to_lowercase())) {
                return Err(refuse!(
                    "nothing was written. To claim blank devices without being asked, add --yes"
                ));
            }
        }
        Candidate::claim_all(&candidates)?;
        candidates.iter().filter_map(Candidate::caution).for_each(|text| output::warn(&text));
        output::print(
            candidates.iter().map(|candidate| format!("claimed {}\n", candidate.device)).join(""),
        )
    }

    fn confirm_erasure(Candidate { device, names, contents, .. }: &Candidate) -> Result<()> {
        let question = format!(
            "Everything on {device} will be lost. To go on, type its identity, {}:",
            names[0]
        );
        if ask(&question)?.is_some_and(|answer| names.contains(&answer)) {
            return Ok(());
        }
        Err(refuse!(
            "{device} holds data ({contents}), so nothing was written. If that may be lost, add \
             --erase {}",
            shell_word(&names[0])
        ))
    }
}

/// `None` where nobody is there to answer. An answer from a pipe was not given to this question.
fn ask(question: &str) -> Result<Option<String>> {
    if !io::stdin().is_terminal() {
        return Ok(None);
    }
    output::note(question);
    Ok(io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}
