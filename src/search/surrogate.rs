//! Predicts the score of what has not been measured: a Gaussian process whose covariance adds
//! the effects of single axes, of their pairs, of their triples, and of each candidate alone.
//! It only steers the search, and so may be bolder than the verdict's own model.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use statrs::statistics::Statistics;

use super::landscape::Landscape;

/// A candidate, and the logarithm of its score.
pub type Sample = (usize, f64);

const MAINS: usize = 0;
const PAIRS: usize = 1;
const TRIPLES: usize = 2;
const OWN: usize = 3;
const NOISE: usize = 4;
const SMOOTHNESS: usize = 5;
const FIRST_AXIS: usize = 6;

/// The logarithms of the variances above, then of each axis's relevance.
#[derive(Clone)]
pub struct Shape(Vec<f64>);

struct Covariance<'a> {
    landscape: &'a Landscape,
    variances: Vec<f64>,
    /// For each axis, the likeness of two values by their distance.
    likeness: Vec<Vec<f64>>,
    /// The sums over axes, pairs and triples of a point with itself.
    norms: [f64; 3],
}

pub struct Surrogate<'a> {
    covariance: Covariance<'a>,
    samples: &'a [Sample],
    mean: f64,
    factor: Cholesky<f64, Dyn>,
    weights: DVector<f64>,
    log_likelihood: f64,
}

/// The sums of the products of one, two and three of the terms.
fn symmetric_sums(terms: impl Iterator<Item = f64>) -> [f64; 3] {
    terms.fold([0.0; 3], |[one, two, three], term| {
        [one + term, two + one * term, three + two * term]
    })
}

impl<'a> Covariance<'a> {
    fn new(landscape: &'a Landscape, shape: &Shape) -> Self {
        let variances: Vec<f64> = shape.0.iter().map(|log| log.exp()).collect();
        let smoothness = variances[SMOOTHNESS] / (1.0 + variances[SMOOTHNESS]);
        let likeness =
            landscape.axes.iter().zip(&variances[FIRST_AXIS..]).map(|(axis, relevance)| {
                let decay = if axis.ordered { smoothness } else { 0.0 };
                (0..axis.values).map(|distance| relevance * decay.powi(distance as i32)).collect()
            });
        let norms =
            symmetric_sums(variances[FIRST_AXIS..].iter().copied()).map(|sum| sum.max(1e-12));
        Self { landscape, likeness: likeness.collect(), norms, variances }
    }

    fn between(&self, one: usize, other: usize) -> f64 {
        let values = self.landscape.points[one].iter().zip(&self.landscape.points[other]);
        let sums = symmetric_sums(
            values.zip(&self.likeness).map(|((a, b), likeness)| likeness[a.abs_diff(*b)]),
        );
        let shared = [MAINS, PAIRS, TRIPLES]
            .map(|order| self.variances[order] * sums[order] / self.norms[order]);
        shared.iter().sum::<f64>() + if one == other { self.variances[OWN] } else { 0.0 }
    }
}

impl Shape {
    /// The most likely shape, climbing one number at a time from a typical one.
    pub fn fit(landscape: &Landscape, samples: &[Sample]) -> Self {
        let spread = samples.iter().map(|sample| sample.1).population_variance().max(1e-6);
        let noise = (0.03_f64.powi(2)).min(spread / 2.0);
        let typical = [spread, spread, spread / 50.0, noise / 5.0, noise, 0.3];
        let mut prior = typical.map(f64::ln).to_vec();
        prior.resize(FIRST_AXIS + landscape.axes.len(), 0.0);
        let merit = |shape: &Self| {
            let doubt = |index| if index < FIRST_AXIS { 2.0 } else { 1.0 };
            let outliers = shape.0.iter().zip(&prior).enumerate();
            let penalty: f64 = outliers
                .map(|(index, (log, typical))| ((log - typical) / doubt(index)).powi(2))
                .sum();
            Surrogate::new(landscape, shape, samples)
                .map_or(f64::MIN, |fit| fit.log_likelihood - penalty / 2.0)
        };
        let mut best = Self(prior.clone());
        let mut best_merit = merit(&best);
        for stride in [1.5, 1.0, 0.6] {
            for index in 0..prior.len() {
                for direction in [-stride, stride] {
                    let mut trial = best.clone();
                    trial.0[index] += direction;
                    let trial_merit = merit(&trial);
                    if trial_merit > best_merit {
                        (best, best_merit) = (trial, trial_merit);
                        break;
                    }
                }
            }
        }
        best
    }
}

impl<'a> Surrogate<'a> {
    pub fn new(landscape: &'a Landscape, shape: &Shape, samples: &'a [Sample]) -> Option<Self> {
        let covariance = Covariance::new(landscape, shape);
        let (count, noise) = (samples.len(), covariance.variances[NOISE]);
        // The factorisation reads the lower triangle only.
        let matrix = DMatrix::from_fn(count, count, |row, column| match row.cmp(&column) {
            std::cmp::Ordering::Less => 0.0,
            order => {
                covariance.between(samples[row].0, samples[column].0)
                    + noise * f64::from(order.is_eq())
            }
        });
        let factor = Cholesky::new(matrix)?;
        let mean = samples.iter().map(|sample| sample.1).mean();
        let centred = DVector::from_iterator(count, samples.iter().map(|sample| sample.1 - mean));
        let weights = factor.solve(&centred);
        let log_likelihood = -(centred.dot(&weights) + factor.ln_determinant()) / 2.0;
        Some(Self { covariance, samples, mean, factor, weights, log_likelihood })
    }

    fn likeness(&self, candidate: usize) -> DVector<f64> {
        let each = self.samples.iter().map(|sample| self.covariance.between(candidate, sample.0));
        DVector::from_iterator(self.samples.len(), each)
    }

    pub fn expectation(&self, candidate: usize) -> f64 {
        self.mean + self.likeness(candidate).dot(&self.weights)
    }

    pub fn uncertainty(&self, candidate: usize) -> f64 {
        let mut explained = self.likeness(candidate);
        self.factor.l_dirty().solve_lower_triangular_mut(&mut explained);
        (self.covariance.between(candidate, candidate) - explained.norm_squared()).max(0.0).sqrt()
    }
}
