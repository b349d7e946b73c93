//! Checks each number against the kernel's counters, and flags those that do not hold up.

mod meter;
mod placement;

use std::{fs::File, time::Duration};

use anyhow::Result;
use itertools::Itertools;
use meter::{Counters, Interval, Reading};
use placement::Placement;

use crate::{
    bench::BenchTarget,
    host::machine,
    model::{Flag, Measurement, Size},
};

/// bonnie++ prints plus signs below this.
const SHORTEST: Duration = Duration::from_millis(500);
/// The share of a workload's bytes that must have reached the device.
const UNCACHED: f64 = 0.9;
/// No filesystem keeps an inode in fewer bytes.
const SMALLEST_INODE: u64 = 16;
/// Others' I/O counts from this share of our own, and from this much in all.
const FOREIGN_IO_SHARE: f64 = 0.1;
const FOREIGN_IO_LEAST: Size = Size::mib(2);
/// Others' CPU time counts from this share of the machine, and from this many cores.
const FOREIGN_CPU_SHARE: f64 = 0.25;
const FOREIGN_CORES_LEAST: f64 = 0.4;
const MISALIGNED_SHARE: f64 = 0.1;

/// What a load asked of the storage, to be held against the counters.
pub struct Demand {
    pub asked: Asked,
    /// How many threads shared the work.
    pub threads: u64,
    /// The size of its writes, if they reach the device one by one: direct, or each synced.
    pub lone_write: Option<Size>,
    /// The filesystem has no direct I/O, so the page cache served instead.
    pub direct_refused: bool,
}

#[derive(Clone, Copy)]
pub enum Asked {
    Data { read: u64, written: u64 },
    Inodes { count: u64, changed: bool },
}

pub struct Inspector {
    counters: Counters,
    parity_stripe: Option<Size>,
    started: Option<Reading>,
    total: Interval,
    placement: Option<Placement>,
}

impl Inspector {
    pub fn new(target: &BenchTarget, parity_stripe: Option<Size>) -> Result<Self> {
        let counters = Counters::under(target)?;
        let parity_stripe = parity_stripe.or_else(|| counters.parity_stripe());
        Ok(Self {
            counters,
            parity_stripe,
            started: None,
            total: Interval::default(),
            placement: None,
        })
    }

    pub fn start(&mut self) -> Result<()> {
        self.started = Some(Reading::before(&self.counters)?);
        Ok(())
    }

    pub fn stop(&mut self) -> Result<()> {
        if let Some(before) = self.started.take() {
            self.total.add(&before, &Reading::after(&self.counters)?);
        }
        Ok(())
    }

    pub fn inspect(&mut self, file: &File) {
        if let [device] = &self.counters.top[..] {
            self.placement = Placement::of(file, device, self.parity_stripe);
        }
    }

    /// What the counters say of the timed passes. The name and the load's own figures are left open.
    pub fn conclude(&self, demand: &Demand, elapsed: Duration) -> Measurement {
        let (total, seconds) = (&self.total, elapsed.as_secs_f64());
        let cpu_percent = 100.0 * total.own.cpu().as_secs_f64() / seconds;
        let counted = !self.counters.top.is_empty();
        let members = total.members.iter().copied().sum::<crate::host::Traffic>();
        let loads = total.members.iter().map(|member| member.total() as f64).minmax().into_option();
        let threads = (demand.threads as usize).min(machine::cores()) as f64;
        let flags = [
            (Flag::Cached, demand.direct_refused || counted && self.is_cached(demand.asked)),
            (Flag::CpuBound, cpu_percent >= Flag::CPU_BOUND_PERCENT * threads),
            (Flag::TooShort, elapsed < SHORTEST),
            (Flag::Syncing, total.syncing),
            (Flag::Busy, self.has_foreign_io(demand.asked) || self.has_foreign_load(elapsed)),
            (Flag::Misaligned, self.is_misaligned(demand)),
            (Flag::Unchecked, !counted),
        ];
        let written = if let Asked::Data { written, .. } = demand.asked { written } else { 0 };
        Measurement {
            seconds: Some(seconds),
            cpu_percent: Some(cpu_percent),
            flags: flags.into_iter().filter(|(_, set)| *set).map(|(flag, _)| flag).collect(),
            disk_read_bytes: counted.then_some(members.read as f64),
            disk_written_bytes: counted.then_some(members.written as f64),
            parity_read_bytes: self.parity_stripe.map(|_| (members - total.top).read as f64),
            write_amplification: (counted && written > 0)
                .then(|| members.written as f64 / written as f64),
            member_balance: loads
                .filter(|(_, most)| total.members.len() > 1 && *most > 0.0)
                .map(|(least, most)| least / most),
            span_percent: self.placement.as_ref().map(|placement| 100.0 * placement.span),
            rebuild_bytes_per_s: total.rebuilt.map(|rebuilt| rebuilt as f64 / seconds),
            ..Measurement::default()
        }
    }

    fn is_cached(&self, asked: Asked) -> bool {
        let device = self.total.top;
        let (read, written) = match asked {
            Asked::Data { read, written } => (read, written),
            // Deleting a whole block of inodes may log less than one byte for each.
            Asked::Inodes { changed: true, .. } => return device.written == 0,
            Asked::Inodes { count, .. } => return device.read < count * SMALLEST_INODE,
        };
        let short = |reached: u64, asked: u64| (reached as f64) < UNCACHED * asked as f64;
        // A degraded array serves reads from its stripe cache, which only the members can show.
        let members_read = self.total.members.iter().map(|member| member.read).sum();
        short(device.read, read)
            || short(device.written, written)
            || self.counters.members_count() && short(members_read, read)
    }

    fn has_foreign_io(&self, asked: Asked) -> bool {
        let total = &self.total;
        let unexplained = total.disks - total.own.storage;
        // A plain read explains all of its traffic. Parity and journals add to any other
        // workload's, so there the excess counts only as far as other processes account for it.
        let plain_read =
            matches!(asked, Asked::Data { written: 0, .. }) && !total.syncing && !total.degraded;
        let theirs = total.others.storage - total.elsewhere;
        let foreign = match plain_read {
            true => {
                (total.disks - total.members.iter().copied().sum()).total().max(unexplained.total())
            }
            false => unexplained.read.min(theirs.read) + unexplained.written.min(theirs.written),
        };
        foreign > FOREIGN_IO_LEAST.0
            && foreign as f64 > FOREIGN_IO_SHARE * total.own.storage.total() as f64
    }

    fn has_foreign_load(&self, elapsed: Duration) -> bool {
        let total = &self.total;
        let theirs = total.others.cpu().max(total.machine_user.saturating_sub(total.own.cpu()));
        let allowed = FOREIGN_CORES_LEAST.max(FOREIGN_CPU_SHARE * machine::cores() as f64);
        // CPU time is counted in ticks, which are too coarse for a short span.
        elapsed >= SHORTEST && theirs.as_secs_f64() > allowed * total.span.as_secs_f64()
    }

    /// Only writes that reach md one by one, each a whole number of stripes, have anything to lose.
    fn is_misaligned(&self, demand: &Demand) -> bool {
        let sizes = demand.lone_write.zip(self.parity_stripe);
        let whole_stripes = sizes.is_some_and(|(write, stripe)| write.0.is_multiple_of(stripe.0));
        let astray = self
            .placement
            .as_ref()
            .is_some_and(|placement| placement.misaligned > MISALIGNED_SHARE);
        whole_stripes && astray
    }
}
