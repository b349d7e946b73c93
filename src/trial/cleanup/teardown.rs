//! Undoes what the journal says that a trial did, from the last entry to the first, and nothing
//! else. Every undo may be repeated, so a teardown that is cut short is simply done again.

use std::{fs, time::Duration};

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;

use super::{
    absent::{self, Lost},
    writeback,
};
use crate::{
    host::{files::ignore_missing, machine, sysfs, zfs},
    scratch::Scratch,
    stack::{self, CACHE_TYPE, Port, Setting, Teardown, Undo},
    trial::{
        Event,
        journal::{Journal, OpenTrial, Pending},
    },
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
                token: trial.token,
                ownership: journal.ownership(),
                members: &used,
                has_all_members: lost.is_empty(),
                patience,
                limit: limit.max(SHORTEST_LIMIT),
                quiet: Vec::new(),
            };
            Unwinding { teardown, lost: &lost, journal, troubles: Vec::new() }.run(&trial)
        })?;
    }
    for lost in lost {
        troubles.extend(lost.give_up_or_await(journal)?);
    }
    journal.entries.members = members.iter().map(Scratch::entry).collect();
    journal.entries.trial = None;
    journal.save()?;
    Ok(troubles)
}

/// Takes the entries from the last to the first. After a failure, nothing more is taken down, but the
/// members' settings still go back.
fn unwind(
    pending: &[Pending],
    mut outcome: Result<()>,
    mut undo: impl FnMut(&Pending) -> Result<()>,
) -> Result<()> {
    for entry in pending.iter().rev() {
        if outcome.is_ok() || entry.undo.is_of_a_setting() {
            outcome = outcome.and(undo(entry));
        }
    }
    outcome
}

struct Unwinding<'a> {
    teardown: Teardown<'a>,
    lost: &'a [Lost],
    journal: &'a mut Journal,
    troubles: Vec<Error>,
}

impl Unwinding<'_> {
    fn run(mut self, trial: &OpenTrial) -> Result<Vec<Error>> {
        let mut outcome = trial.work_folder.as_ref().map_or(Ok(()), |folder| {
            self.teardown.patience.retry(|| ignore_missing(fs::remove_dir_all(folder), folder))
        });
        let pool = trial.token.name();
        if zfs::is_suspended(&pool) {
            // Unmounting or destroying it would hang, with a lock that every other pool needs.
            outcome = Err(anyhow!(
                "the pool {pool} has lost more disks than it can spare, so ZFS has suspended it and \
                 cannot let go of it. Other pools go on working, but `sync` may hang. It takes a reboot"
            ));
        }
        unwind(&trial.pending, outcome, |entry| match &entry.undo {
            Undo::Remove(removal) => stack::remove(*removal, &mut self.teardown),
            Undo::Restore(attribute) => self.restore(attribute, entry),
            Undo::RestoreParameter(name) => self.restore_parameter(name, entry),
            Undo::RenewMarks => self.renew_marks(),
        })?;
        Ok(self.troubles)
    }

    fn restore(&mut self, attribute: &str, pending: &Pending) -> Result<()> {
        // Of these settings, only a drive's own outlives a reboot.
        if attribute != CACHE_TYPE && self.journal.entries.boot_id != machine::boot_id()? {
            return Ok(());
        }
        let held =
            self.teardown.members.iter().map(|one| (one.member().mark, one.device().clone()));
        // Whatever has been written to it since, this is the device whose setting we changed.
        let reused = |lost: &Lost| Some((lost.member.mark, lost.member.still_there()?));
        for (mark, device) in held.chain(self.lost.iter().filter_map(reused)) {
            let Some((_, value)) = pending.saved.iter().find(|saved| saved.0 == mark) else {
                continue;
            };
            let restored = Setting::of(Port::MEMBERS, &device, attribute).and_then(|setting| {
                if setting.read()? == *value { Ok(()) } else { setting.write(value) }
            });
            self.troubles.extend(restored.err());
        }
        Ok(())
    }

    /// A reboot has put it back, and so has unloading its module.
    fn restore_parameter(&mut self, name: &str, pending: &Pending) -> Result<()> {
        let file = sysfs::parameter(name);
        if self.journal.entries.boot_id == machine::boot_id()? && file.exists() {
            let restored = pending.saved.iter().map(|(_, value)| sysfs::write(&file, value));
            self.troubles.extend(restored.filter_map(Result::err));
        }
        Ok(())
    }

    /// A member that cannot be shown to be ours is left as it is, and its claim is void.
    fn renew_marks(&mut self) -> Result<()> {
        let members = self.teardown.members;
        // A killed program holds its disk until what it wrote has reached it.
        let all_idle =
            self.teardown.patience.retry(|| Scratch::confirm_idle(members.iter().copied()));
        self.teardown.keep_udev_away()?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stack::Removal::{RemoveVolume, StopArray, Unmount};

    #[test]
    fn a_stack_comes_down_from_the_top_and_after_a_failure_only_settings_go_back() {
        let [array, volume, mount] = [StopArray, RemoveVolume, Unmount].map(Undo::Remove);
        let built =
            [Undo::RenewMarks, Undo::Restore("queue/scheduler".into()), array, volume, mount];
        let pending = built.clone().map(|undo| Pending { undo, saved: Vec::new() });
        let undone = |at_first: Result<()>, stuck: usize| {
            let mut places = Vec::new();
            let outcome = unwind(&pending, at_first, |entry| {
                places.extend(built.iter().position(|undo| *undo == entry.undo));
                if places.ends_with(&[stuck]) { Err(anyhow!("stuck")) } else { Ok(()) }
            });
            (places, outcome.err().map(|error| error.to_string()))
        };
        assert_eq!(undone(Ok(()), 9), (vec![4, 3, 2, 1, 0], None));
        assert_eq!(undone(Ok(()), 3), (vec![4, 3, 1], Some("stuck".into())));
        assert_eq!(undone(Err(anyhow!("suspended")), 1), (vec![1], Some("suspended".into())));
    }
}
