//! The few statements that cover a comparison's clear changes: which workload, and where.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{Change, Direction};
use crate::model::{Axis, Metric};

const MOST_EACH_WAY: usize = 3;
/// A figure that does not follow a pattern counts against it as much as this many that do.
const COST_OF_AN_EXCEPTION: usize = 3;

#[derive(Serialize)]
pub struct Pattern<'a> {
    pub direction: Direction,
    pub figure: Metric,
    /// `None` for all of them.
    pub workload: Option<&'a str>,
    /// The value that the configurations share. `None` for all of them.
    pub setting: Option<(&'a Axis, &'a str)>,
    /// The configuration, where it is only one.
    pub label: Option<String>,
    #[serde(skip)]
    pub name: Option<String>,
    /// So many figures changed this way, `of` those that the pattern speaks of.
    pub figures: usize,
    pub of: usize,
    /// The geometric mean of their ratios.
    pub ratio: f64,
}

impl<'a> Pattern<'a> {
    pub fn covers(&self, change: &Change) -> bool {
        (change.verdict, change.figure) == (self.direction, self.figure)
            && self.workload.is_none_or(|workload| workload == change.workload)
            && self.setting.is_none_or(|(axis, value)| change.configuration.get(axis) == value)
    }

    /// What became slower comes first, and then what covers most.
    pub(super) fn find(changes: &[Change<'a>]) -> Vec<Self> {
        let mut groups: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (place, change) in changes.iter().enumerate().filter(|(_, one)| one.p_value.is_some()) {
            let settings = [None].into_iter().chain(change.configuration.iter().map(Some));
            for (setting, workload) in settings.cartesian_product([Some(change.workload), None]) {
                groups.entry((change.figure, workload, setting)).or_default().push(place);
            }
        }
        let mut patterns = Vec::new();
        for direction in [Direction::Slower, Direction::Faster] {
            let follows = |place: &&usize| changes[**place].verdict == direction;
            let mut untold = changes.iter().map(|one| one.verdict == direction).collect_vec();
            for _ in 0..MOST_EACH_WAY {
                let worth = |members: &[usize]| {
                    let exceptions = members.len() - members.iter().filter(follows).count();
                    let new = members.iter().filter(|place| untold[**place]).count();
                    new.saturating_sub(COST_OF_AN_EXCEPTION * exceptions)
                };
                let best = groups.iter().min_by_key(|(_, members)| Reverse(worth(members)));
                let Some((&(figure, workload, setting), members)) =
                    best.filter(|one| worth(one.1) > 0)
                else {
                    break;
                };
                let told =
                    members.iter().filter(follows).map(|place| &changes[*place]).collect_vec();
                let logs: f64 = told.iter().map(|one| one.ratio.estimate.ln()).sum();
                patterns.push(Self {
                    direction,
                    figure,
                    workload,
                    setting,
                    label: told.iter().map(|one| &one.label).all_equal_value().ok().cloned(),
                    name: told.iter().map(|one| &one.name).all_equal_value().ok().cloned(),
                    figures: told.len(),
                    of: members.len(),
                    ratio: (logs / told.len() as f64).exp(),
                });
                members.iter().for_each(|place| untold[*place] = false);
            }
        }
        patterns
    }
}
