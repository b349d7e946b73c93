//! The options and properties that the read-backs do not ask for, and that change speed or safety.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    analysis::Decision,
    model::{Disk, Filesystem, Role, counted},
    production::Buildable,
    scratch,
    stack::{Mismatch, Port, Stack, Standing, Usage, changed_properties, filesystems::Options},
};

pub(super) fn mismatches(
    standing: &Standing,
    buildable @ Buildable { stack, decision, .. }: &Buildable,
    in_force: &BTreeMap<String, String>,
) -> Vec<Mismatch> {
    let (wanted, measured) = (&stack.filesystem, &decision.trial.effective);
    let mut found = match (&standing.mount.dataset, in_force.get("mount_options")) {
        (Some(dataset), _) => changed_properties(dataset, wanted, measured, in_force),
        (None, Some(all)) => mount_options(wanted, decision, all),
        (None, None) => Vec::new(),
    };
    found.extend(disks(standing, buildable));
    found
}

fn mount_options(wanted: &Options, decision: &Decision, in_force: &str) -> Vec<Mismatch> {
    // Imported results do not say what the kernel showed, so only what they asked for is known.
    let measured = decision.trial.effective.get("mount_options");
    let asked = wanted
        .given_mount_options()
        .map(|option| if option == "barrier=0" { "nobarrier" } else { option });
    let expected = measured.iter().flat_map(|all| all.split(',')).chain(asked).collect_vec();
    let is_stray = |option: &&str| {
        let is_default =
            measured.is_none() && ["mode=adaptive", "fsync_mode=posix"].contains(option);
        *option != "ro" && wanted.is_changed_by(option) && !expected.contains(option) && !is_default
    };
    let finding = "it was not measured; take it out of /etc/fstab, and mount anew";
    let stray = in_force.split(',').filter(is_stray);
    let mut found = stray
        .map(|option| Mismatch::new(format!("the mount option `{option}`"), finding.into()))
        .collect_vec();
    let wants_journal = matches!(wanted.kind, Filesystem::Ext3 | Filesystem::Ext4)
        && !wanted.mkfs.contains("^has_journal");
    // The kernel names a mode of journalling only where there is a journal.
    if wants_journal && !in_force.split(',').any(|option| option.starts_with("data=")) {
        found.push(Mismatch::new("the journal", "there is none, so a crash can lose files".into()));
    }
    found
}

/// What the measured disks were good for, and these are not.
fn disks(
    standing: &Standing,
    Buildable { stack, configuration, decision, .. }: &Buildable,
) -> Vec<Mismatch> {
    let members = standing.devices.of(Port::MEMBERS);
    let fast = standing.devices.of(Port::FAST).iter();
    let fast = fast.map(|device| Disk { role: Role::Fast, ..scratch::describe(device) });
    let described = members.iter().map(scratch::describe).chain(fast).collect_vec();
    let as_built = Stack::of(configuration, &described, Usage::Production);
    let survives = as_built.map_or(0, |stack| stack.reliance().survives());
    let mut found = Vec::new();
    if let Some(wanted) = decision.survives.filter(|wanted| survives < *wanted) {
        let finding = format!(
            "some share a disk, so it survives {}, not {wanted}",
            counted(survives as usize, "failed disk")
        );
        found.push(Mismatch::new("the members", finding));
    }
    let is_volatile = members.iter().any(|member| member.has_volatile_cache());
    if let Some(why) = stack.drops_flushes(is_volatile).filter(|_| !decision.may_drop_flushes) {
        found.push(Mismatch::new(
            "the drives' write cache",
            format!("it is on, unlike when it was measured, and {why}"),
        ));
    }
    found
}
