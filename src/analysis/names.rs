//! The one name of each stack, such as `RAID6 of 6 disks, 64K chunk, ext3`, and of each imported run.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::number_namesakes;
use crate::{
    model::{Axis, Configuration, Disk, Trial, counted, varying_axes},
    stack::{Stack, Usage},
    store::Results,
};

pub struct Names {
    disks: Vec<Disk>,
    /// The choices that a stack's own words leave out, and that are needed to tell stacks apart.
    untold: BTreeSet<Axis>,
    /// The conditions that are needed to tell their combinations apart.
    conditions: Vec<Axis>,
    /// By their series.
    runs: HashMap<u32, String>,
}

impl Names {
    /// All that was planned counts, so a name does not change as trials come in.
    pub fn of(folders: &[&Results]) -> Self {
        let trials = || folders.iter().flat_map(|results| &results.trials);
        let planned = folders.iter().flat_map(|results| {
            results.candidates.iter().chain(results.skipped.iter().map(|skip| &skip.configuration))
        });
        let all = planned.chain(trials().map(|trial| &trial.configuration));
        let machine = folders.iter().find_map(|results| results.machines.first());
        let runs = trials().filter_map(|trial| Some((trial.series?, trial.label.as_ref()?)));
        let mut runs = runs.unique_by(|run| run.0).map(|run| (run.0, run.1.clone())).collect_vec();
        number_namesakes(runs.iter_mut().map(|(_, name)| name));
        let names = Self::among(all, machine.map_or(&[], |machine| &machine.disks));
        Self { runs: runs.into_iter().collect(), ..names }
    }

    pub fn among<'a>(all: impl Iterator<Item = &'a Configuration>, disks: &[Disk]) -> Self {
        let all = all.unique().collect_vec();
        let namesakes =
            all.iter().copied().into_group_map_by(|one| (words(one, disks), one.conditions()));
        let untold = namesakes.into_values().flat_map(varying_axes).collect();
        let combinations = all.iter().map(|one| one.conditions()).unique().collect_vec();
        let mut conditions = varying_axes(&combinations);
        // An array that is not healthy has always been synced, which then needs no mention.
        if combinations.iter().map(|one| one.only(|axis| *axis != Axis::Sync)).all_unique() {
            conditions.retain(|axis| *axis != Axis::Sync);
        }
        Self { disks: disks.into(), untold, conditions, runs: HashMap::new() }
    }

    pub fn stack(&self, configuration: &Configuration) -> String {
        let untold = configuration.iter().filter(|(axis, _)| self.untold.contains(axis));
        let settings = untold.map(|(axis, value)| match axis {
            Axis::Directory => value.into(),
            _ => format!("{axis}={value}"),
        });
        let name = words(configuration, &self.disks).into_iter().chain(settings).join(", ");
        if name.is_empty() { configuration.label(&[]) } else { name }
    }

    /// The parts of their names that all these have.
    pub fn shared_by(&self, all: &[&Configuration]) -> String {
        let names = all.iter().map(|one| self.stack(one)).collect_vec();
        let is_shared = |part: &&str| names.iter().all(|name| name.split(", ").contains(part));
        let shared =
            names.iter().take(1).flat_map(|name| name.split(", ")).filter(is_shared).join(", ");
        if shared.is_empty() { names.iter().unique().join("; ") } else { shared }
    }

    /// `None` unless there are several.
    pub fn conditions(&self, configuration: &Configuration) -> Option<String> {
        (!self.conditions.is_empty()).then(|| configuration.label(&self.conditions))
    }

    pub fn with_conditions(&self, configuration: &Configuration) -> String {
        let conditions = self.conditions(configuration).map(|name| format!(" ({name})"));
        self.stack(configuration) + &conditions.unwrap_or_default()
    }

    /// `None` unless it is another tool's.
    pub fn run(&self, trial: &Trial) -> Option<String> {
        self.runs.get(&trial.series?).cloned()
    }

    pub fn of_trial(&self, trial: &Trial) -> String {
        self.run(trial).unwrap_or_else(|| self.with_conditions(&trial.configuration))
    }
}

/// An imported table may name only part of a stack. What it leaves out is not made up.
fn words(configuration: &Configuration, disks: &[Disk]) -> Option<String> {
    let given = |axis: Axis| Some(configuration.get(&axis)).filter(|value| !value.is_empty());
    if let Some(mut stack) = Stack::of(configuration, disks, Usage::Production) {
        stack.raid.chunk = stack.raid.chunk.filter(|_| given(Axis::Chunk).is_some());
        return Some(stack.in_words());
    }
    let level = given(Axis::Level).map(|level| match level {
        "none" => "no RAID".into(),
        _ => level.to_uppercase(),
    });
    let members = configuration.typed(&Axis::Members).map(|count| counted(count, "disk"));
    let parts = [
        level.into_iter().chain(members).reduce(|level, members| format!("{level} of {members}")),
        given(Axis::Chunk).map(|chunk| format!("{chunk} chunk")),
        given(Axis::Filesystem)
            .map(|kind| if kind == "none" { "no filesystem" } else { kind }.into()),
    ];
    parts.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"))
}
