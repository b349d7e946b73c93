//! Undoes what the journal says that a trial did, and nothing else.

use std::{
    fs,
    io::ErrorKind,
    os::unix::fs::FileTypeExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Error, Result, ensure};
use itertools::Itertools;

use super::{
    journal::{Journal, Pending},
    live::LiveStack,
    read_back::{selected, setting_of},
};
use crate::{
    host::{BlockDevice, Program, machine, mounts, signals, udev},
    model::{Token, Undo, refuse},
    scratch::{self, Explanation, Scratch},
    stack::CACHE_TYPE,
};

/// For a process that is still dying, or for udev's probe, to let go.
const PATIENCE: Duration = Duration::from_secs(10);

/// An error leaves the trial open in the journal, for `clean` to try again. What is returned
/// went wrong too, but trying again would not help.
pub fn tear_down(
    journal: &mut Journal,
    members: &[Scratch],
    limit: Duration,
) -> Result<Vec<Error>> {
    let Some(trial) = journal.entries.trial.clone() else { return Ok(Vec::new()) };
    let used = members.iter().filter(|one| trial.marks.contains(&one.member().mark)).collect_vec();
    let live = LiveStack { token: trial.token, members: &used };
    let run = |program: &str, args: &[&str]| {
        Program::new(program, args).limit(limit).uninterruptible().run().map(drop)
    };
    let is_due = |undo: Undo| trial.pending.iter().any(|pending| pending.undo == undo);
    let mut troubles = Vec::new();

    // Settings go back first, so that a stack that will not come down does not keep them changed.
    let same_boot = journal.entries.boot_id == machine::boot_id()?;
    for pending in trial.pending.iter().rev() {
        troubles.extend(restore(pending, live, same_boot).into_iter().filter_map(Result::err));
    }
    if let Some(folder) = &trial.work_folder {
        signals::retry(PATIENCE, || ignore_missing(fs::remove_dir_all(folder), folder))?;
    }
    if is_due(Undo::Unmount) {
        let point = live.mount_point();
        let unmount =
            || mounts::at(&point)?.map_or(Ok(()), |_| run("umount", &[&point.to_string_lossy()]));
        signals::retry(PATIENCE, unmount)?;
        // This also detaches any copy of the mount in another namespace.
        ignore_missing(fs::remove_dir(&point), &point)?;
    }
    if is_due(Undo::RemoveVolume) {
        if let Some(volume) = live.volume() {
            require_our_contents(&volume)?;
            signals::retry(PATIENCE, || run("dmsetup", &["remove", &trial.token.volume_name()]))?;
        }
        // Without udev, LVM made these links itself.
        let links = Path::new("/dev").join(trial.token.name());
        ignore_missing(fs::remove_dir_all(&links), &links)?;
    }
    if is_due(Undo::StopArray) {
        for array in live.arrays() {
            // Left there, the signature would show up in the next array made of these disks.
            if require_our_contents(&array)? {
                run("wipefs", &["--all", &array.to_string()]).ok();
            }
        }
        // udev probes what was written, and opening a stopping array's node makes an empty array.
        udev::settle();
    }
    // Until the superblocks are gone, udev would assemble the array again.
    let quiet = udev::keep_away(&live.devices())?;
    if is_due(Undo::StopArray) {
        signals::retry(PATIENCE, || {
            live.arrays()
                .iter()
                .try_for_each(|array| run("mdadm", &["--stop", &array.to_string()]))?;
            ensure!(live.arrays().is_empty(), "the array is still there after mdadm --stop");
            Ok(())
        })?;
        remove_array_names(Path::new(&live.names().new_array))?;
    }
    if is_due(Undo::RenewMarks) {
        let explanation = Explanation { token: trial.token, signed: trial.signed };
        troubles.extend(scratch::renew(&used, explanation, || journal.set_signed(false))?);
    }
    drop(quiet);
    journal.entries.trial = None;
    journal.save()?;
    Ok(troubles)
}

/// Without udev, mdadm makes a link and a node itself, and leaves them.
fn remove_array_names(link: &Path) -> Result<()> {
    let is_dead = |node: &PathBuf| {
        let is_device = fs::metadata(node).is_ok_and(|file| file.file_type().is_block_device());
        is_device && BlockDevice::at(node).is_err()
    };
    if let Some(node) = link.canonicalize().ok().filter(is_dead) {
        ignore_missing(fs::remove_file(&node), &node)?;
    }
    ignore_missing(fs::remove_file(link), link)
}

/// Says whether there is a signature. After a crash, someone may have put our array to use.
fn require_our_contents(device: &BlockDevice) -> Result<bool> {
    let signatures = scratch::signatures(&[device]).unwrap_or_default();
    let foreign = signatures.iter().find(|signature| {
        signature.kind != "LVM2_member"
            && !signature.uuid.iter().chain(&signature.label).any(|text| Token::is_any(text))
    });
    match foreign {
        Some(foreign) => Err(refuse!(
            "{device} holds {foreign}, which raidsweep did not make. If that is not needed, run \
             `wipefs --all {device}` and then `raidsweep clean`"
        )),
        None => Ok(!signatures.is_empty()),
    }
}

fn restore(pending: &Pending, live: LiveStack, same_boot: bool) -> Vec<Result<()>> {
    // Of these settings, only a drive's own outlives a reboot.
    let Undo::Restore(attribute) = &pending.undo else { return Vec::new() };
    let due = pending.saved.iter().filter(|_| same_boot || attribute == CACHE_TYPE);
    let restore = |(mark, value): &(uuid::Uuid, String)| {
        let Some(member) = live.members.iter().find(|member| member.member().mark == *mark) else {
            return Ok(());
        };
        member.confirm_identity()?;
        let (disk, file) = setting_of(member.device(), attribute);
        if selected(&disk.read(&file)?) == *value { Ok(()) } else { disk.write(&file, value) }
    };
    due.map(restore).collect()
}

fn ignore_missing(outcome: std::io::Result<()>, path: &Path) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}
