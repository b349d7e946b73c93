//! Warnings about a plan that can run, but maybe not as its author hopes.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Plan, estimate};
use crate::{
    model::{Axis, DeviceKind, Load, Machine, Role, Tier, Workload, spelling},
    stack::{SlowStep, Stack, Usage},
    sweep::Sweep,
};

const SLOW_STEP_SECONDS: f64 = 1800.0;

pub(super) fn notes(sweep: &Sweep, plan: &Plan, machine: &Machine) -> Vec<String> {
    let Plan { configurations, skipped, benchmark, .. } = plan;
    let mut notes = Vec::new();
    let all = || configurations.iter().chain(skipped.iter().map(|skip| &skip.configuration));
    let runs_scripts = !(sweep.hooks.before_trial.is_empty() && sweep.hooks.after_mount.is_empty())
        || benchmark.workloads.iter().any(|one| matches!(one.load, Load::Command(_)));
    for axis in sweep.matrix.axes() {
        let given = sweep.matrix.all_values(axis).iter().any(|value| !value.is_empty());
        if given && all().all(|one| one.get(axis).is_empty()) {
            notes.push(format!(
                "`{axis}` means nothing in any of these configurations, so it is left out"
            ));
        }
        for (by, key) in sweep.matrix.keys(axis) {
            if !sweep.matrix.names(by, key) {
                notes.push(format!("`{axis}` has values for {key}, which is not swept"));
            }
        }
        if matches!(axis, Axis::Param(_)) && !runs_scripts {
            notes.push(format!("`{axis}` changes nothing unless a hook or a command acts on it"));
        }
    }
    for workload in &benchmark.workloads {
        if matches!(&workload.load, Load::Command(load) if load.duration.is_none()) {
            notes.push(format!(
                "the estimate takes `{}` to run for a minute; give it a `duration` if it does not",
                workload.name
            ));
        }
    }
    let has_tier = all().any(|one| one.typed(&Axis::Tier).is_some_and(|it: Tier| !it.is_none()));
    if Role::Fast.among(&machine.disks).count() > 0 && !has_tier {
        notes.push("the fast devices are left idle, since the matrix has no `tier`".into());
    }
    let mut slowest = IndexMap::new();
    for configuration in configurations {
        let Some(stack) = Stack::of(configuration, &machine.disks, Usage::TRIAL) else { continue };
        for SlowStep { name, seconds, .. } in
            estimate::slow_steps(configuration, benchmark, machine)
        {
            let most: &mut f64 = slowest.entry(name).or_default();
            *most = most.max(seconds);
        }
        for task in
            benchmark.workloads.iter().filter(|one| !stack.can_run(one)).filter_map(Workload::task)
        {
            notes.push(format!(
                "a {task} is left out where the stack has no redundancy or state for one"
            ));
        }
        let review = stack.review(machine);
        notes.extend(review.notes);
        if sweep.devices.kind() != DeviceKind::Vm {
            notes.extend(review.cautions);
        }
        let several = |count: &&str| !["", "1"].contains(count);
        if stack.raid.members == 1 && sweep.matrix.all_values(&Axis::Members).iter().any(several) {
            notes.push(
                "`level: none` takes one disk whatever `members` says; `lvm: striped` or a RAID \
                 level takes more"
                    .into(),
            );
        }
        if stack.filesystem.kind.is_raw() && sweep.settings.uses_many_files() {
            notes.push(
                "the raw device has no files, so the file workloads are left out there".into(),
            );
        }
    }
    for (step, seconds) in slowest.into_iter().filter(|(_, seconds)| *seconds > SLOW_STEP_SECONDS) {
        notes.push(format!(
            "{step} would take about {} in each trial; `member_size: 20G` in the matrix \
             makes it minutes",
            spelling::roughly(seconds)
        ));
    }
    notes.into_iter().unique().collect()
}
