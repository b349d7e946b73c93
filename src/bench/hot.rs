//! Places random requests by a skew.
//!
//! The data is cut into regions, which are ranked from the hottest to the coldest in an order that
//! depends only on their number. So the hot set is the same in each pass and on each stack, and lies
//! all over the data.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::Untouched;
use crate::model::{Size, Skew, scattering_stride};

/// The lanes share it.
pub struct HotData {
    region: u64,
    regions: u64,
    stride: u64,
    bands: Vec<Band>,
}

struct Band {
    /// Its share of the requests, with that of all hotter bands.
    requests_so_far: f64,
    /// With the regions in the order of their ranks.
    bytes: Range<u64>,
    untouched: Option<Untouched>,
}

impl HotData {
    /// For `length` bytes of data in regions of `grain`, and requests of up to `longest`. A `record`
    /// is what the filesystem keeps in memory.
    /// `None` where requests fall evenly, or the data is too small to divide.
    pub fn new(
        skew: &Skew,
        grain: Size,
        length: u64,
        longest: u64,
        record: Option<u64>,
    ) -> Option<Self> {
        let region = grain.0.max(record.unwrap_or(0)).next_multiple_of(longest);
        let regions = Some(length / region).filter(|regions| *regions > 1 && !skew.is_even())?;
        let mut requests_so_far = 0.0;
        let bands = skew.bands().into_iter().map(|band| {
            let rank = |share: f64| (share * regions as f64).round() as u64;
            let first = rank(band.data.start).min(regions - 1);
            let bytes = first * region..rank(band.data.end).max(first + 1) * region;
            requests_so_far += band.requests;
            let untouched = record.map(|record| Untouched::new(bytes.clone(), record, longest));
            Band { requests_so_far, bytes, untouched }
        });
        Some(Self { region, regions, stride: scattering_stride(regions), bands: bands.collect() })
    }

    /// Where in the data the next request begins. `None` ends the pass: a band has no record left
    /// that is not in memory.
    pub fn draw(&self, length: u64, aligned: u64, random: &mut impl Rng) -> Option<u64> {
        let chance: f64 = random.random();
        let band = self.bands.iter().find(|band| chance < band.requests_so_far);
        let Band { bytes, untouched, .. } = band.or(self.bands.last())?;
        let mut ranked = random.random_range(bytes.clone()) / aligned * aligned;
        if let Some(untouched) = untouched {
            ranked = untouched.redirect(ranked.max(bytes.start), length)?;
        }
        let start = ranked / self.region * self.stride % self.regions * self.region;
        Some(start + (ranked % self.region).min(self.region - length))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::model::HotSet;

    const MIB: u64 = 1 << 20;

    fn offsets(seed: u64, record: Option<u64>) -> Vec<u64> {
        let skew = Skew::new(vec![HotSet { data_percent: 10.0, requests_percent: 90.0 }]).unwrap();
        let data = HotData::new(&skew, Skew::REGION, 1000 * MIB + 4096, 8192, record).unwrap();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        std::iter::from_fn(|| data.draw(8192, 8192, &mut random)).take(50_000).collect()
    }

    #[test]
    fn the_hot_set_gets_its_share_lies_all_over_the_data_and_stays_the_same() {
        let hottest = |seed| {
            let counts = offsets(seed, None).into_iter().counts_by(|offset| offset / MIB);
            let hot = counts.into_iter().filter(|(_, count)| *count > 100).collect_vec();
            let requests: usize = hot.iter().map(|(_, count)| count).sum();
            assert!(requests.abs_diff(45_000) < 300, "{requests}");
            hot.into_iter().map(|(region, _)| region).sorted().collect_vec()
        };
        assert_eq!(hottest(1).len(), 100);
        assert_eq!(hottest(1), hottest(2));
        assert!(hottest(1).iter().tuple_windows().all(|(one, next)| next - one < 40));
        assert!(offsets(1, None).iter().all(|at| at % 8192 == 0 && at + 8192 <= 1000 * MIB));
    }

    #[test]
    fn where_records_stay_in_memory_a_pass_ends_with_the_hot_ones() {
        let offsets = offsets(1, Some(128 << 10));
        assert!(offsets.iter().map(|offset| offset >> 17).all_unique());
        // Nine tenths of the 800 hot records, and a ninth as many cold ones.
        assert!(offsets.len().abs_diff(800) < 40, "{}", offsets.len());
    }
}
