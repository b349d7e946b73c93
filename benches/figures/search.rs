//! The search under a budget, beside a random search with the same trials.

use std::thread;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::{
    harness::{Desk, number},
    synthetic::{Dice, Landscape, NOISE},
    table,
};

const NEAR: f64 = 0.97;
const SEEDS: u64 = 100;

/// The percentage of seeds for which each of two searches came near the best.
fn hits(shares: impl Fn(u64) -> [f64; 2] + Sync, seeds: std::ops::Range<u64>) -> [String; 2] {
    let (shares, count) = (&shares, seeds.clone().count());
    let outcomes = thread::scope(|scope| {
        let half = |first| seeds.clone().skip(first).step_by(2);
        let halves =
            [half(0), half(1)].map(|seeds| scope.spawn(move || seeds.map(shares).collect_vec()));
        halves.map(|half| half.join().unwrap()).concat()
    });
    let near = |side: usize| outcomes.iter().filter(|shares| shares[side] >= NEAR).count();
    [0, 1].map(|side| format!("{}%", 100 * near(side) / count))
}

/// The truth of the best-looking of some configurations, each measured once, over the true best.
fn at_random(truths: &[f64], trials: usize, noise: f64, dice: &mut Dice) -> f64 {
    let drawn = truths.sample(&mut dice.0, trials).copied().collect_vec();
    let looks = drawn.into_iter().map(|truth| (truth + noise * dice.normal(), truth));
    let (_, chosen) = looks.max_by(|one, other| one.0.total_cmp(&other.0)).unwrap();
    (chosen - truths.iter().copied().fold(f64::MIN, f64::max)).exp()
}

pub fn on_landscapes() {
    // New landscapes in every run, so that no tuning can have seen them.
    let first = u64::from(rand::random::<u32>());
    let columns =
        ["axes' values", "effect of a value", "of a pair", "trials", "raidsweep", "random"];
    table::head(
        &format!("Within 3% of the best, over {SEEDS} landscapes from seed {first}"),
        &columns,
    );
    let kinds: [(&[usize], f64, f64); 3] = [
        (&[6, 4, 2, 3, 4], 0.10, 0.05),
        (&[6, 4, 2, 3, 4], 0.10, 0.10),
        (&[8, 8, 4, 2], 0.10, 0.07),
    ];
    for (shape, main, pair) in kinds {
        let trials = shape.iter().product::<usize>() * 3 / 10;
        let shares = |seed| {
            let (desk, mut dice) = (Desk::new(), Dice::new(seed));
            let landscape = Landscape::random(shape, main, pair, &mut dice);
            desk.write("full.csv", landscape.csv(3, &mut dice));
            desk.run("import full.csv --out full").ok();
            let report = desk.json(&format!("replay full --trials {trials} --seed {seed}"));
            let truths = landscape.points.iter().map(|point| point.1).collect_vec();
            let ours = landscape.share_of_best(&report["verdicts"][0]["recommended"]);
            [ours, at_random(&truths, trials, NOISE, &mut dice)]
        };
        let [ours, random] = hits(shares, first..first + SEEDS);
        let [main, pair] = [main, pair].map(|effect| format!("{:.0}%", 100.0 * effect));
        table::row(&[&shape.iter().join(" x "), &main, &pair, &trials.to_string(), &ours, &random]);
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
    let (truths, noise) =
        (ranking.iter().map(|entry| score(entry).ln()).collect_vec(), number(&verdict["noise"]));
    let near = ranking.iter().filter(|entry| score(entry) >= NEAR).count();
    let title = format!(
        "Within 3% of the full sweep's best, as {near} of {} configurations are; noise {:.1}%",
        ranking.len(),
        100.0 * noise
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
                at_random(&truths, trials, noise, &mut Dice::new(seed)),
            ]
        };
        let [ours, random] = hits(shares, 0..SEEDS);
        table::row(&[&trials.to_string(), &format!("{percent}%"), &ours, &random]);
    }
}
