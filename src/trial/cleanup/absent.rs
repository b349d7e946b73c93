//! Members that a teardown does not have in hand: after a crash, or after a disk was pulled.

use anyhow::{Error, Result, anyhow};

use crate::{
    scratch::{Member, Scratch, Whereabouts},
    stack::{CACHE_TYPE, Undo},
    trial::journal::{Journal, OpenTrial},
};

/// A member that no device can be shown to be.
pub struct Lost {
    pub member: Member,
    why: String,
}

/// Makes `members` those of the journal that can be found, under whatever name they have now.
pub fn gather(journal: &Journal, members: &mut Vec<Scratch>) -> Result<Vec<Lost>> {
    members.retain(|member| member.confirm_identity().is_ok());
    let mut lost = Vec::new();
    for member in &journal.entries.members {
        if members.iter().all(|held| held.member().mark != member.mark) {
            match member.find(journal.ownership(), members)? {
                Whereabouts::Found(scratch) => members.push(scratch),
                Whereabouts::Lost(why) => lost.push(Lost { member: member.clone(), why }),
                Whereabouts::Released => {}
            }
        }
    }
    let place = |held: &Scratch| {
        journal.entries.members.iter().position(|member| member.mark == held.member().mark)
    };
    members.sort_by_key(place);
    Ok(lost)
}

impl Lost {
    /// A drive keeps its cache setting wherever it goes.
    fn took_a_setting_along(&self, trial: &OpenTrial) -> bool {
        let caches =
            trial.pending.iter().filter(|one| one.undo == Undo::Restore(CACHE_TYPE.into()));
        caches.flat_map(|one| &one.saved).any(|(mark, _)| *mark == self.member.mark)
            && self.member.still_there().is_none()
    }

    /// Voids its claim, or leaves it a journal of its own until it is back. Returns what to say.
    pub fn give_up_or_await(self, journal: &Journal) -> Result<Option<Error>> {
        let (name, why) = (self.member.name(), &self.why);
        let Some(trial) =
            journal.entries.trial.as_ref().filter(|one| self.took_a_setting_along(one))
        else {
            let advice = "If it is still scratch, claim it again";
            let void = anyhow!("the claim on {name} is void: {why}. {advice}");
            return Ok(self.member.give_up()?.then_some(void));
        };
        let mut own = Journal::begin()?;
        own.entries.boot_id.clone_from(&journal.entries.boot_id);
        own.entries.trial = Some(OpenTrial { work_folder: None, ..trial.clone() });
        (own.entries.members, own.entries.awaits_members) = (vec![self.member.clone()], true);
        own.save()?;
        Ok(Some(self.awaited(&own)))
    }

    pub fn awaited(&self, journal: &Journal) -> Error {
        anyhow!(
            "the write cache of {} is still as a trial set it: {}. Once the disk is back, \
             `raidsweep clean` restores it; if it is gone for good, delete {}",
            self.member.name(),
            self.why,
            journal.folder().display()
        )
    }
}
