//! What each configuration's repeats say about its score, given that some trials are outliers.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::{Noise, Sample};

/// The share of trials that are expected to be far off, and the width of where they land.
const OUTLIERS: f64 = 0.05;
const OUTLIER_RANGE: f64 = 1.0;
const MOST_OUTLIERS_A_SIDE: usize = 3;
/// The share of configurations that are expected to be noisier than the rest.
const ERRATIC: f64 = 0.01;
const LEAST_VARIANCE: f64 = 1e-8;
const ROUNDS: usize = 8;

/// The logarithm of a score, and the variance of that estimate.
#[derive(Clone, Copy)]
pub struct Evidence {
    pub mean: f64,
    pub variance: f64,
    /// More likely than not, one of the repeats is an outlier.
    pub has_outlier: bool,
}

/// One way to explain a configuration's repeats.
struct Hypothesis {
    kept: Sample,
    outliers: f64,
    /// Its own, if the configuration is taken to be erratic.
    variance: Option<f64>,
}

/// `None` for a configuration without scores. The noise that is returned is without the outliers.
pub fn weigh(scores: &[Vec<f64>], pooled: Noise) -> (Vec<Option<Evidence>>, Noise) {
    let hypotheses = scores.iter().map(|scores| hypotheses(scores)).collect_vec();
    let repeats: f64 = scores.iter().map(|own| own.len().saturating_sub(1) as f64).sum();
    let (mut variance, mut freedom) = (pooled.variance.max(LEAST_VARIANCE), pooled.freedom);
    for _ in 0..ROUNDS {
        let (mut squares, mut kept) = (0.0, 0.0);
        for own in &hypotheses {
            for (hypothesis, chance) in
                chances(own, variance).filter(|one| one.0.variance.is_none())
            {
                squares += chance * hypothesis.kept.squares;
                kept += chance * (hypothesis.kept.count - 1.0);
            }
        }
        freedom = (kept - (repeats - pooled.freedom)).max(1.0);
        variance = (squares / freedom).max(LEAST_VARIANCE);
    }
    let evidence = |own: &Vec<Hypothesis>| {
        let chances = chances(own, variance).collect_vec();
        let expect = |of: &dyn Fn(&Hypothesis) -> f64| -> f64 {
            chances.iter().map(|(hypothesis, chance)| chance * of(hypothesis)).sum()
        };
        let mean = expect(&|one| one.kept.mean);
        let doubt = |one: &Hypothesis| {
            one.variance.unwrap_or(0.0).max(variance) / one.kept.count
                + (one.kept.mean - mean).powi(2)
        };
        let has_outlier = expect(&|one| one.outliers.min(1.0)) > 0.5;
        (!own.is_empty()).then(|| Evidence { mean, variance: expect(&doubt), has_outlier })
    };
    (hypotheses.iter().map(evidence).collect(), Noise::new(variance, freedom).unwrap_or(pooled))
}

/// All repeats count; or the lowest or highest few are outliers; or all are noisier than usual.
fn hypotheses(scores: &[f64]) -> Vec<Hypothesis> {
    if scores.is_empty() {
        return Vec::new();
    }
    let sorted = scores.iter().copied().sorted_by(f64::total_cmp).collect_vec();
    let cuts = (0..=MOST_OUTLIERS_A_SIDE).cartesian_product(0..=MOST_OUTLIERS_A_SIDE);
    let trimmed = |(low, high): (usize, usize)| Hypothesis {
        kept: sorted[low..sorted.len() - high].iter().copied().collect(),
        outliers: (low + high) as f64,
        variance: None,
    };
    let mut hypotheses =
        cuts.filter(|(low, high)| low + high <= sorted.len() / 2).map(trimmed).collect_vec();
    let all = hypotheses[0].kept;
    if all.count > 1.0 {
        let variance = Some(all.squares / (all.count - 1.0));
        hypotheses.push(Hypothesis { kept: all, outliers: 0.0, variance });
    }
    hypotheses
}

fn chances(hypotheses: &[Hypothesis], usual: f64) -> impl Iterator<Item = (&Hypothesis, f64)> {
    let outlier = (OUTLIERS / (1.0 - OUTLIERS) / OUTLIER_RANGE.max(15.0 * usual.sqrt())).ln();
    let log_chance = |Hypothesis { kept, outliers, variance: own }: &Hypothesis| {
        let variance = own.unwrap_or(0.0).max(usual);
        let misfit =
            (kept.count - 1.0) * (TAU * variance).ln() + kept.count.ln() + kept.squares / variance;
        outliers * outlier + own.map_or(0.0, |_| ERRATIC.ln()) - misfit / 2.0
    };
    hypotheses.iter().zip(normalise(hypotheses.iter().map(log_chance).collect()))
}

/// From the logarithms of weights to chances that add up to one.
pub fn normalise(logs: Vec<f64>) -> Vec<f64> {
    let most = logs.iter().copied().fold(f64::MIN, f64::max);
    let total: f64 = logs.iter().map(|log| (log - most).exp()).sum();
    logs.into_iter().map(|log| (log - most).exp() / total).collect()
}
