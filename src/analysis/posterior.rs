//! What each configuration is expected to score, given its own repeats and those of its like.
//!
//! A score's logarithm is the sum of Gaussian effects: one for each axis's value, one for each
//! pair of values, and one of the configuration's own. The data say how large each kind is.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use rand::{Rng, RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;

use super::{
    Factor,
    evidence::{Evidence, normalise},
    lone_score::Gaussian,
};
use crate::model::{Configuration, varying_axes};

/// Fitting takes the cube of this. What does not fit counts among the configurations' own effects.
const MOST_EFFECTS: usize = 200;
/// For the effects of values, of pairs and of configurations: a typical standard deviation, the
/// ratio between those that are tried, and how far off the typical one may be on the log scale.
const TYPICAL: [f64; 3] = [0.08, 0.025, 0.05];
const STEPS: [f64; 3] = [2.5, 2.0, 1.5];
const DOUBT: [f64; 3] = [3.0, 3.0, 1.3];
const LARGEST: f64 = 2.0;
const NEGLIGIBLE_CHANCE: f64 = 0.005;

pub struct Posterior {
    pub expected: Vec<f64>,
    /// What the components are relative to.
    level: f64,
    design: Design,
    /// One for each likely size of the configurations' own effects, with its chance.
    components: Vec<(Component, f64)>,
}

/// The shared effects. Number 0 is the common level.
struct Design {
    /// For each configuration, those that it has.
    rows: Vec<Vec<usize>>,
    /// For each effect, its place in `TYPICAL`.
    kinds: Vec<Option<usize>>,
}

/// The shared effects, for given standard deviations of the three kinds.
struct Fit {
    own_variance: f64,
    precision: Cholesky<f64, Dyn>,
    effects: DVector<f64>,
    log_chance: f64,
}

struct Component {
    expected: Vec<f64>,
    /// What the shared effects add up to, for each configuration.
    shared: Vec<f64>,
    /// How much of each expectation comes from the shared effects.
    borrowed: Vec<f64>,
    own_variance: f64,
    covariance: DMatrix<f64>,
    precision: Cholesky<f64, Dyn>,
}

impl Posterior {
    /// `least_own` is the standard deviation that the configurations' own effects have at least:
    /// noisy repeats can never show that no configuration stands a little apart.
    pub fn of(
        configurations: &[&Configuration],
        evidence: &[Option<Evidence>],
        least_own: f64,
    ) -> Option<Self> {
        let design = Design::of(configurations);
        let measured = evidence.iter().flatten();
        let level = measured.clone().map(|one| one.mean).sum::<f64>() / measured.count() as f64;
        let centre = |one: Evidence| Evidence { mean: one.mean - level, ..one };
        let evidence = evidence.iter().map(|one| one.map(centre)).collect_vec();

        let fits = design.likely_fits(&evidence, least_own);
        let chances = normalise(fits.iter().map(|fit| fit.log_chance).collect());
        let likely = izip!(fits, chances).filter(|one| one.1 > NEGLIGIBLE_CHANCE).collect_vec();
        let total = likely.iter().map(|one| one.1).reduce(|sum, chance| sum + chance)?;
        let posterior = |(fit, chance)| (design.component(&fit, &evidence), chance / total);
        let components = likely.into_iter().map(posterior).collect_vec();
        let expected = |index: usize| {
            level + components.iter().map(|(one, chance)| chance * one.expected[index]).sum::<f64>()
        };
        let expected = (0..evidence.len()).map(expected).collect();
        Some(Self { expected, level, design, components })
    }

    /// What the other configurations predict for one, had it not been `measured`.
    pub fn predicted(&self, place: usize, measured: Gaussian) -> Gaussian {
        let row = &self.design.rows[place];
        let (mut mean, mut squares) = (0.0, 0.0);
        for (Component { shared, own_variance, covariance, .. }, chance) in &self.components {
            let pairs = row.iter().cartesian_product(row);
            let doubt: f64 = pairs.map(|(one, other)| covariance[(*one, *other)]).sum();
            let leverage = (doubt / (own_variance + measured.variance)).clamp(0.0, 1.0 - 1e-9);
            let without =
                (shared[place] - leverage * (measured.mean - self.level)) / (1.0 - leverage);
            mean += chance * without;
            squares += chance * (doubt / (1.0 - leverage) + own_variance + without.powi(2));
        }
        Gaussian { mean: self.level + mean, variance: squares - mean.powi(2) }
    }

    /// One draw of all the scores from the posterior, with its deviations multiplied by `stretch`.
    pub fn draw(&self, stretch: f64, random: &mut impl Rng) -> Vec<f64> {
        let Ok((posterior, _)) = self.components.choose_weighted(random, |one| one.1) else {
            return self.expected.clone();
        };
        let mut normal = || stretch * random.sample::<f64, _>(StandardNormal);
        let mut shared = DVector::from_fn(self.design.kinds.len(), |_, _| normal());
        posterior.precision.l_dirty().tr_solve_lower_triangular_mut(&mut shared);
        let score = |(row, expected, borrowed): (&Vec<usize>, &f64, &f64)| {
            let effects: f64 = row.iter().map(|effect| shared[*effect]).sum();
            let own = (posterior.own_variance * borrowed).sqrt() * normal();
            self.level + expected + borrowed * effects + own
        };
        izip!(&self.design.rows, &posterior.expected, &posterior.borrowed).map(score).collect()
    }

    /// Of a sum of scores, each given with its factor: a difference is `[(a, 1), (b, -1)]`.
    pub fn variance(&self, sum: &[(usize, f64)]) -> f64 {
        let mean =
            |expected: &[f64]| -> f64 { sum.iter().map(|(at, by)| by * expected[*at]).sum() };
        let weighted = |of: &dyn Fn(&Component) -> f64| -> f64 {
            self.components.iter().map(|(posterior, chance)| chance * of(posterior)).sum()
        };
        let overall = weighted(&|posterior| mean(&posterior.expected));
        weighted(&|Component { expected, borrowed, own_variance, covariance, .. }| {
            let loads = sum.iter().flat_map(|(at, by)| {
                self.design.rows[*at].iter().map(move |effect| (*effect, by * borrowed[*at]))
            });
            let loads = loads.collect_vec();
            let pairs = loads.iter().cartesian_product(&loads);
            let shared: f64 = pairs.map(|(a, b)| a.1 * b.1 * covariance[(a.0, b.0)]).sum();
            let own: f64 = sum.iter().map(|(at, by)| by * by * own_variance * borrowed[*at]).sum();
            shared.max(0.0) + own + (mean(expected) - overall).powi(2)
        })
    }
}

impl Design {
    fn of(configurations: &[&Configuration]) -> Self {
        let factor = |axis| Factor::of(configurations.iter().map(|one| one.get(axis)));
        let axes = varying_axes(configurations.iter().copied());
        let values = axes.iter().map(factor).collect_vec();
        let pair = |[one, other]: [&Factor; 2]| {
            let pair = Factor::of(izip!(&one.levels, &other.levels));
            (pair.count > one.count.max(other.count)).then_some(pair)
        };
        let pairs = values.iter().array_combinations().filter_map(pair).collect_vec();
        let factors = izip!(0.., [&values, &pairs]).flat_map(|(kind, factors)| {
            factors.iter().sorted_by_key(|one| one.count).map(move |one| (kind, one))
        });
        let mut design = Self { rows: vec![vec![0]; configurations.len()], kinds: vec![None] };
        // An effect that only one configuration has is that configuration's own.
        for (kind, factor) in factors.filter(|(_, one)| one.count < configurations.len()) {
            let first = design.kinds.len();
            if first + factor.count <= MOST_EFFECTS {
                design.kinds.resize(first + factor.count, Some(kind));
                izip!(&mut design.rows, &factor.levels).for_each(|(row, at)| row.push(first + at));
            }
        }
        design
    }

    /// Climbs to the likeliest sizes of the shared effects, and there tries every size of the own.
    fn likely_fits(&self, evidence: &[Option<Evidence>], least_own: f64) -> Vec<Fit> {
        let first = [TYPICAL[0], TYPICAL[1], least_own];
        let fit = |steps: [i32; 3]| {
            let sizes: [f64; 3] = std::array::from_fn(|at| first[at] * STEPS[at].powi(steps[at]));
            let allowed = steps[2] >= 0 && sizes.iter().all(|size| *size <= LARGEST);
            allowed.then(|| self.fit(evidence, sizes)).flatten()
        };
        let mut fits = HashMap::new();
        let mut merit = |steps| {
            let fit = fits.entry(steps).or_insert_with(|| fit(steps));
            fit.as_ref().map_or(f64::MIN, |fit: &Fit| fit.log_chance)
        };
        let kinds = (0..3).filter(|kind| *kind == 2 || self.kinds.contains(&Some(*kind)));
        let moves = kinds.cartesian_product([-1, 1]).collect_vec();
        let (mut best, mut before) = ([0, 0, 1], None);
        while before.replace(best) != Some(best) {
            for (kind, step) in &moves {
                let mut next = best;
                next[*kind] += step;
                if merit(next) > merit(best) {
                    best = next;
                }
            }
        }
        let at = |own| [best[0], best[1], own];
        let bar = merit(best) + NEGLIGIBLE_CHANCE.ln();
        let mut owns = (0..=best[2]).rev().take_while(|own| merit(at(*own)) > bar).collect_vec();
        owns.extend((best[2] + 1..).take_while(|own| merit(at(*own)) > bar));
        owns.into_iter().filter_map(|own| fits.remove(&at(own))?).collect()
    }

    fn fit(&self, evidence: &[Option<Evidence>], sizes: [f64; 3]) -> Option<Fit> {
        let variances = self.kinds.iter().map(|kind| kind.map_or(LARGEST, |at| sizes[at]).powi(2));
        let (count, own_variance) = (self.kinds.len(), sizes[2].powi(2));
        let mut misfit: f64 = variances.clone().map(f64::ln).sum();
        let mut precision =
            DMatrix::from_diagonal(&DVector::from_iterator(count, variances.map(f64::recip)));
        let mut pull = DVector::zeros(count);
        for (row, one) in izip!(&self.rows, evidence).filter_map(|(row, one)| Some((row, (*one)?)))
        {
            let weight = (own_variance + one.variance).recip();
            misfit += weight * one.mean.powi(2) - weight.ln();
            for (at, effect) in row.iter().enumerate() {
                pull[*effect] += weight * one.mean;
                // The factorisation reads the lower triangle only.
                row[at..].iter().for_each(|later| precision[(*later, *effect)] += weight);
            }
        }
        let precision = Cholesky::new(precision)?;
        let effects = precision.solve(&pull);
        misfit += precision.ln_determinant() - pull.dot(&effects);
        misfit += izip!(sizes, TYPICAL, DOUBT)
            .map(|(is, usual, doubt)| ((is / usual).ln() / doubt).powi(2))
            .sum::<f64>();
        misfit.is_finite().then_some(Fit {
            own_variance,
            precision,
            effects,
            log_chance: -misfit / 2.0,
        })
    }

    fn component(&self, fit: &Fit, evidence: &[Option<Evidence>]) -> Component {
        let own_variance = fit.own_variance;
        let sum = |row: &Vec<usize>| row.iter().map(|effect| fit.effects[*effect]).sum();
        let shared: Vec<f64> = self.rows.iter().map(sum).collect();
        let blend = |(&shared, evidence): (&f64, &Option<Evidence>)| {
            let Some(Evidence { mean, variance, .. }) = evidence else { return (shared, 1.0) };
            let borrowed = variance / (variance + own_variance);
            (borrowed * shared + (1.0 - borrowed) * mean, borrowed)
        };
        let (expected, borrowed) = izip!(&shared, evidence).map(blend).unzip();
        Component {
            expected,
            shared,
            borrowed,
            own_variance,
            covariance: fit.precision.inverse(),
            precision: fit.precision.clone(),
        }
    }
}
