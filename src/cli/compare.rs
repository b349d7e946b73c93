use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{output, report::give_way};
use crate::{
    analysis::{Comparison, Direction},
    model::{counted, spelling},
    page::Format,
    report::compare::{self, Recommendation},
    store::Results,
};

/// Say whether a recommendation still holds, and what changed between two result folders
#[derive(clap::Args)]
#[command(long_about = include_str!("help/compare.txt").trim_end())]
#[command(
    after_help = "Example:\n  raidsweep compare results/old-kernel results/new-kernel --fail-if-slower 5%"
)]
pub struct Args {
    /// A result folder
    before: PathBuf,
    /// The result folder to hold against it
    after: PathBuf,
    /// [default: by the output's extension, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Write it to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit 1 if a rate or a latency is clearly worse by more than this, or if a figure is flagged,
    /// missing or without repeats
    #[arg(long, value_name = "P%", value_parser = spelling::percentage)]
    fail_if_slower: Option<f64>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.output.as_deref();
        let format = output::format_of(self.format, file)?.unwrap_or(Format::Text);
        give_way(&[self.before.clone(), self.after.clone()]);
        let open = |folder| Results::gather(std::slice::from_ref(folder));
        let (before, after) = (open(&self.before)?, open(&self.after)?);
        let comparison = Comparison::of(&before, &after);
        let sides =
            [(&*self.before.to_string_lossy(), &before), (&*self.after.to_string_lossy(), &after)];
        output::no_colour_in(file);
        // A decision may rest on further folders, such as the other shards.
        let whole = |folder| Results::merge(std::slice::from_ref(folder)).ok();
        let recommendation = whole(&self.before)
            .zip(whole(&self.after))
            .and_then(|(before, after)| Recommendation::between(&before, &after, sides[1].0));
        output::deliver(compare::render(&comparison, sides, recommendation, format)?, file)?;

        let Some(percent) = self.fail_if_slower else { return Ok(()) };
        ensure!(
            !comparison.changes.is_empty(),
            "the folders have nothing in common, so a regression could not show"
        );
        let worse = comparison.changes.iter().filter(|change| change.loss() > percent / 100.0);
        let (clear, unclear): (Vec<_>, Vec<_>) =
            worse.partition(|change| change.verdict == Direction::Slower);
        let mut failures = Vec::from_iter((!clear.is_empty()).then(|| {
            format!(
                "{} became clearly slower, by more than {percent}%",
                counted(clear.len(), "figure")
            )
        }));
        let spots = compare::blind_spots(&comparison);
        failures
            .extend(spots.iter().map(|spot| format!("cannot tell whether it is slower: {spot}")));
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        if !unclear.is_empty() {
            output::warn(&format!(
                "{} measured over {percent}% slower, but within the noise; more repeats would tell",
                counted(unclear.len(), "figure")
            ));
        }
        Ok(())
    }
}
