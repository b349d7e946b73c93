//! The goal as it applies to each configuration, since a raw device runs no file workload.

use itertools::Itertools;

use super::Sample;
use crate::model::{Goal, Term, Trial};

/// How the trials of one configuration are scored.
#[derive(Clone)]
pub struct Scoring {
    /// The terms that apply to it.
    pub goal: Goal,
    /// The workloads that others ran, and it did not. In each it counts as the slowest of them.
    pub lacks: Vec<String>,
    stand_in: f64,
}

impl Scoring {
    pub fn whole(goal: &Goal) -> Self {
        Self { goal: goal.clone(), lacks: Vec::new(), stand_in: 0.0 }
    }

    /// One for each group, which holds a configuration's finished trials.
    pub fn for_each(groups: &[Vec<&Trial>], goal: &Goal) -> Vec<Self> {
        let ran = |group: &[&Trial], term: &Term| {
            group.iter().any(|trial| trial.measurement(&term.workload).is_some())
        };
        let mut terms = goal.0.clone();
        terms.retain(|term| groups.iter().any(|group| ran(group, term)));
        let total: f64 = terms.iter().map(|term| term.weight).sum();
        terms.iter_mut().for_each(|term| term.weight /= total);
        let slowest = terms.iter().map(|_| std::cell::OnceCell::new()).collect_vec();
        let scoring = |group: &Vec<&Trial>| {
            if !terms.iter().any(|term| ran(group, term)) {
                return Self::whole(goal);
            }
            let mut scoring = Self::whole(&Goal(Vec::new()));
            for (term, slowest) in terms.iter().zip(&slowest) {
                if ran(group, term) {
                    scoring.goal.0.push(term.clone());
                } else {
                    scoring.lacks.push(term.workload.clone());
                    scoring.stand_in += term.weight * slowest.get_or_init(|| least(groups, term));
                }
            }
            scoring
        };
        groups.iter().map(scoring).collect()
    }

    /// Whatever the flags say.
    pub fn log_score(&self, trial: &Trial) -> Result<f64, String> {
        Ok(self.goal.log_score(trial)? + self.stand_in)
    }

    /// The score, or why the trial deserves none.
    pub fn trusted_log_score(&self, trial: &Trial) -> Result<f64, String> {
        let log_score = self.log_score(trial)?;
        match self.goal.disqualifier(trial) {
            Some((workload, flag)) => Err(format!("{workload} {} (flag `{flag}`)", flag.meaning())),
            None => Ok(log_score),
        }
    }
}

/// The lowest of the groups' logarithms of a term.
fn least(groups: &[Vec<&Trial>], term: &Term) -> f64 {
    let mean = |group: &Vec<&Trial>| {
        let merits =
            group.iter().filter_map(|one| term.figure.merit(one.measurement(&term.workload)?));
        Some(merits.map(f64::ln).collect::<Sample>()).filter(|sample| sample.count > 0.0)
    };
    groups.iter().filter_map(mean).map(|sample| sample.mean).reduce(f64::min).unwrap_or(0.0)
}
