//! What rules a configuration out.

use itertools::{Itertools, izip};
use serde::Serialize;

use super::{noise::Sample, question::Question, trade};
use crate::model::{
    Allowance, Configuration, Flag, Machine, Measurement, Requirement, Subject, Term, Trial,
};

#[derive(Clone, Serialize)]
pub struct Breach {
    pub rule: Requirement,
    pub workload: Option<String>,
    /// In the unit of the rule's subject. `None` if it is not known, which meets no rule.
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
        let figures = match rule.subject {
            Subject::Survives => {
                vec![(None, trade::survives(configuration, machine).map(|count| count as f64))]
            }
            Subject::Usable => {
                vec![(None, trade::usable(configuration, machine).map(|size| size.0 as f64))]
            }
            _ if trials.is_empty() => Vec::new(),
            _ => terms
                .iter()
                .map(|term| (Some(term.workload.clone()), typical(trials, term, &rule.subject)))
                .collect(),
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

/// As in the report's tables: the geometric mean of a rate, and the median of a latency.
fn typical(trials: &[&Trial], term: &Term, subject: &Subject) -> Option<f64> {
    let read = |one: &Measurement| match subject {
        Subject::BytesPerS(_) => one.bytes_per_s,
        Subject::OpsPerS(_) => one.ops_per_s,
        _ => term.figure.value(one),
    };
    let sound = trials.iter().filter_map(|trial| {
        trial.measurement(&term.workload).filter(|one| trial.spoiler(one).is_none())
    });
    let values = sound.filter_map(read).filter(|one| *one > 0.0).sorted_by(f64::total_cmp);
    let values = values.collect_vec();
    let median = f64::midpoint(*values.get(values.len() / 2)?, values[(values.len() - 1) / 2]);
    // Relative to the median, so that equal figures give exactly themselves.
    let logs: Sample = values.iter().map(|value| (value / median).ln()).collect();
    Some(if matches!(subject, Subject::Latency(_)) { median } else { median * logs.mean.exp() })
}
