//! Draws requests from a recording's mix, without end.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{HotData, Operation, Request, Untouched};
use crate::model::{Direction, Recording, RequestClass, Skew};

/// Steps of this size around a circle give each class its share in any short stretch, where
/// chance would let a rare large request decide a trial.
const GOLDEN: f64 = 0.618_033_988_749_895;

/// One lane's requests.
pub struct Playback {
    /// Each with the sum of the shares up to its own, which ends at 1.
    classes: Vec<(f64, RequestClass)>,
    flushes_per_write: f64,
    bytes: Range<u64>,
    /// How far each stream has got, reads first. The lanes share them.
    streams: Arc<[AtomicU64]>,
    turns: [usize; 2],
    untouched: Option<Arc<Untouched>>,
    hot: Option<Arc<HotData>>,
    phase: f64,
    flushes_owed: f64,
    random: Xoshiro256PlusPlus,
}

impl Playback {
    /// `bytes` must hold the largest request. A `record` is what the filesystem keeps in memory.
    pub fn lanes(
        recording: &Recording,
        bytes: Range<u64>,
        record: Option<u64>,
    ) -> impl Iterator<Item = Self> {
        let all: f64 = recording.requests.iter().map(|class| class.percent).sum();
        let classes = recording.requests.iter().scan(0.0, |sum, class| {
            *sum += class.percent;
            Some((*sum / all, class.playable()))
        });
        let classes: Vec<_> = classes.collect();
        let (count, unit) = (2 * recording.streams, recording.longest().0.next_power_of_two());
        let units = (bytes.end - bytes.start) / unit;
        let streams: Arc<[_]> =
            (0..count).map(|stream| AtomicU64::new(stream * units / count * unit)).collect();
        let untouched =
            record.map(|record| Arc::new(Untouched::new(0..bytes.end - bytes.start, record, unit)));
        let grain = recording.hot_grain.unwrap_or(Skew::REGION);
        let hot = HotData::new(&recording.hot, grain, bytes.end - bytes.start, unit, record)
            .map(Arc::new);
        let flushes_per_write = recording.flushes_per_write;
        std::iter::repeat_with(move || {
            let mut random = Xoshiro256PlusPlus::from_rng(&mut rand::rng());
            Self {
                classes: classes.clone(),
                flushes_per_write,
                bytes: bytes.clone(),
                streams: streams.clone(),
                turns: [0; 2],
                untouched: untouched.clone(),
                hot: hot.clone(),
                phase: random.random(),
                flushes_owed: random.random(),
                random,
            }
        })
    }

    fn place(&mut self, class: RequestClass) -> Option<u64> {
        let RequestClass { size, aligned, sequential_percent, .. } = class;
        let last = self.bytes.end - self.bytes.start - size.0;
        let (side, each) = (class.direction as usize, self.streams.len() / 2);
        let mut next_stream = || {
            self.turns[side] = (self.turns[side] + 1) % each;
            &self.streams[side * each + self.turns[side]]
        };
        if self.random.random_bool(sequential_percent / 100.0) {
            let stream = next_stream();
            let offset = stream.fetch_add(size.0, Relaxed);
            if offset <= last {
                self.untouched.iter().for_each(|untouched| untouched.pass_over(offset));
                return Some(offset);
            }
            let start = self.untouched.as_ref().map_or(Some(0), |one| one.redirect(0, size.0))?;
            stream.store(start + size.0, Relaxed);
            return Some(start);
        }
        let mut offset = self.random.random_range(0..=last / aligned.0) * aligned.0;
        if let Some(hot) = &self.hot {
            offset = hot.draw(size.0, aligned.0, &mut self.random)?;
        } else if let Some(untouched) = &self.untouched {
            offset = untouched.redirect(offset, size.0)?;
        }
        // In a class that mostly streams a jump starts a new run. Other jumps leave the streams be.
        if self.random.random_bool(sequential_percent / 100.0) {
            next_stream().store(offset + size.0, Relaxed);
        }
        Some(offset)
    }
}

impl Iterator for Playback {
    type Item = Request;

    fn next(&mut self) -> Option<Request> {
        if self.flushes_owed >= 1.0 {
            self.flushes_owed -= 1.0;
            return Some(Request { operation: Operation::Flush, offset: 0, length: 0 });
        }
        self.phase = (self.phase + GOLDEN).fract();
        let (_, class) = *self.classes.iter().find(|(sum, _)| self.phase <= *sum)?;
        let operation = match class.direction {
            Direction::Read => Operation::Read,
            Direction::Write => {
                self.flushes_owed += self.flushes_per_write;
                Operation::Write
            }
        };
        let offset = self.bytes.start + self.place(class)?;
        Some(Request { operation, offset, length: class.size.0 })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::model::Size;

    #[test]
    fn requests_keep_to_the_mix_the_streams_and_the_data() {
        let class = |direction, size, percent, sequential_percent, aligned| RequestClass {
            direction,
            size: Size(size),
            percent,
            sequential_percent,
            aligned: Size(aligned),
        };
        let recording = Recording {
            requests: vec![
                class(Direction::Read, 65536, 30.0, 0.0, 16384),
                class(Direction::Write, 131_072, 15.0, 100.0, 131_072),
                class(Direction::Write, 512, 5.0, 0.0, 512),
            ],
            streams: 2,
            depth: 1,
            flushes_per_write: 1.5,
            footprint: None,
            hot: Default::default(),
            hot_grain: None,
            mean: None,
            peak: None,
        };
        let bytes = 1 << 20..65 << 20;
        let lane = Playback::lanes(&recording, bytes.clone(), None).next().unwrap();
        let by_length = lane.take(16_000).into_group_map_by(|request| request.length);
        for (length, count) in [(65536, 6000), (131_072, 3000), (4096, 1000), (0, 6000)] {
            assert!(by_length[&length].len().abs_diff(count) < 20, "{length}");
        }
        for Request { offset, length, .. } in by_length.values().flatten() {
            assert!(*length == 0 || *offset >= bytes.start && offset + length <= bytes.end);
            assert_eq!(offset % 4096, 0);
        }
        assert!(by_length[&65536].iter().all(|read| read.offset % 16384 == 0));
        assert!(by_length[&65536].iter().any(|read| read.offset % 65536 != 0));
        let one_stream = by_length[&131_072].iter().step_by(2).tuple_windows();
        let jumps = one_stream.filter(|(one, next)| next.offset != one.offset + one.length);
        assert!(jumps.count() <= 4, "only where it wraps around");
    }
}
