//! What the kernel has counted on a block device.

use std::{
    num::ParseIntError,
    ops::{Add, Sub},
    str::FromStr,
    sync::LazyLock,
    time::Duration,
};

use derive_more::{Add, AddAssign, Sum};
use procfs::KernelVersion;

use super::BlockDevice;
use crate::model::Size;

const FLUSHES: usize = 15;

/// Bytes moved.
#[derive(Debug, Default, Clone, Copy, PartialEq, Add, AddAssign, Sum)]
pub struct Traffic {
    pub read: u64,
    pub written: u64,
}

/// The fields of a device's `stat` file, counted since it appeared.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Statistics([u64; 16]);

impl Statistics {
    fn of(device: &BlockDevice) -> Option<Self> {
        let disk = device.whole_disk();
        disk.count("queue/iostats").filter(|on| *on != 0 || disk.ignores_iostats())?;
        device.text("stat")?.parse().ok()
    }

    pub fn traffic(self) -> Traffic {
        Traffic { read: self.0[2] * Size::SECTOR, written: self.0[6] * Size::SECTOR }
    }

    /// Reads, and writes.
    pub fn requests_each_way(self) -> [u64; 2] {
        [self.0[0], self.0[4]]
    }

    /// How many requests were in flight, while any was.
    pub fn depth(self) -> f64 {
        (self.0[3] + self.0[7]) as f64 / self.0[9].max(1) as f64
    }

    /// Written or discarded.
    pub fn sectors_changed(self) -> u64 {
        self.0[6] + self.0[13]
    }

    /// Reads and writes.
    pub fn requests(self) -> u64 {
        self.0[0] + self.0[4]
    }

    /// The time that its requests took, added up.
    pub fn waited(self) -> Duration {
        Duration::from_millis(self.0[3] + self.0[7])
    }

    pub fn mean_wait(self) -> Duration {
        Duration::from_micros((self.0[3] + self.0[7]) * 1000 / self.requests().max(1))
    }

    /// How long it had any request in hand.
    pub fn busy(self) -> Duration {
        Duration::from_millis(self.0[9])
    }

    pub fn flushes(self) -> u64 {
        self.0[FLUSHES]
    }
}

impl FromStr for Statistics {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut fields = Self::default();
        for (field, text) in fields.0.iter_mut().zip(text.split_whitespace()) {
            *field = text.parse()?;
        }
        Ok(fields)
    }
}

impl BlockDevice {
    /// `None` where the kernel keeps no count.
    pub fn traffic(&self) -> Option<Traffic> {
        self.statistics().map(Statistics::traffic)
    }

    /// bcache counts although its `queue/iostats` reads 0. So does device-mapper before Linux 6.5,
    /// unless it has a request queue.
    pub fn ignores_iostats(&self) -> bool {
        static IS_OLD: LazyLock<bool> = LazyLock::new(|| {
            KernelVersion::current().is_ok_and(|own| own < KernelVersion::new(6, 5, 0))
        });
        let has = |folder| self.sysfs().join(folder).exists();
        self.is_bcache() || has("dm") && !has("mq") && *IS_OLD
    }

    /// Sectors written or discarded.
    pub fn sectors_changed(&self) -> u64 {
        self.statistics().map_or(0, Statistics::sectors_changed)
    }

    /// Only whole disks with a request queue do, from Linux 5.5 on.
    pub fn counts_flushes(&self) -> bool {
        let has_field = |stat: String| stat.split_whitespace().count() > FLUSHES;
        (self.sysfs().join("mq").exists() || !self.paths().is_empty())
            && self.text("stat").is_some_and(has_field)
    }

    /// `None` where the kernel keeps no count. NVMe with several paths is counted on those, since
    /// before Linux 6.2 the device itself counts nothing; so the sums fall when a path is lost.
    pub fn statistics(&self) -> Option<Statistics> {
        let disk = self.whole_disk();
        match &disk.paths()[..] {
            [] => Statistics::of(self),
            paths if disk == *self => paths.iter().map(Statistics::of).sum(),
            // The paths have no partitions. A disk that counts has counted the read of its table.
            _ => {
                Statistics::of(&disk).filter(|all| all.traffic().read > 0).and(Statistics::of(self))
            }
        }
    }

    pub fn has_writes_in_flight(&self) -> bool {
        self.text("inflight").is_some_and(|counts| counts.split_whitespace().nth(1) != Some("0"))
    }
}

impl Add for Statistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|field| self.0[field] + other.0[field]))
    }
}

impl Sub for Statistics {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|field| self.0[field].saturating_sub(other.0[field])))
    }
}

impl std::iter::Sum for Statistics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl Traffic {
    pub fn total(self) -> u64 {
        self.read + self.written
    }
}

impl Sub for Traffic {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            read: self.read.saturating_sub(other.read),
            written: self.written.saturating_sub(other.written),
        }
    }
}
