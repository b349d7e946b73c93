//! One line of a ranking: a configuration, or a series of imported runs.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{Estimate, Figures, Objections, Sample};
use crate::{
    model::{Configuration, Redundancy, Size, Trial},
    outlook::Outlook,
};

#[derive(Serialize)]
pub struct Entry<'a> {
    /// The values that tell it from the others of its ranking.
    pub label: String,
    /// What people are shown.
    #[serde(rename = "stack")]
    pub name: String,
    pub configuration: &'a Configuration,
    /// The prose before an imported run.
    pub introduction: Option<&'a String>,
    /// Over the highest score. `None` if no trial has a score.
    pub score: Option<Estimate>,
    /// On the same scale, once strength is borrowed from similar configurations.
    pub expected: Option<f64>,
    /// How many trials the score rests on.
    pub repeats: usize,
    pub tied: bool,
    /// A search measured it at its end, to settle the verdict.
    pub finalist: bool,
    #[serde(flatten)]
    pub objections: Objections,
    /// It matches the user's pick or, without one, nothing rules it out.
    #[serde(skip)]
    pub is_eligible: bool,
    /// It is the one thing to build.
    #[serde(skip)]
    pub is_decided: bool,
    /// The workloads of the goal that do not apply to it.
    pub lacks: Vec<String>,
    pub redundancy: Option<Redundancy>,
    /// With whole disks as members.
    pub usable: Option<Size>,
    pub outlook: Outlook,
    /// How long each rebuild or scrub among the workloads takes on whole disks.
    pub hours: IndexMap<String, f64>,
    pub workloads: IndexMap<&'a str, Figures>,
    /// Its latest trial.
    #[serde(skip)]
    pub trial: &'a Trial,
    /// Of the logarithms of its scores.
    #[serde(skip)]
    pub(super) sample: Sample,
}

impl Entry<'_> {
    pub fn is_ruled_out(&self) -> bool {
        self.objections.any() && !self.is_eligible
    }

    /// Its score on a scale that all conditions share.
    pub fn absolute_score(&self) -> Option<Estimate> {
        Some(Estimate::from_log(self.sample.mean, self.score?.half_width()))
    }

    /// The workload's figures, unless a flag bars them from winning.
    pub fn sound(&self, workload: &str) -> Option<&Figures> {
        self.workloads.get(workload).filter(|figures| !figures.spoiled)
    }
}

/// Imported runs often share a name, and two axes may share a value.
pub fn number_namesakes<'a>(labels: impl IntoIterator<Item = &'a mut String>) {
    let labels = labels.into_iter().collect_vec();
    let shared: HashSet<_> = labels.iter().duplicates().map(|label| (*label).clone()).collect();
    if shared.is_empty() {
        return;
    }
    let taken: HashSet<_> = labels.iter().map(|label| (*label).clone()).collect();
    let mut last = HashMap::<String, usize>::new();
    for label in labels.into_iter().filter(|label| shared.contains(*label)) {
        let number = last.entry(label.clone()).or_default();
        *label = loop {
            *number += 1;
            let numbered = format!("{label} #{number}");
            if !taken.contains(&numbered) {
                break numbered;
            }
        };
    }
}
