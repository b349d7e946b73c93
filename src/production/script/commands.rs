//! A stack's steps as lines for the shell.

use itertools::Itertools;

use crate::{
    model::{Action, Arg, Filesystem, Site, Size, Step, Target, Token},
    stack::{CACHE_TYPE, Names, Production, Purpose, Spec, Stack, shell_word},
};

/// The boot waits for the mount, so that no service starts on an empty folder, but goes on without it.
const AT_BOOT: &str = "nofail,x-systemd.before=local-fs.target";
/// The same for disks on the network, which comes up only after the local filesystems.
const AT_BOOT_ON_NETWORK: &str = "nofail,x-systemd.before=remote-fs.target";
/// Nothing else orders a mount from fstab after the import of its pool.
const AFTER_IMPORT: &str = "x-systemd.requires=zfs-import.target";

pub struct Commands {
    pub build: Vec<String>,
    /// What the layers and the settings need besides.
    pub layers: Production,
}

/// A step that writes to sysfs.
struct Setting<'a> {
    target: Target,
    attribute: &'a str,
    value: &'a str,
}

impl Commands {
    /// The filesystem is mounted last, so that an undo cannot take files of the user's with it.
    pub fn of(spec: &Spec, site: &Site, disks: &[String]) -> Result<Self, String> {
        let stack = Stack::of(spec);
        let names = Names::in_production(&stack, site, disks);
        let mut layers = stack.production(&names);
        let mut steps = stack.steps(Token::NIL, Size(0))?;
        steps.retain(|step| !step.test_only);
        let is_mount = |step: &Step| matches!(step.action, Action::Mount { .. });
        let (before, after) =
            steps.split_at(steps.iter().position(is_mount).unwrap_or(steps.len()));
        let settings = steps.iter().filter_map(Setting::of).collect_vec();

        let mut build = layers.preparation.clone();
        if spec.filesystem != Filesystem::None {
            build.push(format!("make_folder {}", site.mount));
        }
        build.extend(before.iter().flat_map(|step| lines(step, &names)));
        build.extend(after.first().and_then(|step| fstab_entry(step, &names)));
        build.extend(udev_rules(&settings, &names));
        build.extend(layers.persistence.clone());
        build.push(format!("reload_entries {}", names.devices.all().join(" ")));
        build.extend(after.iter().flat_map(|step| lines(step, &names)));

        layers.undo.splice(0..0, after.first().map(|_| format!("umount {}", site.mount)));
        if !settings.is_empty() {
            layers.functions.push(include_str!("settings.sh"));
            layers.undo.push("restore_settings".into());
        }
        layers.checks.extend(
            spec.read_ahead.filter(|size| *size < Size::mib(4)).map(|_| "check_tuned".into()),
        );
        if settings.iter().any(|setting| setting.target == Target::Filesystem) {
            layers
                .warnings
                .push("btrfs forgets its read-ahead, so set it again after each mount.".into());
        }
        Ok(Self { build, layers })
    }
}

impl<'a> Setting<'a> {
    fn of(step: &'a Step) -> Option<Self> {
        let Action::Set { target, attribute, value } = &step.action else { return None };
        Some(Self { target: *target, attribute, value })
    }

    fn call(&self, function: &str, names: &Names) -> String {
        let devices = match self.target {
            Target::Filesystem => names.mount_point.clone(),
            target => names.devices.of(target).join(" "),
        };
        format!("{function} {} {} {devices}", self.attribute, shell_word(self.value))
    }
}

fn lines(step: &Step, names: &Names) -> Vec<String> {
    if let Some(setting) = Setting::of(step) {
        let is_own = setting.target == Target::Filesystem;
        return vec![setting.call(if is_own { "set_in_btrfs" } else { "set_in_sysfs" }, names)];
    }
    let mut lines = Vec::from_iter(names.line(&step.action, Purpose::Production));
    if let Action::Run { args, .. } = &step.action {
        let arrays = args.iter().filter(|arg| arg.is_new_array());
        lines.extend(
            arrays.map(|array| format!("await_array {}", names.word(array, Purpose::Production))),
        );
    }
    lines
}

fn fstab_entry(step: &Step, names: &Names) -> Option<String> {
    let Action::Mount { device, filesystem, options } = &step.action else { return None };
    let (Arg::Text(own) | Arg::Either { production: Some(own), .. }) = options else { return None };
    let mut options = own.split(',').filter(|option| *option != "noauto").collect_vec();
    options.push(if options.contains(&"_netdev") { AT_BOOT_ON_NETWORK } else { AT_BOOT });
    let mut source = names.devices.of(*device).first()?;
    if *filesystem == Filesystem::Zfs {
        source = &names.pool;
        options.push(AFTER_IMPORT);
    }
    // The others have no fsck that does anything at boot.
    let pass = if matches!(filesystem, Filesystem::Xfs | Filesystem::Btrfs | Filesystem::Zfs) {
        0
    } else {
        2
    };
    let options = shell_word(&options.join(",")).into_owned();
    Some(format!("add_to_fstab {source} {} {filesystem} {options} {pass}", names.mount_point))
}

/// LVM keeps a volume's read-ahead itself, and btrfs's cannot be kept.
fn udev_rules(settings: &[Setting], names: &Names) -> Vec<String> {
    let disks = names.devices.of(Target::Members).join(" ");
    let (mut lines, mut queue) = (Vec::new(), Vec::new());
    for setting @ Setting { target, attribute, value } in settings {
        match target {
            Target::Members if *attribute == CACHE_TYPE => {
                lines.push(format!("keep_write_cache {} {disks}", shell_word(value)))
            }
            Target::Members => queue.push(format!("{attribute}={value}")),
            Target::Array | Target::Groups | Target::Mappings(_) => {
                lines.push(setting.call("keep_setting", names))
            }
            _ => {}
        }
    }
    if !queue.is_empty() {
        lines.push(format!("keep_queue_settings {} {disks}", shell_word(&queue.join(" "))));
    }
    lines
}
