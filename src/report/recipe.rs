//! How to build a configuration for production, rendered from the steps that were measured.

use itertools::Itertools;
use serde::Serialize;

use crate::{
    model::{
        Action, Arg, Axis, Bitmap, Filesystem, Level, Machine, Phase, Step, Target, Trial,
        spelling::{counted, printable},
    },
    stack::{CACHE_TYPE, Names, Purpose, Spec, shell_word},
};

const RULES: &str = "/etc/udev/rules.d/99-raidsweep.rules";
const ARRAY: &str = "/dev/md/data";
const MOUNT_POINT: &str = "/srv/data";

const RISKY_OPTIONS: [(&[&str], &str); 4] = [
    (
        &["nobarrier", "barrier=0", "barrier=none", "fsync_mode=nobarrier"],
        "a power cut can corrupt the filesystem, unless every write cache has a battery",
    ),
    (&["data=writeback"], "after a crash, files can hold stale data"),
    (&["nointegrity"], "nothing is journalled, so a crash can corrupt the filesystem"),
    (&["nodatacow", "nodatasum"], "data has no checksums"),
];

#[derive(Serialize)]
pub struct Recipe {
    /// For sh, as root.
    pub script: String,
    /// The choices that trade safety for speed.
    pub warnings: Vec<String>,
}

impl Recipe {
    /// `None` where nothing was built.
    pub fn of(trial: &Trial, machine: Option<&Machine>) -> Option<Self> {
        let spec = Spec::of(&trial.configuration).filter(|_| !trial.steps.is_empty())?;
        let names = Names {
            members: vec!["${MEMBERS:?}".into()],
            new_array: ARRAY.into(),
            array: Some(ARRAY.into()),
            volume: Some("/dev/data/data".into()),
            mount_point: MOUNT_POINT.into(),
        };
        let mut lines = vec![format!(
            "# Set MEMBERS to {}. Everything there will be lost.",
            counted(spec.members as usize, "disk")
        )];
        let own = trial.configuration.iter().filter(|(axis, _)| matches!(axis, Axis::Param(_)));
        lines.extend(own.map(|(axis, value)| {
            printable(&format!("# First do what your hook does for {axis} = {value}."))
        }));
        lines.push("set -e".into());
        let steps = trial.steps.iter().filter(|step| !step.test_only);
        lines.extend(steps.clone().flat_map(|step| commands(step, &names)));
        let cache = machine.and_then(|machine| machine.disks.first()?.cache_attribute.as_deref());
        let tuning = steps.flat_map(|step| tune(step, cache)).collect_vec();
        if tuning.iter().any(|line| line.contains(RULES)) {
            lines.extend(tuning);
            lines.push(
                "udevadm control --reload && udevadm trigger --subsystem-match=block --settle"
                    .into(),
            );
        } else {
            lines.extend(tuning);
        }
        Some(Self { script: lines.join("\n"), warnings: warnings(&spec) })
    }
}

fn commands(step: &Step, names: &Names) -> Vec<String> {
    let Action::Run { program, args } = &step.action else { return Vec::new() };
    let command =
        format!("{} {}", shell_word(program), names.words(args, Purpose::Recipe).join(" "));
    let (Phase::Mount, [_, kind, _, options, device @ Arg::Device(_), _]) = (step.phase, &args[..])
    else {
        return vec![command];
    };
    let word = |arg: &Arg| names.words(std::slice::from_ref(arg), Purpose::Recipe).concat();
    let (kind, options, device) = (word(kind), word(options), word(device));
    vec![
        format!("mkdir -p {MOUNT_POINT}"),
        command,
        format!(
            "echo UUID=$(blkid -o value -s UUID {device}) {MOUNT_POINT} {kind} {options} 0 2 \
             >>/etc/fstab"
        ),
    ]
}

/// A udev rule, so that the setting outlives a reboot.
fn tune(step: &Step, cache_attribute: Option<&str>) -> Vec<String> {
    let Action::Set { target, attribute, value } = &step.action else { return Vec::new() };
    let attribute = match cache_attribute {
        Some(CACHE_TYPE) => attribute,
        _ if attribute == CACHE_TYPE => "device/scsi_disk/*/cache_type",
        _ => attribute,
    };
    // A result folder may have come from anywhere.
    let plain = |text: &str| {
        text.replace(
            |letter: char| !letter.is_ascii_alphanumeric() && !" -_/*".contains(letter),
            "_",
        )
    };
    let (attribute, value) = (plain(attribute), plain(value));
    let rule = |key: &str, name: &str| {
        format!(
            r#"echo 'ACTION=="add|change", ENV{{DEVTYPE}}=="disk", ENV{{{key}}}=="{name}", ATTR{{{attribute}}}="{value}"' >>{RULES}"#
        )
    };
    match target {
        Target::Array => vec![rule("MD_DEVNAME", "data")],
        Target::Volume => vec![rule("DM_NAME", "data-data")],
        Target::Members | Target::LastMember => vec![
            "for disk in $MEMBERS; do".into(),
            r#"  serial=$(udevadm info --query=property "$disk" | sed -n 's/^ID_SERIAL=//p')"#
                .into(),
            format!("  {}", rule("ID_SERIAL", r#"'"${serial:?}"'"#)),
            "done".into(),
        ],
        Target::Btrfs => vec![
            "# btrfs forgets this at each mount.".into(),
            format!(
                "echo '{value}' >/sys/fs/btrfs/$(findmnt -no UUID {MOUNT_POINT})/'{attribute}'"
            ),
        ],
    }
}

fn warnings(spec: &Spec) -> Vec<String> {
    let mut warnings = Vec::new();
    if spec.members > 1 && !spec.level.is_redundant() {
        let name = if spec.level == Level::Raid0 { "RAID0" } else { "Striped LVM" };
        warnings.push(format!("{name} has no redundancy: one failed disk loses everything."));
    }
    if spec.bitmap == Some(Bitmap::None) {
        warnings.push(
            "With no bitmap, every crash means a resync of the whole array. Sweep `bitmap: \
             [none, internal]` to see what one costs."
                .into(),
        );
    }
    if spec.filesystem == Filesystem::Ext2 || spec.mkfs_options.contains("^has_journal") {
        warnings
            .push("Without a journal, every crash means a full fsck, and can lose files.".into());
    }
    for option in spec.mount_options.split(',') {
        let risk = RISKY_OPTIONS.iter().find(|(options, _)| options.contains(&option));
        warnings
            .extend(risk.map(|(_, risk)| format!("`{option}` trades safety for speed: {risk}.")));
    }
    warnings
}
