//! Rebuilding and scrubbing btrfs's own RAID.

use std::{fs, path::Path};

use anyhow::Result;

use crate::{
    host::{files::ignore_missing, mounts},
    stack::{
        Action, Arg, Gauge, Port, Procedure, Removal, Repair, Step, Teardown,
        nodes::filesystem::Mounted,
    },
};

fn btrfs(words: &[&str], device: Option<Port>) -> Step {
    let args = words.iter().copied().map(Arg::from).chain(device.map(Arg::Device));
    Step::run("btrfs", args.chain([Arg::MountPoint]))
}

fn last_member(Mounted { on, .. }: &Mounted) -> Port {
    on.part(on.count() - 1)
}

/// btrfs cannot be told that a disk has failed, so it is mounted anew without one.
pub fn fail(mounted: &Mounted) -> Vec<Step> {
    let gone = [Action::Unmount, Action::Wipe(last_member(mounted))].map(Step::new);
    gone.into_iter().chain(mounted.mount_again(true)).collect()
}

/// Only a healthy one is measured: what is written to a degraded one may need no rebuilding.
pub fn of(mounted: &Mounted, is_redundant: bool, is_healthy: bool) -> Repair {
    let (device, member) = (mounted.on.count(), Some(last_member(mounted)));
    let procedure = |fail, start: Step, verb| Procedure {
        fail,
        start: vec![start.undo(Removal::StopBtrfsRepair)],
        stop: vec![btrfs(&[verb, "cancel"], None)],
    };
    let replace = btrfs(&["replace", "start", "-f", "-K", &device.to_string()], member);
    Repair {
        gauge: Gauge::Btrfs { device },
        rebuild: (is_redundant && is_healthy).then(|| procedure(fail(mounted), replace, "replace")),
        scrub: is_healthy.then(|| procedure(Vec::new(), btrfs(&["scrub", "start"], None), "scrub")),
        speed_limits: Repair::ANY_SPEED,
        needs_early_failure: false,
    }
}

/// The process that runs a rebuild or a scrub would keep the filesystem from being unmounted.
pub fn stop(teardown: &Teardown) -> Result<()> {
    let point = teardown.token.mount_point();
    let Some(mount) = mounts::at(Path::new(&point))? else { return Ok(()) };
    for work in ["replace", "scrub"] {
        // It fails where there is nothing to cancel.
        teardown.run("btrfs", &[work, "cancel", &point]).ok();
    }
    let folder = mount.devices.first().and_then(mounts::btrfs_folder);
    let Some(uuid) = folder.as_deref().and_then(Path::file_name) else { return Ok(()) };
    let status = Path::new("/var/lib/btrfs").join(format!("scrub.status.{}", uuid.display()));
    if status.exists() { ignore_missing(fs::remove_file(&status), &status) } else { Ok(()) }
}
