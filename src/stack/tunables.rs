//! The settings that live in sysfs.

use super::Spec;
use crate::model::{Action, Filesystem, Phase, Step, Target, Undo};

/// Stands for the file that switches a drive's cache, whose path differs from drive to drive.
pub const CACHE_TYPE: &str = "cache_type";

const SCHEDULER: &str = "queue/scheduler";
const NR_REQUESTS: &str = "queue/nr_requests";

/// Sets what the configuration names, and records the value in force for the rest.
pub(super) fn set(spec: &Spec) -> Vec<Step> {
    let text = |number: Option<u64>| number.map(|number| number.to_string());
    let cache = |on| if on { "write back" } else { "write through" }.to_owned();
    // A new scheduler resets nr_requests, so it goes first.
    let mut tunables = vec![
        (Target::Members, SCHEDULER, spec.scheduler.clone()),
        (Target::Members, NR_REQUESTS, text(spec.nr_requests)),
        (Target::Members, CACHE_TYPE, spec.write_cache.map(cache)),
    ];
    if spec.level.has_parity() {
        tunables.push((Target::Array, "md/stripe_cache_size", text(spec.stripe_cache_size)));
        tunables.push((Target::Array, "md/group_thread_cnt", text(spec.group_thread_cnt)));
    }
    if spec.level.is_redundant() {
        tunables.push((Target::Array, "md/sync_speed_min", text(spec.sync_speed_min)));
    }
    // Last, since a change of queue limits lifts read-ahead to its default again.
    let read_ahead = text(spec.read_ahead.map(|size| size.in_kib()));
    tunables.push(match spec.filesystem {
        Filesystem::Btrfs => (Target::Btrfs, "bdi/read_ahead_kb", read_ahead),
        _ => (spec.top(), "queue/read_ahead_kb", read_ahead),
    });

    let mut steps = Vec::new();
    let mut in_force = Step::new(Phase::Tune, Action::ReadBack).test_only();
    for (target, attribute, value) in tunables {
        let Some(value) = value else {
            in_force = in_force.record(target, attribute);
            continue;
        };
        let mut step =
            Step::set(Phase::Tune, target, attribute, &value).expect(target, attribute, value);
        // The other devices vanish with the trial.
        if target == Target::Members {
            if attribute == SCHEDULER {
                step = step.undo(Undo::Restore(NR_REQUESTS.into()));
            }
            step = step.undo(Undo::Restore(attribute.into()));
        }
        steps.push(step);
    }
    steps.push(in_force);
    steps
}
