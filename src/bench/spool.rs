//! `small_files`: a mail or FTP spool. Files are delivered, and later read and removed.

use std::{
    fs::{self, File},
    io::{Read, Write},
    time::Instant,
};

use anyhow::{Context, Result};
use nix::{
    fcntl::{OFlag, PosixFadviseAdvice, openat, posix_fadvise},
    sys::stat::Mode,
    unistd::{UnlinkatFlags, unlinkat},
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Bench, Buffer, Gate, Observer, Stopwatch, Tally,
    file_tests::{job_folders, name},
};
use crate::model::{Fsync, Synthetic};

fn open(folder: &File, name: &str, flags: OFlag) -> Result<File> {
    Ok(openat(folder, name, flags, Mode::S_IRUSR | Mode::S_IWUSR).context("open")?.into())
}

fn deliver(folder: &File, workload: &Synthetic, gate: Gate, tally: &mut Tally) -> Result<()> {
    let largest = workload.block.0;
    let count =
        workload.files.min(workload.size.0 / largest.next_multiple_of(4096)) / workload.jobs;
    let mut random = Xoshiro256PlusPlus::from_rng(&mut rand::rng());
    let (mut buffer, mut text) =
        (Buffer::compressible(largest, workload.compressible_percent), String::with_capacity(32));
    let deadline = gate.wait().deadline;
    for index in 0..count.max(1) {
        let (start, size) = (Instant::now(), random.random_range(1..=largest));
        let flags = OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_WRONLY;
        let mut file = open(folder, name(index, true, &mut text), flags)?;
        file.write_all(buffer.fresh(size)).context("write")?;
        if workload.fsync == Fsync::Each {
            file.sync_all().context("fsync")?;
        }
        let end = Instant::now();
        tally.written += size;
        tally.count(start, end);
        if end >= deadline {
            break;
        }
    }
    Ok(())
}

/// A file counts once, with the latency of its delivery, so this adds only time and bytes.
fn collect(folder: &File, count: u64, largest: usize, gate: Gate, tally: &mut Tally) -> Result<()> {
    let (mut contents, mut text) = (Vec::with_capacity(largest + 1), String::with_capacity(32));
    gate.wait();
    for index in 0..count {
        let name = name(index, true, &mut text);
        contents.clear();
        tally.read +=
            open(folder, name, OFlag::O_RDONLY)?.read_to_end(&mut contents).context("read")? as u64;
        unlinkat(folder, name, UnlinkatFlags::NoRemoveDir).context("unlink")?;
    }
    Ok(())
}

impl Bench {
    pub(super) fn spool_pass(
        &mut self,
        workload: &Synthetic,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        self.remove_data()?;
        let root = self.folder()?.join("spool");
        let folders = job_folders(&root, workload.jobs)?;
        let finish =
            |_: &dyn Observer| if workload.fsync == Fsync::Never { Ok(()) } else { self.flush() };
        self.flush()?;

        let lanes = folders.iter().map(|folder| {
            move |gate: Gate, tally: &mut Tally| deliver(folder, workload, gate, tally)
        });
        let delivered = stopwatch.time(lanes.collect(), finish)?;

        self.flush()?;
        // An open folder would keep the filesystem from being mounted anew.
        drop(folders);
        stopwatch.observer.evict_data()?;
        let folders = job_folders(&root, workload.jobs)?;
        let batches = folders.iter().zip(delivered.iter().map(|tally| tally.operations));
        let mut text = String::new();
        for (folder, count) in batches.clone() {
            for index in 0..count {
                let file = open(folder, name(index, true, &mut text), OFlag::O_RDONLY)?;
                posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?;
            }
        }
        let largest = workload.block.0 as usize;
        let lanes = batches.map(|(folder, count)| {
            move |gate: Gate, tally: &mut Tally| collect(folder, count, largest, gate, tally)
        });
        stopwatch.time(lanes.collect(), finish)?;
        Ok(fs::remove_dir_all(root)?)
    }
}
