use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{output, report::format_of};
use crate::{
    analysis::{Change, Comparison, Direction},
    model::spelling::{self, counted},
    report::{Format, comparison},
    store::Results,
};

/// Set two result folders side by side, like for like, with what differs between their machines
#[derive(clap::Args)]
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
    /// Exit 1 if a figure is clearly slower, and by more than this
    #[arg(long, value_name = "P%", value_parser = spelling::percentage)]
    fail_if_slower: Option<f64>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.output.as_deref();
        let open = |folder| Results::gather(std::slice::from_ref(folder));
        let (before, after) = (open(&self.before)?, open(&self.after)?);
        let comparison = Comparison::of(&before, &after)?;
        let sides =
            [(&*self.before.to_string_lossy(), &before), (&*self.after.to_string_lossy(), &after)];
        output::no_colour_in(file);
        output::deliver(
            comparison::render(
                &comparison,
                sides,
                format_of(self.format, file).unwrap_or(Format::Text),
            )?,
            file,
        )?;

        let Some(percent) = self.fail_if_slower else { return Ok(()) };
        ensure!(
            !comparison.changes.is_empty(),
            "the folders have nothing in common, so a regression could not show"
        );
        let regressed = |change: &&Change| {
            change.verdict == Direction::Slower && change.ratio.estimate < 1.0 - percent / 100.0
        };
        let count = comparison.changes.iter().filter(regressed).count();
        ensure!(
            count == 0,
            "{} became clearly slower, by more than {percent}%",
            counted(count, "figure")
        );
        if comparison.changes.iter().any(|change| change.ratio.low.is_none()) {
            output::warn("figures without repeats on both sides cannot fail this check");
        }
        Ok(())
    }
}
