//! One array has to serve under every condition: which choice loses least in its worst case.

use std::collections::{HashMap, HashSet};

use itertools::{Itertools, izip};
use serde::Serialize;

use super::{
    entry::{Entry, number_namesakes},
    field::Basis,
    verdict::Verdict,
};
use crate::model::{Axis, Configuration, varying_axes};

#[derive(Serialize)]
pub struct Across {
    pub conditions: Vec<Configuration>,
    /// `None` if no configuration has a score, and meets the rules, under all conditions.
    pub recommended: Option<Configuration>,
    /// The least worst loss first.
    pub contenders: Vec<Contender>,
}

#[derive(Serialize)]
pub struct Contender {
    pub label: String,
    pub configuration: Configuration,
    /// Under each condition, its expected score over the highest under any.
    pub scores: Vec<Option<f64>>,
    /// The largest share by which it trails the best under the same conditions.
    pub worst_loss: Option<f64>,
    /// The place of the conditions under which it does.
    pub worst_under: Option<usize>,
    pub ruled_out: bool,
}

impl Across {
    /// `None` unless scores under several conditions can be set side by side.
    pub(super) fn of(verdicts: &[Verdict]) -> Option<Self> {
        let is_scored = |verdict: &&Verdict| !matches!(verdict.basis, Basis::Flagged | Basis::Runs);
        let verdicts = verdicts.iter().filter(is_scored).collect_vec();
        if verdicts.len() < 2 {
            return None;
        }
        let columns = verdicts.iter().map(|verdict| Column::of(verdict)).collect_vec();
        let entries = || verdicts.iter().flat_map(|verdict| &verdict.ranking);
        let highest = entries().filter_map(|entry| entry.expected_log).reduce(f64::max)?;
        let mut rows = entries().map(|entry| entry.configuration.choices()).unique().collect_vec();
        let completed: HashSet<_> = rows
            .iter()
            .filter(|row| has_rebuild_setting(row))
            .map(without_rebuild_setting)
            .collect();
        rows.retain(|row| !completed.contains(row));
        let axes = varying_axes(&rows);

        let contender = |configuration: Configuration| {
            let found = columns.iter().map(|column| column.find(&configuration)).collect_vec();
            let logs = found.iter().map(|entry| (*entry)?.expected_log).collect_vec();
            let ruled_out = found.iter().flatten().any(|entry| entry.is_ruled_out());
            let losses = izip!(&logs, &columns)
                .map(|(log, column)| Some(1.0 - ((*log)? - column.best?).exp()));
            let losses =
                losses.collect::<Option<Vec<_>>>().filter(|_| !ruled_out).unwrap_or_default();
            let worst_under = losses.iter().position_max_by(|one, other| one.total_cmp(other));
            Contender {
                label: configuration.label(&axes),
                configuration,
                scores: logs.iter().map(|log| log.map(|log| (log - highest).exp())).collect(),
                worst_loss: worst_under.map(|place| losses[place]),
                worst_under,
                ruled_out,
            }
        };
        let mut contenders = rows.into_iter().sorted().map(contender).collect_vec();
        number_namesakes(contenders.iter_mut().map(|one| &mut one.label));
        let loss = |one: &Contender| one.worst_loss.unwrap_or(f64::MAX);
        contenders.sort_by(|one, other| loss(one).total_cmp(&loss(other)));
        let first = contenders.first().filter(|first| first.worst_loss.is_some());
        Some(Self {
            conditions: verdicts.iter().map(|verdict| verdict.conditions.clone()).collect(),
            recommended: first.map(|first| first.configuration.clone()),
            contenders,
        })
    }

    /// The recommendation's entry under the first conditions that have one.
    pub fn entry<'a, 'b>(&self, verdicts: &'b [Verdict<'a>]) -> Option<&'b Entry<'a>> {
        verdicts.iter().find_map(|verdict| verdict.entry(self.recommended.as_ref()))
    }
}

struct Column<'a> {
    entries: HashMap<Configuration, &'a Entry<'a>>,
    best: Option<f64>,
}

impl<'a> Column<'a> {
    fn of(verdict: &'a Verdict<'a>) -> Self {
        let allowed = verdict.ranking.iter().filter(|entry| !entry.is_ruled_out());
        Self {
            entries: verdict.ranking.iter().map(|one| (one.configuration.choices(), one)).collect(),
            best: allowed.filter_map(|entry| entry.expected_log).reduce(f64::max),
        }
    }

    fn find(&self, row: &Configuration) -> Option<&'a Entry<'a>> {
        self.entries.get(row).or_else(|| self.entries.get(&without_rebuild_setting(row))).copied()
    }
}

/// It is the one choice that applies under some conditions only.
fn has_rebuild_setting(choices: &Configuration) -> bool {
    !choices.get(&Axis::SyncSpeedMin).is_empty()
}

fn without_rebuild_setting(choices: &Configuration) -> Configuration {
    choices.only(|axis| *axis != Axis::SyncSpeedMin)
}
