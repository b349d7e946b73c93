//! Whether what a load synced was flushed from the drives' own caches.

use super::{Backing, Demand, meter::Interval};
use crate::{
    host::{BlockDevice, Statistics},
    model::Role,
};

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

    /// A tier rightly leaves the other role unflushed, so one role that was flushed will do.
    pub fn went_unflushed(&self, demand: &Demand, backing: &Backing, total: &Interval) -> bool {
        let written = [Role::Member, Role::Fast].into_iter().map(|role| backing.drives_as(role));
        let written =
            written.filter(|drives| total.traffic(drives).is_some_and(|it| it.written > 0));
        let unflushed = written.map(|drives| self.any_unflushed(&drives, demand, total));
        unflushed.reduce(|one, other| one && other).unwrap_or(false)
    }

    fn any_unflushed(&self, drives: &[BlockDevice], demand: &Demand, total: &Interval) -> bool {
        let is_among = |disk: &BlockDevice| drives.iter().any(|drive| drive.whole_disk() == *disk);
        self.0.iter().filter(|(disk, _)| is_among(disk)).any(|(disk, at_the_end)| {
            // A write that is synced on its own can be forced through the cache, which nothing
            // counts. Then the fsync after the timing shows whether the layers pass such things on.
            let forces = demand.lone_write.is_some() && disk.count("queue/fua") == Some(1);
            total.of(disk).is_some_and(|did| did.traffic().written > 0 && did.flushes() == 0)
                && !(forces && flushes(disk) > *at_the_end)
        })
    }
}
