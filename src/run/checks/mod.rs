//! Checks each number against the kernel's counters, and flags those that do not hold up.

mod meter;
mod placement;

use std::{fs::File, time::Duration};

use anyhow::Result;
use itertools::Itertools;
use meter::{Counters, Interval, Reading};
use placement::Placement;

use crate::{
    bench::{BenchTarget, Tally, Timing},
    host::machine,
    model::{Flag, Measurement, Size, Workload},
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

    pub fn conclude(&self, workload: &Workload, timing: &Timing) -> Measurement {
        let (Timing { tally, elapsed, .. }, total) = (timing, &self.total);
        let seconds = elapsed.as_secs_f64();
        let cpu_percent = 100.0 * total.own.cpu().as_secs_f64() / seconds;
        let microseconds = |quantile| {
            Some(
                tally.latency.median_equivalent(tally.latency.value_at_quantile(quantile)) as f64
                    / 1e3,
            )
        };
        let counted = !self.counters.top.is_empty();
        let members = total.members.iter().copied().sum::<crate::host::Traffic>();
        let loads = total.members.iter().map(|member| member.total() as f64).minmax().into_option();
        let threads = (workload.jobs as usize).min(machine::cores()) as f64;
        let flags = [
            (Flag::Cached, timing.direct_refused || counted && self.is_cached(workload, tally)),
            (Flag::CpuBound, cpu_percent >= Flag::CPU_BOUND_PERCENT * threads),
            (Flag::TooShort, *elapsed < SHORTEST),
            (Flag::Syncing, total.syncing),
            (Flag::Busy, self.has_foreign_io(workload) || self.has_foreign_load(*elapsed)),
            (Flag::Misaligned, self.is_misaligned(workload)),
            (Flag::Unchecked, !counted),
        ];
        let many_files = workload.kind.uses_many_files();
        Measurement {
            workload: workload.name.clone(),
            bytes_per_s: (!workload.kind.counts_operations())
                .then(|| (tally.operations * workload.block.0) as f64 / seconds),
            ops_per_s: Some(tally.operations as f64 / seconds),
            seconds: Some(seconds),
            cpu_percent: Some(cpu_percent),
            latency_p50_us: microseconds(0.5),
            latency_p99_us: microseconds(0.99),
            latency_p999_us: microseconds(0.999),
            latency_max_us: microseconds(1.0),
            flags: flags.into_iter().filter(|(_, set)| *set).map(|(flag, _)| flag).collect(),
            disk_read_bytes: counted.then_some(members.read as f64),
            disk_written_bytes: counted.then_some(members.written as f64),
            parity_read_bytes: self.parity_stripe.map(|_| (members - total.top).read as f64),
            write_amplification: (counted && tally.written > 0)
                .then(|| members.written as f64 / tally.written as f64),
            member_balance: loads
                .filter(|(_, most)| total.members.len() > 1 && *most > 0.0)
                .map(|(least, most)| least / most),
            span_percent: self.placement.as_ref().map(|placement| 100.0 * placement.span),
            rebuild_bytes_per_s: total.rebuilt.map(|rebuilt| rebuilt as f64 / seconds),
            size: (!many_files).then_some(workload.size),
            files: many_files.then_some(workload.files),
        }
    }

    fn is_cached(&self, workload: &Workload, tally: &Tally) -> bool {
        let device = self.total.top;
        if workload.kind.is_metadata() {
            let moved = if workload.writes() { device.written } else { device.read };
            // Deleting a whole block of inodes may log less than one byte for each.
            return moved < if workload.writes() { 1 } else { tally.operations * SMALLEST_INODE };
        }
        let short = |reached: u64, asked: u64| (reached as f64) < UNCACHED * asked as f64;
        // A degraded array serves reads from its stripe cache, which only the members can show.
        let members_read = self.total.members.iter().map(|member| member.read).sum();
        short(device.read, tally.read)
            || short(device.written, tally.written)
            || self.counters.members_count() && short(members_read, tally.read)
    }

    fn has_foreign_io(&self, workload: &Workload) -> bool {
        let total = &self.total;
        let unexplained = total.disks - total.own.storage;
        // A plain read explains all of its traffic. Parity and journals add to any other
        // workload's, so there the excess counts only as far as other processes account for it.
        let plain_read =
            !workload.writes() && !workload.kind.is_metadata() && !total.syncing && !total.degraded;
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
    fn is_misaligned(&self, workload: &Workload) -> bool {
        let one_by_one = workload.direct || workload.fsync == crate::model::Fsync::Each;
        let whole_stripes =
            self.parity_stripe.is_some_and(|stripe| workload.block.0.is_multiple_of(stripe.0));
        let astray = self
            .placement
            .as_ref()
            .is_some_and(|placement| placement.misaligned > MISALIGNED_SHARE);
        workload.writes() && one_by_one && whole_stripes && astray
    }
}
