//! How to build a configuration for production: the steps that were measured, less those that
//! only served the test, and what makes the stack come back the same after a reboot.

mod settings;

use itertools::Itertools;
use serde::Serialize;

use self::settings::Setting;
use crate::{
    model::{
        Action, Arg, Axis, Bitmap, Filesystem, Level, Size, Step, Target, Token, Trial, Undo,
        spelling::{counted, printable},
    },
    stack::{self, Names, Purpose, Spec, Stack},
};

const ARRAY: &str = "/dev/md/data";
const MOUNT_POINT: &str = "/srv/data";

const GUARD: &str = r#"[ -z "$(wipefs ${MEMBERS:?} || echo unreadable)" ] || { echo 'These disks hold data.' >&2; exit 3; }"#;
const REGISTER_ARRAY: [&str; 3] = [
    "conf=/etc/mdadm/mdadm.conf; [ -d /etc/mdadm ] || conf=/etc/mdadm.conf",
    "mdadm --detail --brief /dev/md/data >>$conf",
    "{ update-initramfs -u || dracut --force || mkinitcpio -P; } 2>/dev/null ||
    echo 'Refresh the initramfs, or the array may get another name at boot.' >&2",
];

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
        let mut steps = Stack::of(&spec).steps(Token::NIL, Size(0)).ok()?;
        steps.retain(|step| !step.test_only);
        let settings = steps.iter().filter_map(Setting::of).collect_vec();

        let own = trial.configuration.iter().filter(|(axis, _)| matches!(axis, Axis::Param(_)));
        let hooks = own.map(|(axis, value)| {
            printable(&format!("# First do what your hook does for {axis} = {value}.")) + "\n"
        });
        let hooks = hooks.collect::<String>();
        let mut lines = Vec::from_iter((!settings.is_empty()).then(|| settings::SYSFS.into()));
        lines.extend(steps.iter().flat_map(commands));
        lines.extend(settings::udev_rules(&settings));
        if spec.level != Level::None {
            lines.extend(REGISTER_ARRAY.map(String::from));
        }
        let (body, disks) = (lines.join("\n"), counted(spec.members as usize, "disk"));

        let mut warnings = warnings(&spec);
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

fn commands(step: &Step) -> Vec<String> {
    let devices = [
        (Target::Members, "${MEMBERS:?}"),
        (Target::Array, ARRAY),
        (Target::Volume, "/dev/data/data"),
    ];
    let names = Names {
        devices: devices.map(|(target, name)| (target, vec![name.into()])).into_iter().collect(),
        new_array: ARRAY.into(),
        mount_point: MOUNT_POINT.into(),
    };
    let setting = Setting::of(step).map(|setting| setting.command(&names));
    let mut lines = Vec::from_iter(setting.or_else(|| names.line(&step.action, Purpose::Recipe)));
    // On a busy machine mdadm stops waiting before udev has made the link.
    if step.undo.contains(&Undo::StopArray) {
        lines.push(format!("[ -e {ARRAY} ] || udevadm settle"));
    }
    if let Action::Mount { device, filesystem, options } = &step.action {
        let [device, options] =
            [&Arg::Device(*device), options].map(|arg| names.word(arg, Purpose::Recipe));
        lines.insert(0, format!("mkdir -p {MOUNT_POINT}"));
        lines.push(format!(
            "echo UUID=$(blkid -p -o value -s UUID {device}) {MOUNT_POINT} {filesystem} {options} \
             0 2 >>/etc/fstab"
        ));
    }
    lines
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
