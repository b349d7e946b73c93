//! A search under a budget: look for the winner among the unmeasured, then settle the verdict.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Allowance, settle, strategy::Strategy};
use crate::{
    analysis::{CandidateSet, Question},
    model::{Configuration, Stage},
    store::Results,
};

/// The share of the budget that is kept for settling, and the least for each verdict.
const SETTLING_SHARE: f64 = 0.4;
const LEAST_TO_SETTLE: usize = 4;

/// Whether a budget of so many trials is better spent on a search than on the `open` trials of the
/// plan. Where that has one trial each of `unrepeated` configurations, some must be left to settle.
pub fn is_needed(budget: usize, open: usize, unrepeated: usize) -> bool {
    open > 0 && budget < open + unrepeated / 4
}

pub struct Search {
    seed: u64,
    /// One for each combination of conditions. They share the budget evenly.
    strategies: HashMap<Configuration, Strategy>,
}

impl Search {
    pub fn new(seed: u64) -> Self {
        Self { seed, strategies: HashMap::new() }
    }

    /// `remaining` counts the trial that is asked for.
    pub fn next(
        &mut self,
        results: &Results,
        question: &Question,
        allowance: Allowance,
        remaining: usize,
    ) -> Option<(Configuration, Stage)> {
        if remaining == 0 {
            return None;
        }
        let sets = CandidateSet::all(results, question);
        let total = results.trials.len().saturating_add(remaining);
        let least = (LEAST_TO_SETTLE * sets.len()).min(total / 2);
        if remaining > least.max((SETTLING_SHARE * total as f64) as usize)
            && let Some(configuration) = self.explore(&sets, total / sets.len().max(1), allowance)
        {
            return Some((configuration, Stage::Search));
        }
        let next = unconfirmed_baseline(&sets, allowance)
            .or_else(|| settle::next_among(&sets, question, allowance));
        Some((next?, Stage::Final))
    }

    fn explore(
        &mut self,
        sets: &[CandidateSet],
        share: usize,
        allowance: Allowance,
    ) -> Option<Configuration> {
        let served = |set: &&CandidateSet| {
            set.candidates.iter().map(|one| one.attempts.len()).sum::<usize>()
        };
        sets.iter().sorted_by_key(served).find_map(|set| {
            let strategy = self.strategies.entry(set.conditions.clone());
            let strategy = strategy.or_insert_with(|| Strategy::new(set, self.seed));
            let place = strategy.next(set, share, allowance)?;
            Some(set.candidates[place].configuration.clone())
        })
    }
}

/// The gain is measured from it, and a search may not have come by.
fn unconfirmed_baseline(sets: &[CandidateSet], allowance: Allowance) -> Option<Configuration> {
    sets.iter().find_map(|set| {
        let baseline = set.candidates.iter().find(|one| Some(one.configuration) == set.baseline)?;
        let confirmed = baseline.attempts.iter().any(|one| one.trial.stage == Some(Stage::Final));
        (!confirmed && settle::is_open(baseline, allowance)).then(|| baseline.configuration.clone())
    })
}
