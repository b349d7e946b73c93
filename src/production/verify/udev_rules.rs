//! Whether a setting in sysfs will be made again at the next boot.

use itertools::Itertools;

use crate::{
    host::boot,
    stack::{Action, Class, Mismatch, Standing, Step},
};

/// A rule counts if it gives the value, and matches this device's UUID, or else neither a UUID nor
/// one name of the kernel's, which can be another device's at the next boot.
pub fn mismatches(standing: &Standing, step: &Step) -> Vec<Mismatch> {
    let Action::Set { port, attribute, value } = &step.action else { return Vec::new() };
    if matches!(port.class, Class::Volume | Class::Filesystem) {
        return Vec::new();
    }
    let is_given = |rule: &String| {
        let writes = |command: &str| {
            command.contains(&format!("echo {value} >")) && command.contains(attribute)
        };
        rule.contains(&format!("{attribute}}}=\"{value}\"")) || rule.split(';').any(writes)
    };
    let rules = boot::udev_rules().into_iter().filter(is_given).collect_vec();
    let mut unkept = Vec::new();
    for device in standing.devices.of(*port) {
        let own = ["md/uuid", "dm/uuid"].iter().filter_map(|file| device.text(file));
        let tags = [device, &device.whole_disk()].map(|one| boot::probe(one).unwrap_or_default());
        let tags =
            tags.iter().flatten().filter(|(key, _)| ["UUID", "PTUUID"].contains(&key.as_str()));
        let plain = |text: &str| text.replace([':', '-'], "");
        let uuids =
            own.chain(tags.map(|(_, uuid)| uuid.clone())).map(|uuid| plain(&uuid)).collect_vec();
        let applies = |rule: &String| {
            let name = rule.split("KERNEL==\"").nth(1).and_then(|rest| rest.split('"').next());
            let is_general =
                !rule.contains("UUID}") && name.is_none_or(|name| name.contains(['*', '?', '[']));
            is_general || uuids.iter().any(|uuid| plain(rule).contains(uuid))
        };
        if !rules.iter().any(applies) {
            let finding = format!("no rule in /etc/udev/rules.d sets it to {value} at boot");
            unkept.push(Mismatch::new(format!("{attribute} of {}", device.whole_disk()), finding));
        }
    }
    unkept
}
