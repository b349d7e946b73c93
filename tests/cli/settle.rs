//! Measuring until the verdict is settled, and measuring again what was disturbed.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    harness::{Desk, assert_has, number, text},
    synthetic::{Dice, Landscape, Noise},
};

impl Desk {
    /// Changes each recorded trial.
    fn edit_trials(&self, folder: &str, edit: impl Fn(&mut Value)) {
        let file = format!("{folder}/trials.jsonl");
        let lines = self.read(&file);
        let trials = lines.lines().map(|line| serde_json::from_str(line).unwrap());
        self.write(&file, trials.update(edit).map(|trial| format!("{trial}\n")).join(""));
    }

    /// Makes x=1 and x=2 too close to call, and x=3 hopeless.
    fn stage_a_close_race(&self, folder: &str) {
        self.edit_trials(folder, |trial| {
            let rate = if trial["configuration"]["param_x"] == "3" { 1e-20 } else { 1e8 };
            trial["measurements"][0]["bytes_per_s"] = (rate * number(&trial["repeat"])).into();
        });
    }

    fn settling_sweep(&self, repeats: &str, rest: &str) {
        self.sweep_in_memory(
            &format!("parameters: {{x: [1, 2, 3]}}\ntolerance: 0.1%\n{rest}"),
            777,
        );
        let sweep = self.read("sweep.yaml").replace("777", &format!("{repeats}, max_repeats: 4"));
        self.write("sweep.yaml", sweep);
    }
}

const ROUNDS: usize = 6;

/// Real timings decide how far it goes, but not that it goes on, nor with whom.
fn assert_went_on_with_the_contenders(desk: &Desk, folders: &str) {
    let rows = desk.rows(folders);
    let further =
        rows.iter().filter(|row| row["stage"] == "final").map(|row| text(&row["param_x"]));
    let counts = further.counts();
    assert_eq!(counts.values().sum::<usize>(), rows.len() - ROUNDS);
    assert!(!counts.is_empty() && !counts.contains_key("3"), "{counts:?}");
    assert!(counts.values().all(|count| *count <= 2), "{counts:?}");
}

/// Runs `repeats: auto` on a command that prints `x`, or at its first trial what `first` makes of
/// it. Returns the leader, and how many trials each value got.
fn race(desk: &Desk, values: &str, first: &str, rest: &str) -> (String, String) {
    desk.write(
        "sweep.yaml",
        format!(
            "devices: {{directory: /dev/shm}}
parameters: {{x: [{values}]}}
benchmark:
  repeats: auto
  workloads:
    - name: work
      metric: '^(\\d+)'
      command: |
        x=$RAIDSWEEP_PARAM_X
        [ $RAIDSWEEP_REPEAT != 1 ] || x=$(({first}))
        echo $((x + RAIDSWEEP_REPEAT))
{rest}"
        ),
    );
    desk.run("run sweep.yaml").ok();
    let rows = desk.rows("results/sweep");
    let counts = rows.iter().map(|row| text(&row["param_x"])).counts();
    let each = values.split(", ").map(|value| counts[value]).join(" ");
    (text(&desk.json("status results/sweep")["leader"]).into(), each)
}

#[test]
fn auto_repeats_the_contenders_and_the_baseline_but_not_the_hopeless_or_the_ruled_out() {
    let desk = Desk::new();
    let values = "1000, 1010, 1020, 1030, 3000, 3010, 99000";
    let (leader, trials) = race(&desk, values, "x", "require: [work <= 5000/s]");
    assert_eq!((&*leader, &*trials), ("x=3010", "2 1 1 1 2 2 1"));
    assert_has(&desk.run("plan sweep.yaml").ok(), "more of those that can still win");
    assert_eq!(race(&desk, values, "x", "require: [work <= 5000/s]"), (leader, trials));
}

#[test]
fn a_stall_in_its_first_trial_neither_hides_the_best_nor_rules_it_out() {
    let values = "1000, 1010, 1020, 1030, 1040, 1300";
    for rest in ["", "require: [work >= 900/s]"] {
        let (leader, trials) = race(&Desk::new(), values, "x == 1300 ? 700 : x", rest);
        assert_eq!(leader, "x=1300", "{rest}: {trials}");
    }
}

#[test]
fn auto_repeats_a_lone_configuration_so_that_it_can_be_compared_later() {
    assert_eq!(race(&Desk::new(), "1000", "x", "").1, "2");
}

#[test]
fn auto_goes_on_from_a_folder_that_has_two_trials_of_everything() {
    let desk = Desk::new();
    desk.settling_sweep("2", "");
    desk.run("run sweep.yaml").ok();
    desk.stage_a_close_race("results/sweep");

    desk.settling_sweep("auto", "");
    desk.run("run sweep.yaml").exits(0, "after 6 trials");
    assert_went_on_with_the_contenders(&desk, "results/sweep");
    let finished = desk.read("results/sweep/trials.jsonl");
    desk.run("run sweep.yaml").ok();
    assert_eq!(desk.read("results/sweep/trials.jsonl"), finished);
}

#[test]
fn the_command_in_an_unsettled_verdict_adds_the_trials() {
    let desk = Desk::new();
    desk.settling_sweep("2", "");
    desk.run("run sweep.yaml --out 'my results'").ok();
    desk.stage_a_close_race("my results");
    let verdict = &desk.json("report 'my results'")["verdicts"][0];
    assert!(verdict["more_seconds"].is_number());
    let mut details = verdict["details"].as_array().unwrap().iter().map(text);
    desk.shell(details.find_map(|line| line.strip_prefix("To settle it: ")).unwrap()).ok();
    assert_went_on_with_the_contenders(&desk, "'my results'");
}

#[test]
fn a_set_of_shards_is_settled_as_one() {
    let desk = Desk::new();
    desk.settling_sweep("auto", "");
    for shard in 1..=2 {
        desk.run(&format!("run sweep.yaml --shard {shard}/2 --out lab/{shard}")).ok();
        desk.stage_a_close_race(&format!("lab/{shard}"));
    }
    assert_eq!(desk.trials("lab/1 lab/2").len(), ROUNDS);
    desk.run("run sweep.yaml --settle --out lab").ok();
    assert_went_on_with_the_contenders(&desk, "lab/1 lab/2");
    let finished = desk.trials("lab/1 lab/2");
    desk.run("run sweep.yaml --settle --out lab/2").ok();
    assert_eq!(desk.trials("lab/1 lab/2"), finished);
}

#[test]
fn the_next_run_measures_again_what_was_busy_or_syncing_but_not_what_was_cached() {
    let desk = Desk::new();
    desk.sweep_in_memory("parameters: {x: [busy, syncing, cached, cpu_bound]}", 1);
    desk.run("run sweep.yaml").ok();
    desk.edit_trials("results/sweep", |trial| {
        trial["measurements"][0]["flags"] = [trial["configuration"]["param_x"].clone()].into();
    });
    desk.run("run sweep.yaml").exits(0, "after 2 trials");
    assert_eq!(desk.read("results/sweep/trials.jsonl").lines().count(), 6);
    let report = desk.json("report results/sweep");
    assert_eq!(report["trials"], 4);
    assert_eq!(
        report["left_out"].as_array().unwrap().iter().map(|one| &one["label"]).collect_vec(),
        ["x=cached"]
    );
}

#[test]
fn a_replay_settles_with_far_fewer_trials_than_were_recorded() {
    let (desk, mut dice) = (Desk::new(), Dice::new(1));
    let landscape = Landscape::random(&[6, 4], 0.1, 0.03, &mut dice);
    let noise = Noise { spread: 0.05, outliers: 0.0 };
    desk.import("full", landscape.csv_on(12, noise, &mut dice, |_, _| ("lab", 1.0)));
    let report = desk.json("replay full --settle --seed 1");
    let verdict = &report["verdicts"][0];
    assert!((25.0..48.0).contains(&number(&report["trials"])));
    assert!(verdict["settled"] == true && landscape.share_of_best(&verdict["recommended"]) > 0.97);
    assert_eq!(desk.json("replay full --settle --seed 1"), report);
    desk.run("replay full").exits(2, "--trials");
}
