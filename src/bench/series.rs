//! Bytes and latencies over time, in a fixed number of slots that widen as the time goes on.

use std::time::Duration;

use crate::model::Timeline;

const SLOTS: usize = 64;
const FIRST_WIDTH_NS: u64 = 10_000_000;
/// Four to an octave, from a microsecond to minutes.
const BINS: usize = 112;

#[derive(Clone, Copy)]
struct Slot {
    bytes: f64,
    /// How much of its time was spent on those bytes.
    worked_ns: u64,
    /// Otherwise its bytes are only a share of something that ended later.
    has_entry: bool,
    latencies: [u32; BINS],
}

const BLANK: Slot = Slot { bytes: 0.0, worked_ns: 0, has_entry: false, latencies: [0; BINS] };

impl Slot {
    fn add(&mut self, other: &Self, worked: fn(u64, u64) -> u64) {
        self.bytes += other.bytes;
        self.worked_ns = worked(self.worked_ns, other.worked_ns);
        self.has_entry |= other.has_entry;
        for (sum, count) in self.latencies.iter_mut().zip(other.latencies) {
            *sum = sum.saturating_add(count);
        }
    }

    fn p99_us(&self) -> u32 {
        let mut above = self.latencies.iter().map(|count| u64::from(*count)).sum::<u64>() / 100;
        let bin = self.latencies.iter().rposition(|count| {
            above.checked_sub((*count).into()).inspect(|left| above = *left).is_none()
        });
        let middle =
            |bin: usize| 1.024 * f64::from(1 << (bin / 4)) * (1.125 + (bin % 4) as f64 / 4.0);
        bin.map_or(0, |bin| middle(bin).round() as u32)
    }
}

/// Times are nanoseconds since the workload's timing began.
#[derive(Clone)]
pub struct RateSeries {
    slots: Vec<Slot>,
    width: u64,
    /// The slot of `last`, and where it ends.
    current: usize,
    edge: u64,
    last: u64,
    /// The longest time in which nothing ended, and how many things did.
    pub longest_gap: u64,
    pub entries: u64,
}

/// A stretch in which there was work to do, and some of it ended.
#[derive(Debug, Clone, Copy)]
pub struct Stretch {
    pub start_s: f64,
    pub bytes_before: f64,
    pub bytes_per_s: f64,
}

impl RateSeries {
    pub fn starting_at(start: Duration) -> Self {
        let (slots, last) = (vec![BLANK; SLOTS], start.as_nanos() as u64);
        Self { slots, width: FIRST_WIDTH_NS, current: 0, edge: 0, last, longest_gap: 0, entries: 0 }
    }

    /// The bytes are spread over the time since the last entry, so large requests make no spikes.
    #[inline]
    pub fn record(&mut self, now: u64, bytes: u64) {
        let gap = now.saturating_sub(self.last);
        (self.longest_gap, self.entries) = (self.longest_gap.max(gap), self.entries + 1);
        if now < self.edge {
            let slot = &mut self.slots[self.current];
            (slot.bytes, slot.worked_ns) = (slot.bytes + bytes as f64, slot.worked_ns + gap);
            (slot.has_entry, self.last) = (true, now);
        } else {
            self.spread(now, bytes as f64);
        }
    }

    #[cold]
    fn spread(&mut self, now: u64, bytes: f64) {
        let from = self.last.min(now);
        self.skip_to(now);
        for index in from / self.width..=now / self.width {
            let part = now.min((index + 1) * self.width) - from.max(index * self.width);
            let slot = &mut self.slots[index as usize];
            slot.bytes +=
                if now > from { bytes * part as f64 / (now - from) as f64 } else { bytes };
            slot.worked_ns += part;
        }
        self.slots[self.current].has_entry = true;
    }

    /// Of the request that was just recorded.
    #[inline]
    pub fn note_latency(&mut self, nanoseconds: u64) {
        let nanoseconds = nanoseconds.max(1 << 10);
        let octave = nanoseconds.ilog2();
        let bin = (octave as usize - 10) * 4 + (nanoseconds >> (octave - 2) & 3) as usize;
        let count = &mut self.slots[self.current].latencies[bin.min(BINS - 1)];
        *count = count.saturating_add(1);
    }

    /// There was nothing to do until now.
    pub fn skip_to(&mut self, now: u64) {
        while now >= self.width * SLOTS as u64 {
            self.widen();
        }
        (self.last, self.current) = (now, (now / self.width) as usize);
        self.edge = (self.current as u64 + 1) * self.width;
    }

    fn widen(&mut self) {
        for index in 0..SLOTS / 2 {
            let (mut pair, second) = (self.slots[2 * index], self.slots[2 * index + 1]);
            pair.add(&second, u64::saturating_add);
            self.slots[index] = pair;
        }
        self.slots[SLOTS / 2..].fill(BLANK);
        (self.width, self.edge) = (2 * self.width, 0);
    }

    fn merge(&mut self, mut other: Self, worked: fn(u64, u64) -> u64) {
        let end = self.last.max(other.last);
        self.skip_to(end);
        other.skip_to(end);
        self.slots.iter_mut().zip(&other.slots).for_each(|(sum, slot)| sum.add(slot, worked));
    }

    /// Another lane's, of the same time. It is a stall only if every lane had it.
    pub fn overlay(mut self, other: Self) -> Self {
        self.longest_gap = self.longest_gap.min(other.longest_gap);
        self.entries = self.entries.max(other.entries);
        self.merge(other, u64::max);
        self
    }

    pub fn append(&mut self, later: Self) {
        self.longest_gap = self.longest_gap.max(later.longest_gap);
        self.entries += later.entries;
        self.merge(later, u64::saturating_add);
    }

    pub fn bytes(&self) -> f64 {
        self.slots.iter().map(|slot| slot.bytes).sum()
    }

    pub fn scale_to(&mut self, bytes: f64) {
        let factor = bytes / self.bytes().max(1.0);
        self.slots.iter_mut().for_each(|slot| slot.bytes *= factor);
    }

    /// Slots that share one entry are one measurement, and so one stretch.
    pub fn stretches(&self) -> Vec<Stretch> {
        let (mut passed, mut sum) = (0, 0.0);
        let stretch = |slots: &[Slot]| {
            let idle = slots.iter().take_while(|slot| slot.worked_ns == 0).count();
            let (start_s, bytes_before) = (((passed + idle) as u64 * self.width) as f64 / 1e9, sum);
            let bytes: f64 = slots.iter().map(|slot| slot.bytes).sum();
            let worked_ns: u64 = slots.iter().map(|slot| slot.worked_ns).sum();
            (passed, sum) = (passed + slots.len(), sum + bytes);
            let bytes_per_s = 1e9 * bytes / worked_ns as f64;
            (2 * worked_ns >= self.width).then_some(Stretch { start_s, bytes_before, bytes_per_s })
        };
        self.slots.split_inclusive(|slot| slot.has_entry).filter_map(stretch).collect()
    }

    /// With the rates of `disks`, if given. A last slot that has hardly begun is left out.
    pub fn timeline(&self, disks: Option<&Self>, elapsed: Duration) -> Timeline {
        let end =
            (elapsed.as_nanos() as u64).max(self.last).max(disks.map_or(0, |series| series.last));
        let [own, rates] = [self, disks.unwrap_or(self)].map(|series| {
            let mut series = series.clone();
            series.skip_to(end);
            series
        });
        let count = ((end + own.width / 2) / own.width) as usize;
        let rate = |(index, slot): (u64, &Slot)| {
            (1e9 * slot.bytes / own.width.min(end - index * own.width) as f64) as u64
        };
        Timeline {
            step_s: own.width as f64 / 1e9,
            bytes_per_s: (0..).zip(&rates.slots).take(count).map(rate).collect(),
            latency_p99_us: own.slots.iter().take(count).map(Slot::p99_us).collect(),
            at_disks: disks.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_takes_no_more_points_than_a_second_and_loses_no_bytes() {
        let lane = |milliseconds: u64| {
            let mut series = RateSeries::starting_at(Duration::ZERO);
            for request in 1..=3_600_000 / milliseconds {
                series.record(request * milliseconds * 1_000_000, 1000);
                series.note_latency(if request % 20 == 0 { 80_000_000 } else { 1_000_000 });
            }
            series
        };
        let both = lane(100).overlay(lane(250));
        assert_eq!((both.bytes().round(), both.longest_gap), (50_400_000.0, 100_000_000));
        let timeline = both.timeline(None, Duration::from_secs(3600));
        assert!((32..=64).contains(&timeline.bytes_per_s.len()));
        for moment in timeline.moments() {
            assert!((moment.bytes_per_s - 14_000.0).abs() < 2.0, "{timeline:?}");
            assert!((moment.latency_p99_us.unwrap() / 80_000.0 - 1.0).abs() < 0.13, "{timeline:?}");
        }
    }
}
