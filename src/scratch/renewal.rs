//! After a trial, or after a crash: finding the members again and marking them anew.

use anyhow::{Error, Result};
use itertools::Itertools;

use super::{
    Member, Scratch,
    contents::{self, Signature},
    device, mark,
    record::{ClaimRecord, Sighting},
};
use crate::{
    host::BlockDevice,
    model::{Size, Token},
};

/// What the journal says that the members may hold.
#[derive(Clone, Copy)]
pub struct Explanation {
    pub token: Token,
    /// The trial's own signature was known to be there, so a device without one was overwritten.
    pub signed: bool,
}

impl Explanation {
    fn covers(self, signature: &Signature, device: &BlockDevice) -> bool {
        let name = self.token.name();
        // A physical volume has a UUID of its own, but its metadata names our group, or none yet.
        let is_our_volume = || {
            contents::start_of(device, Size::kib(64)).is_ok_and(|start| {
                let metadata = String::from_utf8_lossy(&start);
                metadata.contains(&name) || !metadata.contains("seqno")
            })
        };
        signature.uuid == Some(self.token.0.to_string())
            || signature.label.as_ref() == Some(&name)
            || signature.kind == "LVM2_member" && is_our_volume()
    }

    /// What speaks against this member holding only the trial's work.
    fn objection(self, member: &Scratch, signatures: &[Signature]) -> Option<String> {
        let device = member.device();
        let found = signatures.iter().filter(|signature| signature.is_on(device)).collect_vec();
        if let Some(foreign) = found.iter().find(|signature| !self.covers(signature, device)) {
            return Some(format!("it holds {foreign}, which raidsweep did not make"));
        }
        let marked = || mark::is_intact(device, member.member().mark).unwrap_or(false);
        (self.signed && found.is_empty() && !marked())
            .then(|| "something else has overwritten what raidsweep made".into())
    }
}

/// Wipes and marks each member that holds only the trial's work, calling `before_wiping` first.
/// The others are left as they are, their claims void, and are returned as errors.
pub fn renew(
    members: &[&Scratch],
    explanation: Explanation,
    before_wiping: impl FnOnce() -> Result<()>,
) -> Result<Vec<Error>> {
    let probe = |members: &[&Scratch]| {
        Scratch::confirm_idle(members.iter().copied())?;
        contents::signatures(&members.iter().map(|member| member.device()).collect_vec())
    };
    // One look serves all, unless some member spoils it for the others.
    let together = probe(members);
    let (mut ours, mut voided) = (Vec::new(), Vec::new());
    for member in members {
        let objection = match &together {
            Ok(signatures) => explanation.objection(member, signatures),
            Err(_) => match probe(&[member]) {
                Ok(signatures) => explanation.objection(member, &signatures),
                Err(error) => Some(format!("{error:#}")),
            },
        };
        match objection {
            Some(evidence) => voided.push(member.void(&evidence)),
            None => ours.push(member),
        }
    }
    before_wiping()?;
    for member in ours {
        voided.extend(member.wipe_and_mark().err().map(|error| member.void(&format!("{error:#}"))));
    }
    Ok(voided)
}

impl Member {
    pub fn name(&self) -> &str {
        self.identity.hardware.as_ref().unwrap_or(&self.sighting.name)
    }

    /// Finds the device again, other than those `taken`. It is written only through [`renew`].
    pub fn recover(&self, token: Option<Token>, taken: &[Scratch]) -> Result<Option<Scratch>> {
        if self.claimed && ClaimRecord::load(self.mark)?.is_none() {
            return Ok(None);
        }
        let mut candidates = self.identity.devices();
        candidates.retain(|device| taken.iter().all(|scratch| scratch.device() != device));
        let unchanged =
            |device: &BlockDevice| Sighting::of(device).is_ok_and(|now| now == self.sighting);
        let bears_our_sign = |device: &BlockDevice| {
            let made_by = |token: Token| {
                let signatures = contents::signatures(&[device]).unwrap_or_default();
                let name = token.name();
                signatures.iter().any(|one| {
                    one.uuid == Some(token.0.to_string()) || one.label.as_ref() == Some(&name)
                })
            };
            mark::read(device).is_ok_and(|mark| mark == Some(self.mark))
                || token.is_some_and(made_by)
        };
        let found = match &candidates[..] {
            [only] if self.identity.hardware.is_some() => Some(only),
            all => all
                .iter()
                .find(|one| unchanged(one))
                .or_else(|| all.iter().find(|one| bears_our_sign(one))),
        };
        let take = |found: &BlockDevice| {
            Scratch::new(found.clone(), self.mark, self.claimed, device::lock(found)?)
        };
        found.map(take).transpose()
    }

    /// For a device that cannot be found: nothing vouches for it when it comes back.
    pub fn give_up(&self) -> Result<bool> {
        let was_claimed = self.claimed && ClaimRecord::load(self.mark)?.is_some();
        ClaimRecord::remove(self.mark)?;
        Ok(was_claimed)
    }
}
