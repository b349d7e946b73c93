//! What to know before running build.sh.

use itertools::Itertools;

use crate::{
    analysis::Objections,
    model::{Axis, Filesystem, Flag, Level},
    production::Buildable,
    stack::{Spec, filesystems::NO_BARRIERS},
};

const RISKY_OPTIONS: [(&[&str], &str); 4] = [
    (
        &NO_BARRIERS,
        "a power cut can corrupt the filesystem, unless every write cache has a battery",
    ),
    (&["data=writeback"], "after a crash, files can hold stale data"),
    (&["nointegrity"], "nothing is journalled, so a crash can corrupt the filesystem"),
    (&["nodatacow", "nodatasum"], "data has no checksums"),
];

/// How far the measurements bear it out.
pub fn of_decision(Buildable { decision, assumed, .. }: &Buildable) -> Vec<String> {
    let mut cautions = Vec::new();
    if decision.partial {
        cautions.push("The results are partial, so the recommendation may yet change.".into());
    }
    if !decision.settled {
        cautions.push(match decision.could_lose {
            Some(loss) => format!(
                "The verdict is not settled: this is the best bet so far, and could be up to {:.0}% \
                 behind the best.",
                (100.0 * loss).ceil()
            ),
            None => "The verdict is not settled: this is only the best bet so far.".into(),
        });
    }
    if decision.trial.measurements.iter().any(|one| one.flags.contains(&Flag::Emulated)) {
        cautions
            .push("It was measured on virtual disks, which do not say what yours will do.".into());
    }
    if decision.picked {
        let Objections { breaches, unflushed, .. } = &decision.objections;
        let broken =
            breaches.iter().map(|one| format!(" It breaks the rule {}.", one.rule)).unique();
        let unflushed =
            unflushed.iter().map(|why| format!(" It can lose data at a power cut: {why}."));
        cautions.push(format!(
            "It was picked by hand, whatever the rules say.{}",
            broken.chain(unflushed).join("")
        ));
    }
    if !assumed.is_empty() {
        let values = assumed.iter().map(|(axis, value)| format!("{axis}={value}")).join(", ");
        cautions
            .push(format!("The imported results leave some settings open, so it takes {values}."));
    }
    let own = decision.configuration.iter().filter(|(axis, _)| matches!(axis, Axis::Param(_)));
    cautions.extend(own.map(|(axis, value)| {
        format!("It was measured with {axis} = {value}, which this script does not set. Do that yourself.")
    }));
    cautions
}

/// The choices that trade safety for speed.
pub fn of_options(spec: &Spec) -> Vec<String> {
    let mut cautions = Vec::new();
    if spec.members > 1 && spec.redundancy().failures_survived == 0 {
        let cause = match spec.level {
            Level::Raid0 => "RAID0",
            Level::None => "Striped LVM",
            _ => "Its metadata",
        };
        cautions.push(format!("{cause} has no redundancy: one failed disk loses everything."));
    }
    if spec.filesystem == Filesystem::Ext2 || spec.mkfs_options.contains("^has_journal") {
        cautions
            .push("Without a journal, every crash means a full fsck, and can lose files.".into());
    }
    if spec.filesystem == Filesystem::Jfs && spec.write_cache != Some(false) {
        cautions.push(
            "jfs flushes no drive's cache, so a power cut can lose what a volatile one holds."
                .into(),
        );
    }
    for option in spec.mount_options.split(',') {
        let risk = RISKY_OPTIONS.iter().find(|(options, _)| options.contains(&option));
        cautions
            .extend(risk.map(|(_, risk)| format!("`{option}` trades safety for speed: {risk}.")));
    }
    cautions
}
