//! How unevenly a load's random requests fall on its data.

use std::{fmt, ops::Range};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Size;

/// The busiest share of the data, and the share of the requests that it gets.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HotSet {
    pub data_percent: f64,
    pub requests_percent: f64,
}

/// Each hot set holds those before it. With none, the requests fall evenly.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skew(Vec<HotSet>);

/// A part of the data within which requests fall evenly. Both are shares from 0 to 1.
pub struct Band {
    /// Where it lies, with the data in order from the hottest to the coldest.
    pub data: Range<f64>,
    pub requests: f64,
}

impl Skew {
    /// Unless a recording has a finer grain, hot data comes in pieces of this size. They hold
    /// a cache's chunk or a ZFS record whole.
    pub const REGION: Size = Size::mib(1);

    pub fn new(mut sets: Vec<HotSet>) -> Result<Self, String> {
        sets.sort_by(|one, other| one.data_percent.total_cmp(&other.data_percent));
        for HotSet { data_percent: data, requests_percent: requests } in &sets {
            if *data == 0.0 || *data == 100.0 {
                return Err(format!("a hot set is a part of the data, and {data}% is none"));
            }
            if requests < data {
                return Err(format!(
                    "{data}% of the data with {requests}% of the requests is not hot; swap the two"
                ));
            }
        }
        let grows = |(one, next): (&HotSet, &HotSet)| {
            one.data_percent < next.data_percent && one.requests_percent <= next.requests_percent
        };
        match sets.iter().tuple_windows().all(grows) {
            true => Ok(Self(sets)),
            false => Err("a larger hot set holds the smaller ones, so it cannot get fewer \
                          requests, and no two can be of one size"
                .into()),
        }
    }

    pub fn is_even(&self) -> bool {
        self.0.is_empty()
    }

    pub fn sets(&self) -> &[HotSet] {
        &self.0
    }

    pub fn bands(&self) -> Vec<Band> {
        let sets = self.0.iter().map(|set| (set.data_percent, set.requests_percent));
        let edges = [(0.0, 0.0)].into_iter().chain(sets).chain([(100.0, 100.0)]);
        let band = |(from, to): ((f64, f64), (f64, f64))| Band {
            data: from.0 / 100.0..to.0 / 100.0,
            requests: (to.1 - from.1) / 100.0,
        };
        edges.tuple_windows().map(band).collect()
    }

    /// The share of the requests that a warm cache serves, if it holds this `share` of the data and
    /// drops what was used longest ago. This is Che's approximation: such a cache holds just the
    /// data that was asked for within some span of requests.
    pub fn hit_rate(&self, share: f64) -> f64 {
        let bands = self.bands();
        let size = |band: &Band| band.data.end - band.data.start;
        let total = |span: f64, weight: &dyn Fn(&Band) -> f64| -> f64 {
            let present = |band: &Band| -(-span * band.requests / size(band)).exp_m1();
            bands.iter().map(|band| weight(band) * present(band)).sum()
        };
        let (mut short, mut long) = (0.0, 1e9);
        while long - short > 1e-6 {
            let span = f64::midpoint(short, long);
            *(if total(span, &size) < share { &mut short } else { &mut long }) = span;
        }
        total(long, &|band| band.requests)
    }
}

impl fmt::Display for Skew {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |set: &HotSet| {
            format!(
                "{}% of the requests on {}% of the data",
                set.requests_percent, set.data_percent
            )
        };
        self.0.iter().map(words).format(" and ").fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexSet;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    fn skew(sets: &[(f64, f64)]) -> Result<Skew, String> {
        let set = |&(data_percent, requests_percent)| HotSet { data_percent, requests_percent };
        Skew::new(sets.iter().map(set).collect())
    }

    #[test]
    fn the_hit_rate_is_that_of_a_cache_which_drops_what_was_used_longest_ago() {
        assert!((Skew::default().hit_rate(0.25) - 0.25).abs() < 1e-4);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for held in [50, 100, 250] {
            let mut cache = IndexSet::new();
            let mut request = || {
                let blocks = if random.random_bool(0.9) { 0..100 } else { 100..1000 };
                let block = random.random_range(blocks);
                let hits = cache.shift_remove(&block);
                cache.insert(block);
                cache.drain(..cache.len().saturating_sub(held));
                hits
            };
            let simulated = (0..50_000).filter(|_| request()).count() as f64 / 5e4;
            let predicted = skew(&[(10.0, 90.0)]).unwrap().hit_rate(held as f64 / 1000.0);
            assert!((simulated - predicted).abs() < 0.015, "{simulated} and {predicted}");
        }
    }

    #[test]
    fn hot_sets_must_be_hot_and_hold_each_other() {
        assert!(skew(&[(20.0, 95.0), (1.0, 50.0)]).is_ok());
        for sets in [&[(90.0, 10.0)][..], &[(0.0, 50.0)], &[(1.0, 60.0), (5.0, 50.0)]] {
            assert!(skew(sets).is_err(), "{sets:?}");
        }
    }
}
