//! Whether what a load synced was flushed from the drives' own caches.

use super::{Backing, Demand, meter::Interval};
use crate::host::{BlockDevice, Statistics};

/// The disks that keep writes in a volatile cache, each with its flushes when the timing ended.
pub struct Caches(Vec<(BlockDevice, u64)>);

fn flushes(disk: &BlockDevice) -> u64 {
    disk.statistics().map_or(0, Statistics::flushes)
}

impl Caches {
    pub fn under(backing: &Backing) -> Self {
        let is_judged = |disk: &BlockDevice| disk.counts_flushes() && disk.has_volatile_cache();
        Self(backing.disks().into_iter().filter(is_judged).map(|disk| (disk, 0)).collect())
    }

    pub fn note_the_end(&mut self) {
        self.0.iter_mut().for_each(|(disk, count)| *count = flushes(disk));
    }

    pub fn went_unflushed(&self, demand: &Demand, total: &Interval) -> bool {
        self.0.iter().any(|(disk, at_the_end)| {
            // A write that is synced on its own can be forced through the cache, which nothing
            // counts. Then the fsync after the timing shows whether the layers pass such things on.
            let forces = demand.lone_write.is_some() && disk.count("queue/fua") == Some(1);
            total.of(disk).is_some_and(|did| did.traffic().written > 0 && did.flushes() == 0)
                && !(forces && flushes(disk) > *at_the_end)
        })
    }
}
