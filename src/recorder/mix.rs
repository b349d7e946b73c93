//! Sorts requests by direction, and by size to the next power of two.

use std::time::Duration;

use derive_more::{Add, AddAssign, Sub, Sum};

use crate::model::{Direction, Recording, RequestClass, Size, Throughput};

const SIZES: usize = Recording::LARGEST_REQUEST.0.ilog2() as usize + 1;
/// A class is left out if it has less than this share of the requests, and of the bytes.
const NEGLIGIBLE: f64 = 0.005;
/// The share of a class that must begin on a boundary. Half would by chance.
const MOSTLY: f64 = 0.75;
const PAGE: Size = Size::kib(4);

#[derive(Debug, Default, Clone, Copy, Add, AddAssign, Sub, Sum)]
pub struct Totals {
    pub requests: u64,
    pub bytes: u64,
}

/// Where a request begins.
#[derive(Clone, Copy)]
pub enum Place {
    Sequential,
    At(u64),
    Unknown,
}

#[derive(Default)]
struct Class {
    totals: Totals,
    sequential: u64,
    /// The others, by the power of two that their offset is a multiple of.
    alignments: [u64; SIZES],
}

#[derive(Default)]
pub struct Mix {
    reads: [Class; SIZES],
    writes: [Class; SIZES],
}

impl Totals {
    pub fn over(self, span: Duration) -> Throughput {
        let rate = |count| count as f64 / span.as_secs_f64();
        Throughput { requests_per_s: rate(self.requests), bytes_per_s: rate(self.bytes) }
    }
}

impl Mix {
    /// Requests of one size. One that is too large to play counts as several in a row.
    pub fn add(&mut self, direction: Direction, Totals { requests, bytes }: Totals, place: Place) {
        if requests == 0 || bytes == 0 {
            return;
        }
        let pieces = requests.max(bytes.div_ceil(Recording::LARGEST_REQUEST.0));
        let classes = if direction == Direction::Read { &mut self.reads } else { &mut self.writes };
        let class = &mut classes[bytes.div_ceil(pieces).next_power_of_two().ilog2() as usize];
        class.totals += Totals { requests: pieces, bytes };
        match place {
            Place::Sequential => class.sequential += pieces,
            Place::At(offset) => {
                class.sequential += pieces - requests;
                class.alignments[(offset.trailing_zeros() as usize).min(SIZES - 1)] += requests;
            }
            Place::Unknown => {}
        }
    }

    pub fn totals(&self) -> Totals {
        self.reads.iter().chain(&self.writes).map(|class| class.totals).sum()
    }

    pub fn writes(&self) -> u64 {
        self.writes.iter().map(|class| class.totals.requests).sum()
    }

    pub fn classes(&self) -> Vec<RequestClass> {
        let all = self.totals();
        let reads = self.reads.iter().map(|class| (Direction::Read, class));
        let writes = self.writes.iter().map(|class| (Direction::Write, class));
        let matters = |(_, class): &(_, &Class)| {
            share(class.totals.requests, all.requests).max(share(class.totals.bytes, all.bytes))
                >= NEGLIGIBLE
        };
        let describe = |(direction, class): (_, &Class)| {
            let size = class.size();
            RequestClass {
                direction,
                size,
                percent: 100.0 * share(class.totals.requests, all.requests),
                sequential_percent: 100.0 * share(class.sequential, class.totals.requests),
                aligned: class.alignment().max(PAGE).min(RequestClass::natural_alignment(size)),
            }
        };
        reads.chain(writes).filter(matters).map(describe).collect()
    }
}

impl Class {
    /// The mean, to the nearest page or else sector.
    fn size(&self) -> Size {
        let mean = self.totals.bytes / self.totals.requests;
        let unit = if mean < PAGE.0 { Size::SECTOR } else { PAGE.0 };
        Size(((mean + unit / 2) / unit).max(1) * unit)
    }

    fn alignment(&self) -> Size {
        let from = |power: usize| self.alignments[power..].iter().sum::<u64>() as f64;
        Size(1 << (0..SIZES).rfind(|power| from(*power) >= MOSTLY * from(0)).unwrap_or(0))
    }
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole as f64
}
