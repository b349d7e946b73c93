use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::{output, report::GoalArgs};
use crate::{
    analysis::{self, Analysis},
    model::{Budget, Status, bad_input},
    report::{Format, Report},
    search,
    store::Results,
};

/// Show what a budget would have found, drawing its trials from a finished sweep
#[derive(clap::Args)]
#[command(after_help = "Example:\n  raidsweep replay results/demo --trials 12")]
pub struct Args {
    /// The result folders of a finished sweep
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// The budget
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
    /// [default: the sweep's own]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    goal: GoalArgs,
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (mut results, weights) = (Results::merge(&self.results)?, self.goal.weights());
        results.trials.retain(|trial| trial.status == Status::Ok);
        if results.trials.is_empty() || results.trials.iter().any(|trial| trial.series.is_some()) {
            return Err(bad_input!(
                "a search needs finished trials of configurations, and these results have none"
            ));
        }
        let goal = analysis::goal(&results, &weights)?;
        let seed = self.seed.or(results.sweep.as_ref().map(|sweep| sweep.seed)).unwrap_or(0);
        results.planned = results.trials.iter().map(|trial| &trial.configuration).unique().count();
        results.trials =
            search::replay(&results.trials, &results.baselines, &goal, self.trials as usize, seed);
        if let Some(sweep) = &mut results.sweep {
            (sweep.budget, sweep.seed) = (Some(Budget::Trials(self.trials as usize)), seed);
        }
        let analysis = Analysis::of(&results, &weights)?;
        output::print(Report::new(&results, &analysis).render(self.format, None)?)
    }
}
