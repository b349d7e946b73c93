//! What the benchmark is asked to do, with every option settled.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::Size;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    CharWrite,
    BlockWrite,
    Rewrite,
    CharRead,
    BlockRead,
    Seeks,
    SeqCreate,
    SeqStat,
    SeqDelete,
    RandomCreate,
    RandomStat,
    RandomDelete,
    SyncWrite,
    SmallFiles,
    Sequential,
    Random,
}

impl Kind {
    /// In the order of bonnie++'s columns: six on a data file, then six on many files.
    pub const BONNIE: [Self; 12] = [
        Self::CharWrite,
        Self::BlockWrite,
        Self::Rewrite,
        Self::CharRead,
        Self::BlockRead,
        Self::Seeks,
        Self::SeqCreate,
        Self::SeqStat,
        Self::SeqDelete,
        Self::RandomCreate,
        Self::RandomStat,
        Self::RandomDelete,
    ];

    pub fn is_per_character(self) -> bool {
        matches!(self, Self::CharWrite | Self::CharRead)
    }

    pub fn is_pattern(self) -> bool {
        matches!(self, Self::Sequential | Self::Random)
    }

    pub fn is_random(self) -> bool {
        matches!(self, Self::Seeks | Self::Random)
    }

    /// One of bonnie++'s six tests on empty files.
    pub fn is_metadata(self) -> bool {
        Self::BONNIE[6..].contains(&self)
    }

    pub fn uses_many_files(self) -> bool {
        self.is_metadata() || self == Self::SmallFiles
    }

    /// Stops when its duration is up, rather than when its work is done.
    pub fn is_timed(self) -> bool {
        self.is_pattern()
            || self.is_per_character()
            || matches!(self, Self::Seeks | Self::SmallFiles)
    }

    /// Bonnie counts these in operations, not bytes.
    pub fn counts_operations(self) -> bool {
        self == Self::Seeks || self.uses_many_files()
    }
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Fsync {
    Each,
    End,
    Never,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub name: String,
    pub kind: Kind,
    /// The share of a pattern's requests that read.
    pub read_percent: f64,
    pub block: Size,
    pub depth: u64,
    pub jobs: u64,
    pub direct: bool,
    pub fsync: Fsync,
    pub size: Size,
    #[serde(with = "humantime_serde")]
    pub duration: Duration,
    pub files: u64,
}

impl Workload {
    /// Such a workload is left out on a raw device.
    pub fn needs_filesystem(&self) -> bool {
        self.kind.uses_many_files()
    }

    pub fn writes(&self) -> bool {
        match self.kind {
            Kind::CharRead | Kind::BlockRead | Kind::SeqStat | Kind::RandomStat => false,
            Kind::Sequential | Kind::Random => self.read_percent < 100.0,
            _ => true,
        }
    }

    /// The least data that gives every request in flight a block of its own.
    pub fn least_size(&self) -> Size {
        Size(self.block.0 * self.depth * self.jobs)
    }

    /// The space that these take: one data file at a time, beside one set of files.
    pub fn space_for<'a>(workloads: impl IntoIterator<Item = &'a Self>) -> Size {
        let (mut data, mut files) = (0, 0);
        for workload in workloads {
            match workload.kind {
                kind if kind.is_metadata() => files = files.max(workload.files * 256),
                _ => data = data.max(workload.size.0),
            }
        }
        Size(data + files)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if self.kind.is_pattern() {
            write!(f, ", {}% reads", self.read_percent)?;
        }
        if self.kind.uses_many_files() {
            write!(f, ", {} files", self.files)?;
        } else {
            let cache = if self.direct { "direct" } else { "buffered" };
            write!(f, ", {} blocks of {}, {cache}", self.block, self.size)?;
        }
        if self.depth > 1 {
            write!(f, ", depth {}", self.depth)?;
        }
        if self.jobs > 1 {
            write!(f, ", {} jobs", self.jobs)?;
        }
        if self.writes() {
            f.write_str(match self.fsync {
                Fsync::Each => ", fsync after each",
                Fsync::End => ", fsync at the end",
                Fsync::Never => ", no fsync",
            })?;
        }
        if self.kind.is_timed() {
            write!(f, ", {}", humantime::format_duration(self.duration))?;
        }
        Ok(())
    }
}
