//! One line of a ranking: a configuration, or a series of imported runs.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{Estimate, Figures, noise::Sample};
use crate::{
    model::{Axis, Configuration, Machine, Redundancy, Size, Trial},
    stack::Spec,
};

#[derive(Serialize)]
pub struct Entry<'a> {
    pub label: String,
    pub configuration: &'a Configuration,
    /// Over the highest score. `None` if no trial has a score.
    pub score: Option<Estimate>,
    /// How many trials the score rests on.
    pub repeats: usize,
    pub tied: bool,
    /// A search measured it afresh at its end, and only those repeats count.
    pub finalist: bool,
    pub redundancy: Option<Redundancy>,
    /// With whole disks as members.
    pub usable: Option<Size>,
    pub workloads: IndexMap<&'a str, Figures>,
    /// Its latest trial.
    #[serde(skip)]
    pub trial: &'a Trial,
    /// Of the logarithms of its scores.
    #[serde(skip)]
    pub(super) sample: Sample,
}

impl<'a> Entry<'a> {
    pub(super) fn new(trial: &'a Trial, axes: &[Axis], machine: Option<&Machine>) -> Self {
        let spec = Spec::of(&trial.configuration).map(|spec| Spec { member_size: None, ..spec });
        let usable = |spec: &Spec| {
            let members = machine?.disks.iter().take(spec.members as usize);
            Some(spec.capacity(members.map(|disk| disk.size).min()?))
        };
        Self {
            label: label(trial, axes),
            configuration: &trial.configuration,
            score: None,
            repeats: 0,
            tied: false,
            finalist: false,
            redundancy: spec.as_ref().map(Spec::redundancy),
            usable: spec.as_ref().and_then(usable),
            workloads: IndexMap::new(),
            trial,
            sample: Sample::default(),
        }
    }

    /// The workload's figures, unless a flag bars them from winning.
    pub fn sound(&self, workload: &str) -> Option<&Figures> {
        self.workloads.get(workload).filter(|figures| !figures.spoiled)
    }
}

pub(super) fn label(trial: &Trial, axes: &[Axis]) -> String {
    match &trial.label {
        Some(name) if trial.series.is_some() => name.clone(),
        _ => trial.configuration.label(axes),
    }
}

/// The repeats of each configuration or series, in the order of their first trials.
pub(super) fn group<'a>(trials: &[&'a Trial]) -> Vec<Vec<&'a Trial>> {
    let mut groups: IndexMap<_, Vec<&Trial>> = IndexMap::new();
    for trial in trials {
        groups.entry((&trial.configuration, trial.series)).or_default().push(trial);
    }
    groups.into_values().collect()
}

/// Imported runs often share a name.
pub(super) fn number_namesakes(entries: &mut [Entry]) {
    let counts = entries.iter().map(|entry| entry.label.clone()).counts();
    let mut seen = HashMap::<String, usize>::new();
    for entry in entries.iter_mut().filter(|entry| counts[&entry.label] > 1) {
        let number = seen.entry(entry.label.clone()).or_default();
        *number += 1;
        entry.label = format!("{} #{number}", entry.label);
    }
}
