//! The line in fstab that mounts the filesystem at each boot: writing it, and checking it.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::{boot, tiers::Tiers},
    model::{Filesystem, shell_word},
    stack::{Mismatch, Port, Standing, filesystems::Options},
};

/// The boot waits for the mount, so that no service starts on an empty folder, but goes on without it.
const AT_BOOT: &str = "nofail,x-systemd.before=local-fs.target";
/// The same for disks on the network, which comes up only after the local filesystems.
const AT_BOOT_ON_NETWORK: &str = "nofail,x-systemd.before=remote-fs.target";
/// Nothing else orders a mount from fstab after the import of its pool.
const AFTER_IMPORT: &str = "x-systemd.requires=zfs-import.target";

/// The command of build.sh that adds it. An external `journal` has its option and its device.
pub fn entry(
    wanted: &Options,
    source: &str,
    mount_point: &str,
    journal: Option<(&str, String)>,
) -> Option<String> {
    let (filesystem, all) = (wanted.kind, wanted.all_mount_options().ok()?);
    let mut options = all.split(',').filter(|option| *option != "noauto").collect_vec();
    options.push(if options.contains(&"_netdev") { AT_BOOT_ON_NETWORK } else { AT_BOOT });
    if filesystem == Filesystem::Zfs {
        options.push(AFTER_IMPORT);
    }
    // These have no fsck that does anything at boot, and none waits for an external journal.
    let skips_fsck = journal.is_some()
        || matches!(filesystem, Filesystem::Xfs | Filesystem::Btrfs | Filesystem::Zfs);
    let journal =
        journal.map(|(option, device)| format!(",{option}{device},x-systemd.requires={device}"));
    let (options, pass) = (options.join(","), if skips_fsck { 0 } else { 2 });
    Some(format!(
        "add_to_fstab {source} {mount_point} {filesystem} {}{} {pass}",
        shell_word(&options),
        journal.unwrap_or_default()
    ))
}

pub fn check(
    wanted: &Options,
    Standing { mount, devices }: &Standing,
    journal_option: Option<&str>,
) -> Result<Vec<Mismatch>> {
    let differs = |finding: String| Mismatch::new(boot::FSTAB, finding);
    let point = mount.point.display();
    let is_for_it = |fields: &Vec<String>| {
        fields
            .get(1)
            .is_some_and(|own| Path::new(own).canonicalize().is_ok_and(|own| own == mount.point))
    };
    let entries = boot::table(boot::FSTAB).into_iter().filter(is_for_it).collect_vec();
    let [fields] = &entries[..] else {
        return Ok(vec![differs(match entries.len() {
            0 => format!("it has no line for {point}, so that is not mounted at boot"),
            count => format!("it has {count} lines for {point}"),
        })]);
    };
    let field = |place: usize| fields.get(place).map_or("", String::as_str);
    let (source, kind, options) = (field(0), field(2), field(3).split(',').collect_vec());
    let is_it = match &mount.dataset {
        Some(dataset) => source == dataset,
        None => boot::names_for_good(source, devices.of(Port::MOUNTED))?,
    };
    let mut findings = Vec::new();
    if !is_it || ![&mount.filesystem, "auto"].contains(&kind) {
        findings.push(format!(
            "names {source} with {kind}, which may not be this {} at the next boot",
            mount.filesystem
        ));
    }
    if options.contains(&"noauto") && !options.contains(&"x-systemd.automount") {
        findings.push("has `noauto`, so it is not mounted at boot".into());
    }
    if !options.contains(&"nofail") && !options.contains(&"noauto") {
        findings.push("lacks `nofail`, so a missing disk can stop the boot".into());
    }
    if wanted.kind == Filesystem::Zfs
        && !options.iter().any(|one| one.starts_with("x-systemd.") && one.contains("=zfs"))
    {
        findings.push(
            "lacks `x-systemd.requires=zfs-import.target`, so it does not wait for the pool".into(),
        );
    }
    if let Some(option) = journal_option {
        let named = options.iter().find_map(|one| one.strip_prefix(option)).unwrap_or_default();
        let journal = Vec::from_iter(Tiers::under(&[], Some(mount), None).journal);
        if !boot::names_for_good(named, &journal)? {
            findings
                .push(format!("lacks a `{option}` with a lasting name of the journal's device"));
        }
    }
    let all = wanted.all_mount_options().unwrap_or_default();
    let listed =
        all.split(',').filter(|option| !["", "defaults", "noauto"].contains(option)).collect_vec();
    findings.extend(
        listed.iter().filter(|one| !options.contains(one)).map(|one| format!("lacks `{one}`")),
    );
    let is_stray = |option: &&&str| !listed.contains(option) && wanted.is_changed_by(option);
    findings.extend(
        options.iter().filter(is_stray).map(|one| format!("has `{one}`, which was not measured")),
    );
    Ok(findings
        .into_iter()
        .map(|finding| differs(format!("its line for {point} {finding}")))
        .collect())
}
