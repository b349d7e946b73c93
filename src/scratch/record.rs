//! The record of a claim: one file, named after the mark.

use std::{cmp::Ordering, fs, io::ErrorKind, path::PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Doubt, Ownership, Thing,
    fingerprint::{self, Head},
    identity::Identity,
    mark, state,
};
use crate::{
    host::{BlockDevice, files, machine},
    model::refuse,
};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct ClaimRecord {
    format: u32,
    pub mark: Uuid,
    pub identity: Identity,
    /// How we left the device.
    fingerprint: u32,
    sighting: Sighting,
    sectors_changed: u64,
    /// This and the next are missing from the claims of the first release.
    head: Option<Head>,
    /// Whether the kernel was counting.
    counting: Option<bool>,
}

/// One appearance of a device: until a reboot or a replug, its counters keep running.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub boot_id: String,
    pub name: String,
    diskseq: Option<u64>,
}

impl Sighting {
    pub fn of(device: &BlockDevice) -> Result<Self> {
        let diskseq = device.whole_disk().count("diskseq");
        Ok(Self { boot_id: machine::boot_id()?, name: device.name().into(), diskseq })
    }
}

fn path(mark: Uuid) -> PathBuf {
    state::system().join(format!("claims/{mark}.json"))
}

impl ClaimRecord {
    /// Notes how the device is now, so that a later run can tell whether anyone wrote to it.
    pub fn seal(device: &BlockDevice, mark: Uuid) -> Result<()> {
        let record = Self {
            format: FORMAT,
            mark,
            identity: Identity::of(device),
            fingerprint: fingerprint::of_samples(device).with_context(|| device.to_string())?,
            sighting: Sighting::of(device)?,
            sectors_changed: device.sectors_changed(),
            head: Some(Head::of(device)?),
            counting: Some(device.statistics().is_some()),
        };
        state::folder("claims")?;
        files::replace(&path(mark), &serde_json::to_vec_pretty(&record)?)
    }

    pub fn load(mark: Uuid) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = path(mark);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let damaged =
            |error| refuse!("the claim {} is damaged ({error}); delete it", path.display());
        let Versioned { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format > FORMAT {
            return Err(refuse!(
                "the claim {} has format {format}; upgrade raidsweep",
                path.display()
            ));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// The claims on this device, whether or not their marks are still there.
    pub fn naming(device: &BlockDevice) -> Vec<Self> {
        let (identity, sighting) = (Identity::of(device), Sighting::of(device).ok());
        let claims = files::paths_in(&state::system().join("claims"));
        let marks = claims.filter_map(|path| path.file_stem()?.to_str()?.parse().ok());
        let on_device = mark::read(device).ok().flatten();
        let names_it = |record: &Self| {
            record.identity == identity
                && (identity.hardware.is_some()
                    || on_device == Some(record.mark)
                    || sighting.as_ref() == Some(&record.sighting))
        };
        marks.filter_map(|mark| Self::load(mark).ok().flatten()).filter(names_it).collect()
    }

    pub fn remove(mark: Uuid) -> Result<()> {
        files::ignore_missing(fs::remove_file(path(mark)), &path(mark))
    }

    /// What shows that something else has written the device since it was sealed.
    pub fn disturbance(&self, device: &BlockDevice) -> Result<Option<&'static str>> {
        match Ownership::AT_REST.prove(Thing::Member(device, self.mark)) {
            Ok(_) => {}
            Err(Doubt::Foreign(_)) => return Ok(Some("its mark has been overwritten")),
            Err(Doubt::Unreadable(error)) => return Err(error),
        }
        // The first release read 0 from a multipath device, whose paths have counted all along.
        let was_counting = self.counting.unwrap_or(self.sectors_changed > 0);
        let counted =
            was_counting && device.statistics().is_some() && self.sighting == Sighting::of(device)?;
        let count = counted.then(|| device.sectors_changed().cmp(&self.sectors_changed));
        if count == Some(Ordering::Greater) {
            return Ok(Some("the kernel has counted writes to it"));
        }
        // A count falls when a path to the disk is lost, and then says nothing.
        let head = self.head.filter(|_| count != Some(Ordering::Equal));
        let is_same = fingerprint::of_samples(device)? == self.fingerprint
            && head.map_or(Ok(true), |head| head.is_on(device))?;
        Ok((!is_same).then_some("its contents have changed"))
    }
}
