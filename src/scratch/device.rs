//! A device that has been shown to be scratch.

use std::{
    fs::File,
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Error, Result, ensure};
use itertools::Itertools;
use uuid::Uuid;

use super::{
    Doubt, Member, Occupancy, Owned, Ownership, Thing, contents,
    identity::Identity,
    mark,
    record::{ClaimRecord, Sighting},
    state,
};
use crate::{
    host::{BlockDevice, files, mounts},
    model::{Token, Tracks, refuse},
};

pub struct Scratch {
    device: BlockDevice,
    member: Member,
    /// The kernel's count of changed sectors when we last marked it.
    sectors_changed: AtomicU64,
    _lock: File,
}

/// Keeps every other raidsweep off the device.
pub(super) fn lock(device: &BlockDevice) -> Result<File> {
    files::try_lock(&state::folder("locks")?.join(device.name()))?
        .ok_or_else(|| refuse!("{device} is in use: another raidsweep has it"))
}

/// The devices at `paths`, if each is named once and is the only one of its identity.
pub(super) fn distinct(paths: &[PathBuf]) -> Result<Vec<BlockDevice>> {
    let devices: Vec<_> = paths.iter().map(|path| BlockDevice::meant_by(path)).try_collect()?;
    for [(one, one_path), (other, other_path)] in devices.iter().zip(paths).array_combinations() {
        let (one_path, other_path) = (one_path.display(), other_path.display());
        if one == other {
            return Err(refuse!("{one} is named twice, as {one_path} and {other_path}"));
        }
        if one.whole_disk() == *other || other.whole_disk() == *one {
            return Err(refuse!("{one_path} and {other_path} overlap: a disk is named twice"));
        }
    }
    for device in &devices {
        let identity = Identity::of(device);
        let twins = identity.hardware.as_ref().map(|_| identity.devices()).unwrap_or_default();
        if let Some(twin) = twins.iter().find(|twin| *twin != device) {
            return Err(refuse!(
                "{device} has the same identity as {twin}: they may be two paths to one disk, and \
                 cannot be told apart"
            ));
        }
    }
    Ok(devices)
}

impl Scratch {
    pub(super) fn new(device: BlockDevice, mark: Uuid, claimed: bool, lock: File) -> Result<Self> {
        let (identity, sighting) = (Identity::of(&device), Sighting::of(&device)?);
        Ok(Self {
            sectors_changed: device.sectors_changed().into(),
            member: Member { mark, identity, sighting, claimed, sectors_changed: None },
            device,
            _lock: lock,
        })
    }

    pub(super) fn last_marked_at(self, sectors_changed: Option<u64>) -> Self {
        Self { sectors_changed: sectors_changed.map_or(self.sectors_changed, Into::into), ..self }
    }

    pub(super) fn of_our_own_making(device: BlockDevice) -> Result<Self> {
        let lock = lock(&device)?;
        let scratch = Self::new(device, Uuid::new_v4(), false, lock)?;
        scratch.write_mark(&mark::open_exclusively(&scratch.device)?)?;
        Ok(scratch)
    }

    /// Takes claimed disks for a run: all of them, or none.
    pub fn acquire(paths: &[PathBuf], results: &Path) -> Result<Vec<Self>> {
        state::require_root("a sweep on disks")?;
        let devices = distinct(paths)?;
        let locks: Vec<_> = devices.iter().map(lock).try_collect()?;
        let under_results =
            mounts::containing(results)?.map(|mount| mount.backing()).unwrap_or_default();
        for below in under_results.iter().flat_map(BlockDevice::with_lower_layers) {
            if let Some(device) =
                devices.iter().find(|one| **one == below || **one == below.whole_disk())
            {
                return Err(refuse!(
                    "{device} is in use: it is mounted, and holds the result folder"
                ));
            }
        }
        let all = devices.iter().collect_vec();
        Occupancy::require_idle(&all)?;
        let signatures = contents::signatures(&all).map_err(unreadable)?;
        let mut marks = Vec::new();
        for device in &devices {
            let signature = signatures.iter().find(|signature| signature.is_on(device));
            marks.push(valid_claim(device, signature)?);
        }
        let parts = devices.into_iter().zip(marks).zip(locks);
        parts.map(|((device, mark), lock)| Self::new(device, mark, true, lock)).collect()
    }

    pub fn device(&self) -> &BlockDevice {
        &self.device
    }

    pub fn member(&self) -> &Member {
        &self.member
    }

    /// For the journal, so that a write after a kill is noticed too.
    pub fn entry(&self) -> Member {
        let sectors_changed = Some(self.sectors_changed.load(Ordering::Relaxed));
        Member { sectors_changed, ..self.member.clone() }
    }

    pub fn thing(&self) -> Thing<'_> {
        Thing::Member(&self.device, self.member.mark)
    }

    /// What may be overwritten without touching the mark.
    pub fn interior(&self) -> Range<u64> {
        Tracks::interior(self.member.identity.size)
    }

    /// The name still belongs to the device that was checked.
    pub fn confirm_identity(&self) -> Result<()> {
        let Self { device, member, .. } = self;
        if Identity::of(device) == member.identity && Sighting::of(device)? == member.sighting {
            return Ok(());
        }
        Err(refuse!("{device} has gone, or is no longer the disk that was checked"))
    }

    pub fn confirm_idle<'a>(members: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        let confirmed = |member: &'a Self| member.confirm_identity().map(|()| &member.device);
        Occupancy::require_idle(&members.into_iter().map(confirmed).collect::<Result<Vec<_>>>()?)
    }

    /// Nothing has written the device since we last marked it.
    pub fn confirm_untouched(&self) -> Result<()> {
        let counted = self.device.sectors_changed() > self.sectors_changed.load(Ordering::Relaxed);
        match Ownership::AT_REST.prove(self.thing()) {
            Err(Doubt::Unreadable(error)) => Err(unreadable(error)),
            Ok(_) if !counted => Ok(()),
            _ => Err(self.void("it was written between two trials")),
        }
    }

    fn open_for_writing(&self, owned: &Owned) -> Result<File> {
        ensure!(*owned.device() == self.device, "{} is not {}", owned.device(), self.device);
        self.confirm_identity()?;
        owned.open_for_writing()
    }

    /// Before a program that will destroy the mark.
    pub fn lay_witnesses(&self, owned: &Owned, token: Token) -> Result<()> {
        mark::lay_witnesses(&self.device, &self.open_for_writing(owned)?, self.member.mark, token)
    }

    /// Zeroes a pool's labels on what these tracks made up.
    pub fn erase_ends(&self, owned: &Owned, tracks: Tracks) -> Result<()> {
        mark::erase_ends(&self.open_for_writing(owned)?, tracks, self.interior())
    }

    pub fn wipe_and_mark(&self, owned: &Owned) -> Result<()> {
        self.write_mark(&self.open_for_writing(owned)?)
    }

    fn write_mark(&self, file: &File) -> Result<()> {
        mark::write(&self.device, file, Some(self.member.mark))?;
        self.sectors_changed.store(self.device.sectors_changed(), Ordering::Relaxed);
        Ok(())
    }

    /// Brings the claim up to date at the end of a run. A void claim stays void.
    pub fn seal(&self) -> Result<()> {
        if !self.member.claimed || ClaimRecord::load(self.member.mark)?.is_none() {
            return Ok(());
        }
        self.confirm_identity().and_then(|()| self.confirm_untouched())?;
        ClaimRecord::seal(&self.device, self.member.mark)
    }

    pub fn void(&self, evidence: &str) -> Error {
        void(&self.device, self.member.mark, evidence)
    }
}

pub(super) fn unreadable(error: Error) -> Error {
    refuse!("a probe failed, so the device may hold data: {error:#}")
}

fn void(device: &BlockDevice, mark: Uuid, evidence: &str) -> Error {
    ClaimRecord::remove(mark).err().unwrap_or_else(|| {
        refuse!(
            "the claim on {device} is void: {evidence}. If it is still scratch, claim it again: \
             raidsweep claim {device}"
        )
    })
}

fn valid_claim(device: &BlockDevice, signature: Option<&contents::Signature>) -> Result<Uuid> {
    let on_device =
        mark::read(device).map_err(unreadable)?.map(ClaimRecord::load).transpose()?.flatten();
    let matching = on_device.filter(|record| record.identity == Identity::of(device));
    let Some(record) = matching.or_else(|| ClaimRecord::naming(device).pop()) else {
        return Err(refuse!("{device} is not claimed. If it is scratch: raidsweep claim {device}"));
    };
    let evidence = match signature {
        Some(signature) => Some(format!("it now holds {signature}")),
        None => record.disturbance(device).map_err(unreadable)?.map(str::to_owned),
    };
    match evidence {
        Some(evidence) => {
            Err(void(device, record.mark, &format!("something else has written it; {evidence}")))
        }
        None => Ok(record.mark),
    }
}
