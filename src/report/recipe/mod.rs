//! How to build a configuration for production: the steps that were measured, less those that
//! only served the test, and what makes the stack come back the same after a reboot.

mod settings;

use itertools::Itertools;
use serde::Serialize;

use self::settings::Setting;
use crate::{
    model::{
        Action, Arg, Axis, Encryption, Filesystem, Level, Size, Step, Token, Trial,
        spelling::{counted, printable},
    },
    stack::{self, Names, Purpose, Spec, Stack},
};

const GUARD: &str = r#"[ -z "$(wipefs ${MEMBERS:?} || echo unreadable)" ] || { echo 'These disks hold data.' >&2; exit 3; }"#;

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
    /// The text of build.sh, which takes the disks as arguments and checks them first.
    #[serde(skip)]
    pub program: String,
}

impl Recipe {
    /// `None` where nothing was built.
    pub fn of(trial: &Trial) -> Option<Self> {
        let spec = Spec::of(&trial.configuration).filter(|_| !trial.steps.is_empty())?;
        let spec = spec.for_production();
        let stack = Stack::of(&spec);
        let is_encrypted_apart = spec.encryption == Encryption::Luks && spec.level == Level::None;
        let needs_parts = spec.has_own_raid() || spec.groups > 1 || is_encrypted_apart;
        let names = Names::in_production(&stack, needs_parts);
        let production = stack.production(&names);
        let mut steps = stack.steps(Token::NIL, Size(0)).ok()?;
        steps.retain(|step| !step.test_only);
        let settings = steps.iter().filter_map(Setting::of).collect_vec();

        let own = trial.configuration.iter().filter(|(axis, _)| matches!(axis, Axis::Param(_)));
        let hooks = own.map(|(axis, value)| {
            printable(&format!("# First do what your hook does for {axis} = {value}.")) + "\n"
        });
        let hooks = hooks.collect::<String>();
        let mut lines = Vec::from_iter((!settings.is_empty()).then(|| settings::SYSFS.into()));
        lines.extend(needs_parts.then(|| "set -- $MEMBERS".into()));
        lines.extend(production.preparation);
        lines.extend(steps.iter().flat_map(|step| commands(step, &names)));
        lines.extend(settings::udev_rules(&settings, &names));
        lines.extend(production.persistence);
        let (body, disks) = (lines.join("\n"), counted(spec.members as usize, "disk"));

        let mut warnings = [production.warnings, warnings(&spec)].concat();
        if settings.iter().any(Setting::is_forgotten_at_each_mount) {
            warnings.push("btrfs forgets its read-ahead, so set it again after each mount.".into());
        }
        let programs = stack::needs(&spec).programs.iter().map(|(program, _)| program).join(" ");
        let (count, usage) =
            (spec.members, (1..=spec.members).map(|n| format!("DISK{n}")).join(" "));
        let guard = include_str!("guard.sh").split_once('\n')?.1;
        Some(Self {
            script: format!("# Set MEMBERS to {disks}.\n{hooks}set -e\n{GUARD}\n{body}"),
            program: format!(
                "#!/bin/sh\n# Builds the stack that raidsweep recommends, on {disks}.\n{}{hooks}\
                 set -eu\nCOUNT={count} PROGRAMS='{programs}' USAGE='{usage}'\n\n{guard}\n{body}\n",
                warnings.iter().map(|warning| format!("# {}\n", printable(warning))).join(""),
            ),
            warnings,
        })
    }
}

fn commands(step: &Step, names: &Names) -> Vec<String> {
    let word = |arg: &Arg| names.word(arg, Purpose::Recipe);
    let setting = Setting::of(step).map(|setting| setting.command(names));
    let mut lines = Vec::from_iter(setting.or_else(|| names.line(&step.action, Purpose::Recipe)));
    match &step.action {
        // On a busy machine mdadm stops waiting before udev has made the link.
        Action::Run { args, .. } => {
            let arrays = args.iter().filter(|arg| arg.is_new_array());
            lines.extend(arrays.map(|array| format!("[ -e {} ] || udevadm settle", word(array))));
        }
        Action::Mount { device, filesystem, options } => {
            let (point, options) = (&names.mount_point, word(options));
            let first = names.devices.of(*device).first().cloned().unwrap_or_default();
            let (source, pass) = match filesystem {
                Filesystem::Zfs => (names.pool.clone(), 0),
                _ => (format!("UUID=$(blkid -p -o value -s UUID {first})"), 2),
            };
            lines.insert(0, format!("mkdir -p {point}"));
            lines.push(format!(
                "echo {source} {point} {filesystem} {options} 0 {pass} >>/etc/fstab"
            ));
        }
        _ => {}
    }
    lines
}

fn warnings(spec: &Spec) -> Vec<String> {
    let mut warnings = Vec::new();
    if spec.members > 1 && !spec.level.is_redundant() {
        let name = if spec.level == Level::Raid0 { "RAID0" } else { "Striped LVM" };
        warnings.push(format!("{name} has no redundancy: one failed disk loses everything."));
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
