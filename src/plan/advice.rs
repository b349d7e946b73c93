//! Warnings about a plan that can run, but maybe not as its author hopes.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    estimate::{self, SlowStep},
    fit,
};
use crate::{
    model::{Axis, Benchmark, Configuration, DeviceKind, Filesystem, Machine, Skip, spelling},
    stack::{Spec, Stack, filesystems},
    sweep::Sweep,
};

const SLOW_STEP_SECONDS: f64 = 1800.0;

pub(super) fn notes(
    sweep: &Sweep,
    configurations: &[Configuration],
    skipped: &[Skip],
    benchmark: &Benchmark,
    machine: &Machine,
) -> Vec<String> {
    let mut notes = Vec::new();
    let all = || configurations.iter().chain(skipped.iter().map(|skip| &skip.configuration));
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
        if matches!(axis, Axis::Param(_)) && sweep.hooks.before_trial.is_empty() {
            notes.push(format!("`{axis}` changes nothing unless a `before_trial` hook acts on it"));
        }
    }
    let mut slowest = IndexMap::new();
    for spec in configurations.iter().filter_map(Spec::of) {
        for SlowStep { name: step, seconds, .. } in estimate::slow_steps(&spec, benchmark, machine)
        {
            let most: &mut f64 = slowest.entry(step).or_default();
            *most = most.max(seconds);
        }
        let by_disk = fit::members(&spec, machine).into_group_map_by(|member| &member.part_of);
        for (_, parts) in by_disk
            .iter()
            .filter(|(disk, parts)| disk.is_some() && parts.len() > 1)
            .sorted_by_key(|(disk, _)| **disk)
        {
            notes.push(format!(
                "{} are partitions of one disk, so they share its speed and fail together",
                parts.iter().map(|part| &part.path).join(" and ")
            ));
        }
        let disks = fit::members(&spec, machine);
        if sweep.devices.kind() != DeviceKind::Vm {
            notes.extend(Stack::on(&spec, &disks.map(|disk| disk.size).collect_vec()).cautions());
        }
        let several = |count: &&str| !["", "1"].contains(count);
        if spec.members == 1 && sweep.matrix.all_values(&Axis::Members).iter().any(several) {
            notes.push(
                "`level: none` takes one disk whatever `members` says; `lvm: striped` or a RAID \
                 level takes more"
                    .into(),
            );
        }
        let ignored =
            filesystems::driver(spec.filesystem).map_or(&[][..], |driver| driver.ignored_options);
        for option in spec.mount_options.split(',').filter(|option| ignored.contains(option)) {
            notes.push(format!(
                "{} ignores `{option}`, so sweeping it measures noise",
                spec.filesystem
            ));
        }
        if let Some((entries, chunk)) = spec.stripe_cache_size.zip(spec.chunk)
            && entries * machine.page_size.0 < chunk.0
        {
            notes.push(format!(
                "a stripe cache of {entries} holds less than one stripe at chunk {chunk}"
            ));
        }
        if spec.filesystem == Filesystem::None && sweep.settings.uses_many_files() {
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
