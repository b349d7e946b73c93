//! What to know about the results as a whole before trusting them.

use std::time::SystemTime;

use itertools::Itertools;

use super::{drives, flags};
use crate::{
    analysis::Analysis,
    model::{Flag, Status, Trial, counted},
    page::some_of,
    store::Results,
};

/// The tools whose figures can be set against each other.
pub fn family(trial: &Trial) -> Option<&str> {
    let tool = trial.tool.as_deref()?;
    Some(match tool.split_once(' ').unwrap_or((tool, "")) {
        ("bonnie++", version) if version.starts_with("1.0") => "bonnie++ 1.0x",
        ("bonnie++", "") => "bonnie++",
        ("bonnie++", _) => "bonnie++ 1.9x+",
        (name, _) => name,
    })
}

pub fn incomparable<'a>(trials: impl Iterator<Item = &'a Trial>) -> Option<String> {
    let families = trials.filter_map(family).unique().sorted().collect_vec();
    (families.len() > 1).then(|| {
        format!(
            "These figures come from different tools ({}). Their per-character rates are not \
             comparable, and their write, seek and file rates only loosely, because they differ in \
             what they sync and cache. Compare runs of one tool.",
            some_of(families, 8)
        )
    })
}

/// What a report on a run that is still going says before all else.
pub fn partial(results: &Results) -> Option<String> {
    let run = results.running.as_ref()?;
    Some(format!(
        "Partial report: the run was still going when this was written, at {}, with {} of {} \
         trials done. The answer may yet change.",
        humantime::format_rfc3339_seconds(SystemTime::now()),
        run.done,
        run.total
    ))
}

/// What is amiss with the run as a whole.
pub fn of_the_run(analysis: &Analysis) -> Vec<String> {
    let results = analysis.results;
    let mut warnings = results.warnings.clone();
    if results.trials.is_empty() {
        warnings.push("No trial has finished yet.".into());
    }
    if !results.missing_shards.is_empty() {
        warnings.push(format!(
            "Missing shards: {}. Their trials are not in this report.",
            some_of(&results.missing_shards, 40)
        ));
    } else if let Some((ran, planned)) = results.shortfall().filter(|_| results.running.is_none()) {
        warnings.push(format!(
            "Only {ran} of {planned} trials have run. Run the same command again to go on."
        ));
    }
    if results.sweep.as_ref().is_some_and(|sweep| sweep.rehearsal) {
        warnings.push(
            "This was a rehearsal. It shows what can be built, and its figures mean nothing."
                .into(),
        );
    } else if results.measurements().any(|one| one.flags.contains(&Flag::Emulated)) {
        warnings.push(flags::explain(Flag::Emulated).into());
    }
    warnings
}

/// What is amiss with some trials or figures, or with the drives.
pub fn of_the_figures(analysis: &Analysis) -> Vec<String> {
    let trials = &analysis.results.trials;
    let all = drives::health(trials).into_iter().chain(left_out(analysis));
    all.chain(incomparable(trials.iter())).chain(drives::remarks(trials, &analysis.names)).collect()
}

fn left_out(analysis: &Analysis) -> Option<String> {
    let failed = analysis.left_out.iter().filter(|one| one.status != Status::Ok).count();
    let counts = [
        (failed, "trial", "failed"),
        (analysis.left_out.len() - failed, "trial", "got no score"),
        (analysis.results.skipped.len(), "configuration", "could not be run"),
    ];
    let troubles = counts.iter().filter(|one| one.0 > 0);
    let troubles = troubles
        .map(|(count, noun, what)| format!("{} {what}", counted(*count, noun)))
        .join(", and ");
    (!troubles.is_empty()).then(|| troubles + ". The report has the reasons under Left out.")
}
