//! What matters to the user, and the score that follows from it.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{
    ArrayState, Axis, BuiltIn, Flag, Measurement, Metric, Status, Trial, Workload, spelling,
};

/// A goal as typed: `db: 2`, `db.p99: 1`.
pub type Weights = IndexMap<String, f64>;

/// What a goal or a rule can name.
#[derive(Clone)]
pub struct Available<'a> {
    /// The names of the measurements.
    pub workloads: Vec<&'a str>,
    /// The sweep's workloads, where the results have a sweep.
    pub declared: &'a [Workload],
}

impl Available<'_> {
    /// The workload and the metric that a key such as `db.p99` or `pg.latency` names.
    fn split<'k>(&self, key: &'k str) -> (&'k str, Metric) {
        let own = key.rsplit_once('.').and_then(|(workload, name)| {
            let declared =
                self.declared.iter().find(|one| spelling::same_name(&one.name, workload))?;
            let is_it = |metric: &Metric| spelling::same_name(metric.declaration().name, name);
            Some((workload, declared.own_metrics().into_iter().find(is_it)?))
        });
        own.unwrap_or_else(|| Goal::split(key))
    }

    /// For a hint at what was meant.
    pub(super) fn names(&self) -> Vec<String> {
        let own = |one: &Workload| {
            one.own_metrics().iter().map(|metric| format!("{}.{metric}", one.name)).collect_vec()
        };
        self.workloads
            .iter()
            .map(ToString::to_string)
            .chain(self.declared.iter().flat_map(own))
            .collect()
    }

    /// A rebuild or a scrub counts in the outlook, and in the score only where nothing else can.
    fn scored_by_default(&self) -> Vec<&str> {
        let is_task =
            |name: &&str| self.declared.iter().any(|one| one.name == *name && one.task().is_some());
        let loads = self.workloads.iter().copied().filter(|name| !is_task(name)).collect_vec();
        if loads.is_empty() { self.workloads.clone() } else { loads }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Term {
    pub workload: String,
    pub figure: Metric,
    /// The weights of a goal add up to one.
    pub weight: f64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Goal(pub Vec<Term>);

impl Goal {
    /// `weights` over the workloads that exist; the default goal if there are no weights.
    pub fn new(weights: &Weights, available: &Available) -> Result<Self, String> {
        let mut terms = Vec::new();
        for (key, weight) in weights {
            terms.extend(Self::terms(key, *weight, available)?);
        }
        if weights.is_empty() {
            terms = Self::default_terms(&available.scored_by_default());
        } else if terms.iter().all(|term| term.weight == 0.0) {
            return Err("every weight of the goal is 0; give one workload more".into());
        }
        terms.retain(|term| term.weight > 0.0);
        let total: f64 = terms.iter().map(|term| term.weight).sum();
        terms.iter_mut().for_each(|term| term.weight /= total);
        Ok(Self(terms))
    }

    pub fn parse_weight(text: &str) -> Result<f64, String> {
        let weight = text.parse().ok().filter(|weight| (0.0..=1e9).contains(weight));
        weight.ok_or_else(|| format!("`{text}` is no weight; write a number such as 0, 1 or 2.5"))
    }

    /// The workload that a key names, and the metric, if that is one of the built-in ones.
    pub fn split(key: &str) -> (&str, Metric) {
        let metric = |name| Metric::named(name).filter(|metric| !metric.is_of_configuration());
        let parts =
            key.rsplit_once('.').and_then(|(workload, name)| Some((workload, metric(name)?)));
        parts.unwrap_or((key, Metric::Rate))
    }

    /// A name covers the workloads that its lists made, which share its weight.
    pub fn terms(key: &str, weight: f64, available: &Available) -> Result<Vec<Term>, String> {
        let ((name, figure), workloads) = (available.split(key), &available.workloads);
        let named = |test: &dyn Fn(&str) -> bool| -> Vec<&str> {
            workloads.iter().copied().filter(|workload| test(workload)).collect()
        };
        let mut matched = named(&|workload| spelling::same_name(workload, name));
        if matched.is_empty() {
            let family = format!("{}-", name.to_lowercase());
            matched = named(&|workload| workload.to_lowercase().starts_with(&family));
        }
        if matched.is_empty() {
            let hint = spelling::hint(name, &available.names());
            return Err(format!("the goal names `{key}`, which is no workload here; {hint}"));
        }
        let weight = weight / matched.len() as f64;
        let term = |workload: &str| Term { workload: workload.into(), figure, weight };
        Ok(matched.into_iter().map(term).collect())
    }

    fn default_terms(workloads: &[&str]) -> Vec<Term> {
        let is = |name: &str, test: fn(BuiltIn) -> bool| name.parse().is_ok_and(test);
        let file_tests = workloads.iter().filter(|name| is(name, BuiltIn::is_metadata)).count();
        let only_characters = workloads.iter().all(|name| is(name, BuiltIn::is_per_character));
        let term = |name: &&str| Term {
            workload: (*name).into(),
            figure: Metric::Rate,
            weight: if is(name, BuiltIn::is_metadata) {
                1.0 / file_tests as f64
            } else {
                f64::from(only_characters || !is(name, BuiltIn::is_per_character))
            },
        };
        workloads.iter().map(term).collect()
    }

    /// The logarithm of the weighted geometric mean, whatever the flags say.
    pub fn log_score(&self, trial: &Trial) -> Result<f64, String> {
        if trial.status != Status::Ok {
            return Err("the trial failed".into());
        }
        if self.0.is_empty() {
            return Err("nothing was measured".into());
        }
        let weighted = |term: &Term| {
            let merit = trial.measurement(&term.workload).and_then(|m| term.figure.merit(m));
            let merit = merit.ok_or_else(|| match term.figure {
                Metric::Own(own) => format!("{}.{} is missing, or is 0", term.workload, own.name),
                _ => format!("{} is missing", term.workload),
            })?;
            Ok(term.weight * merit.ln())
        };
        self.0.iter().map(weighted).sum()
    }

    /// The workload and the flag that cost this trial its score, if any.
    pub fn disqualifier(&self, trial: &Trial) -> Option<(&str, Flag)> {
        self.0.iter().find_map(|term| {
            Some((&*term.workload, trial.disqualifier(trial.measurement(&term.workload)?)?))
        })
    }

    /// Whether the trial lost its score only to what may be over by now.
    pub fn was_disturbed(&self, trial: &Trial) -> bool {
        let measured = self.0.iter().filter_map(|term| trial.measurement(&term.workload));
        let mut disqualifiers = measured.filter_map(|one| trial.disqualifier(one)).peekable();
        trial.status == Status::Ok
            && disqualifiers.peek().is_some()
            && disqualifiers.all(|flag| matches!(flag, Flag::Busy | Flag::Syncing))
    }
}

impl Trial {
    /// The flag that bars one of this trial's figures from winning a comparison.
    pub fn disqualifier(&self, measurement: &Measurement) -> Option<Flag> {
        measurement.flags.iter().copied().find(|flag| match flag {
            Flag::Syncing => self.configuration.typed(&Axis::State) != Some(ArrayState::Rebuilding),
            _ => flag.costs_the_score(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn available<'a>(workloads: &[&'a str]) -> Available<'a> {
        Available { workloads: workloads.into(), declared: &[] }
    }

    fn weights(goal: &Goal) -> Vec<(&str, f64)> {
        goal.0.iter().map(|term| (term.workload.as_str(), term.weight)).collect()
    }

    #[test]
    fn by_default_characters_weigh_nothing_and_file_tests_share_a_weight() {
        let workloads = ["char_read", "block_read", "seq_create", "seq_stat"];
        let goal = Goal::new(&Weights::new(), &available(&workloads)).unwrap();
        assert_eq!(weights(&goal), [("block_read", 0.5), ("seq_create", 0.25), ("seq_stat", 0.25)]);
    }

    #[test]
    fn a_name_covers_the_workloads_of_its_list() {
        let wanted = Weights::from([("db.p99".into(), 1.0)]);
        let goal = Goal::new(&wanted, &available(&["db-4K", "db-8K", "dbx"])).unwrap();
        assert_eq!(weights(&goal), [("db-4K", 0.5), ("db-8K", 0.5)]);
        assert_eq!(goal.0[0].figure, Metric::P99);
    }
}
