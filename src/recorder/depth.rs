//! How many requests are in flight while any is: their latencies, over the time that they cover.

use std::{
    collections::{BTreeSet, VecDeque},
    ops::Range,
};

/// A completion that is lost leaves its request behind for good.
const MOST_REMEMBERED: usize = 1 << 15;

#[derive(Default)]
pub struct Depth {
    /// Each request's end on the disk, and when it began. Splitting and merging keep its last
    /// byte in exactly one completion. A flush ends at 0.
    in_flight: BTreeSet<(u64, u64)>,
    /// The latest spans of time with something in flight.
    busy: VecDeque<Range<u64>>,
    busy_earlier: u64,
    latencies: u128,
    queued: u64,
    completed: u64,
}

impl Depth {
    pub fn queue(&mut self, now: u64, bytes: Range<u64>) {
        if self.in_flight.len() == MOST_REMEMBERED {
            self.in_flight.clear();
        }
        self.in_flight.insert((if bytes.is_empty() { 0 } else { bytes.end }, now));
        self.queued += 1;
    }

    pub fn complete(&mut self, now: u64, bytes: Range<u64>) {
        let (first, mut beyond) =
            if bytes.is_empty() { (0, 1) } else { (bytes.start + 1, bytes.end + 1) };
        // Of two with the same end it takes the newer, so that one left behind is never timed.
        while let Some(&(end, began)) = self.in_flight.range((first, 0)..(beyond, 0)).next_back() {
            self.in_flight.remove(&(end, began));
            self.count(began..now.max(began));
            beyond = end;
        }
    }

    /// Before a gap in the trace, in which their completions fall.
    pub fn forget_those_in_flight(&mut self) {
        self.in_flight.clear();
    }

    fn count(&mut self, mut span: Range<u64>) {
        self.completed += 1;
        self.latencies += u128::from(span.end - span.start);
        while let Some(last) = self.busy.pop_back_if(|last| last.end >= span.start) {
            span.start = span.start.min(last.start);
        }
        self.busy.push_back(span);
        if self.busy.len() > MOST_REMEMBERED {
            self.busy_earlier += self.busy.pop_front().map_or(0, |span| span.end - span.start);
        }
    }

    /// `None` if most requests were not seen to complete.
    pub fn mean(&self) -> Option<f64> {
        let lately: u64 = self.busy.iter().map(|span| span.end - span.start).sum();
        let busy = self.busy_earlier + lately;
        (busy > 0 && 2 * self.completed >= self.queued).then(|| self.latencies as f64 / busy as f64)
    }
}
