//! Times the passes of one workload, and adds them up.

use std::{
    fs::File,
    sync::{RwLock, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};

use super::{RateSeries, Schedule, Tally, rounds::Rounds, schedule::Pace};
use crate::model::{Measurement, Rate, Size};

/// A workload that is over sooner repeats, unless its duration is shorter still.
const LONG_ENOUGH: Duration = Duration::from_secs(1);
/// Preparing a pass can take far longer than timing it, so repeating ends after so many durations.
const MOST_DURATIONS_SPENT: u32 = 3;

/// Whoever runs the benchmark, and knows what lies under it.
pub trait Observer {
    /// Makes the filesystem forget its directories and inodes. No file is open meanwhile.
    fn evict_metadata(&mut self) -> Result<()> {
        Ok(())
    }
    /// The same for file data that lies elsewhere than in the page cache.
    fn evict_data(&mut self) -> Result<()> {
        Ok(())
    }
    /// The size of the pieces in which the filesystem keeps data in memory in spite of O_DIRECT.
    fn cached_record(&self) -> Option<Size> {
        None
    }
    /// Has the filesystem put its data in place, where an fsync would only write it to a log.
    fn drain(&self) -> Result<()> {
        Ok(())
    }
    /// Whether a synced write is done once it is on a fast device, and owed to the members still.
    fn defers_synced_writes(&self) -> bool {
        false
    }
    /// Shows the file that was just measured.
    fn inspect(&mut self, _: &File) {}
    fn start(&mut self) -> Result<()> {
        Ok(())
    }
    fn stop(&mut self, _elapsed: Duration) -> Result<()> {
        Ok(())
    }
}

/// Of a warmup, which nobody measures.
pub struct Unobserved;

impl Observer for Unobserved {}

pub struct Timing {
    pub tally: Tally,
    pub elapsed: Duration,
    /// The same without the final syncs.
    pub working: Duration,
    /// The filesystem has no direct I/O, so the page cache served instead.
    pub direct_refused: bool,
    /// Of `until: steady`.
    pub rounds: Option<Rounds>,
    /// Before the timing.
    pub warmup: Option<Box<Tally>>,
}

impl Timing {
    /// How many requests were in flight on average, by Little's law.
    pub fn concurrency(&self) -> f64 {
        let latency = &self.tally.latency;
        latency.mean() * latency.len() as f64 / self.working.as_nanos().max(1) as f64
    }

    /// Adds the rates and latencies to what the checks found.
    pub fn figures(&self, checked: Measurement) -> Result<Measurement> {
        let window = self.rounds.as_ref().map(Rounds::window).transpose()?;
        let (Tally { latency, operations, moved, .. }, elapsed) =
            window.as_ref().map_or((&self.tally, self.elapsed), |(tally, taken)| (tally, *taken));
        let seconds = elapsed.as_secs_f64();
        let microseconds = |quantile| {
            Some(latency.median_equivalent(latency.value_at_quantile(quantile)) as f64 / 1e3)
        };
        Ok(Measurement {
            bytes_per_s: Some(*moved as f64 / seconds),
            ops_per_s: Some(*operations as f64 / seconds),
            latency_p50_us: microseconds(0.5),
            latency_p99_us: microseconds(0.99),
            latency_p999_us: microseconds(0.999),
            latency_max_us: microseconds(1.0),
            ..checked
        })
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
    /// Passes follow each other until the rate has levelled, or the duration is up.
    Steady { limit: Duration, whole_passes: bool },
    /// Passes follow each other until they have moved so much.
    Bytes(Size),
}

pub struct Stopwatch<'a> {
    pub observer: &'a mut dyn Observer,
    pub timing: Timing,
    /// The next pass follows at once, so the observer goes on watching.
    pub rolls_on: bool,
    is_watched: bool,
    span: Span,
    rate: Option<Rate>,
    first_start: Option<Instant>,
}

impl<'a> Stopwatch<'a> {
    pub fn new(span: Span, rate: Option<Rate>, observer: &'a mut dyn Observer) -> Result<Self> {
        let limit = if let Span::Steady { limit, .. } = span { Some(limit) } else { None };
        let timing = Timing {
            tally: Tally::new(Duration::ZERO)?,
            elapsed: Duration::ZERO,
            working: Duration::ZERO,
            direct_refused: false,
            rounds: limit.map(Rounds::within),
            warmup: None,
        };
        Ok(Self {
            observer,
            timing,
            rolls_on: false,
            is_watched: false,
            span,
            rate,
            first_start: None,
        })
    }

    pub fn is_rolling(&self) -> bool {
        self.is_watched
    }

    pub fn wants_more(&self) -> bool {
        let (duration, wanted) = match self.span {
            Span::Bytes(size) => return self.timing.tally.moved < size.0,
            Span::Steady { .. } if self.timing.rounds.iter().any(Rounds::have_levelled) => {
                return false;
            }
            Span::Steady { limit, .. } => (limit, limit),
            Span::Fill(duration) => (duration, duration),
            Span::AtMost(duration) | Span::Whole(duration) => (duration, duration.min(LONG_ENOUGH)),
        };
        self.first_start.is_none_or(|start| {
            self.timing.elapsed < wanted && start.elapsed() < duration * MOST_DURATIONS_SPENT
        })
    }

    /// What the next pass may move, where bytes are what ends the passes.
    pub fn bytes_left(&self) -> Option<u64> {
        let Span::Bytes(size) = self.span else { return None };
        Some(size.0.saturating_sub(self.timing.tally.moved))
    }

    /// With those of the warmup.
    pub fn operations_so_far(&self) -> u64 {
        self.timing.tally.operations + self.timing.warmup.as_ref().map_or(0, |one| one.operations)
    }

    /// Runs each lane on a thread of its own, and then `finish`, all inside the timing.
    pub fn time<L>(
        &mut self,
        lanes: Vec<L>,
        finish: impl FnOnce(&dyn Observer) -> Result<()>,
    ) -> Result<Vec<Tally>>
    where
        L: FnOnce(Gate, &mut Tally) -> Result<()> + Send,
    {
        let Timing { tally, elapsed, rounds, .. } = &self.timing;
        let allowance = match self.span {
            Span::Fill(duration) | Span::AtMost(duration) => duration.saturating_sub(*elapsed),
            Span::Steady { limit, whole_passes: false } => {
                rounds.as_ref().map_or(limit, Rounds::left)
            }
            Span::Whole(_) | Span::Steady { .. } | Span::Bytes(_) => {
                Duration::from_secs(u32::MAX.into())
            }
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
                    let mut tally = Tally::new(*elapsed)?;
                    lane(gate, &mut tally).map(|()| tally)
                };
                let small = thread::Builder::new().stack_size(256 << 10);
                threads.push(small.spawn_scoped(scope, run).context("cannot start a thread")?);
            }
            drop(ready);
            // Nothing is ever sent: this returns once every lane has let go of its sender.
            all_ready.recv().ok();
            if !self.is_watched {
                self.observer.start()?;
            }
            let start = Instant::now();
            drop(closed);
            let joined = threads
                .into_iter()
                .map(|lane| lane.join().map_err(|_| anyhow!("a lane panicked"))?);
            anyhow::Ok((start, joined.collect::<Result<Vec<Tally>>>()?))
        })?;
        self.timing.working += start.elapsed();
        finish(self.observer)?;
        let taken = start.elapsed();
        self.timing.elapsed += taken;
        self.first_start.get_or_insert(start);
        tallies.iter().try_for_each(|tally| self.timing.tally.add(tally))?;
        let all_series =
            tallies.iter().map(|lane| lane.series.clone()).filter(|series| series.entries > 0);
        all_series
            .reduce(RateSeries::overlay)
            .into_iter()
            .for_each(|pass| self.timing.tally.series.append(pass));
        self.timing.rounds.iter_mut().try_for_each(|rounds| rounds.add(&tallies, taken))?;
        self.is_watched = self.rolls_on && self.wants_more();
        if !self.is_watched {
            self.observer.stop(self.timing.elapsed)?;
        }
        Ok(tallies)
    }
}
