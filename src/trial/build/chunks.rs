//! Has btrfs lay out its chunks over all members, while it still has them all.

use std::{
    fs::{self, File},
    path::Path,
};

use anyhow::{Context, Result};
use nix::{
    errno::Errno,
    fcntl::{FallocateFlags, fallocate},
};

use crate::{
    host::{files, signals},
    model::Size,
};

/// Copy-on-write puts what is overwritten in new space.
const TIMES_THE_DATA: u64 = 2;
/// Free space is left in runs of this size, each followed by a file that stays. btrfs would give
/// back a chunk that is empty.
const RUN: Size = Size::mib(31);
const PIN: Size = Size::mib(1);

pub fn reserve(root: &Path, data: Size) -> Result<()> {
    let (runs, pins) = (root.join("runs"), root.join("pins"));
    [&runs, &pins].into_iter().try_for_each(|folder| files::create_folder(folder))?;
    let wanted = (TIMES_THE_DATA * data.0).min(files::space(root)?.1.0 / 10 * 9);
    for number in 0..wanted.div_ceil(RUN.0) {
        signals::check()?;
        for (folder, size) in [(&runs, RUN), (&pins, PIN)] {
            let file = File::create(folder.join(number.to_string()))?;
            match fallocate(&file, FallocateFlags::empty(), 0, size.0 as i64) {
                Ok(()) | Err(Errno::ENOSPC) => {}
                Err(error) => return Err(error).context("cannot reserve space"),
            }
        }
    }
    Ok(fs::remove_dir_all(runs)?)
}
