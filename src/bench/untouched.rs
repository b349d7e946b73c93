//! The records of the data file that a pass has not yet touched.
//!
//! ZFS keeps whole records in memory in spite of O_DIRECT. Rather than switch its cache off, a pass
//! gives each random request a record of its own, and ends when few are left.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed},
};

/// The share of the records that a pass takes. Finding one of the last would take long.
const TAKEN: f64 = 0.9;

/// The lanes share it.
pub struct Untouched {
    start: u64,
    /// A whole number of requests, and a record or more.
    unit: u64,
    is_touched: Vec<AtomicBool>,
    left: AtomicI64,
}

impl Untouched {
    /// `bytes` is a whole number of `request`s, to which their offsets are aligned.
    pub fn new(bytes: Range<u64>, record: u64, request: u64) -> Self {
        let length = bytes.end - bytes.start;
        let unit = record.next_multiple_of(request).min(length);
        let count = length / unit;
        Self {
            start: bytes.start,
            unit,
            is_touched: (0..count).map(|_| AtomicBool::new(false)).collect(),
            left: AtomicI64::new((count as f64 * TAKEN).ceil() as i64),
        }
    }

    /// True if it was the first.
    fn touch(&self, index: u64) -> bool {
        let is_first =
            self.is_touched.get(index as usize).is_some_and(|one| !one.swap(true, Relaxed));
        self.left.fetch_sub(is_first.into(), Relaxed);
        is_first
    }

    /// Notes a request that has to stay where it is.
    pub fn pass_over(&self, offset: u64) {
        self.touch((offset - self.start) / self.unit);
    }

    /// Moves a request to the same place in the next untouched record. `None` ends the pass.
    pub fn redirect(&self, offset: u64, length: u64) -> Option<u64> {
        let (count, within) = (self.is_touched.len() as u64, (offset - self.start) % self.unit);
        let first = (offset - self.start) / self.unit;
        let mut candidates = (first..first + count).map(|index| index % count);
        let index =
            (self.left.load(Relaxed) > 0).then(|| candidates.find(|one| self.touch(*one)))??;
        Some(self.start + index * self.unit + if within + length <= self.unit { within } else { 0 })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn no_record_comes_twice_and_requests_stay_aligned_within_the_data() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for (request, blocks, expected) in [(8192, 1605, 90), (1 << 20, 10, 9), (4096, 3, 1)] {
            let untouched = Untouched::new(0..request * blocks, 128 << 10, request);
            let next = || untouched.redirect(random.random_range(0..blocks) * request, request);
            let offsets = std::iter::from_fn(next).collect_vec();
            assert_eq!(offsets.len(), expected);
            assert!(offsets.iter().map(|offset| offset >> 17).all_unique());
            assert!(offsets.iter().all(|at| at % request == 0 && at / request < blocks));
        }
    }
}
