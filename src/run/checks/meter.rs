//! Reads the counters of the devices and processes before and after each timed pass.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::Result;
use itertools::Itertools;

use crate::{
    bench::BenchTarget,
    host::{
        BlockDevice, Traffic, md, mounts,
        processes::{self, Work},
    },
    model::{Level, Size},
};

/// The devices under what is measured. All empty for tmpfs, NFS and their kind.
pub struct Counters {
    pub top: Vec<BlockDevice>,
    arrays: Vec<BlockDevice>,
}

impl Counters {
    pub fn under(target: &BenchTarget) -> Result<Self> {
        let mut top = match target {
            BenchTarget::Folder(folder) => {
                mounts::containing(folder)?.map(|mount| mount.devices).unwrap_or_default()
            }
            BenchTarget::Device { path, .. } => vec![BlockDevice::at(path)?],
        };
        // With iostats off the counters stand still, and every read would look cached.
        let counts = |device: &BlockDevice| {
            let switched_off = device.whole_disk().count("queue/iostats") == Some(0);
            device.traffic().is_some()
                && !(switched_off && device.whole_disk().sysfs().join("mq").exists())
        };
        if !top.iter().all(counts) {
            top.clear();
        }
        let all =
            top.iter().flat_map(BlockDevice::with_lower_layers).map(|device| device.whole_disk());
        Ok(Self { arrays: all.filter(md::is_array).unique().collect(), top })
    }

    /// Looked up each time, since a rebuild adds one.
    fn members(&self) -> Vec<BlockDevice> {
        let all = self.top.iter().flat_map(BlockDevice::with_lower_layers);
        all.filter(|device| device.slaves().is_empty()).unique().collect()
    }

    /// A multipath NVMe disk counts nothing on older kernels, and neither does one with iostats off.
    pub fn members_count(&self) -> bool {
        self.members().iter().all(|member| {
            member.whole_disk().count("queue/iostats") == Some(1)
                && member.traffic().is_some_and(|traffic| traffic.total() > 0)
        })
    }

    /// For an array that someone else made.
    pub fn parity_stripe(&self) -> Option<Size> {
        let array = self.arrays.first()?;
        let parity = array
            .text("md/level")?
            .parse::<Level>()
            .ok()
            .filter(|level| level.has_parity())?
            .parity_disks();
        Some(Size(
            array.count("md/chunk_size")? * array.count("md/raid_disks")?.checked_sub(parity)?,
        ))
    }
}

pub struct Reading {
    devices: Devices,
    own: Work,
    others: HashMap<i32, Work>,
    machine_user: Duration,
    at: Instant,
}

struct Devices {
    top: Traffic,
    members: Vec<Traffic>,
    disks: Traffic,
    elsewhere: Traffic,
    syncing: bool,
    degraded: bool,
    rebuilt: Option<u64>,
}

fn traffic<'a>(devices: impl IntoIterator<Item = &'a BlockDevice>) -> Traffic {
    devices.into_iter().filter_map(BlockDevice::traffic).sum()
}

impl Devices {
    fn read(counters: &Counters) -> Self {
        let members = counters.members();
        let disks = members.iter().map(BlockDevice::whole_disk).unique().collect_vec();
        let (top, each) =
            (traffic(&counters.top), members.iter().map(|member| traffic([member])).collect());
        let mut unrelated = BlockDevice::listed_in("/sys/block".as_ref());
        // What a loop device moves is counted again on the disk that holds its file.
        let on_loops = disks.iter().any(BlockDevice::is_attached_loop);
        unrelated.retain(|disk| {
            !disks.contains(disk)
                && disk.slaves().is_empty()
                && disk.count("hidden") != Some(1)
                && (!on_loops || disk.is_attached_loop())
        });
        let rebuilding = counters.arrays.iter().find(|array| md::is_rebuilding(array));
        Self {
            top,
            members: each,
            disks: traffic(&disks),
            elsewhere: traffic(&unrelated),
            syncing: counters.arrays.iter().any(md::is_syncing),
            degraded: counters.arrays.iter().any(|array| md::missing_members(array) > 0),
            rebuilt: rebuilding.and_then(md::progress).map(|(done, _)| done.0),
        }
    }
}

impl Reading {
    /// Our own CPU time is read innermost, so that taking the other readings is not in it.
    pub fn before(counters: &Counters) -> Result<Self> {
        let (at, machine_user, others) =
            (Instant::now(), processes::machine_user_time(), processes::others_work());
        let devices = Devices::read(counters);
        Ok(Self { at, machine_user, others, devices, own: processes::own_work()? })
    }

    pub fn after(counters: &Counters) -> Result<Self> {
        let (own, devices) = (processes::own_work()?, Devices::read(counters));
        let (others, machine_user) = (processes::others_work(), processes::machine_user_time());
        Ok(Self { own, devices, others, machine_user, at: Instant::now() })
    }
}

/// What happened during the timed passes, added up.
#[derive(Default)]
pub struct Interval {
    /// From the first reading to the last, which is a little longer than what was timed.
    pub span: Duration,
    pub top: Traffic,
    pub members: Vec<Traffic>,
    /// The whole disks that the members are on.
    pub disks: Traffic,
    /// All other disks of the machine.
    pub elsewhere: Traffic,
    pub own: Work,
    pub others: Work,
    pub machine_user: Duration,
    pub syncing: bool,
    pub degraded: bool,
    /// `None` unless a rebuild was still running at the end.
    pub rebuilt: Option<u64>,
}

fn add_work(sum: &mut Work, before: &Work, after: &Work) {
    sum.user += after.user.saturating_sub(before.user);
    sum.system += after.system.saturating_sub(before.system);
    sum.storage = sum.storage + (after.storage - before.storage);
}

impl Interval {
    pub fn add(&mut self, before: &Reading, after: &Reading) {
        self.span += after.at - before.at;
        self.machine_user += after.machine_user.saturating_sub(before.machine_user);
        add_work(&mut self.own, &before.own, &after.own);
        for (pid, work) in &after.others {
            add_work(&mut self.others, &before.others.get(pid).copied().unwrap_or_default(), work);
        }
        let (before, after) = (&before.devices, &after.devices);
        self.top = self.top + (after.top - before.top);
        self.disks = self.disks + (after.disks - before.disks);
        self.elsewhere = self.elsewhere + (after.elsewhere - before.elsewhere);
        self.members.resize(after.members.len(), Traffic::default());
        for (sum, (before, after)) in
            self.members.iter_mut().zip(before.members.iter().zip(&after.members))
        {
            *sum = *sum + (*after - *before);
        }
        self.syncing |= before.syncing || after.syncing;
        self.degraded |= before.degraded || after.degraded;
        let advance = after.rebuilt.map(|done| done.saturating_sub(before.rebuilt.unwrap_or(0)));
        self.rebuilt = advance.map(|advance| advance + self.rebuilt.unwrap_or(0));
    }
}
