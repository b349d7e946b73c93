//! Makes a cache on the fast devices give figures that it can keep up.
//!
//! It rests while the data is prepared, so that being written last earns no block a place in it. The
//! workload's own requests then warm it. What the timing leaves dirty is paid for afterwards.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Errand, Watcher};
use crate::{
    bench::{Bench, Observer},
    host::tiers::CacheCounters,
    model::{Flag, Measurement, Size, Synthetic, Workload, spelling},
};

/// A round's misses could replace this share of the cache, so that slow warming cannot look level.
const TURNOVER: f64 = 0.25;
const FEWEST_REQUESTS: u64 = 400;
/// The least and the most time of one pass. Caches age their blocks by the second.
const PASSES: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(10));
const MOST_ROUNDS: usize = 40;
/// Over two rounds, the hit rate has risen by no more than this, and what the cache holds and what
/// is dirty by no more than that share of its size.
const LEVEL_HITS: f64 = 0.015;
const LEVEL_CONTENTS: f64 = 0.03;
/// The pace of draining is taken over so long at most.
const DRAIN_SAMPLE: Duration = Duration::from_secs(10);
const GLANCE: Duration = Duration::from_millis(200);
/// A smaller debt, as a share of the timing, is within the counters' rounding.
const NEGLIGIBLE: f64 = 0.02;

/// A trial's cache.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cache {
    pub size: Size,
    /// What a miss brings in, if that is more than the request.
    pub granule: Size,
}

/// How the warming went.
pub struct Warming {
    is_level: bool,
    taken: Duration,
    /// In requests a second, while the cache was clean. `None` for a workload that only reads.
    first_rate: Option<f64>,
}

struct Round {
    hits: f64,
    at_the_end: CacheCounters,
}

impl Watcher<'_> {
    /// A load that only runs beside another leaves the cache to that one.
    fn cache(&self) -> Option<Cache> {
        self.setup.cache.filter(|_| !self.parent.is_endless())
    }

    pub(super) fn rest_cache(&mut self) -> Result<()> {
        self.is_resting = self.cache().is_some();
        if self.is_resting { self.parent.ask(Errand::Rest(true)) } else { Ok(()) }
    }

    fn dirty(&self) -> Result<Size> {
        Ok(self.inspector.backing.cache_counters().context("the cache has no counters")?.dirty)
    }

    /// Puts a resting cache to work, once it is clean.
    pub(super) fn wake_cache(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_resting) {
            return Ok(());
        }
        // A cache that takes every write is dirty again from the preparing, and never quite clean.
        let clean = Size(self.cache().map_or(0, |cache| cache.size.0 / 200));
        if self.dirty()? > clean {
            self.parent.ask(Errand::Rest(true))?;
        }
        while self.dirty()? > clean {
            thread::sleep(GLANCE);
        }
        self.parent.ask(Errand::Rest(false))
    }

    /// The bytes a second at which the cache writes out what is dirty, when that is all it does.
    fn drain_rate(&mut self) -> Result<Option<f64>> {
        let (at_first, mut began) = (self.dirty()?, Instant::now());
        if at_first == Size(0) {
            return Ok(None);
        }
        self.parent.ask(Errand::Rest(true))?;
        loop {
            match self.dirty()? {
                // bcache may sleep for half a minute before it starts.
                left if left >= at_first => began = Instant::now(),
                left if left == Size(0) || began.elapsed() > DRAIN_SAMPLE => {
                    return Ok(Some((at_first.0 - left.0) as f64 / began.elapsed().as_secs_f64()));
                }
                _ => {}
            }
            thread::sleep(GLANCE);
        }
    }
}

/// Runs the workload's own requests until the cache has levelled. `None` if there is nothing to warm.
pub fn warm(
    workload: &Workload,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Option<Warming>> {
    let Some((cache, pattern)) = watcher.cache().zip(workload.random_pattern()) else {
        return Ok(None);
    };
    let request = workload.recording().map_or(pattern.block, |recording| recording.mean_request());
    let granule = request.max(cache.granule).max(watcher.cached_record().unwrap_or_default());
    let room = cache.size.min(pattern.size).0 as f64;
    let wanted = FEWEST_REQUESTS.max((TURNOVER * room / granule.0 as f64) as u64);
    let duration = pattern.duration.clamp(PASSES.0, PASSES.1);
    let pass =
        Synthetic { duration, rate: None, warmup: None, until_steady: false, ..pattern.clone() };

    let (start, mut rounds, mut first_rate) = (Instant::now(), Vec::<Round>::new(), None);
    let mut is_level = false;
    watcher.is_warming = true;
    while !is_level && rounds.len() < MOST_ROUNDS && start.elapsed() < watcher.setup.shell.limit / 2
    {
        watcher.inspector.begin_anew();
        let mut requests = 0;
        while requests < wanted {
            let timing = bench.measure(&pass, workload.recording(), watcher)?;
            ensure!(timing.tally.operations > 0, "the cache served no request while it was warmed");
            first_rate.get_or_insert(timing.tally.operations as f64 / timing.elapsed.as_secs_f64());
            requests += timing.tally.operations;
        }
        let at_the_end = watcher.inspector.backing.cache_counters().unwrap_or_default();
        rounds.push(Round { hits: watcher.inspector.hit_rate().unwrap_or(0.0), at_the_end });
        is_level = has_levelled(&rounds, cache.size);
    }
    watcher.is_warming = false;
    watcher.inspector.begin_anew();
    Ok(Some(Warming {
        is_level,
        taken: start.elapsed(),
        first_rate: first_rate.filter(|_| pattern.writes()),
    }))
}

fn has_levelled(rounds: &[Round], size: Size) -> bool {
    let [.., earlier, _, latest] = rounds else { return false };
    let growth = |part: fn(CacheCounters) -> Size| {
        part(latest.at_the_end).0.saturating_sub(part(earlier.at_the_end).0) as f64 / size.0 as f64
    };
    latest.hits - earlier.hits <= LEVEL_HITS
        && growth(|counters| counters.held).max(growth(|counters| counters.dirty)) <= LEVEL_CONTENTS
}

/// Slows each row's rates by the time that the members need for the dirty data that it added.
pub fn settle(
    rows: &mut [Measurement],
    warming: Option<Warming>,
    watcher: &mut Watcher,
) -> Result<()> {
    let owes = |row: &Measurement| row.tier_dirtied_bytes > Some(0.0);
    let drain_rate = if watcher.cache().is_some() && rows.iter().any(owes) {
        watcher.drain_rate()?
    } else {
        None
    };
    for row in rows {
        let debt = row.tier_dirtied_bytes.zip(drain_rate).zip(row.seconds);
        let debt = debt.map_or(0.0, |((bytes, rate), seconds)| bytes / rate / seconds);
        if debt > NEGLIGIBLE {
            let slowed = |rate: Option<f64>| rate.map(|rate| rate / (1.0 + debt));
            (row.bytes_per_s, row.ops_per_s) = (slowed(row.bytes_per_s), slowed(row.ops_per_s));
            row.burst_ratio = Some(1.0 + debt);
        }
        let Some(Warming { is_level, taken, first_rate }) = warming else { continue };
        if let Some(first_rate) = first_rate.filter(|_| row.tier_dirty_bytes > Some(0.0)) {
            let at_first = row.ops_per_s.map_or(1.0, |sustained| first_rate / sustained);
            row.burst_ratio = Some(at_first.max(row.burst_ratio.unwrap_or(1.0)));
        }
        if !is_level {
            row.flags.insert(Flag::Unsteady);
            let taken = spelling::roughly(taken.as_secs_f64());
            row.notes.push(format!("the cache was still warming after {taken}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_has_levelled_only_once_its_hits_its_contents_and_its_dirty_data_have() {
        let is_level = |figures: &[(f64, u64, u64)]| {
            let round = |&(hits, held, dirty)| Round {
                hits,
                at_the_end: CacheCounters {
                    held: Size(held),
                    dirty: Size(dirty),
                    ..Default::default()
                },
            };
            has_levelled(&figures.iter().map(round).collect::<Vec<_>>(), Size(100))
        };
        assert!(is_level(&[(0.2, 10, 0), (0.9, 99, 40), (0.91, 100, 42), (0.9, 100, 41)]));
        assert!(!is_level(&[(0.9, 100, 0); 2]));
        assert!(!is_level(&[(0.5, 100, 0), (0.52, 100, 0), (0.54, 100, 0)]));
        assert!(!is_level(&[(0.0, 0, 0), (0.0, 3, 0), (0.01, 6, 0)]));
        assert!(!is_level(&[(0.9, 100, 10), (0.9, 100, 15), (0.9, 100, 20)]));
    }
}
