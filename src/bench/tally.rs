//! What one lane, or all of them, got done.

use std::time::{Duration, Instant};

use anyhow::Result;
use hdrhistogram::Histogram;

use super::{Operation, RateSeries, Request};

pub struct Tally {
    pub read: u64,
    pub written: u64,
    pub operations: u64,
    /// The operations' lengths, in which a rewrite counts once.
    pub moved: u64,
    /// Nanoseconds, to within 1%.
    pub latency: Histogram<u64>,
    pub series: RateSeries,
    /// When the timing would have begun, had the earlier passes followed each other at once.
    origin: Instant,
    earlier: Duration,
    /// The lane's buffers, kept so that freeing them is not timed.
    pub(super) spent: Option<Box<dyn Send>>,
}

impl Tally {
    /// `earlier` is what the passes before this one took.
    pub(super) fn new(earlier: Duration) -> Result<Self> {
        let a_day = 86_400_000_000_000;
        Ok(Self {
            read: 0,
            written: 0,
            operations: 0,
            moved: 0,
            latency: Histogram::new_with_max(a_day, 2)?,
            series: RateSeries::starting_at(earlier),
            origin: Instant::now(),
            earlier,
            spent: None,
        })
    }

    pub(super) fn start_tape(&mut self) {
        self.origin = Instant::now() - self.earlier;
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
        let (Request { operation, length, .. }, latency) =
            (request, (end - start).as_nanos() as u64);
        self.read += if operation.reads() { length } else { 0 };
        self.written += if operation.writes() { length } else { 0 };
        self.moved += length;
        self.operations += u64::from(operation != Operation::Flush);
        self.latency.saturating_record(latency);
        self.series.record((end - self.origin).as_nanos() as u64, length);
        self.series.note_latency(latency);
    }

    /// All but the series.
    pub(super) fn add(&mut self, other: &Self) -> Result<()> {
        self.read += other.read;
        self.written += other.written;
        self.operations += other.operations;
        self.moved += other.moved;
        Ok(self.latency.add(&other.latency)?)
    }
}
