//! What is being asked of the results: the sweep's own goal and criteria, or the user's later choice.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    model::{
        Assumptions, Available, Choice, Criteria, Defaults, Goal, Measurement, Metric, Requirement,
        Status, Task, Term, Trial, Weights, bad_input,
    },
    outlook::Grounds,
    store::Results,
};

/// The share of imported runs that must have a workload for it to count by default.
const COMMON: f64 = 0.9;
const MOST_RANKINGS: usize = 40;

#[derive(Clone)]
pub struct Question {
    /// Only the runs that have this workload are asked about.
    pub(super) workload: Option<String>,
    pub goal: Goal,
    pub criteria: Criteria,
    pub assumptions: Assumptions,
    pub choice: Choice,
    pub defaults: Defaults,
    pub(super) measures_rebuilds: bool,
    /// For each requirement, the workloads that it is about.
    pub(super) required_terms: Vec<Vec<Term>>,
}

impl Question {
    /// The sweep's own, under the folder's choice, under `asked`.
    pub fn of(results: &Results, asked: &Choice) -> Result<Self> {
        let (choice, defaults) = (results.choice.then(asked), results.defaults());
        let own = results.sweep.as_ref().map(|sweep| sweep.criteria.clone());
        let mut criteria = own.unwrap_or_default();
        criteria.tolerance = choice.tolerance.unwrap_or(criteria.tolerance);
        criteria.allow.extend(&choice.allow);
        if !choice.require.is_empty() {
            criteria.require.clone_from(&choice.require);
        } else if !defaults.decimal_sizes {
            criteria.require = criteria.require.iter().map(Requirement::in_binary_units).collect();
        }
        criteria.assume.extend(choice.assume.clone());
        let refuse = |cause: String| bad_input!("{cause}");
        let assumptions = Assumptions::of(&criteria.assume).map_err(refuse)?;
        let available = Available { workloads: results.workloads(), declared: results.declared() };
        let terms = |rule: &Requirement| {
            rule.require_inputs(&assumptions, &available).and(rule.terms(&available))
        };
        let required_terms = criteria.require.iter().map(terms).try_collect().map_err(refuse)?;
        let goal = goal(results, &choice.goal, available)?;
        let measures_rebuilds =
            results.declared().iter().any(|one| one.task() == Some(Task::Rebuild));
        Ok(Self {
            workload: None,
            goal,
            criteria,
            assumptions,
            choice,
            defaults,
            measures_rebuilds,
            required_terms,
        })
    }

    pub fn grounds<'a>(&'a self, results: &'a Results) -> Grounds<'a> {
        Grounds {
            machine: results.machines.first(),
            assumed: &self.assumptions,
            workloads: results.declared(),
        }
    }

    /// One question for each workload, where imported runs form a grid in which none has them all.
    pub(super) fn workload_by_workload(&self, results: &Results) -> Vec<Self> {
        let has_all = |trial| self.goal.log_score(trial).is_ok();
        if results.sweep.is_some()
            || !self.choice.goal.is_empty()
            || results.trials.iter().any(has_all)
        {
            return Vec::new();
        }
        let rated = results.measurements().filter(|one| one.rate().is_some());
        let alone = |workload: &String| Self {
            workload: Some(workload.clone()),
            goal: Goal(vec![Term {
                workload: workload.clone(),
                figure: Metric::Rate,
                weight: 1.0,
            }]),
            ..self.clone()
        };
        rated.map(|one| &one.workload).unique().take(MOST_RANKINGS).map(alone).collect()
    }

    pub(super) fn concerns(&self, trial: &Trial) -> bool {
        let has =
            |workload: &String| trial.measurement(workload).and_then(Measurement::rate).is_some();
        trial.status != Status::Ok || self.workload.as_ref().is_none_or(has)
    }

    /// The tolerance on the log scale.
    pub(super) fn margin(&self) -> f64 {
        -(1.0 - self.criteria.tolerance).ln()
    }
}

/// From `weights`, or else the sweep's own, or else the default.
fn goal(results: &Results, weights: &Weights, mut available: Available) -> Result<Goal> {
    let own = results.sweep.as_ref().map(|sweep| &sweep.goal).filter(|_| weights.is_empty());
    // Other tools' runs each leave out what was too fast or was not asked for.
    if weights.is_empty() && results.sweep.is_none() {
        let rated = results.measurements().filter(|one| one.rate().is_some());
        let counts = rated.map(|one| &*one.workload).counts();
        let foreign = results.trials.iter().any(|trial| trial.series.is_some());
        let most = counts.values().max().map_or(0.0, |count| *count as f64);
        let least = if foreign { COMMON * most } else { 0.0 };
        available
            .workloads
            .retain(|name| counts.get(name).is_some_and(|count| *count as f64 >= least));
    }
    Goal::new(own.unwrap_or(weights), &available).map_err(|cause| bad_input!("{cause}"))
}
