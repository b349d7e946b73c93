//! Reads the counters of the devices and processes before and after each timed pass.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::Result;
use itertools::Itertools;

use super::Backing;
use crate::host::{
    BlockDevice, Statistics, Traffic, md,
    processes::{self, OthersWork, Work},
    tiers::CacheCounters,
    zfs,
};

pub struct Reading {
    devices: Devices,
    own: Work,
    others: OthersWork,
    machine_user: Duration,
    at: Instant,
}

struct Devices {
    /// Each layer that keeps counters, and the whole disks under them.
    counted: HashMap<BlockDevice, Statistics>,
    network: Option<Traffic>,
    records_fetched: Option<u64>,
    cache: Option<CacheCounters>,
    elsewhere: Traffic,
    syncing: bool,
    degraded: bool,
    rebuilt: Option<u64>,
}

impl Devices {
    fn read(backing: &Backing) -> Self {
        let layers = backing.layers();
        let disks = layers.iter().map(BlockDevice::whole_disk).collect_vec();
        let read = |device: &BlockDevice| Some((device.clone(), device.statistics()?));
        let counted = layers.iter().chain(&disks).unique().filter_map(read).collect();
        let mut unrelated = BlockDevice::listed_in("/sys/block".as_ref());
        // What a loop device moves is counted again on the disk that holds its file.
        let on_loops = disks.iter().any(BlockDevice::is_attached_loop);
        unrelated.retain(|disk| {
            !disks.contains(disk)
                && disk.slaves().is_empty()
                && disk.count("hidden") != Some(1)
                && (!on_loops || disk.is_attached_loop())
        });
        let rebuilding = backing.arrays.iter().find(|array| md::is_rebuilding(array));
        let pool = backing.pool();
        let resilvered = pool.as_ref().and_then(|pool| pool.resilvered);
        Self {
            counted,
            network: backing.network_traffic(),
            records_fetched: backing.record_size.and_then(|_| zfs::records_fetched()),
            cache: backing.tiers.cache.as_ref().and_then(|cache| cache.counters()),
            elsewhere: unrelated.iter().filter_map(BlockDevice::traffic).sum(),
            syncing: backing.arrays.iter().any(md::is_syncing)
                || pool.as_ref().is_some_and(|pool| pool.is_scanning),
            degraded: backing.is_degraded() || pool.is_some_and(|pool| pool.is_degraded),
            rebuilt: rebuilding
                .and_then(md::progress)
                .map(|(done, _)| done)
                .or(resilvered)
                .map(|done| done.0),
        }
    }
}

impl Reading {
    /// Our own CPU time is read innermost, so that taking the other readings is not in it.
    pub fn before(backing: &Backing) -> Result<Self> {
        let (at, machine_user, others) =
            (Instant::now(), processes::machine_user_time(), OthersWork::read());
        let devices = Devices::read(backing);
        Ok(Self { at, machine_user, others, devices, own: processes::own_work_at_start()? })
    }

    pub fn after(backing: &Backing) -> Result<Self> {
        let (own, devices) = (processes::own_work()?, Devices::read(backing));
        let (others, machine_user) = (OthersWork::read(), processes::machine_user_time());
        Ok(Self { own, devices, others, machine_user, at: Instant::now() })
    }
}

/// What happened during the timed passes, added up.
#[derive(Default)]
pub struct Interval {
    /// From the first reading to the last, which is a little longer than what was timed.
    pub span: Duration,
    counted: HashMap<BlockDevice, Statistics>,
    /// All other disks of the machine.
    pub elsewhere: Traffic,
    /// To and from an NFS server.
    pub network: Option<Traffic>,
    /// By ZFS's ARC.
    pub records_fetched: Option<u64>,
    pub cache: Option<CacheUse>,
    pub own: Work,
    pub others: Work,
    /// The same by process number and name.
    pub each_other: HashMap<(i32, String), Work>,
    pub machine_user: Duration,
    pub syncing: bool,
    pub degraded: bool,
    /// `None` unless a rebuild was still running at the end.
    pub rebuilt: Option<u64>,
}

/// Of a block cache.
#[derive(Default, Clone, Copy)]
pub struct CacheUse {
    pub reads: u64,
    pub misses: u64,
    /// In bytes: at the end, and by how much more than at the start of each pass.
    pub dirty: f64,
    pub dirtied: f64,
}

impl Interval {
    /// `None` if it keeps no counters.
    pub fn of(&self, device: &BlockDevice) -> Option<Statistics> {
        self.counted.get(device).copied()
    }

    /// `None` unless there are some, and all keep counters.
    pub fn traffic(&self, devices: &[BlockDevice]) -> Option<Traffic> {
        let each = devices.iter().map(|device| Some(self.of(device)?.traffic()));
        each.sum::<Option<_>>().filter(|_| !devices.is_empty())
    }

    /// Counts the work of the processes with this name as our own. Once such a process has ended
    /// in the background, its work is on the account of the first process.
    pub fn adopt(&mut self, program: &str, has_ended: bool) {
        self.others = Work::default();
        for ((pid, name), work) in &self.each_other {
            let is_ours = name == program || has_ended && *pid == 1;
            let sum = if is_ours { &mut self.own } else { &mut self.others };
            *sum += *work;
        }
    }

    pub fn add(&mut self, before: &Reading, after: &Reading) {
        self.span += after.at - before.at;
        self.machine_user += after.machine_user.saturating_sub(before.machine_user);
        self.own += after.own.since(before.own);
        for (process, work) in after.others.since(&before.others) {
            self.others += work;
            *self.each_other.entry(process).or_default() += work;
        }
        let (before, after) = (&before.devices, &after.devices);
        for (device, now) in &after.counted {
            let sum = self.counted.entry(device.clone()).or_default();
            *sum = *sum + (*now - *before.counted.get(device).unwrap_or(now));
        }
        self.elsewhere += after.elsewhere - before.elsewhere;
        self.network = (before.network.zip(after.network))
            .map(|(before, after)| self.network.unwrap_or_default() + (after - before));
        self.records_fetched =
            (before.records_fetched.zip(after.records_fetched)).map(|(before, after)| {
                self.records_fetched.unwrap_or(0) + after.saturating_sub(before)
            });
        if let Some((before, after)) = before.cache.zip(after.cache) {
            let sum = self.cache.get_or_insert_default();
            sum.reads += after.reads.saturating_sub(before.reads);
            sum.misses += after.misses.saturating_sub(before.misses);
            sum.dirty = after.dirty.0 as f64;
            sum.dirtied += sum.dirty - before.dirty.0 as f64;
        }
        self.syncing |= before.syncing || after.syncing;
        self.degraded |= before.degraded || after.degraded;
        let advance = after.rebuilt.map(|done| done.saturating_sub(before.rebuilt.unwrap_or(0)));
        self.rebuilt = advance.map(|advance| advance + self.rebuilt.unwrap_or(0));
    }
}
