//! What rules a configuration out.

use itertools::izip;
use serde::Serialize;

use super::{question::Question, trade};
use crate::model::{Allowance, Configuration, Flag, Machine, Requirement, Term, Trial};

#[derive(Clone, Serialize)]
pub struct Breach {
    pub rule: Requirement,
    pub workload: Option<String>,
    /// In the unit of the rule's metric. `None` if it is not known, which meets no rule.
    pub figure: Option<f64>,
}

impl Breach {
    /// From 0 for a near miss to 1.
    pub fn shortfall(&self) -> f64 {
        let limit = self.rule.limit;
        self.figure.map_or(2.0, |figure| (figure - limit).abs() / figure.max(limit).max(1e-9))
    }
}

/// What keeps a configuration from being recommended, however it scores.
#[derive(Default, Clone, Serialize)]
pub struct Objections {
    /// The requirements that it breaks.
    pub breaches: Vec<Breach>,
    /// It survives no failure, and others do.
    pub fragile: bool,
    /// Why it can lose synced data at a power cut.
    pub unflushed: Option<String>,
    /// It was measured, and then taken out of the sweep.
    pub unplanned: bool,
}

impl Objections {
    pub fn any(&self) -> bool {
        !self.breaches.is_empty() || self.fragile || self.unflushed.is_some() || self.unplanned
    }
}

/// By its settings, or by what its finished trials showed.
pub fn unflushed(
    configuration: &Configuration,
    finished: &[&Trial],
    question: &Question,
    machines: &[Machine],
) -> Option<String> {
    if question.criteria.allow.contains(&Allowance::Unflushed) {
        return None;
    }
    let by_settings = trade::drops_flushes(configuration, machines);
    let mut measurements = finished.iter().flat_map(|trial| &trial.measurements);
    by_settings.filter(|_| question.defaults.requires_flushes).or_else(|| {
        let flagged = measurements.find(|one| one.flags.contains(&Flag::Unflushed))?;
        Some(format!("{} {}", flagged.workload, Flag::Unflushed.meaning()))
    })
}

/// `trials` are those with a score. Without any, only what follows from the settings is judged.
pub fn breaches(
    configuration: &Configuration,
    trials: &[&Trial],
    question: &Question,
    machine: Option<&Machine>,
) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (rule, terms) in izip!(&question.criteria.require, &question.required_terms) {
        let of_workload = |term: &Term| (Some(term.workload.clone()), typical(trials, term));
        let figures = match rule.metric.is_of_configuration() {
            true => vec![(None, trade::figure(rule.metric, configuration, machine))],
            false if trials.is_empty() => Vec::new(),
            false => terms.iter().map(of_workload).collect(),
        };
        let broken = figures.into_iter().filter(|one| !one.1.is_some_and(|at| rule.admits(at)));
        breaches.extend(broken.map(|(workload, figure)| Breach {
            rule: rule.clone(),
            workload,
            figure,
        }));
    }
    breaches
}

/// It is averaged as in the report's tables.
fn typical(trials: &[&Trial], term: &Term) -> Option<f64> {
    let sound = trials.iter().filter_map(|trial| {
        trial.measurement(&term.workload).filter(|one| trial.disqualifier(one).is_none())
    });
    term.figure.declaration().average.of(sound.filter_map(|one| term.figure.value(one)))
}
