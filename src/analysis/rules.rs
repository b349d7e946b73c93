//! What rules a configuration out.

use itertools::izip;
use serde::Serialize;

use super::Question;
use crate::{
    model::{
        Allowance, Configuration, Flag, Machine, Measurement, Metric, Requirement, Term, Trial,
    },
    outlook::{self, Outlook},
};

#[derive(Clone, Serialize)]
pub struct Breach {
    pub rule: Requirement,
    pub workload: Option<String>,
    pub metric: Metric,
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
    /// Its yearly chance of losing data, where that is over the usual limit and another's is not.
    pub risky: Option<f64>,
    /// Why it can lose synced data at a power cut.
    pub unflushed: Option<String>,
    /// It was measured, and then taken out of the sweep.
    pub unplanned: bool,
}

impl Objections {
    pub fn any(&self) -> bool {
        !self.breaches.is_empty()
            || self.fragile
            || self.risky.is_some()
            || self.unflushed.is_some()
            || self.unplanned
    }

    /// Whether all that rules it out is measured figures, each within a factor of two of its limit.
    pub(super) fn are_near_misses(&self) -> bool {
        let is_near = |one: &Breach| one.workload.is_some() && one.shortfall() <= 0.5;
        let has_others = Self { breaches: Vec::new(), ..self.clone() }.any();
        !has_others && self.breaches.iter().all(is_near)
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
    let by_settings = outlook::drops_flushes(configuration, machines);
    let mut measurements = finished.iter().flat_map(|trial| &trial.measurements);
    by_settings.filter(|_| question.defaults.requires_flushes).or_else(|| {
        let flagged = measurements.find(|one| one.flags.contains(&Flag::Unflushed))?;
        Some(format!("{} {}", flagged.workload, Flag::Unflushed.meaning()))
    })
}

/// `trials` are those with a score. Without any, only what follows from the settings is judged.
pub fn breaches(outlook: &Outlook, trials: &[&Trial], question: &Question) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (rule, terms) in izip!(&question.criteria.require, &question.required_terms) {
        let mut judge = |workload, metric, figure: Option<f64>| {
            if !figure.is_some_and(|figure| rule.admits(figure)) {
                breaches.push(Breach { rule: rule.clone(), workload, metric, figure });
            }
        };
        // A guess must not rule out what a trial may yet show to be quick and safe enough.
        let rests_on_rebuild =
            matches!(rule.metric, Metric::RebuildTime | Metric::ArrayLoss | Metric::DataLoss);
        if rule.metric.is_of_configuration()
            && !(rests_on_rebuild && trials.is_empty() && question.measures_rebuilds)
        {
            judge(None, rule.metric, outlook.get(rule.metric));
        }
        for term in terms.iter().filter(|_| !trials.is_empty()) {
            judge(Some(term.workload.clone()), term.figure, typical(trials, term));
        }
    }
    breaches
}

/// It is averaged as in the report's tables.
fn typical(trials: &[&Trial], term: &Term) -> Option<f64> {
    let sound = trials.iter().filter_map(|trial| {
        trial.measurement(&term.workload).filter(|one| trial.disqualifier(one).is_none())
    });
    // A command's own count, such as of errors, may rightly be 0.
    let read = |one: &Measurement| match term.figure {
        Metric::Own(_) => one.get(term.figure),
        metric => metric.value(one),
    };
    term.figure.declaration().average.of(sound.filter_map(read))
}
