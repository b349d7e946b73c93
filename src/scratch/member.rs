//! A scratch device as the undo journal remembers it, and finding it again.

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Ownership, Scratch, Thing, device,
    identity::Identity,
    record::{ClaimRecord, Sighting},
};
use crate::host::BlockDevice;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    pub mark: Uuid,
    pub(super) identity: Identity,
    pub(super) sighting: Sighting,
    /// False for loop devices and virtual disks of our own, which need no claim.
    pub(super) claimed: bool,
    /// The kernel's count when it was last marked.
    #[serde(default)]
    pub(super) sectors_changed: Option<u64>,
}

pub enum Whereabouts {
    Found(Scratch),
    /// With why no device can be taken for it.
    Lost(String),
    /// It is no longer claimed.
    Released,
}

impl Member {
    pub fn name(&self) -> &str {
        self.identity.hardware.as_ref().unwrap_or(&self.sighting.name)
    }

    /// The device, if it has been there without a break, whatever is on it now.
    pub fn still_there(&self) -> Option<BlockDevice> {
        self.identity.devices().into_iter().find(|device| self.is_sighted(device))
    }

    fn is_sighted(&self, device: &BlockDevice) -> bool {
        Sighting::of(device).is_ok_and(|now| now == self.sighting)
    }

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

    /// Nothing vouches for it when it comes back. Says whether it was claimed.
    pub fn give_up(&self) -> Result<bool> {
        ClaimRecord::remove(self.mark)?;
        Ok(self.claimed)
    }
}
