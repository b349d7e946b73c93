//! The embedded benchmark. It knows a path, and nothing of md or of sweeps.

mod buffer;
mod data;
mod engine;
mod file_tests;
mod hot;
mod playback;
mod requests;
mod ring;
mod rounds;
mod schedule;
mod series;
mod spool;
mod stopwatch;
mod tally;
mod untouched;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
pub use buffer::Buffer;
pub use engine::named_engine;
use file_tests::FileSet;
use hot::HotData;
use requests::{Operation, Request};
use schedule::Schedule;
use serde::{Deserialize, Serialize};
pub use series::{RateSeries, Stretch};
use stopwatch::{Gate, Span, Stopwatch, Unobserved};
pub use stopwatch::{Observer, Timing};
pub use tally::Tally;
use untouched::Untouched;

use crate::model::{BuiltIn, Engine, Recording, Size, Synthetic, Warmup};

/// What is measured.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum BenchTarget {
    /// An empty folder of our own.
    Folder(PathBuf),
    /// A raw device, from this byte on.
    Device { path: PathBuf, offset: u64 },
}

impl BenchTarget {
    /// A place of its own for a second benchmark, while this one uses `taken` bytes.
    pub fn neighbour(&self, taken: Size) -> Self {
        match self.clone() {
            Self::Folder(folder) => Self::Folder(folder.join("beside")),
            Self::Device { path, offset } => {
                Self::Device { path, offset: offset + taken.0.next_multiple_of(Size::kib(4).0) }
            }
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        if let Self::Folder(folder) = self { Some(folder) } else { None }
    }
}

/// Runs workloads in any order. Each prepares what it needs outside its timing, and takes over
/// what an earlier one left where that is the same thing.
pub struct Bench {
    target: BenchTarget,
    pub engine: Engine,
    /// How much of the data file has been written, and how compressible that is.
    written: u64,
    compressible_percent: f64,
    files: Option<FileSet>,
}

impl Bench {
    pub fn new(target: BenchTarget, engine: Engine) -> Self {
        Self { target, engine, written: 0, compressible_percent: 0.0, files: None }
    }

    /// A `recording` gives the requests in place of a random pattern's own.
    pub fn measure(
        &mut self,
        workload: &Synthetic,
        recording: Option<&Recording>,
        observer: &mut dyn Observer,
    ) -> Result<Timing> {
        let is_endless = workload.kind.is_pattern() || workload.kind == BuiltIn::Seeks;
        let span = match workload.kind {
            _ if workload.until_steady => {
                Span::Steady { limit: workload.duration, whole_passes: !is_endless }
            }
            _ if is_endless => Span::Fill(workload.duration),
            kind if kind.is_timed() => Span::AtMost(workload.duration),
            _ => Span::Whole(workload.duration),
        };
        let mut stopwatch = Stopwatch::new(span, workload.rate, observer)?;
        if let Some(warmup) = workload.warmup {
            let (mut nobody, span) = (
                Unobserved,
                match warmup {
                    Warmup::Duration(duration) => Span::Fill(duration),
                    Warmup::Size(size) => Span::Bytes(size),
                },
            );
            let warmed =
                self.passes(workload, recording, Stopwatch::new(span, None, &mut nobody)?)?;
            stopwatch.timing.warmup = Some(warmed.tally.into());
        }
        self.passes(workload, recording, stopwatch)
    }

    fn passes(
        &mut self,
        workload: &Synthetic,
        recording: Option<&Recording>,
        mut stopwatch: Stopwatch,
    ) -> Result<Timing> {
        while stopwatch.wants_more() {
            match workload.kind {
                BuiltIn::SmallFiles => self.spool_pass(workload, &mut stopwatch),
                kind if kind.is_metadata() => self.file_pass(workload, &mut stopwatch),
                _ => self.data_pass(workload, recording, &mut stopwatch),
            }
            .map_err(explain)?;
        }
        Ok(stopwatch.timing)
    }

    /// Sees to it that the data file has so many bytes at least, all of them on the disks.
    pub fn provide_data(&mut self, size: Size) -> Result<()> {
        self.write_data(size.0, 0.0).map_err(explain)?;
        self.flush()
    }

    /// Removes the data file to make room for another program, and says where that may work.
    pub fn vacate(&mut self) -> Result<&Path> {
        self.remove_data()?;
        self.folder()
    }

    pub fn folder(&self) -> Result<&Path> {
        self.target.folder().context("a raw device has no files")
    }

    /// Finishes whatever the filesystem still owes the disks.
    fn flush(&self) -> Result<()> {
        match &self.target {
            BenchTarget::Folder(folder) => {
                nix::unistd::syncfs(File::open(folder)?).context("syncfs")
            }
            BenchTarget::Device { path, .. } => File::open(path)?.sync_all().context("fsync"),
        }
    }
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    let errno = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::raw_os_error);
    match errno.map(nix::Error::from_raw).or(error.downcast_ref().copied()) {
        Some(nix::Error::ENOSPC | nix::Error::EDQUOT) => {
            error.context("the data does not fit; lower `size` or `files`")
        }
        Some(nix::Error::EINVAL) => {
            error.context("the device refuses this block size for direct I/O; try a multiple of 4K")
        }
        _ => error,
    }
}
