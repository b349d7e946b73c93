//! The search under a budget. `make bench` measures how well it does; these pin down its conduct.

use itertools::Itertools;

use crate::{
    harness::{Desk, assert_has, number},
    synthetic::{Dice, Landscape},
};

#[test]
fn a_replay_finds_a_near_best_and_shows_only_what_it_measured() {
    let (desk, mut dice) = (Desk::new(), Dice::new(1));
    let landscape = Landscape::random(&[5, 4, 4, 3], 0.1, 0.05, &mut dice);
    desk.import("full", landscape.csv(3, &mut dice));
    let replay = |seed| desk.json(&format!("replay full --trials 90 --seed {seed}"));
    let report = replay(1);
    assert!(number(&report["trials"]) <= 90.0);
    let verdict = &report["verdicts"][0];
    assert!(landscape.share_of_best(&verdict["recommended"]) > 0.97);
    let ranking = verdict["ranking"].as_array().unwrap();
    assert_has(
        &verdict["details"].to_string(),
        &format!("{} were not measured", 240 - ranking.len()),
    );
    let entry =
        |role| ranking.iter().find(|entry| entry["configuration"] == verdict[role]).unwrap();
    assert!(
        entry("baseline")["finalist"] == true && number(&entry("recommended")["repeats"]) >= 2.0
    );
    assert_eq!(replay(1), report);
    assert_ne!(replay(2), report);
}

#[test]
fn a_budget_is_kept_and_can_be_raised() {
    let desk = Desk::new();
    let values = "[1, 2, 3, 4, 5, 6]";
    let run = |budget: &str| {
        desk.sweep_in_memory(
            &format!("parameters: {{a: {values}, b: {values}}}\nbudget: {budget}\ntolerance: 0.1%"),
            2,
        );
        desk.run("run sweep.yaml").ok();
        desk.rows("results/sweep")
    };
    let first = run("{trials: 16}");
    assert_eq!(first.len(), 16);
    assert_eq!(first.iter().map(|row| &row["stage"]).dedup().collect_vec(), ["search", "final"]);
    assert_eq!(run("{trials: 16}"), first);
    let second = run("{trials: 30}");
    // It ends early only if it is settled, which takes the trials up to its last stage.
    assert!(second.len() > 18 && second.len() <= 30 && second[..16] == first);
    // What has been spent counts against a time.
    assert_eq!(run("{time: 1ms}"), second);
    desk.run("run sweep.yaml --shard 1/2").exits(2, "cannot be split");
}
