//! Which unmeasured configuration to try: screen evenly, then look where the winner may be.

use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Allowance,
    landscape::Landscape,
    settle::is_open,
    surrogate::{Sample, Shape, Surrogate},
};
use crate::analysis::CandidateSet;

/// In standard deviations, how far a candidate is given the benefit of the doubt.
const OPTIMISM: f64 = 1.5;
const SHORTLIST: usize = 100;
/// Fitting takes the cube of this.
const MOST_SAMPLES: usize = 500;
const REFIT_EVERY: usize = 8;

/// A candidate, and the logarithm of its trial's score if it got one.
type Observation = (usize, Option<f64>);

pub struct Strategy {
    landscape: Landscape,
    /// Every candidate, in the seed's order, which breaks all ties.
    order: Vec<usize>,
    /// The last fit, with the samples that it was made from.
    fitted: Option<(Vec<Sample>, Shape)>,
}

impl Strategy {
    pub fn new(set: &CandidateSet, seed: u64) -> Self {
        let candidates = set.candidates.iter().map(|one| one.configuration).collect_vec();
        let mut order = (0..candidates.len()).collect_vec();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        Self { landscape: Landscape::new(&candidates), order, fitted: None }
    }

    /// `total` is the set's share of the budget. `None` once every candidate has been tried.
    pub fn next(
        &mut self,
        set: &CandidateSet,
        total: usize,
        allowance: Allowance,
    ) -> Option<usize> {
        let untried = |place: &usize| {
            let candidate = &set.candidates[*place];
            candidate.attempts.is_empty() && candidate.can_win() && is_open(candidate, allowance)
        };
        let (open, history) =
            (self.order.iter().copied().filter(untried).collect_vec(), history(set));
        let screening = (2 * self.landscape.main_effects() + 2).min(total * 3 / 10).max(2);
        if history.len() < screening || history.iter().all(|one| one.1.is_none()) || open.is_empty()
        {
            let seen = history.iter().map(|one| one.0).collect_vec();
            return self.landscape.least_covered(&seen, open.into_iter());
        }
        let samples = samples(&history);
        let shape = self.shape(&samples);
        let surrogate = Surrogate::new(&self.landscape, &shape, &samples)?;
        let expectations = open.into_iter().map(|place| (place, surrogate.expectation(place)));
        let ranked = expectations.sorted_by(|one, other| other.1.total_cmp(&one.1)).collect_vec();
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

fn history(set: &CandidateSet) -> Vec<Observation> {
    let attempts = set.candidates.iter().enumerate().flat_map(|(place, candidate)| {
        candidate.attempts.iter().map(move |attempt| (attempt.place, (place, attempt.log_score)))
    });
    attempts.sorted_by_key(|(turn, _)| *turn).map(|(_, observation)| observation).collect()
}

/// A failure counts as the worst score so far, which steers the search away from its kind.
fn samples(history: &[Observation]) -> Vec<Sample> {
    let worst = history.iter().filter_map(|one| one.1).reduce(f64::min).unwrap_or(0.0);
    let mut samples = history.iter().map(|one| (one.0, one.1.unwrap_or(worst))).collect_vec();
    if samples.len() > MOST_SAMPLES {
        // The balanced start, and the best of the rest.
        samples[MOST_SAMPLES / 4..].sort_by(|one, other| other.1.total_cmp(&one.1));
        samples.truncate(MOST_SAMPLES);
    }
    samples
}
