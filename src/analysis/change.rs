//! One figure before and after, and whether its change stands out from the noise.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::{Estimate, Figures, Noise, Sample};
use crate::model::{Configuration, Flag, Metric, Unit};

/// The share of the clear changes that may be due to chance.
const FALSE_DISCOVERIES: f64 = 0.05;

/// The maximum is left out: it is one request.
pub(super) const COMPARED: [Metric; 4] = [Metric::Rate, Metric::P50, Metric::P99, Metric::P999];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Faster,
    Slower,
    NoClearChange,
}

#[derive(Serialize)]
pub struct Change<'a> {
    pub label: String,
    #[serde(rename = "stack")]
    pub name: String,
    pub configuration: &'a Configuration,
    pub workload: &'a str,
    pub figure: Metric,
    pub unit: Unit,
    pub before: f64,
    pub after: f64,
    /// After over before. For a latency, more is slower.
    pub ratio: Estimate,
    pub verdict: Direction,
    /// The flags of a side whose figure cannot be trusted. Such a change is never clear.
    pub spoiled_by: Vec<Flag>,
    /// The flags of either side, whether they spoil it or not.
    #[serde(skip)]
    pub flags: BTreeSet<Flag>,
    /// How often noise alone would change it this much. `None` where one cannot tell.
    pub p_value: Option<f64>,
    /// Before and after, for showing a rate in requests.
    #[serde(skip)]
    pub request_bytes: [Option<f64>; 2],
    /// Half of the interval of each, on the log scale.
    #[serde(skip)]
    pub half_widths: [Option<f64>; 2],
}

/// One folder's noise, for each workload and figure.
pub(super) struct Noises<'a>(HashMap<(&'a str, Metric), Noise>);

impl<'a> Noises<'a> {
    pub fn of<'b>(all: impl Iterator<Item = (&'b &'a str, &'b Figures)>) -> Self
    where
        'a: 'b,
    {
        let sound = all.filter(|(_, figures)| !figures.spoiled).collect_vec();
        let samples = sound
            .into_iter()
            .cartesian_product(COMPARED)
            .filter_map(|((name, one), figure)| Some(((*name, figure), one.sample_of(figure)?)));
        let pooled = |(key, samples): (_, Vec<Sample>)| Some((key, Noise::pool(&samples, 0)?));
        Self(samples.into_group_map().into_iter().filter_map(pooled).collect())
    }
}

impl<'a> Change<'a> {
    /// `None` unless both sides have the figure. Its verdict waits for [`judge`].
    pub(super) fn of(
        ([label, name], configuration): (&[String; 2], &'a Configuration),
        (workload, figure): (&'a str, Metric),
        sides: [(&Figures, &Noises); 2],
    ) -> Option<Self> {
        let [before, after] = sides.map(|(figures, _)| figures.sample_of(figure));
        let (before, after) = (before?, after?);
        let [old, new] = sides.map(|(figures, noises)| {
            noises.0.get(&(workload, figure)).copied().filter(|_| figures.rate.low.is_some())
        });
        let noise = old.zip(new).and_then(|(old, new)| welch([(old, before), (new, after)]));
        let spoiled = sides.iter().map(|side| side.0).filter(|figures| figures.spoiled);
        let spoiled_by = spoiled.flat_map(|figures| &figures.flags).copied().unique().collect_vec();
        let difference = after.mean - before.mean;
        Some(Self {
            label: label.clone(),
            name: name.clone(),
            configuration,
            workload,
            figure,
            unit: if figure == Metric::Rate { sides[0].0.unit } else { figure.unit() },
            before: before.mean.exp(),
            after: after.mean.exp(),
            ratio: Estimate::from_log(difference, noise.map(|noise| noise.half_width(1.0))),
            verdict: Direction::NoClearChange,
            p_value: noise
                .filter(|_| spoiled_by.is_empty())
                .map(|noise| noise.chance_of(difference.powi(2), 1.0)),
            spoiled_by,
            flags: sides.iter().flat_map(|side| &side.0.flags).copied().collect(),
            request_bytes: sides.map(|(figures, _)| figures.request_bytes),
            half_widths: [(old, before), (new, after)]
                .map(|(noise, sample)| Some(noise?.half_width(sample.count))),
        })
    }

    /// How many times as long the same work takes, which sets rates and latencies on one scale.
    pub fn slowdown(&self) -> f64 {
        if self.figure.is_better_lower() {
            self.ratio.estimate
        } else {
            self.ratio.estimate.recip()
        }
    }

    /// The share by which the rate fell, or the latency rose.
    pub fn loss(&self) -> f64 {
        let rise = self.ratio.estimate - 1.0;
        if self.figure.is_better_lower() { rise } else { -rise }
    }
}

/// The noise of a difference, where each side has a noise of its own.
fn welch(sides: [(Noise, Sample); 2]) -> Option<Noise> {
    let parts =
        sides.map(|(noise, sample)| ((noise.variance / sample.count).max(1e-30), noise.freedom));
    let variance = parts[0].0 + parts[1].0;
    let freedom =
        variance.powi(2) / parts.iter().map(|(part, freedom)| part.powi(2) / freedom).sum::<f64>();
    Noise::new(variance, freedom)
}

/// Calls changes clear by the rule of Benjamini and Hochberg, over the whole table.
pub(super) fn judge(changes: &mut [Change]) {
    let chances =
        changes.iter().filter_map(|one| one.p_value).sorted_by(f64::total_cmp).collect_vec();
    let bar = |rank: usize| FALSE_DISCOVERIES * (rank + 1) as f64 / chances.len() as f64;
    let largest = chances.iter().enumerate().rfind(|(rank, chance)| **chance <= bar(*rank));
    let Some((_, largest)) = largest else { return };
    for change in changes.iter_mut().filter(|one| one.p_value.is_some_and(|own| own <= *largest)) {
        change.verdict = if change.loss() > 0.0 { Direction::Slower } else { Direction::Faster };
    }
}
