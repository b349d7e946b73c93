use std::path::PathBuf;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::{TextOrJson, output};
use crate::{
    analysis::{Analysis, Overrides},
    model::{
        bad_input,
        spelling::{counted, printable},
    },
    run::verify::{self, Mismatch},
    stack::Spec,
    store::Results,
};

/// Check that the stack under a mount point is the one that a sweep recommends. Changes nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo raidsweep verify results/sweep /srv/data")]
pub struct Args {
    /// The result folder
    results: PathBuf,
    /// Where the stack is mounted
    #[arg(value_name = "MOUNTPOINT")]
    mount_point: PathBuf,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let results = Results::merge(std::slice::from_ref(&self.results))?;
        let analysis = Analysis::of(&results, &Overrides::default())?;
        let trial = analysis.choice().map(|one| one.trial);
        let Some((trial, spec)) = trial.and_then(|one| Some((one, Spec::of(&one.configuration)?)))
        else {
            return Err(bad_input!("{} recommends no stack", self.results.display()));
        };
        let mismatches = verify::mismatches(trial, &spec.for_production(), &self.mount_point)?;
        let label = trial.configuration.choices().label(&[]);
        let place = self.mount_point.display();
        match self.format {
            TextOrJson::Json => output::json(&json!({
                "recommended": trial.configuration,
                "matches": mismatches.is_empty(),
                "differences": mismatches,
            }))?,
            TextOrJson::Text if mismatches.is_empty() => {
                output::print(format!("{place} is built as recommended: {}.\n", printable(&label)))?
            }
            TextOrJson::Text => output::print(mismatches.iter().map(lines).join(""))?,
        }
        let count = counted(mismatches.len(), "way");
        ensure!(mismatches.is_empty(), "{place} differs in {count} from the recommended {label}");
        Ok(())
    }
}

fn lines(Mismatch { setting, finding, remedy }: &Mismatch) -> String {
    let remedy = remedy.iter().map(|command| format!("    {}\n", printable(command))).join("");
    format!("{}\n{remedy}", printable(&format!("{setting}: {finding}")))
}
