//! From trials to estimates and verdicts. Touches nothing. docs/method.md explains the statistics.

mod comparison;
mod effects;
mod entry;
mod hsu;
mod noise;
mod table;
mod variation;
mod verdict;

use std::collections::BTreeMap;

use anyhow::Result;
pub use comparison::{Change, Comparison, Direction};
pub use entry::Entry;
pub use hsu::NEGLIGIBLE;
use indexmap::IndexMap;
use itertools::Itertools;
pub use noise::Estimate;
use serde::Serialize;
pub use table::{Figures, Unit};
pub use verdict::{Basis, Verdict};

use crate::{
    model::{Axis, Configuration, Goal, Status, Trial, Weights, bad_input, varying_axes},
    store::Results,
};

/// The share of imported runs that must have a workload for it to count by default.
const COMMON: f64 = 0.9;

#[derive(Serialize)]
pub struct Analysis<'a> {
    pub goal: Goal,
    pub workloads: Vec<&'a str>,
    /// The axes that were swept, conditions included.
    pub axes: Vec<Axis>,
    pub verdicts: Vec<Verdict<'a>>,
    /// Trials that failed, or that have no score.
    pub left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub label: String,
    pub repeat: u32,
    pub status: Status,
    pub reason: String,
}

impl<'a> Analysis<'a> {
    /// `weights` take the place of the sweep's own goal, if there are any.
    pub fn of(results: &'a Results, weights: &Weights) -> Result<Self> {
        let workloads = workloads(results);
        let (goal, baselines) = (goal(results, weights)?, &results.baselines);
        let axes = varying_axes(results.trials.iter().map(|trial| &trial.configuration).unique());

        let mut groups: IndexMap<Configuration, Vec<&Trial>> =
            baselines.iter().map(|baseline| (baseline.conditions(), Vec::new())).collect();
        for trial in results.trials.iter().filter(|trial| trial.status == Status::Ok) {
            groups.entry(trial.configuration.conditions()).or_default().push(trial);
        }
        let groups = groups.into_iter().filter(|(_, trials)| !trials.is_empty());
        let verdicts = groups.map(|(conditions, trials)| {
            let baseline = baselines.iter().find(|one| one.conditions() == conditions);
            Verdict::of(conditions, &trials, baseline, &goal, results)
        });
        let verdicts = verdicts.try_collect()?;

        let left_out = results.trials.iter().filter_map(|trial| {
            let reason = match trial.status {
                Status::Ok => goal.log_score(trial).err().or_else(|| goal.objection(trial))?,
                _ => trial.reason.clone().unwrap_or_default(),
            };
            let label = entry::label(trial, &axes);
            Some(LeftOut { label, repeat: trial.repeat, status: trial.status, reason })
        });
        Ok(Self { left_out: left_out.collect(), goal, workloads, axes, verdicts })
    }
}

fn workloads(results: &Results) -> Vec<&str> {
    let planned = results.sweep.iter().flat_map(|sweep| &sweep.benchmark.workloads);
    let measured = results.trials.iter().flat_map(|trial| &trial.measurements);
    let names = planned.map(|one| &*one.name).chain(measured.map(|one| &*one.workload));
    names.unique().collect()
}

/// From `weights`, or else the sweep's own, or else the default.
pub fn goal(results: &Results, weights: &Weights) -> Result<Goal> {
    let own = results.sweep.as_ref().map(|sweep| &sweep.goal).filter(|_| weights.is_empty());
    let mut workloads = workloads(results);
    // Other tools' runs each leave out what was too fast or was not asked for.
    if weights.is_empty() && results.sweep.is_none() {
        let mut counts = BTreeMap::<&str, f64>::new();
        let measured = results.trials.iter().flat_map(|trial| &trial.measurements);
        for measurement in measured.filter(|one| one.rate().is_some()) {
            *counts.entry(&measurement.workload).or_default() += 1.0;
        }
        let foreign = results.trials.iter().any(|trial| trial.series.is_some());
        let most = counts.values().copied().fold(0.0, f64::max);
        let least = if foreign { COMMON * most } else { 0.0 };
        workloads.retain(|name| counts.get(name).is_some_and(|count| *count >= least));
    }
    Goal::new(own.unwrap_or(weights), &workloads).map_err(|cause| bad_input!("{cause}"))
}
