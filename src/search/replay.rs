//! A search, or `repeats: auto`, drawing its trials from a finished sweep.

use indexmap::IndexMap;
use rand::{SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Search, is_needed, settle};
use crate::{
    analysis::Question,
    model::{Configuration, Settling, Stage, Trial},
    store::Results,
};

pub struct Replay {
    pub seed: u64,
    /// In trials.
    pub budget: Option<usize>,
    /// As with `repeats: auto`.
    pub settles: bool,
}

impl Replay {
    /// Leaves in `results` the trials that would have run, in their order. No recorded trial is
    /// drawn twice, since a copy would pass for a repeat.
    pub fn run(&self, results: &mut Results, question: &Question) {
        let budget = self.budget.unwrap_or(usize::MAX);
        let mut piles: IndexMap<Configuration, Vec<Trial>> = IndexMap::new();
        for trial in &results.trials {
            piles.entry(trial.configuration.clone()).or_default().push(trial.clone());
        }
        (results.candidates, results.planned) = (piles.keys().cloned().collect(), piles.len());
        if !self.settles && budget >= results.trials.len() {
            return;
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(!self.seed);
        piles.values_mut().for_each(|pile| pile.shuffle(&mut random));
        let most = results.settling().max_repeats as usize;
        let allowance = |one: &Configuration| piles.get(one).map_or(0, |pile| pile.len().min(most));

        let rounds = (0..Settling::FIRST_REPEATS as usize).flat_map(|round| {
            let trials = piles.values().filter_map(move |pile| pile.get(round));
            trials.map(|trial| Trial { stage: None, ..trial.clone() })
        });
        results.trials = rounds.collect();
        let searches = !self.settles || is_needed(budget, results.trials.len(), piles.len());
        if searches {
            results.trials.clear();
        }
        let mut search = Search::new(self.seed);
        while results.trials.len() < budget {
            let next = match searches {
                true => search.next(results, question, &allowance, budget - results.trials.len()),
                false => settle(results, question, &allowance).map(|next| (next, Stage::Final)),
            };
            let Some((next, stage)) = next else { break };
            let drawn = results.trials.iter().filter(|trial| trial.configuration == next).count();
            results.trials.push(Trial { stage: Some(stage), ..piles[&next][drawn].clone() });
        }
    }
}
