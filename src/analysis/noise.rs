//! How much repeats differ, on the log scale, and the intervals that follow from it.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

/// A rate or a ratio, with its 95% interval where repeats allow one.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Estimate {
    pub estimate: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    pub fn from_log(mean: f64, half_width: Option<f64>) -> Self {
        let bound = |sign: f64| half_width.map(|half| (mean + sign * half).exp());
        Self { estimate: mean.exp(), low: bound(-1.0), high: bound(1.0) }
    }

    /// The geometric mean of independent estimates.
    pub fn mean(estimates: &[Self]) -> Self {
        let count = estimates.len() as f64;
        let logs = estimates.iter().map(|one| one.estimate.ln());
        let squares = estimates.iter().map(|one| Some(one.half_width()?.powi(2)));
        let half_width = squares.sum::<Option<f64>>().map(|sum| sum.sqrt() / count);
        Self::from_log(logs.sum::<f64>() / count, half_width)
    }

    /// Half of its interval, on the log scale.
    pub fn half_width(self) -> Option<f64> {
        Some((self.high? / self.estimate).ln())
    }

    /// The ratio of independent estimates.
    pub fn over(self, other: Self) -> Self {
        let half_width = self.half_width().zip(other.half_width()).map(|(a, b)| a.hypot(b));
        Self::from_log((self.estimate / other.estimate).ln(), half_width)
    }

    /// Whether a ratio's interval leaves out 1. `None` without one.
    pub fn is_clear(self) -> Option<bool> {
        Some(self.low? > 1.001 || self.high? < 0.999)
    }

    pub fn scaled(self, factor: f64) -> Self {
        let scale = |value: f64| value * factor;
        Self {
            estimate: scale(self.estimate),
            low: self.low.map(scale),
            high: self.high.map(scale),
        }
    }
}

/// The repeats of one configuration.
#[derive(Debug, Default, Clone, Copy)]
pub struct Sample {
    pub count: f64,
    pub mean: f64,
    /// The sum of the squared distances from the mean.
    pub squares: f64,
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        values.into_iter().fold(Self::default(), |sample, value| {
            let count = sample.count + 1.0;
            let mean = sample.mean + (value - sample.mean) / count;
            Self { count, mean, squares: sample.squares + (value - sample.mean) * (value - mean) }
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Noise {
    pub variance: f64,
    /// Degrees of freedom.
    pub freedom: f64,
    /// Standard errors to either side of a 95% interval.
    pub t: f64,
}

impl Noise {
    /// `None` without repeats. `fitted` counts the effects that were taken out beforehand.
    pub fn pool<'a>(samples: impl IntoIterator<Item = &'a Sample>, fitted: usize) -> Option<Self> {
        let repeated = samples.into_iter().filter(|sample| sample.count > 1.0);
        let (squares, freedom) = repeated.fold((0.0, -(fitted as f64)), |sum, sample| {
            (sum.0 + sample.squares, sum.1 + sample.count - 1.0)
        });
        Self::new(squares / freedom, freedom)
    }

    pub fn new(variance: f64, freedom: f64) -> Option<Self> {
        // Beyond this the quantile no longer moves, and finding it gets slow.
        let t = StudentsT::new(0.0, 1.0, freedom.min(1e4)).ok()?.inverse_cdf(0.975);
        Some(Self { variance, freedom, t })
    }

    pub fn half_width(self, count: f64) -> f64 {
        self.t * (self.variance / count).sqrt()
    }

    /// The standard error of the difference between two means.
    pub fn between(self, one: &Sample, other: &Sample) -> f64 {
        (self.variance * (1.0 / one.count + 1.0 / other.count)).sqrt()
    }

    /// The chance that noise alone makes a sum of squares this large.
    pub fn chance_of(self, squares: f64, freedom: f64) -> f64 {
        let ratio = squares / freedom / self.variance.max(1e-12);
        FisherSnedecor::new(freedom, self.freedom).map_or(1.0, |f| f.sf(ratio.max(0.0)))
    }
}
