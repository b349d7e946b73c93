//! What the block tracepoints tell: every request, with its place.

use std::{ops::Range, time::Instant};

use anyhow::Result;

use super::{
    Counters, Findings, Locality, Mix, Place, Source, Totals,
    depth::Depth,
    heat::Heat,
    sampling::{Request, Sampler},
    streams::Streams,
};
use crate::{
    host::{
        BlockDevice,
        tracing::{BlockEvent, BlockTrace, Moment},
    },
    model::{Direction, Size},
};

pub struct Traced {
    trace: BlockTrace,
    profile: Profile,
    /// For the gaps in the trace, and for the depth of a device whose completions are not traced,
    /// as with multipath NVMe.
    counters: Option<Counters>,
    sampler: Sampler,
    /// Whether the trace was off at any time since the last look.
    has_gap: bool,
    is_partition: bool,
}

struct Profile {
    /// Where the device lies on the disk that is traced.
    extent: Range<u64>,
    reads: Streams,
    writes: Streams,
    depth: Depth,
    footprint: Footprint,
    heat: Heat,
    flushes: u64,
    events: u64,
}

/// Which cells of the device were touched.
struct Footprint {
    cell: u64,
    bits: Vec<u64>,
}

impl Traced {
    pub fn start(device: &BlockDevice) -> Result<Self> {
        let start = device.count("start").unwrap_or(0) * Size::SECTOR;
        Ok(Self {
            profile: Profile::of(start..start + device.size().0),
            counters: Counters::of(device),
            sampler: Sampler::new(Instant::now()),
            has_gap: false,
            is_partition: device.partition_number().is_some(),
            trace: BlockTrace::start(&device.whole_disk())?,
        })
    }
}

impl Source for Traced {
    fn collect(&mut self, mix: &mut Mix) -> Result<()> {
        let Self { trace, profile, sampler, .. } = self;
        let before = profile.events;
        let counted = self.counters.as_mut().and_then(Counters::step);
        let seen: Vec<_> = trace.events()?.filter_map(|event| profile.add(event, mix)).collect();
        let Some(counted) = counted else { return trace.switch(true) };
        sampler.remember(&seen);
        if self.has_gap {
            profile.flushes += sampler.make_up(counted.traffic(), &seen, mix);
        }
        let may_trace = sampler.pay(profile.events - before, Instant::now());
        if may_trace && !trace.is_on() {
            profile.depth.forget_those_in_flight();
        }
        self.has_gap = !(may_trace && trace.is_on());
        trace.switch(may_trace)
    }

    fn finish(&mut self) -> Result<Findings> {
        let Profile { reads, writes, depth, footprint, heat, flushes, events, .. } = &self.profile;
        let lost = self.trace.lost()?;
        let mut blind_spots = Vec::new();
        if lost > 0 {
            blind_spots.push(format!(
                "The kernel lost {lost} events, {:.1}% of all, which came faster than they were \
                 read. The mean is too low by about as much, and the peak may be by more.",
                100.0 * lost as f64 / (lost + events) as f64
            ));
        }
        if self.sampler.stand_ins > 0 {
            blind_spots.push(format!(
                "To spare the load, it was traced in short turns while it was fastest. {} requests \
                 were only counted, and are taken to be like the rest. The footprint may be too \
                 small.",
                self.sampler.stand_ins
            ));
        }
        if self.is_partition && *flushes > 0 {
            blind_spots.push("The flushes include those of the disk's other partitions.".into());
        }
        let depth = depth.mean().or(self.counters.as_ref().map(|counters| counters.sum.depth()));
        blind_spots.extend(depth.is_none().then(|| "The depth is unknown, and given as 1.".into()));
        let sequential = (reads.sequential + writes.sequential).max(1);
        let streams = (reads.turns + writes.turns) as f64 / sequential as f64;
        let footprint = footprint.size();
        Ok(Findings {
            depth: depth.unwrap_or(1.0),
            flushes: *flushes,
            locality: Some(Locality {
                streams,
                footprint,
                hot: heat.skew(footprint),
                hot_grain: heat.grain(footprint),
            }),
            blind_spots,
        })
    }
}

impl Profile {
    fn of(extent: Range<u64>) -> Self {
        Self {
            footprint: Footprint::of(extent.end - extent.start),
            heat: Heat::new(),
            extent,
            reads: Streams::default(),
            writes: Streams::default(),
            depth: Depth::default(),
            flushes: 0,
            events: 0,
        }
    }

    /// Returns the request that the event began.
    fn add(&mut self, event: BlockEvent, mix: &mut Mix) -> Option<Request> {
        self.events += 1;
        let BlockEvent { nanoseconds, offset, length, flushes, .. } = event;
        let is_ours = length == 0 || self.extent.contains(&offset);
        let direction = event.direction.filter(|_| is_ours)?;
        if event.moment == Moment::Completed {
            self.depth.complete(nanoseconds, offset..offset + length);
            return None;
        }
        self.depth.queue(nanoseconds, offset..offset + length);
        self.flushes += u64::from(flushes);
        if length == 0 {
            return Some(Request { direction, length, place: Place::Unknown, flushes });
        }
        let offset = offset - self.extent.start;
        let streams = if direction == Direction::Read { &mut self.reads } else { &mut self.writes };
        let place =
            if streams.follows(offset, length) { Place::Sequential } else { Place::At(offset) };
        mix.add(direction, Totals { requests: 1, bytes: length }, place);
        self.footprint.touch(offset..offset + length);
        if let Place::At(offset) = place {
            self.heat.touch(offset, length);
        }
        Some(Request { direction, length, place, flushes })
    }
}

impl Footprint {
    const MOST_CELLS: u64 = 1 << 23;

    fn of(bytes: u64) -> Self {
        let cell = bytes.div_ceil(Self::MOST_CELLS).next_power_of_two().max(Size::mib(1).0);
        Self { cell, bits: vec![0; bytes.div_ceil(64 * cell) as usize] }
    }

    fn touch(&mut self, bytes: Range<u64>) {
        for cell in bytes.start / self.cell..bytes.end.div_ceil(self.cell) {
            if let Some(word) = self.bits.get_mut(cell as usize / 64) {
                *word |= 1 << (cell % 64);
            }
        }
    }

    fn size(&self) -> Size {
        Size(self.cell * self.bits.iter().map(|word| u64::from(word.count_ones())).sum::<u64>())
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::model::Direction::{Read, Write};

    const K: u64 = 1 << 10;
    const M: u64 = 1 << 20;

    fn event(time: u64, moment: Moment, direction: Direction, bytes: Range<u64>) -> BlockEvent {
        let (offset, length) = (bytes.start, bytes.end - bytes.start);
        let direction = Some(direction);
        BlockEvent { nanoseconds: time, moment, direction, flushes: length == 0, offset, length }
    }

    #[test]
    fn streams_are_told_from_the_random_requests_between_them() {
        let (mut profile, mut mix) = (Profile::of(M..4097 * M), Mix::default());
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut queue = |direction, offset, length| {
            profile.add(event(0, Moment::Queued, direction, offset..offset + length), &mut mix);
        };
        for step in 0..3000 {
            queue(Read, M + (step % 3 + 1) * 1024 * M + step / 3 * 128 * K, 128 * K);
            queue(Read, M + random.random_range(0..400) * 256 * K, 256 * K);
            queue(Write, M + random.random_range(0..25_000) * 4 * K, 64 * K);
            queue(Write, 0, 0);
            // Another partition's.
            queue(Write, 4 * K, 4 * K);
        }
        let classes = mix.classes();
        let shapes = classes.iter().map(|one| (one.direction, one.size.0, one.aligned.0));
        let expected = [(Read, 128 * K, 128 * K), (Read, 256 * K, 256 * K), (Write, 64 * K, 4 * K)];
        assert_eq!(shapes.collect_vec(), expected);
        let sequential = classes.iter().map(|one| one.sequential_percent).collect_vec();
        assert!(sequential[0] > 99.0 && sequential[1] < 2.0 && sequential[2] < 1.0, "{classes:?}");
        assert_eq!((profile.reads.turns as f64 / profile.reads.sequential as f64).round(), 3.0);
        assert_eq!((profile.flushes, profile.footprint.size()), (3000, Size::mib(475)));
    }

    #[test]
    fn the_depth_holds_through_splits_merges_pauses_and_lost_completions() {
        let (mut profile, mut mix) = (Profile::of(0..1024 * M), Mix::default());
        let mut add =
            |time, moment, bytes| _ = profile.add(event(time, moment, Write, bytes), &mut mix);
        add(0, Moment::Queued, 0..M);
        for time in (1000..).step_by(1000).take(50_000) {
            for request in [0..M, M..2 * M, 8 * M..10 * M, 0..0] {
                add(time, Moment::Queued, request);
            }
            add(time + 10, Moment::Completed, 8 * M..9 * M);
            for completion in [0..2 * M, 9 * M..10 * M, 0..0] {
                add(time + 100, Moment::Completed, completion);
            }
        }
        assert_eq!(profile.depth.mean(), Some(4.0));
    }

    #[test]
    fn a_request_too_large_to_play_counts_as_several_in_a_row() {
        let mut mix = Mix::default();
        Profile::of(0..64 * M).add(event(0, Moment::Queued, Write, 0..16 * M), &mut mix);
        let class = &mix.classes()[0];
        assert_eq!((mix.writes(), class.size, class.sequential_percent), (4, Size::mib(4), 75.0));
    }
}
