//! Hsu's multiple comparisons with the best: which configurations cannot be ruled out.

use std::{collections::HashMap, f64::consts::SQRT_2};

use itertools::Itertools;
use statrs::function::erf::erfc;

use super::{Noise, Sample};

const CONFIDENCE: f64 = 0.95;

pub struct Contest {
    noise: Option<Noise>,
    /// In standard errors of a difference.
    critical: f64,
    /// A configuration within this of the best is tied, however exact the measurements are.
    margin: f64,
    /// The best sample of each size, which are all that can rule another out.
    leaders: Vec<Sample>,
}

impl Contest {
    pub fn among(samples: &[Sample], noise: Option<Noise>, margin: f64) -> Self {
        let mut leaders: HashMap<u64, Sample> = HashMap::new();
        for sample in samples {
            let leader = leaders.entry(sample.count as u64).or_insert(*sample);
            leader.mean = leader.mean.max(sample.mean);
        }
        let rivals = samples.len().max(2) - 1;
        let critical = noise.map_or(0.0, |noise| dunnett(rivals, noise.freedom));
        Self { noise, critical, margin, leaders: leaders.into_values().collect() }
    }

    /// Without repeats, only the margin counts.
    pub fn is_tied(&self, sample: &Sample) -> bool {
        self.leaders.iter().all(|leader| {
            let hsu = self.noise.map_or(0.0, |noise| self.critical * noise.between(leader, sample));
            leader.mean - sample.mean <= hsu.max(self.margin)
        })
    }

    /// For a difference that was picked for being large, which a plain interval would overstate.
    pub fn half_width(&self, one: &Sample, other: &Sample) -> Option<f64> {
        self.noise.map(|noise| self.widening() * noise.t * noise.between(one, other))
    }

    /// How many times as wide as a plain interval that is.
    pub fn widening(&self) -> f64 {
        self.noise.map_or(1.0, |noise| (self.critical / noise.t).max(1.0))
    }
}

/// Points and weights for integrating over a density, given its logarithm up to a constant.
fn grid(from: f64, to: f64, log_density: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
    const STEPS: u32 = 64;
    let points = (0..=STEPS).map(|step| from + (to - from) * f64::from(step) / f64::from(STEPS));
    let weighted = points.map(|point| (point, log_density(point).exp())).collect_vec();
    let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
    weighted.into_iter().map(|(point, weight)| (point, weight / total)).collect()
}

/// Dunnett's one-sided critical value for so many comparisons with one control.
fn dunnett(rivals: usize, freedom: f64) -> f64 {
    let control = grid(-7.0, 7.0, |z| -z * z / 2.0);
    // The logarithm of the estimated standard deviation over the true one.
    let reach = 6.0 / (2.0 * freedom).sqrt();
    let log_density = |u: f64| freedom * (u - (2.0 * u).exp_m1() / 2.0);
    let spread = grid(-reach - 8.0 / freedom, reach.min(2.0), log_density);
    let coverage = |critical: f64| -> f64 {
        let covered = |((u, of_u), (z, of_z)): (&(f64, f64), &(f64, f64))| {
            let one_rival = erfc(-(critical * u.exp() + z / SQRT_2)) / 2.0;
            of_u * of_z * one_rival.powf(rivals as f64)
        };
        spread.iter().cartesian_product(&control).map(covered).sum()
    };
    let (mut low, mut high) = (1.0, 65.0);
    while high - low > 1e-3 {
        let middle = f64::midpoint(low, high);
        *(if coverage(middle) < CONFIDENCE { &mut low } else { &mut high }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_match_dunnetts_table() {
        // Dunnett 1955, table 1a; one comparison is Student's t.
        let table =
            [(1, 1.0, 6.31), (1, 10.0, 1.81), (3, 5.0, 2.68), (5, 20.0, 2.39), (9, 1e6, 2.42)];
        for (rivals, freedom, published) in table {
            let found = dunnett(rivals, freedom);
            assert!((found - published).abs() < 0.011, "{rivals}, {freedom}: {found}");
        }
    }
}
