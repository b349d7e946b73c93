//! The search, drawing its trials from a finished sweep.

use indexmap::IndexMap;
use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Limits, Observation, Search};
use crate::model::{Configuration, Goal, Trial};

/// The trials that a budget would have run, in its order. No recorded trial is drawn twice, since
/// a copy would pass for a repeat.
pub fn replay(
    recorded: &[Trial],
    baselines: &[Configuration],
    goal: &Goal,
    budget: usize,
    seed: u64,
) -> Vec<Trial> {
    if budget >= recorded.len() {
        return recorded.to_vec();
    }
    let mut piles: IndexMap<&Configuration, Vec<&Trial>> = IndexMap::new();
    for trial in recorded {
        piles.entry(&trial.configuration).or_default().push(trial);
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(!seed);
    piles.values_mut().for_each(|pile| pile.shuffle(&mut random));
    let draws = piles.values().map(Vec::len).min().unwrap_or(1);
    let limits = Limits { seed, draws, fresh: draws.saturating_sub(1).max(1) };
    let mut search =
        Search::new(&piles.keys().map(|one| (*one).clone()).collect_vec(), baselines, limits);
    let (mut history, mut drawn) = (Vec::new(), Vec::new());
    while let Some((configuration, stage)) = search.next(&history, budget - history.len()) {
        let Some(trial) = piles[configuration].pop() else { break };
        history.push(Observation {
            configuration,
            log_score: goal.trusted_log_score(trial),
            stage: Some(stage),
        });
        drawn.push(Trial { stage: Some(stage), ..trial.clone() });
    }
    drawn
}
