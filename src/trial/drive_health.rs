//! Asks the drives for their health between trials.

use std::{path::Path, thread};

use anyhow::Result;
use itertools::Itertools;

use super::{Event, Rig, TrialOutcome, TrialRequest};
use crate::{
    host::{BlockDevice, Program, smart, udev},
    model::{Checkup, Disk, Vitals},
};

/// A rig whose trials record how its drives were before and after.
pub struct WithCheckups<R> {
    rig: Box<R>,
    drives: Vec<Drive>,
}

struct Drive {
    id: String,
    device: BlockDevice,
    vitals: Vitals,
}

/// All at once, since each may take a second.
fn examine<'a>(devices: impl Iterator<Item = &'a BlockDevice>) -> Vec<Option<Vitals>> {
    let vitals: Vec<_> = thread::scope(|scope| {
        let asked = devices.map(|device| scope.spawn(|| smart::vitals(device))).collect_vec();
        asked.into_iter().map(|answer| answer.join().ok()?).collect()
    });
    // smartctl opens a disk for writing, which has udev probe it.
    if !vitals.is_empty() {
        udev::settle();
    }
    vitals
}

impl<R> WithCheckups<R> {
    /// A drive that tells nothing now is not asked again.
    pub fn new(rig: R, disks: &[Disk]) -> Self {
        let whole = |disk: &Disk| {
            let id = disk.part_of.as_ref().unwrap_or(&disk.id).clone();
            Some((id, BlockDevice::at(Path::new(&disk.path)).ok()?.whole_disk()))
        };
        let disks = if Program::find("smartctl").is_some() { disks } else { &[] };
        let disks = disks.iter().filter_map(whole).unique().collect_vec();
        let answers = examine(disks.iter().map(|(_, device)| device));
        let drive =
            |((id, device), vitals): (_, Option<_>)| Some(Drive { id, device, vitals: vitals? });
        Self { rig: rig.into(), drives: disks.into_iter().zip(answers).filter_map(drive).collect() }
    }
}

impl<R: Rig> Rig for WithCheckups<R> {
    fn trial(
        &mut self,
        request: &TrialRequest,
        tell: &mut dyn FnMut(Event),
    ) -> Result<TrialOutcome> {
        let mut outcome = self.rig.trial(request, tell)?;
        let Some(trial) = &mut outcome.trial else { return Ok(outcome) };
        let answers = examine(self.drives.iter().map(|drive| &drive.device));
        for (drive, after) in self.drives.iter_mut().zip(answers) {
            trial.health.extend(after.map(|after| {
                let before = std::mem::replace(&mut drive.vitals, after);
                Checkup { disk: drive.id.clone(), before, after }
            }));
        }
        Ok(outcome)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.rig.finish()
    }
}
