//! A scratch device as the undo journal remembers it.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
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

impl Member {
    pub fn name(&self) -> &str {
        self.identity.hardware.as_ref().unwrap_or(&self.sighting.name)
    }

    /// The device, if it has been there without a break, whatever is on it now.
    pub fn still_there(&self) -> Option<BlockDevice> {
        self.identity.devices().into_iter().find(|device| self.is_sighted(device))
    }

    pub(super) fn is_sighted(&self, device: &BlockDevice) -> bool {
        Sighting::of(device).is_ok_and(|now| now == self.sighting)
    }

    /// Nothing vouches for it when it comes back. Says whether it was claimed.
    pub fn give_up(&self) -> Result<bool> {
        ClaimRecord::remove(self.mark)?;
        Ok(self.claimed)
    }
}
