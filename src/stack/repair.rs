//! How the node that provides the redundancy is made to rebuild and to scrub.

use serde::{Deserialize, Serialize};

use super::Step;
use crate::model::Task;

pub struct Repair {
    pub gauge: Gauge,
    pub rebuild: Option<Procedure>,
    pub scrub: Option<Procedure>,
    /// The least and the most bytes a second at which it lets one disk's work go.
    pub speed_limits: (f64, f64),
    /// Its parity has never been synced, so what was written before a member failed would be
    /// reconstructed as garbage. A rebuild then takes a stack whose member failed at its creation.
    pub needs_early_failure: bool,
}

impl Repair {
    pub const ANY_SPEED: (f64, f64) = (0.0, f64::INFINITY);

    pub fn procedure(&self, task: Task) -> Option<&Procedure> {
        match task {
            Task::Rebuild => self.rebuild.as_ref(),
            Task::Scrub => self.scrub.as_ref(),
        }
    }
}

#[derive(Default)]
pub struct Procedure {
    /// Takes a member out of the stack. Nothing may have the filesystem open meanwhile.
    pub fail: Vec<Step>,
    pub start: Vec<Step>,
    /// Ends the work if it is still going on. It fails if the work has ended by itself.
    pub stop: Vec<Step>,
}

/// Where the progress of the work is read.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Gauge {
    Md,
    /// A scrub counts the bytes of so many disks together.
    Pool {
        disks: u64,
    },
    /// The member whose progress is followed, by btrfs's number for it.
    Btrfs {
        device: u64,
    },
}

impl Gauge {
    /// md goes over whole disks, and a filesystem only over what it holds.
    pub fn covers_whole_disks(self) -> bool {
        self == Self::Md
    }
}
