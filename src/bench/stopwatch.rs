//! Times the passes of one workload, and adds them up.

use std::{
    fs::File,
    sync::{RwLock, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use hdrhistogram::Histogram;

use super::{
    requests::{Operation, Request},
    schedule::{Pace, Schedule},
};
use crate::model::{Measurement, Rate};

/// A workload that is over sooner repeats, unless its duration is shorter still.
const LONG_ENOUGH: Duration = Duration::from_secs(1);
/// Preparing a pass can take far longer than timing it, so repeating ends after so many durations.
const MOST_DURATIONS_SPENT: u32 = 3;

/// Whoever runs the benchmark, and knows what lies under it.
pub trait Observer {
    /// Makes the filesystem forget its directories and inodes. No file is open meanwhile.
    fn evict_metadata(&mut self) -> Result<()>;
    /// The same for file data that lies elsewhere than in the page cache.
    fn evict_data(&mut self) -> Result<()>;
    /// Shows the file that was just measured.
    fn inspect(&mut self, file: &File);
    fn start(&mut self) -> Result<()>;
    fn stop(&mut self) -> Result<()>;
}

pub struct Tally {
    pub read: u64,
    pub written: u64,
    pub operations: u64,
    /// The operations' lengths, in which a rewrite counts once.
    pub moved: u64,
    /// Nanoseconds, to within 1%.
    pub latency: Histogram<u64>,
    /// The lane's buffers, kept so that freeing them is not timed.
    pub(super) spent: Option<Box<dyn Send>>,
}

pub struct Timing {
    pub tally: Tally,
    pub elapsed: Duration,
    /// The filesystem has no direct I/O, so the page cache served instead.
    pub direct_refused: bool,
}

impl Timing {
    /// Adds the rates and latencies to what the checks found.
    pub fn figures(&self, checked: Measurement) -> Measurement {
        let (Tally { latency, operations, moved, .. }, seconds) =
            (&self.tally, self.elapsed.as_secs_f64());
        let microseconds = |quantile| {
            Some(latency.median_equivalent(latency.value_at_quantile(quantile)) as f64 / 1e3)
        };
        Measurement {
            bytes_per_s: Some(*moved as f64 / seconds),
            ops_per_s: Some(*operations as f64 / seconds),
            latency_p50_us: microseconds(0.5),
            latency_p99_us: microseconds(0.99),
            latency_p999_us: microseconds(0.999),
            latency_max_us: microseconds(1.0),
            ..checked
        }
    }
}

impl Tally {
    pub(super) fn new() -> Result<Self> {
        let a_day = 86_400_000_000_000;
        Ok(Self {
            read: 0,
            written: 0,
            operations: 0,
            moved: 0,
            spent: None,
            latency: Histogram::new_with_max(a_day, 2)?,
        })
    }

    /// Counts one operation that began at `start` and ended at `end`.
    #[inline]
    pub(super) fn count(&mut self, start: Instant, end: Instant) {
        self.operations += 1;
        self.latency.saturating_record((end - start).as_nanos() as u64);
    }

    /// Counts a request that has been carried out. A flush has its latency, and is no operation.
    #[inline]
    pub(super) fn complete(&mut self, request: Request, start: Instant, end: Instant) {
        let Request { operation, length, .. } = request;
        self.read += if operation.reads() { length } else { 0 };
        self.written += if operation.writes() { length } else { 0 };
        self.moved += length;
        self.operations += u64::from(operation != Operation::Flush);
        self.latency.saturating_record((end - start).as_nanos() as u64);
    }

    fn add(&mut self, other: &Self) -> Result<()> {
        self.read += other.read;
        self.written += other.written;
        self.operations += other.operations;
        self.moved += other.moved;
        Ok(self.latency.add(&other.latency)?)
    }
}

/// Holds a lane back until every lane is ready, so that setting up is not timed.
pub struct Gate<'a> {
    ready: mpsc::Sender<()>,
    open: &'a RwLock<()>,
    allowance: Duration,
    pace: Option<Pace>,
}

impl Gate<'_> {
    /// Returns when the lane's requests are due, and when it has to stop.
    pub fn wait(self) -> Schedule {
        drop(self.ready);
        drop(self.open.read());
        Schedule::from_now(self.allowance, self.pace)
    }
}

/// What a workload's duration means to it.
#[derive(Clone, Copy)]
pub enum Span {
    /// Passes follow each other until the duration is up.
    Fill(Duration),
    /// A pass ends with its work, or with the duration.
    AtMost(Duration),
    /// A pass ends with its work, however long that takes.
    Whole(Duration),
}

pub struct Stopwatch<'a> {
    pub observer: &'a mut dyn Observer,
    pub timing: Timing,
    span: Span,
    rate: Option<Rate>,
    first_start: Option<Instant>,
}

impl<'a> Stopwatch<'a> {
    pub fn new(span: Span, rate: Option<Rate>, observer: &'a mut dyn Observer) -> Result<Self> {
        let timing =
            Timing { tally: Tally::new()?, elapsed: Duration::ZERO, direct_refused: false };
        Ok(Self { observer, timing, span, rate, first_start: None })
    }

    pub fn wants_more(&self) -> bool {
        let (duration, wanted) = match self.span {
            Span::Fill(duration) => (duration, duration),
            Span::AtMost(duration) | Span::Whole(duration) => (duration, duration.min(LONG_ENOUGH)),
        };
        self.first_start.is_none_or(|start| {
            self.timing.elapsed < wanted && start.elapsed() < duration * MOST_DURATIONS_SPENT
        })
    }

    /// Runs each lane on a thread of its own, and then `finish`, all inside the timing.
    pub fn time<L>(
        &mut self,
        lanes: Vec<L>,
        finish: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Tally>>
    where
        L: FnOnce(Gate, &mut Tally) -> Result<()> + Send,
    {
        let Timing { tally, elapsed, .. } = &self.timing;
        let allowance = match self.span {
            Span::Fill(duration) | Span::AtMost(duration) => duration.saturating_sub(*elapsed),
            Span::Whole(_) => Duration::from_secs(u32::MAX.into()),
        };
        let count = lanes.len() as u64;
        let pace = |lane| {
            let rate = self.rate?;
            let served = rate.time_for(tally.operations, tally.moved);
            Some(Pace { rate, lane, lanes: count, served, elapsed: *elapsed })
        };
        let open = RwLock::new(());
        let (start, tallies) = thread::scope(|scope| {
            let closed = open.write();
            let (ready, all_ready) = mpsc::channel();
            let mut threads = Vec::new();
            for (index, lane) in (0..).zip(lanes) {
                let gate = Gate { ready: ready.clone(), open: &open, allowance, pace: pace(index) };
                let run = move || {
                    let mut tally = Tally::new()?;
                    lane(gate, &mut tally).map(|()| tally)
                };
                let small = thread::Builder::new().stack_size(256 << 10);
                threads.push(small.spawn_scoped(scope, run).context("cannot start a thread")?);
            }
            drop(ready);
            // Nothing is ever sent: this returns once every lane has let go of its sender.
            all_ready.recv().ok();
            self.observer.start()?;
            let start = Instant::now();
            drop(closed);
            let joined = threads
                .into_iter()
                .map(|lane| lane.join().map_err(|_| anyhow!("a lane panicked"))?);
            anyhow::Ok((start, joined.collect::<Result<Vec<Tally>>>()?))
        })?;
        finish()?;
        self.timing.elapsed += start.elapsed();
        self.observer.stop()?;
        self.first_start.get_or_insert(start);
        tallies.iter().try_for_each(|tally| self.timing.tally.add(tally))?;
        Ok(tallies)
    }
}
