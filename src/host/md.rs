//! The state of an md array. Its node is never opened, since that can create an empty array.

use std::fs;

use super::BlockDevice;
use crate::model::Size;

pub fn is_array(device: &BlockDevice) -> bool {
    device.sysfs().join("md").exists()
}

/// `sync_action` alone reads `idle` while work is asked for but not yet begun.
pub fn is_syncing(array: &BlockDevice) -> bool {
    let differs = |attribute, quiet| array.text(attribute).is_some_and(|text| text != quiet);
    let redundant = array.text("md/sync_action").is_some();
    redundant
        && (differs("md/sync_action", "idle")
            || differs("md/sync_completed", "none")
            || differs("md/resync_start", "none") && missing_members(array) == 0)
}

pub fn is_rebuilding(array: &BlockDevice) -> bool {
    progress(array).is_some() && missing_members(array) > 0
}

pub fn missing_members(array: &BlockDevice) -> u64 {
    array.count("md/degraded").unwrap_or(0)
}

/// The devices under this one. An array's are in the order of their slots.
pub fn ordered_slaves(device: &BlockDevice) -> Vec<BlockDevice> {
    let mut members = device.slaves();
    members.sort_by_key(|member| device.count(&format!("md/dev-{}/slot", member.name())));
    members
}

pub fn faulty_members(array: &BlockDevice) -> Vec<BlockDevice> {
    let mut members = array.slaves();
    members.retain(|member| {
        let state = array.text(&format!("md/dev-{}/state", member.name()));
        state.is_some_and(|state| state.contains("faulty") || state.contains("write_error"))
    });
    members
}

/// How far a sync or rebuild has come, and how far it has to go. `md/sync_completed` moves in
/// steps too coarse for a rate, so this reads /proc/mdstat.
pub fn progress(array: &BlockDevice) -> Option<(Size, Size)> {
    progress_in(&fs::read_to_string("/proc/mdstat").ok()?, array.name())
}

fn progress_in(mdstat: &str, name: &str) -> Option<(Size, Size)> {
    let (_, section) = mdstat.split_once(&format!("\n{name} : "))?;
    let mut details = section.lines().skip(1).take_while(|line| line.starts_with(' '));
    let (_, counts) = details.find_map(|line| line.split_once("% ("))?;
    let (done, total) = counts.split_once(')')?.0.split_once('/')?;
    Some((Size::kib(done.parse().ok()?), Size::kib(total.parse().ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_belongs_to_its_own_array() {
        let mdstat = "Personalities : [raid1]\n\
            md1 : active raid1 a[0] b[1]\n      900 blocks [2/2] [UU]\n      \n\
            md12 : active raid1 c[0] d[2]\n      800 blocks [2/1] [U_]\n      \
            [==>.....]  recovery = 25.0% (200/800) finish=0.1min speed=9K/sec\n";
        assert_eq!(progress_in(mdstat, "md12"), Some((Size::kib(200), Size::kib(800))));
        assert_eq!(progress_in(mdstat, "md1"), None);
    }
}
