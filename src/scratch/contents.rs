//! What is on a device. Everything here only reads, and a read that fails is never "blank".

use std::{
    fmt,
    fs::File,
    os::unix::fs::FileExt,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use nix::fcntl::{PosixFadviseAdvice, posix_fadvise};
use serde::Deserialize;
use uuid::Uuid;

use crate::{
    host::{BlockDevice, Program},
    model::{Size, spelling},
};

/// Reading all of a large disk takes a day, so the search for data is spread over it and timed.
const SEARCH_TIME: Duration = Duration::from_secs(15);
const PIECE: Size = Size::mib(1);

#[derive(Debug, Clone, Deserialize)]
pub struct Signature {
    device: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub uuid: Option<String>,
    pub label: Option<String>,
}

impl Signature {
    pub fn is_on(&self, device: &BlockDevice) -> bool {
        device.node().ends_with(&self.device)
    }

    pub fn is_partition_table(&self) -> bool {
        ["dos", "gpt", "PMBR", "sun", "sgi", "mac", "bsd", "atari"].contains(&self.kind.as_str())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.label {
            _ if self.is_partition_table() => write!(f, "a partition table ({})", self.kind),
            Some(label) => write!(f, "{} \"{}\"", self.kind, spelling::printable(label)),
            None => f.write_str(&self.kind),
        }
    }
}

/// Opens for reading what is on the medium now, rather than in the page cache.
pub(super) fn open_fresh(device: &BlockDevice) -> Result<File> {
    let file = device.open(File::options().read(true))?;
    posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?;
    posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_RANDOM)?;
    Ok(file)
}

pub(super) fn read_at(file: &File, offset: u64, length: Size) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length.0 as usize];
    file.read_exact_at(&mut bytes, offset).with_context(|| format!("cannot read byte {offset}"))?;
    Ok(bytes)
}

pub fn start_of(device: &BlockDevice, length: Size) -> Result<Vec<u8>> {
    read_at(&open_fresh(device)?, 0, length).with_context(|| device.to_string())
}

/// The array UUID in a version 1.2 superblock.
pub fn md_uuid(device: &BlockDevice) -> Result<Option<Uuid>> {
    let start = start_of(device, Size::kib(8))?;
    let superblock = &start[4096..];
    let is_md = superblock.starts_with(&0xa92b_4efc_u32.to_le_bytes());
    Ok(Uuid::from_slice(&superblock[16..32]).ok().filter(|_| is_md))
}

/// The cache set's UUID and the label in a bcache superblock. It is empty without one.
pub fn bcache_names(device: &BlockDevice) -> Result<Vec<String>> {
    const MAGIC: Uuid = Uuid::from_u128(0xc685_73f6_4e1a_45ca_8265_f57f_48ba_6d81);
    let start = start_of(device, Size::kib(8))?;
    let superblock = &start[4096..];
    if superblock[24..40] != *MAGIC.as_bytes() {
        return Ok(Vec::new());
    }
    let label = String::from_utf8_lossy(&superblock[72..104]);
    Ok(vec![
        Uuid::from_slice(&superblock[56..72])?.to_string(),
        label.trim_end_matches('\0').into(),
    ])
}

/// The group that a physical volume belongs to now. Its metadata area keeps older ones too.
pub fn volume_group(device: &BlockDevice) -> Result<Option<String>> {
    let (file, area) = (open_fresh(device)?, procfs::page_size());
    let header = read_at(&file, area, Size(48))?;
    ensure!(header[4..].starts_with(b" LVM2 x"), "{device} has LVM metadata in an unusual place");
    let Some(offset @ 1..) = header.last_chunk().copied().map(u64::from_le_bytes) else {
        return Ok(None);
    };
    let text = read_at(&file, area.saturating_add(offset), Size(128))?;
    Ok(String::from_utf8_lossy(&text).split(' ').next().map(str::to_owned))
}

/// Every signature that libblkid knows, those at the end of a device included.
pub fn signatures(devices: &[&BlockDevice]) -> Result<Vec<Signature>> {
    #[derive(Default, Deserialize)]
    struct Listing {
        signatures: Vec<Signature>,
    }
    if devices.is_empty() {
        return Ok(Vec::new());
    }
    // wipefs stops at a read error without a word, so both ends are read here first.
    for device in devices {
        let file = open_fresh(device)?;
        let last = device.size().0.saturating_sub(4096);
        for offset in [0, last] {
            read_at(&file, offset, device.size().min(Size::kib(4)))
                .with_context(|| device.to_string())?;
        }
    }
    let flags = ["--no-act", "--json", "--output=DEVICE,TYPE,UUID,LABEL"].map(String::from);
    let args = flags.into_iter().chain(devices.iter().map(ToString::to_string));
    let listing = Program::new("wipefs", args).uninterruptible().run()?;
    if listing.trim().is_empty() {
        return Ok(Vec::new());
    }
    let Listing { signatures } =
        serde_json::from_str(&listing).context("cannot read wipefs's answer")?;
    let placed = |signature: &Signature| devices.iter().any(|device| signature.is_on(device));
    ensure!(signatures.iter().all(placed), "wipefs answered for another device");
    Ok(signatures)
}

pub(super) enum BlankScan {
    /// So much was read, and all of it was zero.
    Zeros(Size),
    DataAt(u64),
}

/// Both ends first, then ever closer samples of the rest.
pub(super) fn search_for_data(device: &BlockDevice) -> Result<BlankScan> {
    let (file, size, start) = (open_fresh(device)?, device.size().0, Instant::now());
    let pieces = size.div_ceil(PIECE.0);
    let bits = pieces.next_power_of_two().ilog2().max(1);
    let ends = (0..16).chain(pieces.saturating_sub(4)..pieces);
    let spread = (0..1_u64 << bits).map(|index| index.reverse_bits() >> (64 - bits));
    let middle = spread.filter(|piece| (16..pieces.saturating_sub(4)).contains(piece));
    let zeros = vec![0; PIECE.0 as usize];
    let mut read = 0;
    for piece in ends
        .chain(middle.take_while(|_| start.elapsed() < SEARCH_TIME))
        .filter(|piece| *piece < pieces)
    {
        let offset = piece * PIECE.0;
        let bytes = read_at(&file, offset, PIECE.min(Size(size - offset)))?;
        if bytes != zeros[..bytes.len()] {
            let first = bytes.iter().position(|byte| *byte != 0).unwrap_or(0);
            return Ok(BlankScan::DataAt(offset + first as u64));
        }
        read += bytes.len() as u64;
    }
    Ok(BlankScan::Zeros(Size(read.min(size))))
}
