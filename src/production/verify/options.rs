//! The options and properties that the read-backs do not ask for, and that change speed or safety.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Standing;
use crate::{
    analysis::Decision,
    model::{Filesystem, Target, spelling::counted},
    run::read_back::{Mismatch, PROPERTY},
    scratch,
    stack::{Spec, filesystems},
};

/// They are about security, or are the kernel's defaults.
const HARMLESS: [&str; 9] = [
    "nodev",
    "nosuid",
    "noexec",
    "relatime",
    "barrier",
    "data=ordered",
    "inode64",
    "logbufs=8",
    "background_gc=on",
];
/// ZFS's defaults for the properties that decide whether data is safe.
const SAFE_PROPERTIES: [(&str, &str); 3] =
    [("sync", "standard"), ("checksum", "on"), ("redundant_metadata", "all")];

/// Whether a mount option that was not asked for makes it another stack than the measured one.
pub(super) fn matters(spec: &Spec, option: &str) -> bool {
    let is_known = filesystems::driver(spec.filesystem).is_some_and(|driver| driver.shows(option));
    let is_risky = option == "ro" || filesystems::NO_BARRIERS.contains(&option);
    (is_known || is_risky) && !HARMLESS.contains(&option)
}

pub(super) fn mismatches(
    standing: &Standing,
    decision: &Decision,
    in_force: &BTreeMap<String, String>,
) -> Vec<Mismatch> {
    let mut found = match &standing.mount.dataset {
        Some(dataset) => properties(dataset, standing.spec, decision, in_force),
        None => in_force
            .get("mount_options")
            .map(|all| mount_options(standing.spec, decision, all))
            .unwrap_or_default(),
    };
    found.extend(disks(standing, decision));
    found
}

fn mount_options(spec: &Spec, decision: &Decision, in_force: &str) -> Vec<Mismatch> {
    // Imported results do not say what the kernel showed, so only what they asked for is known.
    let measured = decision.trial.effective.get("mount_options");
    let asked = spec
        .mount_options
        .split(',')
        .map(|option| if option == "barrier=0" { "nobarrier" } else { option });
    let expected = measured.iter().flat_map(|all| all.split(',')).chain(asked).collect_vec();
    let is_stray = |option: &&str| {
        let is_default =
            measured.is_none() && ["mode=adaptive", "fsync_mode=posix"].contains(option);
        *option != "ro" && matters(spec, option) && !expected.contains(option) && !is_default
    };
    let finding = "it was not measured; take it out of /etc/fstab, and mount anew";
    let stray = in_force.split(',').filter(is_stray);
    let mut found = stray
        .map(|option| Mismatch::new(format!("the mount option `{option}`"), finding.into()))
        .collect_vec();
    let wants_journal = matches!(spec.filesystem, Filesystem::Ext3 | Filesystem::Ext4)
        && !spec.mkfs_options.contains("^has_journal");
    // The kernel names a mode of journalling only where there is a journal.
    if wants_journal && !in_force.split(',').any(|option| option.starts_with("data=")) {
        found.push(Mismatch::new("the journal", "there is none, so a crash can lose files".into()));
    }
    found
}

fn properties(
    dataset: &str,
    spec: &Spec,
    decision: &Decision,
    in_force: &BTreeMap<String, String>,
) -> Vec<Mismatch> {
    let given = filesystems::zfs::given_properties(spec);
    let changed = |(key, found): (&String, &String)| {
        let name = key.strip_prefix(PROPERTY)?;
        let measured = decision.trial.effective.get(key).map(String::as_str);
        let safe = SAFE_PROPERTIES.iter().find(|safe| safe.0 == name).map(|safe| safe.1);
        let asked = safe.and(given.iter().rfind(|own| own.0 == name)).map(|own| own.1.as_str());
        Mismatch::of_property(dataset, name, found, measured.or(asked).or(safe)?)
    };
    in_force.iter().filter_map(changed).collect()
}

/// What the measured disks were good for, and these are not.
fn disks(Standing { devices, spec, .. }: &Standing, decision: &Decision) -> Vec<Mismatch> {
    let members = devices.of(Target::Members);
    let described = members.iter().map(scratch::describe).collect_vec();
    let survives = spec.redundancy().on(&described).failures_survived;
    let mut found = Vec::new();
    if let Some(wanted) = decision.survives.filter(|wanted| survives < *wanted) {
        let finding = format!(
            "some share a disk, so it survives {}, not {wanted}",
            counted(survives as usize, "failed disk")
        );
        found.push(Mismatch::new("the members", finding));
    }
    let is_volatile = members.iter().any(|member| member.has_volatile_cache());
    if let Some(why) = spec.drops_flushes(is_volatile).filter(|_| !decision.may_drop_flushes) {
        found.push(Mismatch::new(
            "the drives' write cache",
            format!("it is on, unlike when it was measured, and {why}"),
        ));
    }
    found
}
