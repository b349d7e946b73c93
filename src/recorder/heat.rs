//! Finds how concentrated the random requests are, in bounded memory.

use std::collections::HashMap;

use itertools::Itertools;

use crate::model::{HotSet, Size, Skew};

/// Some 10 MiB. With more, neighbouring cells are merged.
const MOST_CELLS: usize = 1 << 18;
/// About what a cache fetches on a miss.
const FINEST_CELL: Size = Size::kib(64);
/// The hot sets that are reported, in percent of the footprint.
const SETS: [f64; 9] = [0.1, 0.3, 1.0, 2.0, 5.0, 10.0, 20.0, 35.0, 50.0];
/// A set is reported if it adds so many percent of the requests beyond its share of the data.
const TELLING: f64 = 2.0;

#[derive(Clone)]
pub struct Heat {
    cell: u64,
    /// The requests are dealt in turn to two counts.
    counts: HashMap<u64, [f64; 2]>,
    requests: u64,
}

impl Heat {
    pub fn new() -> Self {
        Self { cell: FINEST_CELL.0, counts: HashMap::new(), requests: 0 }
    }

    pub fn touch(&mut self, offset: u64, length: u64) {
        self.requests += 1;
        let cells = offset / self.cell..(offset + length).div_ceil(self.cell);
        let share = ((cells.end - cells.start) as f64).recip();
        for cell in cells {
            self.counts.entry(cell).or_default()[self.requests as usize % 2] += share;
        }
        while self.counts.len() > MOST_CELLS {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        self.cell *= 2;
        for (cell, [first, second]) in std::mem::take(&mut self.counts) {
            let sums = self.counts.entry(cell / 2).or_default();
            *sums = [sums[0] + first, sums[1] + second];
        }
    }

    /// The largest cells by which the load looks as skewed, if those are smaller than a region.
    /// A cache that keeps larger pieces than these wastes room on their cold neighbours.
    pub fn grain(&self, footprint: Size) -> Option<Size> {
        let hit_rate = |heat: &Self| heat.skew(footprint).hit_rate(0.1);
        let (finest, mut coarser) = (hit_rate(self), self.clone());
        while coarser.cell < Skew::REGION.0 {
            let grain = Size(coarser.cell);
            coarser.coarsen();
            if 100.0 * (finest - hit_rate(&coarser)) > TELLING {
                return Some(grain);
            }
        }
        None
    }

    /// The cells that got the most requests by chance would make any load look skewed. So one half
    /// of the requests ranks the cells, and the other half says how busy they are.
    pub fn skew(&self, footprint: Size) -> Skew {
        let ranked = [0, 1].map(|half| {
            let cells = self.counts.iter().filter(|(_, counts)| counts[half] > 0.0);
            let hottest = cells.sorted_by(|one, other| {
                other.1[half].total_cmp(&one.1[half]).then(one.0.cmp(other.0))
            });
            hottest.map(|(_, counts)| counts[1 - half]).collect_vec()
        });
        let mut sets = Vec::<HotSet>::new();
        for data_percent in SETS {
            let cells = (data_percent / 100.0 * footprint.0 as f64 / self.cell as f64) as usize;
            let requests: f64 = ranked.iter().flat_map(|half| half.iter().take(cells)).sum();
            let requests_percent = (1000.0 * requests / self.requests.max(1) as f64).floor() / 10.0;
            let excess = |set: &HotSet| set.requests_percent - set.data_percent;
            let set = HotSet { data_percent, requests_percent };
            if excess(&set) >= sets.last().map_or(0.0, excess) + TELLING {
                sets.push(set);
            }
        }
        Skew::new(sets).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    fn heat(data: Size, requests: usize, hot_share: f64) -> Heat {
        let (mut heat, mut random) = (Heat::new(), Xoshiro256PlusPlus::seed_from_u64(1));
        for _ in 0..requests {
            let hot = data.0 / 10;
            let bytes = if random.random_bool(hot_share) { 0..hot } else { hot..data.0 };
            heat.touch(random.random_range(bytes), 4096);
        }
        heat
    }

    #[test]
    fn a_hot_set_is_found_and_chance_makes_none() {
        let data = Size::mib(1024);
        let found = heat(data, 100_000, 0.9).skew(data);
        let tenth = found.sets().iter().find(|set| set.data_percent == 10.0).unwrap();
        assert!((88.0..91.0).contains(&tenth.requests_percent), "{found}");
        for requests in [5000, 100_000] {
            assert_eq!(heat(data, requests, 0.1).skew(data), Skew::default());
        }
    }

    #[test]
    fn hot_data_that_is_scattered_has_the_grain_of_its_pieces() {
        let data = Size::mib(1024);
        assert_eq!(heat(data, 100_000, 0.9).grain(data), None);
        for piece in [Size::kib(64), Size::kib(256)] {
            let (mut heat, mut random) = (Heat::new(), Xoshiro256PlusPlus::seed_from_u64(1));
            for _ in 0..100_000 {
                let stride = if random.random_bool(0.9) { 16 } else { 1 };
                let start = random.random_range(0..data.0 / piece.0 / stride) * stride * piece.0;
                heat.touch(start + random.random_range(0..piece.0 / 4096) * 4096, 4096);
            }
            assert_eq!(heat.grain(data), Some(piece));
        }
    }

    #[test]
    fn a_large_device_takes_no_more_memory() {
        let data = Size::mib(16 << 20);
        let heat = heat(data, 1_000_000, 0.9);
        assert!(heat.counts.len() <= MOST_CELLS);
        assert!((0.85..0.92).contains(&heat.skew(data).hit_rate(0.25)));
    }
}
