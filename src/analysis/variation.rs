//! Where the differences between scores come from: the axes, their pairs, noise and drift.

use itertools::{Itertools, izip};
use serde::Serialize;

use super::{Entry, Estimate, Factor, Noise, Sample, effects::backfit};
use crate::model::Axis;

/// What noise would do less often than this counts as real.
const RARE: f64 = 0.05;
const SMALLEST_INTERACTION: f64 = 0.01;
const MOST_INTERACTIONS: usize = 3;
/// In standard deviations of the other configurations.
const MUCH_NOISIER: f64 = 2.5;

#[derive(Serialize)]
pub struct Importance {
    pub axis: Axis,
    pub share: f64,
    /// Whether it stands out from the noise; `None` without repeats.
    pub clear: Option<bool>,
}

#[derive(Serialize)]
pub struct Interaction {
    pub axes: [Axis; 2],
    pub share: f64,
}

#[derive(Default, Serialize)]
pub struct Variation {
    /// Largest first.
    pub importance: Vec<Importance>,
    pub interactions: Vec<Interaction>,
    /// The share that lies between repeats.
    pub noise_share: Option<f64>,
}

impl Variation {
    pub(super) fn of(entries: &[&Entry], axes: &[Axis], noise: Option<Noise>) -> Self {
        let weights = entries.iter().map(|entry| entry.sample.count).collect_vec();
        let squares =
            |residuals: &[f64]| -> f64 { izip!(residuals, &weights).map(|(r, w)| w * r * r).sum() };
        let mut residuals = entries.iter().map(|entry| entry.sample.mean).collect_vec();
        Factor::of(entries.iter().map(|_| ())).sweep(&mut residuals, &weights);
        let within: f64 = entries.iter().map(|entry| entry.sample.squares).sum();
        let total = (squares(&residuals) + within).max(1e-12);
        let is_clear = |gain, freedom: usize, tests: usize| {
            noise.map(|noise| noise.chance_of(gain, freedom as f64) < RARE / tests as f64)
        };

        // These decide which others apply, so they get the credit that they share with them.
        let decides = |axis: &&Axis| {
            matches!(axis, Axis::Level | Axis::Groups | Axis::Lvm | Axis::Filesystem | Axis::RaidBy)
        };
        let axes = separable(entries, axes.iter().sorted_by_key(|axis| !decides(axis)));
        let (mut factors, mut importance) = (Vec::new(), Vec::new());
        for axis in &axes {
            let factor = Factor::of(entries.iter().map(|entry| entry.configuration.get(axis)));
            let (before, freedom) = (squares(&residuals), factor.count.saturating_sub(1));
            factors.push(factor);
            backfit(&factors, &mut residuals, &weights);
            let gain = (before - squares(&residuals)).max(0.0);
            importance.push(Importance {
                axis: (*axis).clone(),
                share: gain / total,
                clear: is_clear(gain, freedom, 1),
            });
        }
        importance.sort_by(|one, other| other.share.total_cmp(&one.share));

        let pairs = izip!(&axes, &factors).array_combinations().collect_vec();
        let interaction = |[(one_axis, one), (other_axis, other)]: &[(&&Axis, &Factor); 2]| {
            let (pair, mut rest) =
                (Factor::of(izip!(&one.levels, &other.levels)), residuals.clone());
            pair.sweep(&mut rest, &weights);
            let gain = squares(&residuals) - squares(&rest);
            let freedom = (pair.count + 1).saturating_sub(one.count + other.count);
            let real = gain / total >= SMALLEST_INTERACTION
                && is_clear(gain, freedom, pairs.len()) != Some(false);
            real.then(|| Interaction {
                axes: [(**one_axis).clone(), (**other_axis).clone()],
                share: gain / total,
            })
        };
        let strongest = pairs
            .iter()
            .filter_map(interaction)
            .sorted_by(|one, other| other.share.total_cmp(&one.share));
        Self {
            importance,
            interactions: strongest.take(MOST_INTERACTIONS).collect(),
            noise_share: noise.map(|_| within / total),
        }
    }
}

/// Leaves out each axis with one value among the scored, or whose value follows from an earlier
/// one's, as one option for each filesystem does. Its own effect cannot be seen, which is not to
/// say that it has none.
fn separable<'a>(entries: &[&Entry], axes: impl Iterator<Item = &'a Axis>) -> Vec<&'a Axis> {
    let combinations = |one: &Axis, other: &Axis| {
        let configurations = entries.iter().map(|entry| entry.configuration);
        configurations.map(|values| (values.get(one), values.get(other))).unique().count()
    };
    let mut kept: Vec<&Axis> = Vec::new();
    for axis in axes.filter(|axis| combinations(axis, axis) > 1) {
        if kept.iter().all(|earlier| combinations(earlier, axis) > combinations(earlier, earlier)) {
            kept.push(axis);
        }
    }
    kept
}

/// A score at the end of the run over the same at its start. Each group holds one
/// configuration's times, from 0 to 1, with its logarithms of scores.
pub(super) fn drift(groups: &[Vec<(f64, f64)>], noise: Noise) -> Option<Estimate> {
    let (mut times, mut products) = (0.0, 0.0);
    for group in groups {
        let time: Sample = group.iter().map(|point| point.0).collect();
        times += time.squares;
        products += group.iter().map(|(at, log)| (at - time.mean) * log).sum::<f64>();
    }
    let slope = Some(products / times).filter(|slope| slope.is_finite())?;
    let rest = (noise.variance * noise.freedom - slope * products).max(0.0);
    let noise = Noise::new(rest / (noise.freedom - 1.0), noise.freedom - 1.0)?;
    Some(Estimate::from_log(slope, Some(noise.half_width(times))))
}

/// The labels of those whose repeats differ far more than the others' do.
pub(super) fn noisy(entries: &[&Entry], noise: Noise) -> Vec<String> {
    let stands_out = |Sample { count, squares, .. }: Sample| {
        let freedom = noise.freedom - (count - 1.0);
        let variance = (noise.variance * noise.freedom - squares) / freedom;
        count > 1.0
            && freedom > 0.0
            && squares / (count - 1.0) > (MUCH_NOISIER.powi(2) * variance).max(1e-4)
            && Noise { variance, freedom, ..noise }.chance_of(squares, count - 1.0)
                < RARE / entries.len() as f64
    };
    entries
        .iter()
        .filter(|entry| stands_out(entry.sample))
        .map(|entry| entry.label.clone())
        .collect()
}
