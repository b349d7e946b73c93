//! The search under a budget, beside a random search with the same trials.

use std::thread;

use itertools::Itertools;
use serde_json::Value;

use crate::{
    harness::{Desk, number},
    synthetic::{Dice, Landscape, Noise},
    table,
};

pub const NEAR: f64 = 0.97;
const SEEDS: u64 = 100;

/// On two threads.
pub fn for_each<T: Send>(seeds: std::ops::Range<u64>, work: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let work = &work;
    thread::scope(|scope| {
        let half = |first| seeds.clone().skip(first).step_by(2);
        let halves =
            [half(0), half(1)].map(|seeds| scope.spawn(move || seeds.map(work).collect_vec()));
        halves.into_iter().flat_map(|half| half.join().unwrap()).collect()
    })
}

/// The percentage of seeds for which each of two searches came near the best.
fn hits(shares: impl Fn(u64) -> [f64; 2] + Sync, seeds: std::ops::Range<u64>) -> [String; 2] {
    let outcomes = for_each(seeds, shares);
    let count = outcomes.len();
    let near = |side: usize| outcomes.iter().filter(|shares| shares[side] >= NEAR).count();
    [0, 1].map(|side| format!("{}%", 100 * near(side) / count))
}

pub fn on_landscapes() {
    // New landscapes in every run, so that no tuning can have seen them.
    let first = u64::from(rand::random::<u32>());
    let columns = [
        "axes' values",
        "effect of a value",
        "of a pair",
        "noise",
        "trials",
        "raidsweep",
        "random",
    ];
    table::head(
        &format!("Within 3% of the best, over {SEEDS} landscapes from seed {first}"),
        &columns,
    );
    let kinds: [(&[usize], f64, f64, f64, usize); 5] = [
        (&[6, 4, 2, 3, 4], 0.10, 0.05, 0.03, 172),
        (&[6, 4, 2, 3, 4], 0.10, 0.05, 0.07, 172),
        (&[4, 4, 3], 0.10, 0.04, 0.03, 28),
        (&[4, 4, 3], 0.10, 0.04, 0.07, 28),
        (&[4, 4, 3], 0.10, 0.04, 0.07, 43),
    ];
    for (shape, main, pair, spread, trials) in kinds {
        let noise = Noise { spread, outliers: 0.0 };
        let shares = |seed| {
            let (desk, mut dice) = (Desk::new(), Dice::new(seed));
            let landscape = Landscape::random(shape, main, pair, &mut dice);
            desk.write("full.csv", landscape.csv_on(3, noise, &mut dice, |_, _| ("lab", 1.0)));
            desk.run("import full.csv --out full").ok();
            let report = desk.json(&format!("replay full --trials {trials} --seed {seed}"));
            let ours = landscape.share_of_best(&report["verdicts"][0]["recommended"]);
            [ours, landscape.best_at_random(trials, noise, &mut dice)]
        };
        let [ours, random] = hits(shares, first..first + SEEDS);
        let [main, pair, spread] =
            [main, pair, spread].map(|effect| format!("{:.0}%", 100.0 * effect));
        table::row(&[
            &shape.iter().join(" x "),
            &main,
            &pair,
            &spread,
            &trials.to_string(),
            &ours,
            &random,
        ]);
    }
}

/// Throttled until the disks set the pace, rather than the emulated processor.
const SWEEP: &str = "
devices: {vm: {count: 4, size: 32M, iops: 150, bandwidth: 5M}}
matrix:
  level: [raid5, raid6, raid10]
  chunk: [16K, 64K, 256K, 512K]
  scheduler: [none, mq-deadline]
  read_ahead: [128K, 2M]
  filesystem: none
benchmark:
  size: 8M
  duration: 1500ms
  workloads:
    - block_read
    - {name: big, pattern: random, read: 70%, block: 256K, depth: 8}
";

pub fn on_a_real_sweep() {
    let desk = Desk::new();
    desk.write("sweep.yaml", SWEEP);
    desk.run("run sweep.yaml --out full").ok();
    let full = desk.json("report full");
    let (all, verdict) = (number(&full["trials"]) as usize, &full["verdicts"][0]);
    let ranking = verdict["ranking"].as_array().unwrap();
    let score = |entry: &Value| number(&entry["score"]["estimate"]);
    let truths = Landscape::new(&[ranking.len()], |point| score(&ranking[point[0]]).ln());
    let noise = Noise { spread: number(&verdict["noise"]), outliers: 0.0 };
    let near = ranking.iter().filter(|entry| score(entry) >= NEAR).count();
    let title = format!(
        "Within 3% of the full sweep's best, as {near} of {} configurations are; noise {:.1}%",
        ranking.len(),
        100.0 * noise.spread
    );
    table::head(&title, &["trials", "of the full sweep", "raidsweep", "random"]);
    for percent in [10, 15, 20, 25, 30] {
        let trials = all * percent / 100;
        let shares = |seed| {
            let report = desk.json(&format!("replay full --trials {trials} --seed {seed}"));
            let chosen = report["verdicts"][0]["recommended"].as_object().unwrap();
            let is_chosen = |entry: &&Value| {
                chosen.iter().all(|(axis, value)| entry["configuration"][axis] == *value)
            };
            [
                score(ranking.iter().find(is_chosen).unwrap()),
                truths.best_at_random(trials, noise, &mut Dice::new(seed)),
            ]
        };
        let [ours, random] = hits(shares, 0..SEEDS);
        table::row(&[&trials.to_string(), &format!("{percent}%"), &ours, &random]);
    }
}
