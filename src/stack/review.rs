//! What the nodes of a stack have to say about a machine, before anything is built on it.

use super::Output;
use crate::model::{Axis, Disk, Machine, Size};

/// Why a stack cannot be built, with the axis most to blame.
pub type Flaw = (Axis, String);

pub struct Review<'a> {
    pub machine: &'a Machine,
    /// The members that the stack takes, and its fast devices.
    pub disks: Vec<&'a Disk>,
    pub fast: Vec<&'a Disk>,
    /// Values that are wrong for these disks or for this much memory.
    pub misfits: Vec<Flaw>,
    /// What this machine lacks, and another could have.
    pub lacks: Vec<String>,
    /// Limits of the kernel or the tools, which would otherwise show only in mid-sweep.
    pub limits: Vec<String>,
    /// Sizes that a direct request must be a multiple of, each with the words that lead up to it.
    pub sectors: Vec<(Size, String)>,
    /// What may not go as the sweep's author hopes.
    pub notes: Vec<String>,
    /// What to know before it is built on real disks.
    pub cautions: Vec<String>,
}

impl<'a> Review<'a> {
    pub(super) fn new(machine: &'a Machine, disks: Vec<&'a Disk>, fast: Vec<&'a Disk>) -> Self {
        let [lacks, limits, notes, cautions] = Default::default();
        let (misfits, sectors) = Default::default();
        Self { machine, disks, fast, misfits, lacks, limits, sectors, notes, cautions }
    }

    /// `inability` completes a sentence that starts with the disk's name.
    pub(super) fn require_of_disks(&mut self, is_able: fn(&Disk) -> bool, inability: &str) {
        let unable = self.disks.iter().find(|disk| !is_able(disk));
        self.lacks.extend(unable.map(|disk| format!("{} {inability}", disk.path)));
    }

    pub(super) fn require_size(&mut self, devices: &Output, needed: Size) {
        let are_known = self.disks.iter().all(|disk| disk.size > Size(0));
        if let Some(given) = devices.used(|size| size).min()
            && are_known
            && given < needed
        {
            let (needed, given) = (needed.rounded(), given.rounded());
            let reason =
                format!("this needs {needed} of each device, and has {given}; use larger members");
            self.misfits.push((Axis::Filesystem, reason));
        }
    }
}
