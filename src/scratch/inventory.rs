//! Every block device of the machine, and how it stands.

use anyhow::Result;
use serde::Serialize;
use strum::Display;

use super::{Occupancy, Ownership, Thing, claim, contents, identity, record::ClaimRecord};
use crate::{
    host::{BlockDevice, machine, udev},
    model::{Disk, Size},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, Serialize)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    InUse,
    HoldsData,
    Claimed,
    /// Idle and without a signature. `claim` looks closer.
    Free,
    Unknown,
}

#[derive(Serialize)]
pub struct Entry {
    pub name: String,
    #[serde(flatten)]
    pub disk: Disk,
    pub standing: Standing,
    pub detail: String,
    /// Whatever has happened to it since.
    #[serde(skip)]
    pub was_claimed: bool,
}

pub fn list() -> Result<Vec<Entry>> {
    // After a write, such as a claim's, udev has a disk open, and that is no use of it.
    udev::settle();
    let occupancy = Occupancy::survey()?;
    let mut devices = BlockDevice::all();
    devices.retain(|device| device.size().0 > 0 && device.count("hidden") != Some(1));
    devices.sort_by_key(|device| {
        let disk = device.whole_disk().name().to_owned();
        (
            disk.trim_end_matches(char::is_numeric).to_owned(),
            disk.len(),
            disk,
            device.partition_number(),
        )
    });
    let entry = |device: BlockDevice| {
        let records = ClaimRecord::naming(&device);
        let (standing, detail) = match occupancy.cause(&device) {
            Some(cause) => (Standing::InUse, cause),
            None => idle_standing(&device, &records)
                .unwrap_or_else(|error| (Standing::Unknown, format!("{error:#}"))),
        };
        let (name, disk) = (device.name().into(), identity::describe(&device));
        Entry { name, disk, standing, detail, was_claimed: !records.is_empty() }
    };
    Ok(devices.into_iter().map(entry).collect())
}

fn idle_standing(device: &BlockDevice, records: &[ClaimRecord]) -> Result<(Standing, String)> {
    if !machine::is_root() {
        let standing = if records.is_empty() { Standing::Unknown } else { Standing::Claimed };
        return Ok((standing, "only root can see what is on it".into()));
    }
    let signed = claim::signed_contents(device)?;
    let marked =
        |record: &ClaimRecord| Ownership::AT_REST.prove(Thing::Member(device, record.mark)).is_ok();
    let start = contents::start_of(device, device.size().min(Size::mib(1)))?;
    Ok(if !signed.is_empty() {
        (Standing::HoldsData, signed.join(", "))
    } else if records.iter().any(marked) {
        (Standing::Claimed, "scratch".into())
    } else if start.iter().any(|byte| *byte != 0) {
        (Standing::HoldsData, "non-zero data without a signature".into())
    } else if let Some(model) = device.zoned_model() {
        (Standing::Unknown, format!("zoned ({model}), and so cannot be claimed"))
    } else {
        (Standing::Free, "no signature".into())
    })
}
