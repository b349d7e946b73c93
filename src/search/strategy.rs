//! Screen evenly, then look where the winner may be, then measure the finalists afresh.

use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Limits, Observation,
    landscape::Landscape,
    surrogate::{Sample, Shape, Surrogate},
};
use crate::model::{Configuration, Stage};

const MOST_FINALISTS: usize = 3;
/// A finalist is expected within this share of the best: among ties the verdict picks the simpler
/// one, so a doubtful finalist could cost the user what the search has found.
const FINALIST_MARGIN: f64 = 0.01;
/// In standard deviations, how far a candidate is given the benefit of the doubt.
const OPTIMISM: f64 = 1.5;
const SHORTLIST: usize = 100;
/// Fitting takes the cube of this.
const MOST_SAMPLES: usize = 500;
const REFIT_EVERY: usize = 8;

pub struct Strategy {
    landscape: Landscape,
    baseline: Option<usize>,
    limits: Limits,
    /// Every candidate, in the seed's order, which breaks all ties.
    order: Vec<usize>,
    /// The last fit, with the samples that it was made from.
    fitted: Option<(Vec<Sample>, Shape)>,
}

impl Strategy {
    pub fn new(candidates: &[&Configuration], baseline: Option<usize>, limits: Limits) -> Self {
        let mut order = (0..candidates.len()).collect_vec();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(limits.seed));
        Self { landscape: Landscape::new(candidates), baseline, limits, order, fitted: None }
    }

    pub fn next(&mut self, history: &[Observation], total: usize) -> Option<(usize, Stage)> {
        let remaining = total.checked_sub(history.len()).filter(|remaining| *remaining > 0)?;
        let fresh = self.limits.fresh;
        let reserve = (total / 5).clamp(2 * fresh, (MOST_FINALISTS + 1) * fresh).min(total / 2);
        if remaining > reserve
            && let Some(candidate) = self.explore(history, total)
        {
            return Some((candidate, Stage::Search));
        }
        let finalists = (reserve / fresh).saturating_sub(1).clamp(1, MOST_FINALISTS);
        self.confirm(history, finalists).map(|candidate| (candidate, Stage::Final))
    }

    fn draws(&self, history: &[Observation]) -> Vec<usize> {
        let mut draws = vec![0; self.order.len()];
        history.iter().for_each(|observation| draws[observation.configuration] += 1);
        draws
    }

    fn explore(&mut self, history: &[Observation], total: usize) -> Option<usize> {
        let draws = self.draws(history);
        let mut open =
            self.order.iter().copied().filter(|candidate| draws[*candidate] == 0).collect_vec();
        let screening = (2 * self.landscape.main_effects() + 2).min(total * 2 / 5).max(2);
        let unscored = history.iter().all(|observation| observation.log_score.is_none());
        if (history.len() < screening || unscored) && !open.is_empty() {
            let seen = history.iter().map(|observation| observation.configuration).collect_vec();
            return self.landscape.least_covered(&seen, open.into_iter());
        }
        // A few second measurements show the noise, which sets the width of a tie. They go to
        // losers, whose draws no final will need.
        let repeated = history.len() - draws.iter().filter(|count| **count > 0).count();
        if repeated < (total / 20).min(8) && self.limits.draws > 1 {
            let once = history.iter().filter(|one| draws[one.configuration] == 1);
            let scored = once.filter_map(|one| Some((one.configuration, one.log_score?)));
            if let Some((loser, _)) = scored.min_by(|one, other| one.1.total_cmp(&other.1)) {
                return Some(loser);
            }
        }
        if open.is_empty() {
            let room = self.limits.draws.saturating_sub(self.limits.fresh);
            open = self.sound(history);
            open.retain(|candidate| draws[*candidate] < room);
        }
        let samples = samples(history);
        let shape = self.shape(&samples);
        let surrogate = Surrogate::new(&self.landscape, &shape, &samples)?;
        let ranked = ranked(&surrogate, open.iter().copied());
        // The uncertainty is dear, so only the promising and a rotating few others get it.
        let others = ranked
            .iter()
            .skip(SHORTLIST + history.len() % 7)
            .step_by((ranked.len() / SHORTLIST).max(1));
        let hope = |(candidate, expected): &Sample| {
            (*candidate, expected + OPTIMISM * surrogate.uncertainty(*candidate))
        };
        let hopes = ranked.iter().take(SHORTLIST).chain(others).map(hope);
        hopes.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(candidate, _)| candidate)
    }

    fn confirm(&mut self, history: &[Observation], most: usize) -> Option<usize> {
        let is_final = |observation: &&Observation| observation.stage == Some(Stage::Final);
        let (before, finals) =
            history.split_at(history.len() - history.iter().rev().take_while(is_final).count());
        let samples = samples(before);
        let shape = self.shape(&samples);
        let surrogate = Surrogate::new(&self.landscape, &shape, &samples)?;
        let ranked = ranked(&surrogate, self.sound(before).into_iter());
        let best = ranked.first()?.1;
        let close =
            ranked.iter().take(most).take_while(|(_, expected)| best - expected <= FINALIST_MARGIN);
        let (all_draws, final_draws) = (self.draws(history), self.draws(finals));
        let finalists = close.map(|(candidate, _)| *candidate).chain(self.baseline);
        let open = finalists.filter(|candidate| {
            all_draws[*candidate] < self.limits.draws
                && final_draws[*candidate] < 2 * self.limits.fresh
        });
        open.min_by_key(|candidate| final_draws[*candidate])
    }

    /// The candidates that have not failed.
    fn sound(&self, history: &[Observation]) -> Vec<usize> {
        let mut scored = vec![None; self.order.len()];
        for observation in history {
            *scored[observation.configuration].get_or_insert(false) |=
                observation.log_score.is_some();
        }
        self.order.iter().copied().filter(|candidate| scored[*candidate] != Some(false)).collect()
    }

    /// Refitted at fixed counts, so that a resumed search has the shape that it had before.
    fn shape(&mut self, samples: &[Sample]) -> Shape {
        let count = samples.len();
        let basis =
            &samples[..if count < 2 * REFIT_EVERY { count } else { count - count % REFIT_EVERY }];
        let kept = self.fitted.take().filter(|(fitted_to, _)| fitted_to == basis);
        let fit = kept.unwrap_or_else(|| (basis.to_vec(), Shape::fit(&self.landscape, basis)));
        self.fitted.insert(fit).1.clone()
    }
}

/// A failure counts as the worst score so far, which steers the search away from its kind.
fn samples(history: &[Observation]) -> Vec<Sample> {
    let worst = history.iter().filter_map(|one| one.log_score).reduce(f64::min).unwrap_or(0.0);
    let mut samples =
        history.iter().map(|one| (one.configuration, one.log_score.unwrap_or(worst))).collect_vec();
    if samples.len() > MOST_SAMPLES {
        // The balanced start, and the best of the rest.
        samples[MOST_SAMPLES / 4..].sort_by(|one, other| other.1.total_cmp(&one.1));
        samples.truncate(MOST_SAMPLES);
    }
    samples
}

fn ranked(surrogate: &Surrogate, candidates: impl Iterator<Item = usize>) -> Vec<Sample> {
    let expectations = candidates.map(|candidate| (candidate, surrogate.expectation(candidate)));
    expectations.sorted_by(|one, other| other.1.total_cmp(&one.1)).collect()
}
