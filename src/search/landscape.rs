//! The candidates as points on a grid of numbered values.

use std::collections::HashMap;

use itertools::Itertools;

use crate::model::{Axis, Configuration, varying_axes};

pub struct Landscape {
    /// For each candidate, its value's rank on each axis.
    pub points: Vec<Vec<usize>>,
    pub axes: Vec<Dimension>,
}

pub struct Dimension {
    pub values: usize,
    /// Whether neighbouring values, such as two chunk sizes, may behave alike.
    pub ordered: bool,
}

impl Landscape {
    pub fn new(candidates: &[&Configuration]) -> Self {
        let mut points = vec![Vec::new(); candidates.len()];
        let mut axes = Vec::new();
        for axis in varying_axes(candidates.iter().copied()) {
            let values = axis.sorted(candidates.iter().map(|one| one.get(&axis)));
            let ranks: HashMap<_, _> = values.iter().copied().zip(0..).collect();
            for (point, candidate) in points.iter_mut().zip(candidates) {
                point.push(ranks[candidate.get(&axis)]);
            }
            let numbers = values.iter().filter(|value| axis.magnitude(value).is_some()).count();
            let ordered = numbers > 2 && axis != Axis::Level;
            axes.push(Dimension { values: values.len(), ordered });
        }
        Self { points, axes }
    }

    /// How many numbers it takes to describe every axis's own effect.
    pub fn main_effects(&self) -> usize {
        self.axes.iter().map(|axis| axis.values - 1).sum()
    }

    /// The candidate whose values, and pairs of values, have been seen least.
    pub fn least_covered(
        &self,
        seen: &[usize],
        open: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let pairs = (0..self.axes.len())
            .flat_map(|one| (one..self.axes.len()).map(move |other| (one, other)));
        let tally = |(one, other): (usize, usize)| {
            let counts = seen
                .iter()
                .map(|index| (self.points[*index][one], self.points[*index][other]))
                .counts();
            // A pair of long axes has many cells, so a second visit to one says more.
            let cells =
                self.axes[one].values * if one == other { 2 } else { self.axes[other].values };
            (one, other, counts, cells)
        };
        let tallies = pairs.map(tally).collect_vec();
        open.min_by_key(|candidate| {
            let point = &self.points[*candidate];
            let visits = tallies.iter().map(|(one, other, counts, cells)| {
                counts.get(&(point[*one], point[*other])).map_or(0, |count| count * cells)
            });
            visits.sum::<usize>()
        })
    }
}
