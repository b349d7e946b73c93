//! Checksums of a claimed device, which notice raw data put there where no counter does.

use std::{
    fs::File,
    os::unix::fs::{FileExt, OpenOptionsExt},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    contents::{open_fresh, read_at},
    mark,
};
use crate::{host::BlockDevice, model::Size};

const SAMPLES: u64 = 64;
const PIECE: Size = Size::mib(1);
/// How much is read whole: a moment's worth where the kernel counts writes, else some seconds'.
const WITH_COUNTERS: Size = Size::mib(64);
pub const WITHOUT_COUNTERS: Size = Size::mib(2048);

/// Of samples from all over the device.
pub fn of_samples(device: &BlockDevice) -> Result<u32> {
    let (file, mut checksum) = (open_fresh(device)?, crc32fast::Hasher::new());
    let even = (1..SAMPLES).map(|index| device.size().0 / SAMPLES * index / 4096 * 4096);
    // Partitions and payloads begin on these.
    let likely = [1, 2, 4, 16, 32, 64, 128].map(|count| Size::mib(count).0);
    for offset in even.chain(likely).filter(|offset| *offset < mark::last_edge_at(device)) {
        checksum.update(&read_at(&file, offset, Size::kib(4))?);
    }
    Ok(checksum.finalize())
}

/// Of every byte at the start of the device.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Head {
    length: Size,
    checksum: u32,
}

impl Head {
    pub fn of(device: &BlockDevice) -> Result<Self> {
        // `build.sh` checks claims too, and trusts only the counters that `queue/iostats` vouches for.
        let is_counted = device.statistics().is_some() && !device.whole_disk().ignores_iostats();
        let most = if is_counted { WITH_COUNTERS } else { WITHOUT_COUNTERS };
        Self::read(device, device.size().min(most).round_down(PIECE))
    }

    pub fn is_on(self, device: &BlockDevice) -> Result<bool> {
        Ok(Self::read(device, self.length)? == self)
    }

    fn read(device: &BlockDevice, length: Size) -> Result<Self> {
        let file = device.open(File::options().read(true).custom_flags(nix::libc::O_DIRECT))?;
        let size = PIECE.0 as usize;
        let (mut room, zeros) = (vec![0; 2 * size], vec![0; size]);
        let aligned = room.as_ptr().align_offset(size);
        let (piece, mut checksum) = (&mut room[aligned..][..size], crc32fast::Hasher::new());
        for offset in (0..length.0).step_by(size) {
            // A bad sector does not void a claim, as long as it stays bad.
            let is_read = file.read_exact_at(piece, offset).is_ok();
            checksum.update(&[is_read.into()]);
            if is_read && *piece != *zeros {
                checksum.update(piece);
            }
        }
        Ok(Self { length, checksum: checksum.finalize() })
    }
}
