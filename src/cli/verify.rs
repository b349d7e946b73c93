use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::{TextOrJson, output};
use crate::{
    analysis::Analysis,
    model::{Filesystem, bad_input, counted, printable},
    production::{
        Buildable,
        verify::{self, Findings},
    },
    stack::Mismatch,
    store::Results,
};

/// Check that the stack under a mount point is a folder's decision, and will be after a reboot. Changes nothing
#[derive(clap::Args)]
#[command(long_about = include_str!("help/verify.txt").trim_end())]
#[command(after_help = "Example:\n  sudo raidsweep verify results/sweep /srv/data")]
pub struct Args {
    /// The result folder
    results: PathBuf,
    /// Where the stack is mounted, or its ZFS volume [default: where build.sh puts it]
    #[arg(value_name = "MOUNTPOINT")]
    mount_point: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let results = Results::merge(std::slice::from_ref(&self.results))?;
        if let Some(reason) = &results.outdated {
            return Err(bad_input!("{reason}"));
        }
        let analysis = Analysis::as_decided(&results)?;
        let unfit = |reason| {
            bad_input!("{} recommends no stack to verify: {reason}", self.results.display())
        };
        let buildable = Buildable::of(analysis.decision.as_ref(), &results).map_err(unfit)?;
        if buildable.stack.filesystem.kind == Filesystem::None {
            return Err(unfit("a raw device has no mount point".into()));
        }
        let decision = buildable.decision;
        let point = self.mount_point.unwrap_or_else(|| buildable.place().into());
        let Findings { differences, notes } = verify::compare(&buildable, &point)?;
        let (label, place) = (&decision.stack, point.display());
        match self.format {
            TextOrJson::Json => output::json(&json!({
                "recommended": decision.trial.configuration,
                "matches": differences.is_empty(),
                "differences": differences,
                "notes": notes,
            }))?,
            TextOrJson::Text => {
                let mut text = differences.iter().map(lines).join("");
                if differences.is_empty() {
                    text = format!("{place} is built as recommended: {}.\n", printable(label));
                }
                output::print(text + &notes.iter().map(|note| format!("{note}\n")).join(""))?
            }
        }
        let count = counted(differences.len(), "way");
        ensure!(differences.is_empty(), "{place} differs in {count} from the recommended {label}");
        Ok(())
    }
}

fn lines(Mismatch { setting, finding, remedy }: &Mismatch) -> String {
    let remedy = remedy.iter().map(|command| format!("    {}\n", printable(command))).join("");
    format!("{}\n{remedy}", printable(&format!("{setting}: {finding}")))
}
