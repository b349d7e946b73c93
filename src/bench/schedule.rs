//! When a lane's requests are due: at once, or evenly spaced to offer a `rate`.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{Operation, Request, Tally};
use crate::model::Rate;

/// A backlog of any length is recorded in so many steps at most.
const BACKLOG_STEPS: u64 = 2000;

/// One lane's part in a rate.
#[derive(Clone, Copy)]
pub struct Pace {
    pub rate: Rate,
    pub lane: u64,
    pub lanes: u64,
    /// What the earlier passes should have taken, and what they took: a backlog carries over.
    pub served: Duration,
    pub elapsed: Duration,
}

pub struct Schedule {
    pub deadline: Instant,
    pace: Option<Pace>,
    /// Of the next request, if there is a pace.
    due: Instant,
    interval: Duration,
}

impl Schedule {
    pub fn from_now(allowance: Duration, pace: Option<Pace>) -> Self {
        let now = Instant::now();
        let due = pace.map_or(now, |pace| {
            // Or each sleep may last 50 microseconds longer, which would count as latency.
            nix::sys::prctl::set_timerslack(1).ok();
            now + pace.served - pace.elapsed
        });
        Self { deadline: now + allowance, pace, due, interval: Duration::ZERO }
    }

    /// Makes the lanes take turns, rather than all start together.
    pub fn staggered(mut self, length: u64) -> Self {
        if let Some(Pace { rate, lane, lanes, .. }) = self.pace {
            self.due += rate.time_for(lane, lane * length);
            self.interval = rate.time_for(lanes, lanes * length);
        }
        self
    }

    /// How long it is until the next request is due or the time is up, unless that is now.
    #[inline]
    pub fn pause(&self, now: Instant) -> Option<Duration> {
        let pause = self.pace.map(|_| self.due.min(self.deadline).saturating_duration_since(now));
        pause.filter(|pause| !pause.is_zero())
    }

    /// Sleeps through the pause, and returns the time.
    #[inline]
    pub fn rest(&self, now: Instant) -> Instant {
        self.pause(now).map_or(now, |pause| {
            thread::sleep(pause);
            Instant::now()
        })
    }

    /// Takes a request that starts `now`, and returns the time from which its latency counts.
    #[inline]
    pub fn take(&mut self, request: Request, now: Instant) -> Instant {
        match self.pace {
            Some(Pace { rate, lanes, .. }) if request.operation != Operation::Flush => {
                let due = self.due.min(now);
                self.due += rate.time_for(lanes, lanes * request.length);
                due
            }
            _ => now,
        }
    }

    /// The requests that were due and never made have waited too, at least until `now`.
    pub fn count_backlog(&self, now: Instant, tally: &mut Tally) {
        if self.pace.is_none() || now < self.deadline {
            return;
        }
        let backlog = self.deadline.saturating_duration_since(self.due);
        let requests = (backlog.as_nanos() / self.interval.as_nanos().max(1)) as u64;
        let step = requests.div_ceil(BACKLOG_STEPS).max(1);
        for first in (0..requests).step_by(step as usize) {
            let waited = now - (self.due + self.interval.mul_f64(first as f64));
            tally.latency.saturating_record_n(waited.as_nanos() as u64, step.min(requests - first));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const READ: Request = Request { operation: Operation::Read, offset: 0, length: 4096 };

    fn paced(rate: &str, lane: u64, lanes: u64) -> (Instant, Schedule) {
        let (rate, zero) = (rate.parse().unwrap(), Duration::ZERO);
        let pace = Pace { rate, lane, lanes, served: zero, elapsed: zero };
        let schedule = Schedule::from_now(Duration::from_secs(1), Some(pace));
        (schedule.due, schedule.staggered(READ.length))
    }

    #[test]
    fn requests_stay_due_through_a_stall_and_lanes_take_turns() {
        for rate in ["8/s", "32K/s"] {
            let (start, mut schedule) = paced(rate, 1, 2);
            let late = start + Duration::from_millis(700);
            let due = [(); 3].map(|()| (schedule.take(READ, late) - start).as_millis());
            assert_eq!(due, [125, 375, 625]);
            assert_eq!(schedule.pause(late), Some(Duration::from_millis(175)));
        }
    }

    #[test]
    fn a_stall_that_outlasts_the_workload_counts_against_all_that_was_due() {
        let (start, schedule) = paced("100000/s", 0, 1);
        let mut tally = Tally::new(Duration::ZERO).unwrap();
        schedule.count_backlog(start + Duration::from_secs(3), &mut tally);
        assert_eq!((tally.latency.len(), tally.operations), (100_000, 0));
        let median = tally.latency.value_at_quantile(0.5) as f64;
        assert!((median / 2.5e9 - 1.0).abs() < 0.01, "{median}");
    }
}
