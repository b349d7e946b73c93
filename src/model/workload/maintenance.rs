//! The work that an array does on itself, as a workload: a rebuild or a scrub.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Kind, Space};
use crate::model::{Metric, Size, words};

words! {
    "snake_case";
    /// In the order in which a trial takes them, after all other workloads. A rebuild is left
    /// unfinished, so nothing else can follow it.
    Task {
        Scrub,
        Rebuild,
    }
}

/// Its rate is the bytes a second by which one disk's work advances.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Maintenance {
    pub task: Task,
    /// For how long its progress is followed.
    pub duration: Duration,
    /// The data that ZFS and btrfs are given first, since they go over only what they hold.
    pub size: Option<Size>,
}

impl Kind for Maintenance {
    fn lacks(&self, metric: Metric) -> Option<&'static str> {
        (!matches!(metric, Metric::Rate | Metric::BytesPerS)).then_some("has only a rate of bytes")
    }

    fn space(&self) -> Space {
        Space { data: self.size.unwrap_or_default(), ..Space::default() }
    }

    fn duration(&self) -> Duration {
        self.duration
    }

    fn take_size(&mut self, size: Size) -> Result<(), String> {
        self.size.get_or_insert(size);
        Ok(())
    }

    fn shrink(&mut self, size: Size, duration: Duration) {
        (self.size, self.duration) = (Some(size), duration);
    }
}

impl fmt::Display for Maintenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the first {} of a {}", humantime::format_duration(self.duration), self.task)?;
        self.size.iter().try_for_each(|size| write!(f, ", with {size} of data on ZFS and btrfs"))
    }
}
