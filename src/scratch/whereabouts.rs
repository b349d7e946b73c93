//! Finding a member of a journal again, under whatever name it has now.

use anyhow::Result;
use itertools::Itertools;

use super::{Member, Ownership, Scratch, Thing, device, record::ClaimRecord};

pub enum Whereabouts {
    Found(Scratch),
    /// With why no device can be taken for it.
    Lost(String),
    /// It is no longer claimed.
    Released,
}

impl Member {
    /// Looks among the devices of its identity, other than those `taken`, for one that is ours.
    pub fn find(&self, ownership: Ownership, taken: &[Scratch]) -> Result<Whereabouts> {
        if self.claimed && ClaimRecord::load(self.mark)?.is_none() {
            return Ok(Whereabouts::Released);
        }
        let mut candidates = self.identity.devices();
        candidates.retain(|device| taken.iter().all(|scratch| scratch.device() != device));
        candidates.sort_by_key(|device| !self.is_sighted(device));
        let mut objections = Vec::new();
        for device in candidates {
            let is_same = self.is_sighted(&device);
            let Err(doubt) = ownership.prove(Thing::Member(&device, self.mark)) else {
                let lock = device::lock(&device)?;
                let scratch = Scratch::new(device, self.mark, self.claimed, lock)?;
                let count = self.sectors_changed.filter(|_| is_same);
                return Ok(Whereabouts::Found(scratch.last_marked_at(count)));
            };
            if is_same {
                objections.push(format!("{device} was left as it is: {doubt}"));
            } else if self.identity.hardware.is_some() {
                objections.push(format!(
                    "{device} has its serial number and size, but may be another disk, and was \
                     left as it is: {doubt}"
                ));
            }
        }
        let missing = objections.is_empty().then(|| "it is missing".to_owned());
        Ok(Whereabouts::Lost(objections.into_iter().chain(missing).join("; ")))
    }
}
