//! Undoes what the journal says that a trial did, from the last entry to the first, and nothing
//! else. Every undo may be repeated, so a teardown that is cut short is simply done again.

use std::{
    fs::{self, File},
    io::ErrorKind,
    os::unix::fs::FileTypeExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Error, Result, anyhow, ensure};
use itertools::Itertools;

use super::{
    Event,
    absent::{self, Lost},
    journal::{Journal, OpenTrial, Pending},
    live::LiveStack,
    writeback::{self, Patience},
};
use crate::{
    host::{BlockDevice, Program, machine, mounts, udev, zfs},
    model::{Target, Tracks, Undo, refuse},
    scratch::{Doubt, Proof, Scratch, Thing},
    stack::{CACHE_TYPE, Setting},
};

/// A `timeout` that is meant for workloads must not cut an unmount short.
const SHORTEST_LIMIT: Duration = Duration::from_secs(60);

/// An error leaves the trial open in the journal, for `clean` to try again. What is returned
/// went wrong too, but trying again would not help. Members that have gone leave `members`.
pub fn tear_down(
    journal: &mut Journal,
    members: &mut Vec<Scratch>,
    limit: Duration,
    tell: &mut dyn FnMut(Event),
) -> Result<Vec<Error>> {
    let lost = absent::gather(journal, members)?;
    let mut troubles = Vec::new();
    if let Some(trial) = journal.entries.trial.clone() {
        let used = members.iter().filter(|one| trial.marks.contains(&one.member().mark));
        let used = used.collect_vec();
        let disks = used.iter().map(|member| member.device().clone()).collect_vec();
        troubles = writeback::attend(&disks, tell, |patience| {
            let teardown = Teardown {
                live: LiveStack { token: trial.token, members: &used },
                lost: &lost,
                journal,
                patience,
                limit: limit.max(SHORTEST_LIMIT),
                quiet: Vec::new(),
                troubles: Vec::new(),
            };
            teardown.run(&trial)
        })?;
    }
    for lost in lost {
        troubles.extend(lost.settle(journal)?);
    }
    journal.entries.members = members.iter().map(Scratch::entry).collect();
    journal.entries.trial = None;
    journal.save()?;
    Ok(troubles)
}

struct Teardown<'a> {
    live: LiveStack<'a>,
    lost: &'a [Lost],
    journal: &'a mut Journal,
    patience: &'a Patience,
    limit: Duration,
    /// Locks that keep udev off the members.
    quiet: Vec<File>,
    troubles: Vec<Error>,
}

impl Teardown<'_> {
    fn run(mut self, trial: &OpenTrial) -> Result<Vec<Error>> {
        let mut outcome = trial.work_folder.as_ref().map_or(Ok(()), |folder| {
            self.patience.retry(|| ignore_missing(fs::remove_dir_all(folder), folder))
        });
        let pool = trial.token.name();
        if zfs::is_suspended(&pool) {
            // Unmounting or destroying it would hang, with a lock that every other pool needs.
            outcome = Err(anyhow!(
                "the pool {pool} has lost more disks than it can spare, so ZFS has suspended it and \
                 cannot let go of it. Other pools go on working, but `sync` may hang. It takes a reboot"
            ));
        }
        for pending in trial.pending.iter().rev() {
            // Settings go back even under a stack that will not come down.
            if outcome.is_ok() || matches!(pending.undo, Undo::Restore(_)) {
                outcome = outcome.and(self.undo(pending));
            }
        }
        outcome.map(|()| self.troubles)
    }

    fn undo(&mut self, pending: &Pending) -> Result<()> {
        match &pending.undo {
            Undo::Unmount => self.unmount(),
            Undo::RemoveVolume => {
                self.empty(Target::Volume, false)?;
                self.remove_mappings(Target::Volume)?;
                // Without udev, LVM made these links itself.
                let links = Path::new("/dev").join(self.live.token.name());
                ignore_missing(fs::remove_dir_all(&links), &links)
            }
            Undo::StopArray => self.stop_arrays(),
            Undo::DestroyPool => self.destroy_pool(),
            Undo::EraseEnds(tracks) => self.erase_ends(*tracks),
            Undo::RemoveMappings(layer) => {
                self.empty(Target::Mappings(*layer), true)?;
                self.remove_mappings(Target::Mappings(*layer))
            }
            Undo::Restore(attribute) => self.restore(attribute, pending),
            Undo::RenewMarks => self.renew_marks(),
        }
    }

    fn program(&self, name: &str, args: &[&str]) -> Result<()> {
        Program::new(name, args).limit(self.limit).uninterruptible().run().map(drop)
    }

    fn unmount(&self) -> Result<()> {
        let point = self.live.mount_point();
        let unmount = |_| self.program("umount", &[&point.to_string_lossy()]);
        self.patience.retry(|| mounts::at(&point)?.map_or(Ok(()), unmount))?;
        // This also detaches any copy of the mount in another namespace.
        self.patience.retry(|| ignore_missing(fs::remove_dir(&point), &point))
    }

    /// Its name bears the token. Someone may still have added a disk to it, or mounted it.
    fn destroy_pool(&self) -> Result<()> {
        let name = self.live.token.name();
        self.patience.retry(|| {
            if !zfs::is_imported(&name) {
                return Ok(());
            }
            let (pool, ownership) = (zfs::Pool::named(&name)?, self.journal.ownership());
            let is_ours = |device| ownership.prove(Thing::Assembly(device)).is_ok();
            if pool.has_files() || !pool.devices().iter().all(is_ours) {
                return Err(refuse!(
                    "the pool {name} was left as it is: it has a device that the trial did not \
                     give it. If it is not needed, run `zpool destroy {name}` and then `raidsweep \
                     clean`"
                ));
            }
            self.program("zpool", &["destroy", &name])
        })
    }

    /// A member that cannot be shown to be ours is left to `renew_marks`, which says so.
    fn erase_ends(&self, tracks: Tracks) -> Result<()> {
        let members = self.live.members;
        let things = members.iter().map(|member| member.thing()).collect_vec();
        let proofs = self.journal.ownership().prove_all(&things);
        for (member, owned) in members.iter().zip(proofs) {
            // A disk that has failed takes no more writes, and is reported when it is marked.
            owned.ok().inspect(|owned| drop(member.erase_ends(owned, tracks)));
        }
        Ok(())
    }

    /// Refuses a device that someone has put to use. A signature of our own would show up in the
    /// next device that is made of these disks, so it is wiped where no later step does that.
    fn empty(&self, target: Target, wipes: bool) -> Result<()> {
        let all = self.live.devices();
        let (devices, mut signed) = (all.of(target), Vec::new());
        let things = devices.iter().map(Thing::Contents).collect_vec();
        for (device, proof) in devices.iter().zip(self.journal.ownership().prove_all(&things)) {
            match proof {
                Ok(owned) if owned.proof != Proof::Empty => signed.push(owned.device().to_string()),
                // Taking a broken device apart writes none of its contents.
                Ok(_) | Err(Doubt::Unreadable(_)) => {}
                Err(Doubt::Foreign(evidence)) => {
                    return Err(refuse!(
                        "{device} was left as it is: {evidence}. If that is not needed, run \
                         `wipefs --all {device}` and then `raidsweep clean`"
                    ));
                }
            }
        }
        // The write would go through to the members, so each must be known to be ours.
        if wipes && !signed.is_empty() && self.lost.is_empty() {
            let args = signed.iter().map(String::as_str).chain(["--all"]).collect_vec();
            self.program("wipefs", &args).ok();
        }
        Ok(())
    }

    fn remove_mappings(&self, target: Target) -> Result<()> {
        self.patience.retry(|| {
            let all = self.live.devices();
            let names = all.of(target).iter().filter_map(|one| one.text("dm/name")).collect_vec();
            let args = ["remove"].into_iter().chain(names.iter().map(String::as_str)).collect_vec();
            if names.is_empty() { Ok(()) } else { self.program("dmsetup", &args) }
        })
    }

    fn stop_arrays(&mut self) -> Result<()> {
        let all = self.live.devices();
        let groups = all.of(Target::Groups).len();
        self.stop(&[Target::Array])?;
        if groups > 0 {
            // udev may assemble the array again for as long as the groups bear its superblocks.
            self.stop(&[Target::Array, Target::Groups])?;
        }
        let link = self.live.token.array_link();
        let of_groups = (1..=self.live.members.len()).map(|group| format!("{link}-{group}"));
        of_groups.chain([link.clone()]).try_for_each(|link| remove_array_names(Path::new(&link)))
    }

    fn stop(&mut self, roles: &[Target]) -> Result<()> {
        roles.iter().try_for_each(|role| self.empty(*role, true))?;
        // udev probes what was written, and opening a stopping array's node makes an empty array.
        udev::settle();
        // Until the superblocks are gone, udev would assemble the array again.
        self.keep_udev_away()?;
        let arrays = || {
            let all = self.live.devices();
            roles.iter().flat_map(|role| all.of(*role).to_vec()).collect_vec()
        };
        self.patience.retry(|| {
            let stop = |array: &BlockDevice| self.program("mdadm", &["--stop", &array.to_string()]);
            arrays().iter().try_for_each(stop)?;
            ensure!(arrays().is_empty(), "the array is still there after mdadm --stop");
            Ok(())
        })
    }

    fn keep_udev_away(&mut self) -> Result<()> {
        if self.quiet.is_empty() {
            self.quiet = udev::keep_away(self.live.members.iter().map(|member| member.device()))?;
        }
        Ok(())
    }

    fn restore(&mut self, attribute: &str, pending: &Pending) -> Result<()> {
        // Of these settings, only a drive's own outlives a reboot.
        if attribute != CACHE_TYPE && self.journal.entries.boot_id != machine::boot_id()? {
            return Ok(());
        }
        let held = self.live.members.iter().map(|one| (one.member().mark, one.device().clone()));
        // Whatever has been written to it since, this is the device whose setting we changed.
        let reused = |lost: &Lost| Some((lost.member.mark, lost.member.still_there()?));
        for (mark, device) in held.chain(self.lost.iter().filter_map(reused)) {
            let Some((_, value)) = pending.saved.iter().find(|saved| saved.0 == mark) else {
                continue;
            };
            let restored = Setting::of(Target::Members, &device, attribute).and_then(|setting| {
                if setting.read()? == *value { Ok(()) } else { setting.write(value) }
            });
            self.troubles.extend(restored.err());
        }
        Ok(())
    }

    /// A member that cannot be shown to be ours is left as it is, and its claim is void.
    fn renew_marks(&mut self) -> Result<()> {
        let members = self.live.members;
        // A killed program holds its disk until what it wrote has reached it.
        let all_idle = self.patience.retry(|| Scratch::confirm_idle(members.iter().copied()));
        self.keep_udev_away()?;
        let things = members.iter().map(|member| member.thing()).collect_vec();
        let proofs = self.journal.ownership().prove_all(&things);
        self.journal.set_signing(true)?;
        let mut outcome = Ok(());
        for (member, proof) in members.iter().zip(proofs) {
            let idle = if all_idle.is_ok() { Ok(()) } else { Scratch::confirm_idle([*member]) };
            match (proof, idle) {
                (Ok(owned), Ok(())) => {
                    let failure = member.wipe_and_mark(&owned).err();
                    self.troubles.extend(failure.map(|error| member.void(&format!("{error:#}"))));
                }
                (Ok(_), busy) => outcome = outcome.and(busy),
                (Err(doubt), _) => self.troubles.push(member.void(&doubt.to_string())),
            }
        }
        self.journal.set_signing(false).and(outcome)
    }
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

fn ignore_missing(outcome: std::io::Result<()>, path: &Path) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}
