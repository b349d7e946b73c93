//! Checks each number against the kernel's counters, and flags those that do not hold up.

mod backing;
mod cache;
mod company;
mod flushes;
mod meter;
mod placement;
mod sampler;
mod slow_member;
pub mod steadiness;

use std::{fs::File, time::Duration};

use anyhow::Result;
pub use backing::Backing;
pub use cache::Scattered;
use company::Company;
use flushes::Caches;
use itertools::Itertools;
use meter::{Interval, Reading};
use placement::Placement;
use sampler::Sampler;

use crate::{
    bench::{BenchTarget, RateSeries},
    host::machine,
    model::{Flag, Fsync, Measurement, Role, Size},
    scratch,
};

/// bonnie++ prints plus signs below this.
const SHORTEST: Duration = Duration::from_millis(500);
const MISALIGNED_SHARE: f64 = 0.1;

/// What a load asked of the storage, to be held against the counters.
#[derive(Default)]
pub struct Demand {
    pub asked: Asked,
    pub scattered: Scattered,
    pub compressible_percent: f64,
    /// How many threads shared the work.
    pub threads: u64,
    /// The size of its writes, if they reach the device one by one: direct, or each synced.
    pub lone_write: Option<Size>,
    /// The filesystem has no direct I/O, so the page cache served instead.
    pub direct_refused: bool,
    pub direct_writes: bool,
    /// When it is known to have synced what it wrote.
    pub fsync: Fsync,
}

impl Demand {
    /// Of an outside program, which may use every core.
    pub fn of_program(asked: Asked) -> Self {
        Self { asked, threads: u64::MAX, ..Self::default() }
    }
}

#[derive(Default, Clone, Copy)]
pub enum Asked {
    /// A command's reads may rightly come from its own cache, or from the kernel's.
    #[default]
    Unknown,
    Data {
        read: u64,
        written: u64,
    },
    Inodes {
        count: u64,
        changed: bool,
    },
}

pub struct Inspector {
    /// Another load of ours runs beside the one that is measured, and is in the counters too.
    pub accompanied: bool,
    /// The disks' own rate over time, if it is followed.
    pub disk_series: Option<RateSeries>,
    sampler: Option<Sampler>,
    /// How long it has been followed for.
    sampled: Duration,
    pub backing: Backing,
    caches: Caches,
    parity_stripe: Option<Size>,
    started: Option<Reading>,
    pub total: Interval,
    placement: Option<Placement>,
    extents_per_gib: Option<f64>,
}

impl Inspector {
    pub fn new(target: &BenchTarget, parity_stripe: Option<Size>) -> Result<Self> {
        let backing = Backing::of(target)?;
        let parity_stripe = parity_stripe.or_else(|| backing.parity_stripe());
        Ok(Self {
            accompanied: false,
            disk_series: None,
            sampler: None,
            sampled: Duration::ZERO,
            caches: Caches::under(&backing),
            backing,
            parity_stripe,
            started: None,
            total: Interval::default(),
            placement: None,
            extents_per_gib: None,
        })
    }

    /// Writes that a cache takes first say little of the disks' pace, so that is then sampled.
    pub fn expect_writes(&mut self, one_by_one: bool) {
        let are_cached = !one_by_one || self.backing.record_size.is_some();
        self.disk_series = are_cached.then(|| RateSeries::starting_at(Duration::ZERO));
    }

    /// Forgets what it has counted, for a load that is measured in stages.
    pub fn begin_anew(&mut self) {
        (self.total, self.sampled, self.disk_series) = (Interval::default(), Duration::ZERO, None);
    }

    /// How many requests the disks had in hand together, on average.
    pub fn concurrency(&self, elapsed: Duration) -> Option<f64> {
        let members = self.backing.drives();
        let waits = members.iter().map(|member| Some(self.total.of(member)?.waited()));
        let waited = waits.sum::<Option<Duration>>().filter(|_| !members.is_empty())?;
        Some(waited.div_duration_f64(elapsed))
    }

    /// The share of the reads that the fast devices served. `None` without reads or a tier for them.
    pub fn hit_rate(&self) -> Option<f64> {
        let read = |role| Some(self.total.traffic(&self.backing.drives_as(role))?.read);
        let (reads, misses) = match self.total.cache {
            Some(cache) => (cache.reads, cache.misses),
            // ZFS reads its fast devices for nothing but what it is asked for.
            None => self
                .backing
                .record_size
                .and(read(Role::Fast))
                .zip(read(Role::Member))
                .map(|(fast, slow)| (fast + slow, slow))?,
        };
        (reads > 0).then(|| reads.saturating_sub(misses) as f64 / reads as f64)
    }

    /// Of the disks under the workload together, where there are any.
    pub fn capacity(&self) -> Option<Size> {
        self.backing.disks().iter().map(|disk| disk.size().0).sum1().map(Size)
    }

    pub fn start(&mut self) -> Result<()> {
        let members = self.disk_series.as_ref().map(|_| self.backing.drives());
        self.started = Some(Reading::before(&self.backing)?);
        self.sampler = members.map(|members| Sampler::start(members, self.sampled));
        Ok(())
    }

    /// `elapsed` is all that has been timed so far.
    pub fn stop(&mut self, elapsed: Duration) -> Result<()> {
        if let Some((all, pass)) =
            self.disk_series.as_mut().zip(self.sampler.take().and_then(Sampler::stop))
        {
            all.append(pass);
        }
        self.sampled = elapsed;
        if let Some(before) = self.started.take() {
            self.total.add(&before, &Reading::after(&self.backing)?);
        }
        self.caches.note_the_end();
        Ok(())
    }

    pub fn inspect(&mut self, file: &File) {
        self.extents_per_gib = placement::extents_per_gib(file);
        if let [device] = &self.backing.top[..] {
            self.placement = Placement::of(file, device, self.parity_stripe);
        }
    }

    /// What the counters say of the timed passes. The name and the load's own figures are left open.
    pub fn conclude(&self, demand: &Demand, elapsed: Duration) -> Measurement {
        let (total, seconds) = (&self.total, elapsed.as_secs_f64());
        let cpu_percent = 100.0 * total.own.cpu().as_secs_f64() / seconds;
        let (backing, members) = (&self.backing, self.backing.drives_as(Role::Member));
        let (top, below) = (total.traffic(&backing.top), total.traffic(&members));
        let loads = members.iter().filter_map(|member| Some(total.of(member)?.traffic().total()));
        let threads = (demand.threads as usize).min(machine::cores()) as f64;
        let slow = slow_member::find(backing, total, elapsed);
        let company = Company { backing, total, accompanied: self.accompanied };
        let disturbances = company.disturbances(demand.asked, elapsed);
        let unflushed =
            demand.fsync != Fsync::Never && self.caches.went_unflushed(demand, backing, total);
        let cached = cache::served(demand, backing, total);
        let flags = [
            (Flag::Cached, demand.direct_refused || cached == Some(true)),
            (Flag::CpuBound, cpu_percent >= Flag::CPU_BOUND_PERCENT * threads),
            (Flag::TooShort, elapsed < SHORTEST),
            (Flag::Syncing, total.syncing),
            (Flag::Busy, !disturbances.is_empty()),
            (Flag::Misaligned, self.is_misaligned(demand)),
            (Flag::Emulated, backing.is_on_loops()),
            (Flag::Unchecked, cached.is_none()),
            (Flag::Unflushed, unflushed && demand.fsync == Fsync::Each),
            (Flag::Degraded, total.degraded),
            (Flag::SlowMember, slow.is_some()),
        ];
        let mut notes = backing.notes(demand.direct_writes);
        notes.extend(total.network.map(|_| {
            "the client's counters show what reached the NFS server, not whether its cache \
             answered"
                .into()
        }));
        notes.extend(slow.map(|device| {
            let id = scratch::describe(&device).id;
            format!("{device} ({id}) was much slower than its peers at the same work")
        }));
        notes.extend(disturbances);
        // One flush is worth no more than a cacheful, and jfs could otherwise never have a score.
        notes.extend((unflushed && demand.fsync == Fsync::End).then(|| {
            "the fsync at the end flushed no drive's cache, which may still have held data".into()
        }));
        let written = if let Asked::Data { written, .. } = demand.asked { written } else { 0 };
        let fast = total.traffic(&backing.drives_as(Role::Fast));
        Measurement {
            tier_hit_percent: self.hit_rate().map(|share| 100.0 * share),
            tier_dirty_bytes: total.cache.map(|cache| cache.dirty),
            tier_dirtied_bytes: total.cache.map(|cache| cache.dirtied),
            fast_read_bytes: fast.map(|fast| fast.read as f64),
            fast_written_bytes: fast.map(|fast| fast.written as f64),
            fast_amplification: (fast.filter(|_| written > 0))
                .map(|fast| fast.written as f64 / written as f64),
            seconds: Some(seconds),
            cpu_percent: Some(cpu_percent),
            flags: flags.into_iter().filter(|(_, set)| *set).map(|(flag, _)| flag).collect(),
            notes,
            disk_read_bytes: below.map(|below| below.read as f64),
            disk_written_bytes: below.map(|below| below.written as f64),
            parity_read_bytes: (self.parity_stripe.and(top).zip(below))
                .filter(|_| total.cache.is_none())
                .map(|(top, below)| (below - top).read as f64),
            write_amplification: (below.filter(|_| written > 0))
                .map(|below| below.written as f64 / written as f64),
            member_balance: (below.and(loads.minmax().into_option()))
                .filter(|(_, most)| members.len() > 1 && *most > 0)
                .map(|(least, most)| least as f64 / most as f64),
            span_percent: self.placement.as_ref().map(|placement| 100.0 * placement.span),
            position_percent: self.placement.as_ref().map(|placement| 100.0 * placement.position),
            extents_per_gib: self.extents_per_gib,
            rebuild_bytes_per_s: total.rebuilt.map(|rebuilt| rebuilt as f64 / seconds),
            ..Measurement::default()
        }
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
