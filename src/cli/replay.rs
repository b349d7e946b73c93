use std::path::PathBuf;

use anyhow::Result;

use super::{output, question::QuestionArgs};
use crate::{
    analysis::{Analysis, Question},
    model::{Budget, Status, bad_input},
    page::Format,
    report::Report,
    search::Replay,
    store::Results,
};

/// Show what a budget or `repeats: auto` would have found, drawing its trials from a finished sweep
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  raidsweep replay results/demo --trials 12\n  raidsweep replay results/demo --settle"
)]
pub struct Args {
    /// The result folders of a finished sweep
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// The budget
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), required_unless_present = "settle")]
    trials: Option<u32>,
    /// Measure everything once, and then what can still win, as `repeats: auto` does
    #[arg(long)]
    settle: bool,
    /// [default: the sweep's own]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    question: QuestionArgs,
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (mut results, asked) = (Results::merge(&self.results)?, self.question.into());
        // What a replay finds is no folder's decision.
        results.folders.clear();
        let planned = results.candidates.clone();
        results.trials.retain(|trial| {
            trial.status == Status::Ok
                && (planned.is_empty() || planned.contains(&trial.configuration))
        });
        if results.trials.is_empty() || results.trials.iter().any(|trial| trial.series.is_some()) {
            return Err(bad_input!(
                "a replay needs finished trials of configurations, and these results have none"
            ));
        }
        let question = Question::of(&results, &asked)?;
        let seed = self.seed.or(results.sweep.as_ref().map(|sweep| sweep.seed)).unwrap_or(0);
        let budget = self.trials.map(|trials| trials as usize);
        Replay { seed, budget, settles: self.settle }.run(&mut results, &question);
        if let Some(sweep) = &mut results.sweep {
            (sweep.budget, sweep.seed) =
                (Some(Budget::Trials(budget.unwrap_or(results.trials.len()))), seed);
        }
        let analysis = Analysis::of(&results, &asked)?;
        output::print(Report::new(&analysis).render(self.format, None)?)
    }
}
