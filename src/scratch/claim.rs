//! Marking devices as scratch, and taking the mark off.

use std::{fs::File, path::PathBuf};

use anyhow::Result;
use itertools::Itertools;
use uuid::Uuid;

use super::{
    Occupancy, Ownership, Thing,
    contents::{self, BlankScan},
    device::{self, unreadable},
    fingerprint,
    identity::{self, Identity},
    mark,
    record::ClaimRecord,
    state,
};
use crate::{
    host::{BlockDevice, Program, udev},
    model::{Size, refuse},
};

const SMALLEST: Size = Size::mib(8);
/// Past md's largest data offset, where an old array's contents would show through a new one.
const ERASED_START: Size = Size::mib(136);
/// What `build.sh` wants blank, so that it takes a released disk.
const RELEASED_START: Size = Size::mib(16);
const ERASED_END: Size = Size::mib(2);

/// An idle device that has been examined, and is locked until the user has decided.
pub struct Candidate {
    pub device: BlockDevice,
    /// What may be typed to give up its data. The first is its identity.
    pub names: Vec<String>,
    /// What is on it, for people.
    pub contents: String,
    pub holds_data: bool,
    pub is_claimed: bool,
    identity: Identity,
    sectors_changed: u64,
    _lock: File,
}

impl Candidate {
    /// Refuses all of them if any one is in use or cannot be read.
    pub fn examine(paths: &[PathBuf]) -> Result<Vec<Self>> {
        state::require_root("claiming disks")?;
        let devices = device::distinct(paths)?;
        let locks: Vec<_> = devices.iter().map(device::lock).try_collect()?;
        Occupancy::require_idle(&devices.iter().collect_vec())?;
        for device in &devices {
            if device.count("ro") == Some(1) {
                return Err(refuse!("{device} is read-only"));
            }
            if let Some(model) = device.zoned_model() {
                return Err(refuse!(
                    "{device} is zoned ({model}): it wants its writes in sequence, which md and \
                     the workloads do not keep to"
                ));
            }
            if device.size() < SMALLEST {
                return Err(refuse!("{device} is smaller than {SMALLEST}"));
            }
        }
        let signed: Vec<_> =
            devices.iter().map(signed_contents).try_collect().map_err(unreadable)?;
        std::thread::scope(|scope| {
            let parts = devices.into_iter().zip(signed).zip(locks);
            let looks = parts.map(|((device, signed), lock)| {
                scope.spawn(|| Self::look_at(device, signed, lock))
            });
            let joined = looks.collect_vec().into_iter().map(|look| look.join());
            joined
                .map(|look| look.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    fn look_at(device: BlockDevice, signed: Vec<String>, lock: File) -> Result<Self> {
        let sectors_changed = device.sectors_changed();
        let failed = |error: anyhow::Error| unreadable(error.context(device.to_string()));
        let undisturbed = |record: &ClaimRecord| matches!(record.disturbance(&device), Ok(None));
        let is_claimed = signed.is_empty() && ClaimRecord::naming(&device).iter().any(undisturbed);
        let (holds_data, contents) = if is_claimed {
            (false, "already claimed".into())
        } else if !signed.is_empty() {
            (true, signed.join(", "))
        } else {
            match contents::search_for_data(&device).map_err(failed)? {
                BlankScan::DataAt(byte) => {
                    (true, format!("non-zero data without a signature, at byte {byte}"))
                }
                BlankScan::Zeros(read) if read == device.size() => (false, "blank".into()),
                BlankScan::Zeros(read) => {
                    (false, format!("blank, by {} of samples", read.rounded()))
                }
            }
        };
        Ok(Self {
            names: identity::names(&device),
            identity: Identity::of(&device),
            device,
            contents,
            holds_data,
            is_claimed,
            sectors_changed,
            _lock: lock,
        })
    }

    /// Where a later raw write could go unseen.
    pub fn caution(&self) -> Option<String> {
        let (device, watched) = (&self.device, fingerprint::WITHOUT_COUNTERS);
        (device.statistics().is_none() && device.size() > watched).then(|| {
            format!(
                "the kernel counts no writes to {device}, so past its first {watched} only samples \
                 can show that it was put to other use; to fix that: echo 1 >{}/queue/iostats",
                device.whole_disk().sysfs().display()
            )
        })
    }

    /// Claims them all, once the user has agreed to each.
    pub fn claim_all(candidates: &[Self]) -> Result<()> {
        let wanted = candidates.iter().filter(|candidate| !candidate.is_claimed).collect_vec();
        // The user may have taken minutes to answer.
        Occupancy::require_idle(&wanted.iter().map(|candidate| &candidate.device).collect_vec())?;
        let _quiet = udev::keep_away(wanted.iter().map(|candidate| &candidate.device))?;
        let mut files = Vec::new();
        for Self { device, identity, sectors_changed, .. } in &wanted {
            if Identity::of(device) != *identity || device.sectors_changed() != *sectors_changed {
                return Err(refuse!("{device} has changed since it was examined; try again"));
            }
            files.push(mark::open_exclusively(device).map_err(|error| refuse!("{error:#}"))?);
        }
        wanted.into_iter().zip(files).try_for_each(|(candidate, file)| candidate.claim(file))
    }

    fn claim(&self, file: File) -> Result<()> {
        let (device, size, mark) = (&self.device, self.identity.size.0, Uuid::new_v4());
        ClaimRecord::naming(device).iter().try_for_each(|old| ClaimRecord::remove(old.mark))?;
        if self.holds_data {
            mark::zero(&file, 0..size.min(ERASED_START.0))?;
            mark::zero(&file, size - ERASED_END.0..size)?;
        }
        mark::write(device, &file, Some(mark))?;
        drop(file);
        if !device.partitions().is_empty() {
            Program::new("partx", ["--delete".into(), device.node()]).run()?;
        }
        if !contents::signatures(&[device])?.is_empty() {
            Program::new("wipefs", ["--all".into(), device.node()]).run()?;
        }
        ClaimRecord::seal(device, mark)
    }
}

/// The signatures on a device, on its partitions, and on the disk that it is a part of.
pub(super) fn signed_contents(device: &BlockDevice) -> Result<Vec<String>> {
    let (disk, partitions) = (device.whole_disk(), device.partitions());
    let related = [device, &disk].into_iter().unique().chain(&partitions).collect_vec();
    let describe = |signature: contents::Signature| {
        let partition = partitions.iter().find(|partition| signature.is_on(partition));
        match partition {
            Some(partition) => Some(format!("{signature} on {}", partition.name())),
            None if signature.is_on(device) => Some(signature.to_string()),
            None if signature.is_partition_table() => None,
            None => Some(format!("part of {signature} on {}", disk.name())),
        }
    };
    let mut found =
        contents::signatures(&related)?.into_iter().filter_map(describe).unique().collect_vec();
    if found.is_empty() && !partitions.is_empty() {
        found.push("partitions".into());
    }
    Ok(found)
}

/// Says for each device whether it was claimed. Only one whose claim still holds is written.
pub fn release(paths: &[PathBuf]) -> Result<Vec<(BlockDevice, bool)>> {
    state::require_root("releasing disks")?;
    let devices = device::distinct(paths)?;
    let _locks: Vec<_> = devices.iter().map(device::lock).try_collect()?;
    Occupancy::require_idle(&devices.iter().collect_vec())?;
    let release = |device: BlockDevice| {
        let records = ClaimRecord::naming(&device);
        for record in &records {
            ClaimRecord::remove(record.mark)?;
            if matches!(record.disturbance(&device), Ok(None)) {
                let owned = Ownership::AT_REST.prove(Thing::Member(&device, record.mark))?;
                let (file, size) = (owned.open_for_writing()?, device.size().0);
                mark::zero(&file, 0..size.min(RELEASED_START.0))?;
                mark::write(&device, &file, None)?;
            }
        }
        Ok((device, !records.is_empty()))
    };
    devices.into_iter().map(release).collect()
}
