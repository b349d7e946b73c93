//! What a configuration may really score if its only trial was an outlier. With no repeat to
//! contradict it, one stall would otherwise hide the best.

use std::f64::consts::TAU;

/// The trials that are far too slow: their share of all, and the mean and the standard deviation of
/// their error on the log scale. Most lose a fifth to a half, and a few nearly everything.
const SLOW_TRIALS: [(f64, f64, f64); 2] = [(0.04, -0.4, 0.2), (0.01, -1.0, 1.0)];

/// A belief about the logarithm of a score.
#[derive(Clone, Copy)]
pub struct Gaussian {
    pub mean: f64,
    pub variance: f64,
}

/// The chance that the trial was one kind of outlier, and the true score if it was.
#[derive(Clone, Copy)]
pub struct Hidden {
    pub chance: f64,
    pub score: Gaussian,
}

/// `predicted` is what the other configurations say of this one.
pub fn hidden_by(measured: Gaussian, predicted: Gaussian) -> Vec<Hidden> {
    let density = |error: f64, variance: f64| {
        let variance = variance + predicted.variance;
        let distance = measured.mean - error - predicted.mean;
        (-distance.powi(2) / variance / 2.0).exp() / (TAU * variance).sqrt()
    };
    let weight = |(share, error, spread): (f64, f64, f64)| share * density(error, spread.powi(2));
    let sound = 1.0 - SLOW_TRIALS.iter().map(|kind| kind.0).sum::<f64>();
    let total =
        sound * density(0.0, measured.variance) + SLOW_TRIALS.map(weight).iter().sum::<f64>();
    let hidden = |kind @ (_, error, spread): (f64, f64, f64)| {
        let trust = predicted.variance / (predicted.variance + spread.powi(2));
        let mean = predicted.mean + trust * (measured.mean - error - predicted.mean);
        let score = Gaussian { mean, variance: trust * spread.powi(2) };
        Hidden { chance: weight(kind) / total.max(f64::MIN_POSITIVE), score }
    };
    SLOW_TRIALS.map(hidden).into()
}
