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
use crate::{
    host::BlockDevice,
    model::{Size, Token, Tracks},
};

const LEAD: &str = "raidsweep scratch disk, mark ";
/// Wide enough for the superblock of everything that a trial makes.
const EDGE: Size = Size::kib(128);
/// At each end, wherever ZFS rounds that to.
const POOL_LABELS: Size = Size::kib(768);
const WITNESSES: u32 = 8;
const BLOCK: Size = Size::kib(4);

fn first_edge(mark: Uuid) -> Vec<u8> {
    let mut bytes = format!("{LEAD}{mark}\n").into_bytes();
    bytes.resize(EDGE.0 as usize, 0);
    bytes
}

pub fn last_edge_at(device: &BlockDevice) -> u64 {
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

/// mkfs and its kind destroy the mark before they write a signature. Copies scattered over the disk
/// vouch for it meanwhile: no mkfs overwrites them all.
fn witnesses(device: &BlockDevice, mark: Uuid, token: Token) -> (Vec<u8>, Vec<u64>) {
    let mut block = format!("{LEAD}{mark}, trial {}\n", token.0).into_bytes();
    block.resize(BLOCK.0 as usize, 0);
    let blocks = last_edge_at(device).saturating_sub(EDGE.0) / BLOCK.0;
    // Steps of the golden ratio fall in with no regular layout.
    let place = |index| (f64::from(index) * 0.618_034).fract() * blocks as f64;
    (block, (1..=WITNESSES).map(|index| EDGE.0 + place(index) as u64 * BLOCK.0).collect())
}

pub fn lay_witnesses(device: &BlockDevice, file: &File, mark: Uuid, token: Token) -> Result<()> {
    let (block, offsets) = witnesses(device, mark, token);
    let laid = offsets.into_iter().try_for_each(|offset| file.write_all_at(&block, offset));
    laid.and_then(|()| file.sync_all()).with_context(|| format!("cannot write to {device}"))
}

/// Whether the mark's first line or one of this trial's witnesses is there.
pub fn is_witnessed(device: &BlockDevice, mark: Uuid, token: Token) -> Result<bool> {
    let ((block, offsets), file) = (witnesses(device, mark, token), open_fresh(device)?);
    let is_there = |offset| read_at(&file, offset, BLOCK).is_ok_and(|bytes| bytes == block);
    Ok(read(device)? == Some(mark) || offsets.into_iter().any(is_there))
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

pub fn erase_ends(file: &File, tracks: Tracks, within: Range<u64>) -> Result<()> {
    tracks.ends(within, POOL_LABELS).into_iter().try_for_each(|bytes| zero(file, bytes))?;
    Ok(file.sync_all()?)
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
