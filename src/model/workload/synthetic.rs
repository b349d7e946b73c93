//! A built-in test or a pattern, which the embedded benchmark makes up as it goes.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{BuiltIn, Effort, Kind, Rate, Space, Warmup};
use crate::model::{Metric, Size, Skew, words};

/// What `sync_write` writes before its fsync, unless told otherwise.
const SYNC_WRITE_SIZE: Size = Size::mib(32);
const INODE_BYTES: u64 = 256;
/// What an SSD does, one at a time.
const REQUESTS_PER_S: f64 = 20e3;

words! {
    "snake_case";
    #[derive(Default)]
    Fsync { Each, End, #[default] Never }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Synthetic {
    pub kind: BuiltIn,
    /// The share of a pattern's requests that read.
    pub read_percent: f64,
    pub block: Size,
    pub depth: u64,
    pub jobs: u64,
    pub direct: bool,
    pub fsync: Fsync,
    /// Zero until it takes the benchmark's.
    pub size: Size,
    #[serde(with = "humantime_serde")]
    pub duration: Duration,
    pub files: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate: Option<Rate>,
    /// The share of written data that compresses away.
    #[serde(default)]
    pub compressible_percent: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warmup: Option<Warmup>,
    /// It goes on until its rate has levelled, and `duration` is the limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub until_steady: bool,
    #[serde(default, skip_serializing_if = "Skew::is_even")]
    pub hot: Skew,
}

impl Synthetic {
    pub fn new(kind: BuiltIn, duration: Duration, files: u64) -> Self {
        Self {
            kind,
            read_percent: 100.0,
            block: match kind {
                BuiltIn::CharWrite | BuiltIn::CharRead => Size(1),
                BuiltIn::SyncWrite | BuiltIn::Random => Size::kib(4),
                BuiltIn::SmallFiles => Size::kib(16),
                BuiltIn::Sequential => Size::mib(1),
                _ => Size::kib(8),
            },
            depth: 1,
            jobs: if kind == BuiltIn::Seeks { 5 } else { 1 },
            direct: kind.is_random(),
            fsync: if kind == BuiltIn::SmallFiles { Fsync::Each } else { Fsync::End },
            size: Size(0),
            duration,
            files,
            rate: None,
            compressible_percent: 0.0,
            warmup: None,
            until_steady: false,
            hot: Skew::default(),
        }
    }

    pub fn writes(&self) -> bool {
        match self.kind {
            BuiltIn::CharRead | BuiltIn::BlockRead | BuiltIn::SeqStat | BuiltIn::RandomStat => {
                false
            }
            BuiltIn::Sequential | BuiltIn::Random => self.read_percent < 100.0,
            _ => true,
        }
    }

    /// What a list of this option adds to a workload's name, for those that a plot can go by.
    pub fn suffix(&self, option: &str) -> Option<String> {
        let suffix = match option {
            "block" => self.block.to_string(),
            "depth" => format!("depth{}", self.depth),
            "jobs" => format!("jobs{}", self.jobs),
            "rate" => format!("rate{}", self.rate?).replace("/s", ""),
            _ => return None,
        };
        Some(suffix.replace('.', "_"))
    }

    /// The least data that gives every request in flight a block of its own.
    pub fn least_size(&self) -> Size {
        Size(self.block.0 * self.depth * self.jobs)
    }
}

impl Kind for Synthetic {
    fn needs_filesystem(&self) -> bool {
        self.kind.uses_many_files()
    }

    fn lacks(&self, metric: Metric) -> Option<&'static str> {
        (metric == Metric::BytesPerS && self.kind.counts_operations())
            .then_some("counts operations and not bytes; write its limit like 200/s")
    }

    fn space(&self) -> Space {
        match self.kind.is_metadata() {
            true => Space { files: Size(self.files * INODE_BYTES), ..Space::default() },
            false => Space { data: self.size, ..Space::default() },
        }
    }

    fn effort(&self) -> Effort {
        match (self.kind, self.rate) {
            (kind, _) if kind.is_timed() || self.until_steady => Effort::Time(self.duration),
            (kind, _) if kind.is_metadata() => Effort::Files(self.files),
            (_, Some(rate)) => Effort::Time(rate.time_for(self.size.0 / self.block.0, self.size.0)),
            (BuiltIn::Rewrite, _) => Effort::Stream(Size(2 * self.size.0)),
            _ => Effort::Stream(self.size),
        }
    }

    fn duration(&self) -> Duration {
        self.duration
    }

    fn warmup(&self) -> Option<Warmup> {
        self.warmup
    }

    fn direct_block(&self) -> Option<Size> {
        (self.direct && !self.kind.uses_many_files()).then_some(self.block)
    }

    fn written(&self, bytes_per_s: f64) -> Size {
        let small_requests = self.least_size().0 as f64 * REQUESTS_PER_S;
        let moved = self.duration.as_secs_f64() * bytes_per_s.min(small_requests);
        Size(match self.kind {
            _ if !self.writes() => 0,
            kind if kind.is_metadata() => self.files * INODE_BYTES,
            kind if kind.is_pattern() => (moved * (1.0 - self.read_percent / 100.0)) as u64,
            BuiltIn::Seeks => (moved / 10.0) as u64,
            _ if self.until_steady => moved as u64,
            kind if kind.is_timed() => self.size.0.min(moved as u64),
            _ => self.size.0,
        })
    }

    fn take_size(&mut self, size: Size) -> Result<(), String> {
        let least = self.least_size();
        self.size = match (self.size, self.kind) {
            (Size(0), BuiltIn::SyncWrite) => size.min(SYNC_WRITE_SIZE).max(least),
            (Size(0), _) => size,
            (own, _) => own,
        };
        if self.size < least && !self.kind.is_metadata() {
            let size = self.size;
            return Err(format!(
                "has {size} of data, but its block x depth x jobs is {least}; raise `size`"
            ));
        }
        Ok(())
    }

    fn shrink(&mut self, size: Size, duration: Duration) {
        self.block = self.block.min(Size::mib(4));
        self.depth = self.depth.min(2);
        self.jobs = self.jobs.min(2);
        self.size = size.max(self.least_size());
        self.duration = duration;
        self.files = self.files.min(32);
        (self.rate, self.warmup, self.until_steady) = (None, None, false);
    }
}

impl fmt::Display for Synthetic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if self.kind.is_pattern() {
            write!(f, ", {}% reads", self.read_percent)?;
        }
        if self.kind.is_metadata() {
            write!(f, ", {} files", self.files)?;
        } else if self.kind.uses_many_files() {
            write!(f, ", {} files of up to {}, within {}", self.files, self.block, self.size)?;
        } else {
            let cache = if self.direct { "direct" } else { "buffered" };
            write!(f, ", {} blocks of {}, {cache}", self.block, self.size)?;
        }
        self.fmt_manner(f)
    }
}

impl Synthetic {
    /// How its requests are made, whatever they are.
    pub(super) fn fmt_manner(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.compressible_percent > 0.0 {
            write!(f, ", {}% compressible", self.compressible_percent)?;
        }
        if !self.hot.is_even() {
            write!(f, ", {}", self.hot)?;
        }
        if self.depth > 1 {
            write!(f, ", depth {}", self.depth)?;
        }
        if self.jobs > 1 {
            write!(f, ", {} jobs", self.jobs)?;
        }
        if let Some(rate) = self.rate {
            write!(f, ", at {rate}")?;
        }
        if self.writes() {
            f.write_str(match self.fsync {
                Fsync::Each => ", fsync after each",
                Fsync::End => ", fsync at the end",
                Fsync::Never => ", no fsync",
            })?;
        }
        if let Some(warmup) = self.warmup {
            write!(f, ", after a warmup of {warmup}")?;
        }
        if self.until_steady {
            write!(f, ", until steady or for {}", humantime::format_duration(self.duration))?;
        } else if self.kind.is_timed() {
            write!(f, ", {}", humantime::format_duration(self.duration))?;
        }
        Ok(())
    }
}
