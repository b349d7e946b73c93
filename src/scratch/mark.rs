//! The mark of a scratch device: one line in its first sector, and zeros at both its ends.

use std::{
    fs::File,
    ops::Range,
    os::unix::fs::{FileExt, OpenOptionsExt},
};

use anyhow::{Context, Result};
use nix::libc::O_EXCL;
use uuid::Uuid;

use super::contents::{open_fresh, read_at};
use crate::{host::BlockDevice, model::Size};

const LEAD: &str = "raidsweep scratch disk, mark ";
/// Wide enough for the superblock of everything that a trial makes.
const EDGE: Size = Size::kib(128);
const SAMPLES: u64 = 64;

fn first_edge(mark: Uuid) -> Vec<u8> {
    let mut bytes = format!("{LEAD}{mark}\n").into_bytes();
    bytes.resize(EDGE.0 as usize, 0);
    bytes
}

fn last_edge_at(device: &BlockDevice) -> u64 {
    device.size().0.saturating_sub(EDGE.0)
}

pub fn read(device: &BlockDevice) -> Result<Option<Uuid>> {
    let sector = read_at(&open_fresh(device)?, 0, Size(Size::SECTOR))?;
    let text = sector.strip_prefix(LEAD.as_bytes()).and_then(|rest| rest.get(..36));
    Ok(text.and_then(|text| Uuid::try_parse_ascii(text).ok()))
}

pub fn is_intact(device: &BlockDevice, mark: Uuid) -> Result<bool> {
    let file = open_fresh(device)?;
    Ok(read_at(&file, 0, EDGE)? == first_edge(mark)
        && read_at(&file, last_edge_at(device), EDGE)? == vec![0; EDGE.0 as usize])
}

/// Samples from all over the device, which notice raw data put there after a reboot.
pub fn fingerprint(device: &BlockDevice) -> Result<u32> {
    let (file, mut checksum) = (open_fresh(device)?, crc32fast::Hasher::new());
    let even = (1..SAMPLES).map(|index| device.size().0 / SAMPLES * index / 4096 * 4096);
    // Partitions and payloads begin on these.
    let likely = [1, 2, 4, 16, 32, 64, 128].map(|count| Size::mib(count).0);
    for offset in even.chain(likely).filter(|offset| *offset < last_edge_at(device)) {
        checksum.update(&read_at(&file, offset, Size::kib(4))?);
    }
    Ok(checksum.finalize())
}

/// Fails if the device is mounted or a member of anything, and keeps it from becoming so.
pub fn open_exclusively(device: &BlockDevice) -> Result<File> {
    device.open(File::options().read(true).write(true).custom_flags(O_EXCL))
}

pub fn zero(file: &File, bytes: Range<u64>) -> Result<()> {
    let zeros = vec![0; Size::mib(1).0 as usize];
    for offset in bytes.clone().step_by(zeros.len()) {
        file.write_all_at(&zeros[..zeros.len().min((bytes.end - offset) as usize)], offset)?;
    }
    Ok(())
}

/// With no mark, leaves both ends zero.
pub fn write(device: &BlockDevice, file: &File, mark: Option<Uuid>) -> Result<()> {
    let write = || -> Result<()> {
        zero(file, last_edge_at(device)..device.size().0)?;
        file.write_all_at(&mark.map_or(vec![0; EDGE.0 as usize], first_edge), 0)?;
        Ok(file.sync_all()?)
    };
    write().with_context(|| format!("cannot write to {device}"))
}
