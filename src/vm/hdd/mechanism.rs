//! When a hard disk would have done a request. Times are seconds since it began to spin.

use crate::{model::Size, sweep::HardDisk};

/// The rate falls evenly across the disk, by this share of the outer edge's.
const FALL: f64 = 0.5;
/// A seek to the next track, as a share of the average seek.
const SHORTEST_SEEK: f64 = 0.1;
/// The mean square root of the distance between two random points of a unit line.
const MEAN_ROOT: f64 = 8.0 / 15.0;
/// The buffer bridges a pause this long in a stream.
const BUFFERED_SECONDS: f64 = 0.05;
/// A request that has waited this long is next, however far away.
const LONGEST_WAIT: f64 = 0.5;

#[derive(Clone, Copy)]
pub struct Access {
    pub writes: bool,
    pub offset: u64,
    pub length: u64,
    pub arrival: f64,
}

pub struct Mechanism {
    disk: HardDisk,
    size: f64,
    /// Where and when the last request ended.
    head: u64,
    free_at: f64,
    /// Whether the stream that the buffer serves is one of writes.
    stream: Option<bool>,
}

impl Mechanism {
    pub fn new(disk: HardDisk, size: Size) -> Self {
        Self { disk, size: size.0 as f64, head: 0, free_at: 0.0, stream: None }
    }

    /// How long the head takes to stream from the outer edge to `offset`. This also gives the
    /// offset its track and its angle.
    fn along(&self, offset: u64) -> f64 {
        let at_full_rate = self.size / self.disk.bandwidth.0 as f64;
        -at_full_rate / FALL * (-FALL * offset as f64 / self.size).ln_1p()
    }

    fn seek(&self, offset: u64) -> f64 {
        let reach = (self.head.abs_diff(offset) as f64 / self.size).sqrt() / MEAN_ROOT;
        self.disk.seek.as_secs_f64() * (SHORTEST_SEEK + (1.0 - SHORTEST_SEEK) * reach)
    }

    /// When the first byte would pass under the head.
    fn start_of(&self, access: Access) -> f64 {
        let revolution = 60.0 / self.disk.rpm as f64;
        let ahead = self.along(access.offset) - self.along(self.head);
        let seek = if ahead.abs() < revolution { 0.0 } else { self.seek(access.offset) };
        let on_track = self.free_at.max(access.arrival) + seek;
        let by_seeking = on_track + (self.along(access.offset) - on_track).rem_euclid(revolution);
        if self.stream == Some(access.writes) && access.offset >= self.head {
            by_seeking.min(self.free_at.max(access.arrival - BUFFERED_SECONDS) + ahead)
        } else {
            by_seeking
        }
    }

    /// Which request to serve next, of a queue in order of arrival: the one that is reached first.
    pub fn choose(&self, queue: &[Access]) -> Option<usize> {
        if self.free_at - queue.first()?.arrival > LONGEST_WAIT {
            return Some(0);
        }
        let starts = queue.iter().map(|access| self.start_of(*access)).enumerate();
        starts.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(index, _)| index)
    }

    /// Returns when it is done.
    pub fn serve(&mut self, access: Access) -> f64 {
        let end = access.offset + access.length;
        self.free_at = self.start_of(access) + self.along(end) - self.along(access.offset);
        (self.head, self.stream) = (end, Some(access.writes));
        self.free_at
    }

    /// After a flush, even the next sector has to come round again.
    pub fn flush(&mut self) {
        self.stream = self.stream.filter(|writes| !writes);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    const SIZE: Size = Size::mib(4096);
    const REQUESTS: u32 = 4000;
    /// Between a reply and the next request.
    const PAUSE: f64 = 0.000_3;

    fn per_second(
        depth: usize,
        length: u64,
        syncs: bool,
        offsets: impl Iterator<Item = u64>,
    ) -> f64 {
        let mut mechanism = Mechanism::new(HardDisk::new(None, None, None), SIZE);
        let (mut queue, mut now) = (Vec::new(), 0.0_f64);
        for offset in offsets.take(REQUESTS as usize) {
            queue.push(Access { writes: syncs, offset, length, arrival: now + PAUSE });
            if queue.len() == depth {
                let next = queue.remove(mechanism.choose(&queue).unwrap());
                now = mechanism.serve(next).max(next.arrival);
                mechanism.flush();
            }
        }
        f64::from(REQUESTS) / now
    }

    #[track_caller]
    fn assert_near(figure: f64, expected: f64) {
        assert!((figure / expected - 1.0).abs() < 0.03, "{figure} is not {expected}");
    }

    #[test]
    fn a_stream_runs_at_the_bandwidth_outside_and_at_half_of_it_inside() {
        let from = |start: u64| per_second(1, 16384, false, (start..).step_by(16384)) * 16384.0;
        assert_near(from(0), Size::mib(20).0 as f64);
        assert_near(from(SIZE.0 - Size::mib(64).0), Size::mib(10).0 as f64);
    }

    #[test]
    fn a_random_read_costs_a_seek_and_half_a_turn_and_less_in_a_queue() {
        let at_depth = |depth| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
            per_second(depth, 512, false, std::iter::repeat_with(|| random.random_range(0..SIZE.0)))
        };
        assert_near(1.0 / at_depth(1), PAUSE + 0.008 + 30.0 / 7200.0);
        assert!((1.5..2.5).contains(&(at_depth(16) / at_depth(1))));
    }

    #[test]
    fn a_log_that_is_flushed_gets_one_write_in_each_turn() {
        assert_near(per_second(1, 512, true, (0..).step_by(512)), 120.0);
    }

    #[test]
    fn a_stream_does_not_starve_a_distant_request() {
        let mut mechanism = Mechanism::new(HardDisk::new(None, None, None), SIZE);
        let read = |offset, arrival| Access { writes: false, offset, length: 4096, arrival };
        let mut now = mechanism.serve(read(0, 0.0));
        for offset in (4096..).step_by(4096) {
            let queue = [read(SIZE.0 / 2, 0.0), read(offset, now)];
            if mechanism.choose(&queue) == Some(0) {
                break;
            }
            now = mechanism.serve(queue[1]);
        }
        assert_near(now, LONGEST_WAIT);
    }
}
