//! A stack's steps as lines for the shell.

use itertools::Itertools;

use crate::{
    host::sysfs,
    model::{Site, Size, shell_word},
    stack::{Action, CACHE_TYPE, Class, Names, Port, Production, Stack, Step},
};

pub struct Commands {
    pub build: Vec<String>,
    /// What the nodes and the settings need besides.
    pub nodes: Production,
}

/// A step that writes to sysfs.
struct SysfsWrite<'a> {
    port: Port,
    attribute: &'a str,
    value: &'a str,
}

impl Commands {
    /// The filesystem is mounted last, so that an undo cannot take files of the user's with it.
    pub fn of(stack: &Stack, site: &Site, disks: &[String]) -> Result<Self, String> {
        let names = stack.names_at(site, disks.to_vec());
        let (mut nodes, mut steps) = (stack.production(site, &names), stack.steps_at(site)?);
        steps.retain(|step| !step.test_only);
        let is_mount = |step: &Step| matches!(step.action, Action::Mount { .. });
        let (before, after) =
            steps.split_at(steps.iter().position(is_mount).unwrap_or(steps.len()));
        let settings = steps.iter().filter_map(SysfsWrite::of).collect_vec();

        let mut build = nodes.preparation.clone();
        if !stack.filesystem.kind.is_raw() {
            build.push(format!("make_folder {}", site.mount));
        }
        build.extend(before.iter().flat_map(|step| lines(step, &names)));
        build.extend(nodes.fstab.clone());
        build.extend(udev_rules(&settings, &names));
        build.extend(nodes.persistence.iter().unique().cloned());
        build.push(format!("reload_entries {}", names.devices.all().join(" ")));
        build.extend(after.iter().flat_map(|step| lines(step, &names)));

        nodes.undo.splice(0..0, after.first().map(|_| format!("umount {}", site.mount)));
        if !settings.is_empty() {
            nodes.functions.push(include_str!("settings.sh"));
            nodes.undo.push("restore_settings".into());
        }
        nodes.checks.extend(
            stack
                .filesystem
                .read_ahead
                .filter(|size| *size < Size::mib(4))
                .map(|_| "check_tuned".into()),
        );
        if settings.iter().any(|setting| setting.port == Port::MOUNTED) {
            nodes
                .warnings
                .push("btrfs forgets its read-ahead, so set it again after each mount.".into());
        }
        Ok(Self { build, nodes })
    }
}

impl<'a> SysfsWrite<'a> {
    fn of(step: &'a Step) -> Option<Self> {
        let Action::Set { port, attribute, value } = &step.action else { return None };
        Some(Self { port: *port, attribute, value })
    }

    fn call(&self, function: &str, names: &Names) -> String {
        let devices = match self.port {
            Port::MOUNTED => names.mount_point.clone(),
            port => names.devices.of(port).join(" "),
        };
        format!("{function} {} {} {devices}", self.attribute, shell_word(self.value))
    }
}

fn lines(step: &Step, names: &Names) -> Vec<String> {
    if let Some(setting) = SysfsWrite::of(step) {
        let is_own = setting.port == Port::MOUNTED;
        return vec![setting.call(if is_own { "set_in_btrfs" } else { "set_in_sysfs" }, names)];
    }
    if let Action::Attach { backing, cache } = step.action {
        let [backing, cache] = [backing, cache].map(|port| names.devices.of(port).join(" "));
        return vec![format!("attach_bcache {backing} {cache}")];
    }
    let condition =
        step.needs_parameter.map(|name| format!("if_exists {} ", sysfs::parameter(name).display()));
    let line = names.line(&step.action).map(|line| condition.unwrap_or_default() + &line);
    let awaited = step.action.new_array().map(|name| format!("await_array {}", name.production));
    line.into_iter().chain(awaited).collect()
}

/// LVM keeps a volume's read-ahead itself, and btrfs's cannot be kept.
fn udev_rules(settings: &[SysfsWrite], names: &Names) -> Vec<String> {
    let disks = names.devices.of(Port::MEMBERS).join(" ");
    let (mut lines, mut queue) = (Vec::new(), Vec::new());
    for setting @ SysfsWrite { port, attribute, value } in settings {
        match port.class {
            Class::Disk if *attribute == CACHE_TYPE => {
                lines.push(format!("keep_write_cache {} {disks}", shell_word(value)))
            }
            Class::Disk => queue.push(format!("{attribute}={value}")),
            Class::Array | Class::Bcache | Class::Mapping => {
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
