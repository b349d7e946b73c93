//! Whether a rate held: no cliff, no drift and no stall.

use std::time::Duration;

use itertools::Itertools;
use statrs::statistics::Statistics;

use crate::{
    bench::{RateSeries, Stretch},
    model::Size,
};

/// After a cliff the rate is this share of what it was, at most.
const CLIFF: f64 = 0.6;
/// A drift changes the rate by this share of its mean from start to end.
const DRIFT: f64 = 0.3;
/// Either must stand out from the jitter by so many standard errors.
const CLEAR: f64 = 6.0;
/// A level lasts this long, and for so many points. Any device serves a short burst.
const SHORTEST_LEVEL_S: f64 = 0.5;
const FEWEST_POINTS: usize = 3;
/// A stall lasts this long, and so many times as long as requests usually take or lie apart.
const SHORTEST_STALL: Duration = Duration::from_secs(1);
const STALL_GAPS: f64 = 30.0;
const STALL_LATENCIES: u32 = 5;

/// What happened, in words. Behind a cache a rate rises as the disks' queues fill, which is nothing.
pub fn find(
    series: &RateSeries,
    is_behind_cache: bool,
    elapsed: Duration,
    usual_latency: Duration,
) -> Option<String> {
    let gap = Duration::from_nanos(series.longest_gap);
    let usual_gap = elapsed.saturating_sub(gap).div_f64(series.entries.max(1) as f64);
    let stalled = gap
        >= SHORTEST_STALL.max(usual_gap.mul_f64(STALL_GAPS)).max(usual_latency * STALL_LATENCIES);
    let stall = stalled.then(|| format!("stalled for {:.1} s", gap.as_secs_f64()));
    let findings =
        change(&series.stretches(), is_behind_cache).into_iter().chain(stall).join(", and ");
    (!findings.is_empty()).then(|| format!("the rate {findings}"))
}

fn squares(values: &[f64]) -> f64 {
    values.population_variance() * values.len() as f64
}

fn rates(from: f64, to: f64) -> String {
    let (unit, name) = if from.max(to) < 1e6 { (1024.0, "KiB/s") } else { (1_048_576.0, "MiB/s") };
    let number =
        |rate: f64| format!("{:.*}", usize::from(rate < 10.0 * unit), rate.max(0.0) / unit);
    format!("from {} to {} {name}", number(from), number(to))
}

/// A step or a line, whichever fits better.
fn change(stretches: &[Stretch], may_rise: bool) -> Option<String> {
    let (times, values): (Vec<_>, Vec<_>) =
        stretches.iter().map(|one| (one.start_s, one.bytes_per_s)).unzip();
    let (first, last, count) = (*times.first()?, *times.last()?, values.len());
    let lasts = |at: &usize| (times[*at] - first).min(last - times[*at]) >= SHORTEST_LEVEL_S;
    let unexplained = |at: usize| squares(&values[..at]) + squares(&values[at..]);
    let splits = (FEWEST_POINTS..=count.checked_sub(FEWEST_POINTS)?).filter(lasts);
    let at = splits.min_by(|one, other| unexplained(*one).total_cmp(&unexplained(*other)))?;

    let middle = times.iter().mean();
    let moment: f64 = times.iter().zip(&values).map(|(time, value)| (time - middle) * value).sum();
    let slope = moment / squares(&times);
    let (total, by_line) = (squares(&values), slope * moment);
    let by_step = total - unexplained(at);
    let is_clear =
        |explained: f64| explained * (count - 2) as f64 >= CLEAR.powi(2) * (total - explained);

    // The median is blind to a burst in the first instant.
    let median = values[..at].iter().sorted_by(|one, other| one.total_cmp(other)).nth(at / 2)?;
    let (before, after) = (values[..at].iter().mean().min(*median), values[at..].iter().mean());
    if by_step >= by_line && after <= CLIFF * before {
        let moved = Size(stretches[at].bytes_before as u64).rounded();
        return is_clear(by_step).then(|| format!("fell {} after {moved}", rates(before, after)));
    }
    let on_line = |time: f64| values.iter().mean() + slope * (time - middle);
    let drifts = (slope * (last - first)).abs() > DRIFT * values.iter().mean() && is_clear(by_line);
    (drifts && !(may_rise && slope > 0.0))
        .then(|| format!("drifted {}", rates(on_line(first), on_line(last))))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    /// Ten seconds of requests of 1M, each taking up to half more or less than `rate` says.
    fn finding(seed: u64, mib_per_s: impl Fn(f64) -> f64) -> Option<String> {
        let (mut random, mut now) = (Xoshiro256PlusPlus::seed_from_u64(seed), 0.0);
        let mut series = RateSeries::starting_at(Duration::ZERO);
        while now < 10.0 {
            now += random.random_range(0.5..1.5) / mib_per_s(now);
            series.record((now * 1e9) as u64, 1 << 20);
        }
        find(&series, false, Duration::from_secs_f64(now), Duration::from_millis(10))
    }

    #[test]
    fn a_cliff_a_drift_and_a_stall_are_told_apart() {
        let said = |rate: fn(f64) -> f64| finding(1, rate).unwrap_or_default();
        let cliff = said(|now| if now < 4.0 { 4000.0 } else { 1000.0 });
        assert!(cliff.starts_with("the rate fell from ") && cliff.contains("after 15."), "{cliff}");
        assert!(said(|now| 1000.0 - 50.0 * now).starts_with("the rate drifted from "));
        let stall = said(|now| if (5.0..5.004).contains(&now) { 0.4 } else { 500.0 });
        assert!(stall.contains("stalled for "), "{stall}");
    }

    #[test]
    fn jitter_a_first_burst_and_slow_requests_are_steady() {
        for seed in 0..100 {
            assert_eq!(finding(seed, |now| if now < 0.1 { 400.0 } else { 40.0 }), None);
            assert_eq!(finding(seed, |now| 100.0 + 30.0 * (now * 5.0).sin()), None);
        }
        let flagged = (0..200).filter(|seed| finding(*seed, |_| 4.0).is_some());
        assert!(flagged.count() < 10);
    }

    /// Writeback as the counters show it: requests of up to 1280K, and the flush's 4K at the end.
    /// The disk takes each at once, and then keeps the next one waiting.
    fn writeback_finding(seed: u64, size: Size, bytes_per_s: fn(f64) -> f64) -> Option<String> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut series, mut now, mut sent) = (RateSeries::starting_at(Duration::ZERO), 0.0, 0);
        let sample_after = |now: f64| (now * 10.0 + 1.0) as u64 * 100_000_000;
        let mut counted = BTreeMap::new();
        while sent < size.0 {
            let bytes = random.random_range(100..3000).min(1280) << 10;
            *counted.entry(sample_after(now)).or_default() += bytes;
            (now, sent) = (now + bytes as f64 / bytes_per_s(now), sent + bytes);
        }
        *counted.entry(sample_after(now)).or_default() += 4096;
        counted.into_iter().for_each(|(when, bytes)| series.record(when, bytes));
        find(&series, true, Duration::from_secs_f64(now), Duration::from_millis(1))
    }

    #[test]
    fn a_few_large_requests_make_no_cliff_and_hide_none() {
        for mib in [3, 5, 8, 16] {
            let steady = |seed| writeback_finding(seed, Size::mib(mib), |_| 1e6);
            let flagged = (0..500).filter_map(steady).collect_vec();
            assert!(flagged.len() < 3, "{mib} MiB: {flagged:?}");
        }
        for seed in 0..100 {
            let cliff = |now| if now < 3.0 { 16e6 } else { 2e6 };
            let said = writeback_finding(seed, Size::mib(64), cliff).unwrap_or_default();
            assert!(said.starts_with("the rate fell from "), "{said}");
        }
    }
}
