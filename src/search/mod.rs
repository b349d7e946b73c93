//! Which trial to run next under a budget. The answer follows from the seed and the trials so
//! far, so a search resumes by itself.

mod landscape;
mod replay;
mod strategy;
mod surrogate;

use indexmap::IndexMap;
use itertools::Itertools;
pub use replay::replay;
use strategy::Strategy;

use crate::model::{Configuration, Stage};

#[derive(Debug, Clone, Copy)]
pub struct Observation {
    /// Its place among the search's configurations.
    pub configuration: usize,
    /// `None` if the trial failed or lost its score.
    pub log_score: Option<f64>,
    pub stage: Option<Stage>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub seed: u64,
    /// How many fresh repeats each finalist should get.
    pub fresh: usize,
    /// How often one configuration can be measured in all.
    pub draws: usize,
}

/// One search for each combination of conditions, sharing the budget evenly.
pub struct Search {
    strategies: Vec<(Strategy, Vec<usize>)>,
    /// Each configuration's strategy, and its place there.
    homes: Vec<(usize, usize)>,
}

impl Search {
    pub fn new(
        configurations: &[Configuration],
        baselines: &[Configuration],
        limits: Limits,
    ) -> Self {
        let mut groups: IndexMap<Configuration, Vec<usize>> = IndexMap::new();
        let mut homes = Vec::new();
        for (index, configuration) in configurations.iter().enumerate() {
            let entry = groups.entry(configuration.conditions());
            let group = entry.index();
            let members = entry.or_default();
            homes.push((group, members.len()));
            members.push(index);
        }
        let strategy = |members: Vec<usize>| {
            let candidates = members.iter().map(|index| &configurations[*index]).collect_vec();
            let baseline = candidates.iter().position(|one| baselines.contains(one));
            (Strategy::new(&candidates, baseline, limits), members)
        };
        Self { strategies: groups.into_values().map(strategy).collect(), homes }
    }

    /// `remaining` counts the trial that is asked for.
    pub fn next(&mut self, history: &[Observation], remaining: usize) -> Option<(usize, Stage)> {
        let count = self.strategies.len();
        let mut histories = vec![Vec::new(); count];
        for observation in history {
            let (group, configuration) = self.homes[observation.configuration];
            histories[group].push(Observation { configuration, ..*observation });
        }
        let total = history.len().saturating_add(remaining);
        let least_served = (0..count).sorted_by_key(|group| histories[*group].len());
        least_served.filter(|_| remaining > 0).find_map(|group| {
            let share = total / count + usize::from(group < total % count);
            let (strategy, members) = &mut self.strategies[group];
            let (choice, stage) = strategy.next(&histories[group], share)?;
            Some((members[choice], stage))
        })
    }
}
