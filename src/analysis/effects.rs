//! Additive effects by least squares: of the axes, and of the hosts that shared a sweep.

use std::{collections::HashSet, hash::Hash};

use indexmap::IndexSet;
use itertools::{Itertools, izip};

use crate::model::{Trial, varying_axes};

/// A level, numbered from 0, for each value.
pub struct Factor {
    pub levels: Vec<usize>,
    pub count: usize,
}

impl Factor {
    pub fn of<K: Hash + Eq>(keys: impl IntoIterator<Item = K>) -> Self {
        let mut seen = IndexSet::new();
        let levels = keys.into_iter().map(|key| seen.insert_full(key).0).collect();
        Self { levels, count: seen.len() }
    }

    /// Takes each level's weighted mean out of `residuals`, and returns those means.
    pub fn sweep(&self, residuals: &mut [f64], weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); self.count];
        for (level, residual, weight) in izip!(&self.levels, &*residuals, weights) {
            sums[*level] = (sums[*level].0 + weight * residual, sums[*level].1 + weight);
        }
        let means = sums.into_iter().map(|(sum, weight)| sum / weight).collect_vec();
        izip!(residuals, &self.levels).for_each(|(residual, level)| *residual -= means[*level]);
        means
    }
}

/// Leaves in `residuals` what the factors together do not explain. Returns the last one's effects.
pub fn backfit(factors: &[Factor], residuals: &mut [f64], weights: &[f64]) -> Vec<f64> {
    const MOST_ROUNDS: usize = 200;
    let mut last = vec![0.0; factors.last().map_or(0, |factor| factor.count)];
    for _ in 0..MOST_ROUNDS {
        let steps = factors.iter().map(|factor| factor.sweep(residuals, weights)).collect_vec();
        izip!(&mut last, steps.iter().tail(1).flatten()).for_each(|(sum, step)| *sum += step);
        if steps.iter().flatten().all(|step| step.abs() < 1e-7) {
            break;
        }
    }
    last
}

/// What each host adds to a logarithm, with the hosts' average at zero.
#[derive(Default)]
pub struct Hosts<'a> {
    pub effects: Vec<(&'a str, f64)>,
    /// Some hosts have no configuration in common with the rest.
    pub confounded: bool,
}

impl<'a> Hosts<'a> {
    /// Takes the hosts' effects out of `logs`, which holds one value for each trial. `sharded` says
    /// that the configurations went to the hosts by lot.
    pub fn take_out(trials: &[&'a Trial], logs: &mut [f64], sharded: bool) -> Self {
        let names = trials.iter().map(|trial| trial.host.as_deref().unwrap_or_default());
        // Among other tools' runs, the hosts are what is being compared.
        if names.clone().all_equal() || trials.iter().any(|trial| trial.series.is_some()) {
            return Self::default();
        }
        let configurations = trials.iter().map(|trial| &trial.configuration);
        let (cells, hosts) = (Factor::of(configurations.clone()), Factor::of(names.clone()));
        let confounded = !is_connected(&cells, &hosts);
        let mut factors = match (confounded, sharded) {
            (false, _) => vec![cells],
            (true, true) => {
                let factor = |axis| Factor::of(configurations.clone().map(|one| one.get(&axis)));
                varying_axes(configurations.clone()).into_iter().map(factor).collect()
            }
            (true, false) => return Self { effects: Vec::new(), confounded },
        };
        let levels = hosts.levels.clone();
        factors.push(hosts);
        let effects = backfit(&factors, &mut logs.to_vec(), &vec![1.0; logs.len()]);
        let average = effects.iter().sum::<f64>() / effects.len() as f64;
        izip!(logs, levels).for_each(|(log, host)| *log -= effects[host] - average);
        let effects = names.unique().zip(effects.iter().map(|effect| effect - average));
        Self { effects: effects.collect(), confounded }
    }

    /// The degrees of freedom that fitting them took from the repeats.
    pub fn fitted(&self) -> usize {
        if self.confounded { 0 } else { self.effects.len().saturating_sub(1) }
    }
}

/// Whether shared configurations lead from every host to every other.
fn is_connected(cells: &Factor, hosts: &Factor) -> bool {
    let pairs = || izip!(&cells.levels, &hosts.levels);
    let mut reached = HashSet::from([0]);
    loop {
        let shared: HashSet<_> =
            pairs().filter(|pair| reached.contains(pair.1)).map(|pair| pair.0).collect();
        let before = reached.len();
        reached.extend(pairs().filter(|pair| shared.contains(pair.0)).map(|pair| pair.1));
        if reached.len() == before {
            return before == hosts.count;
        }
    }
}
