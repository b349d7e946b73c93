//! A recipe's settings in sysfs: for now, and as udev rules for every later boot.

use itertools::Itertools;

use crate::{
    model::{Action, Step, Target},
    stack::{CACHE_TYPE, Names},
};

const RULES: &str = "/etc/udev/rules.d/99-raidsweep.rules";
const SCSI_CACHE: &str = "device/scsi_disk/*/cache_type";

/// A device's folder in sysfs. A partition has no queue of its own.
pub const SYSFS: &str = r#"sysfs() { d=/sys/class/block/$(basename "$(realpath "$1")"); [ -e "$d/partition" ] && echo "$d/.." || echo "$d"; }"#;

pub struct Setting {
    target: Target,
    attribute: String,
    value: String,
}

impl Setting {
    pub fn of(step: &Step) -> Option<Self> {
        let Action::Set { target, attribute, value } = &step.action else { return None };
        // A result folder may have come from anywhere.
        let odd = |letter: char| !letter.is_ascii_alphanumeric() && !" -_/".contains(letter);
        let [attribute, value] = [attribute, value].map(|text| text.replace(odd, "_"));
        Some(Self { target: *target, attribute, value })
    }

    pub fn command(&self, names: &Names) -> String {
        let Self { target, attribute, value } = self;
        let (devices, point) = (names.devices.of(*target), &names.mount_point);
        match target {
            Target::Members if attribute == CACHE_TYPE => format!(
                "for disk in $MEMBERS; do echo '{value}' >\"$(ls $(sysfs $disk)/{CACHE_TYPE} \
                 $(sysfs $disk)/{SCSI_CACHE} 2>/dev/null)\"; done"
            ),
            Target::Members => {
                format!("for disk in $MEMBERS; do echo '{value}' >$(sysfs $disk)/{attribute}; done")
            }
            Target::Filesystem => {
                format!("echo '{value}' >/sys/fs/btrfs/$(findmnt -no UUID {point})/{attribute}")
            }
            _ => devices
                .iter()
                .map(|one| format!("echo '{value}' >$(sysfs {one})/{attribute}"))
                .join("\n"),
        }
    }

    pub fn is_forgotten_at_each_mount(&self) -> bool {
        self.target == Target::Filesystem
    }
}

/// They match the UUID on the device, so they apply to nothing else, and end with the stack.
/// LVM keeps a volume's read-ahead itself.
pub fn udev_rules(settings: &[Setting], names: &Names) -> Vec<String> {
    let on = |target| settings.iter().filter(move |setting| setting.target == target);
    let (mut lines, mut changed) = (Vec::new(), Vec::new());
    if on(Target::Members).next().is_some() {
        lines.push("for disk in $MEMBERS; do".into());
        lines.push(r#"  case $(sysfs $disk) in */..) up=../ ;; *) up= ;; esac"#.into());
        lines.push(r#"  key='ENV{ID_FS_UUID}' id=$(blkid -p -o value -s UUID $disk)"#.into());
        // ZFS puts a partition table on a whole disk.
        lines.push(r#"  [ -n "$id" ] || key='ENV{DEVTYPE}=="disk", ENV{ID_PART_TABLE_UUID}' id=$(blkid -p -o value -s PTUUID $disk)"#.into());
        lines.push(r#"  match='ACTION=="add|change", '$key'=="'${id:?}'"'"#.into());
        lines.extend(
            member_rules(&on(Target::Members).collect_vec())
                .iter()
                .map(|rule| format!("  {}", echo(rule))),
        );
        lines.push(format!("done | sort -u >>{RULES}"));
        changed.push("$MEMBERS");
    }
    for target in settings.iter().map(|setting| setting.target).unique() {
        let set = on(target)
            .map(|one| format!(r#"ATTR{{{}}}="{}""#, one.attribute, one.value))
            .join(", ");
        for device in names.devices.of(target) {
            let (key, id) = match target {
                Target::Array | Target::Groups => (
                    "MD_UUID",
                    format!("$(mdadm --detail --export {device} | sed -n 's/^MD_UUID=//p')"),
                ),
                Target::Mappings(_) => ("DM_UUID", format!("$(cat $(sysfs {device})/dm/uuid)")),
                _ => continue,
            };
            lines.push(format!(r#"match='ACTION=="add|change", ENV{{{key}}}=="'{id}'"'"#));
            lines.push(format!("{} >>{RULES}", echo(&format!(r#"ENV{{DEVTYPE}}=="disk", {set}"#))));
            changed.push(device);
        }
    }
    if !changed.is_empty() {
        lines.insert(0, "mkdir -p /etc/udev/rules.d".into());
        // Waiting on every block device would hang on those that send no event.
        lines.push(format!(
            "if [ -e /run/udev/control ]; then udevadm control --reload; udevadm trigger \
             --action=change --settle {}; fi",
            changed.join(" ")
        ));
    }
    lines
}

fn member_rules(settings: &[&Setting]) -> Vec<String> {
    let (caches, queues): (Vec<&Setting>, Vec<_>) =
        settings.iter().partition(|setting| setting.attribute == CACHE_TYPE);
    // At once, since a volume on the disk is activated only after the rules.
    let cache = |Setting { value, .. }: &Setting| {
        [(CACHE_TYPE, CACHE_TYPE), ("device/scsi_disk", SCSI_CACHE)].map(|(test, file)| {
            format!(r#"TEST=="${{up}}{test}", ATTR{{${{up}}{file}}}="{value}""#)
        })
    };
    // One disk at a time: the queues of a controller share a lock, and a write that meets it fails.
    let writes =
        queues.iter().map(|one| format!("echo {} >%S%p/${{up}}{}", one.value, one.attribute));
    let writes = writes.collect_vec().join("; ");
    let queue = format!(r#"RUN+="$(command -v flock) /run/raidsweep.lock -c '{writes}'""#);
    caches.into_iter().flat_map(cache).chain((!queues.is_empty()).then_some(queue)).collect()
}

/// The command that prints a rule, after the `match` in force.
fn echo(rule: &str) -> String {
    format!(r#"echo "$match, {}""#, rule.replace('"', r#"\""#))
}
