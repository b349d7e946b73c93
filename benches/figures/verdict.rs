//! How often the verdict is right, on sweeps whose truth is known.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    harness::{Desk, number},
    search::{NEAR, for_each},
    synthetic::{Dice, Landscape, Noise, Terrain},
    table,
};

const SWEEPS: u64 = 100;

#[derive(Default)]
struct Outcome {
    near: bool,
    largest_mean_near: bool,
    settled: bool,
    gain_covered: bool,
    trials_each: f64,
}

impl Outcome {
    fn of(report: &Value, landscape: &Landscape) -> Self {
        let verdict = &report["verdicts"][0];
        let [chosen, baseline] =
            ["recommended", "baseline"].map(|role| landscape.share_of_best(&verdict[role]));
        let [low, high] = ["low", "high"].map(|end| number(&verdict["gain"][end]));
        Self {
            near: chosen >= NEAR,
            largest_mean_near: landscape.share_of_best(&verdict["ranking"][0]["configuration"])
                >= NEAR,
            settled: verdict["settled"] == true,
            gain_covered: (low..=high).contains(&(chosen / baseline)),
            trials_each: number(&report["trials"]) / landscape.points.len() as f64,
        }
    }
}

fn share(outcomes: &[&Outcome], test: fn(&Outcome) -> bool) -> String {
    format!("{}%", 100 * outcomes.iter().filter(|one| test(one)).count() / outcomes.len())
}

/// How many of the settled verdicts were right.
fn rightly_settled(outcomes: &[&Outcome]) -> String {
    let settled = outcomes.iter().filter(|one| one.settled).collect_vec();
    format!("{} of {}", settled.iter().filter(|one| one.near).count(), settled.len())
}

fn mean_trials(outcomes: &[&Outcome]) -> String {
    format!(
        "{:.1}",
        outcomes.iter().map(|one| one.trials_each).sum::<f64>() / outcomes.len() as f64
    )
}

pub fn on_landscapes() {
    // New landscapes in every run, so that no tuning can have seen them.
    let first = u64::from(rand::random::<u32>());
    let three = ["3 repeats", "largest mean", "settled rightly"];
    let auto = ["`auto`", "trials each", "settled rightly", "gain covered"];
    table::head(
        &format!("Within 3% of the best, over {SWEEPS} sweeps from seed {first}"),
        &[&["sweeps", "noise"], &three[..], &auto].concat(),
    );
    let kinds = [
        ("structured", Terrain::Structured, 0.0),
        ("no structure", Terrain::Unstructured, 0.0),
        ("with outliers", Terrain::Structured, 0.05),
        ("nearly equal", Terrain::NearlyEqual, 0.0),
        ("one ahead", Terrain::Needle, 0.0),
    ];
    for ((name, terrain, outliers), spread) in kinds.into_iter().cartesian_product([0.03, 0.07]) {
        let outcomes = for_each(first..first + SWEEPS, |seed| {
            let (desk, mut dice) = (Desk::new(), Dice::new(seed));
            let landscape = terrain.landscape(&mut dice);
            [(3, "report 3"), (12, "replay 12 --settle")].map(|(repeats, command)| {
                let noise = Noise { spread, outliers };
                desk.write(
                    "table.csv",
                    landscape.csv_on(repeats, noise, &mut dice, |_, _| ("lab", 1.0)),
                );
                desk.run(&format!("import table.csv --out {repeats}")).ok();
                Outcome::of(&desk.json(command), &landscape)
            })
        });
        let [three, auto] =
            [0, 1].map(|side| outcomes.iter().map(|both| &both[side]).collect_vec());
        table::row(&[
            name,
            &format!("{:.0}%", 100.0 * spread),
            &share(&three, |one| one.near),
            &share(&three, |one| one.largest_mean_near),
            &rightly_settled(&three),
            &share(&auto, |one| one.near),
            &mean_trials(&auto),
            &rightly_settled(&auto),
            &share(&auto, |one| one.gain_covered),
        ]);
    }
}

/// One table of the same grid, healthy and degraded.
fn two_conditions(both: &[Landscape; 2], repeats: usize, noise: Noise, dice: &mut Dice) -> String {
    let mut table = String::new();
    for (landscape, state) in both.iter().zip(["healthy", "degraded"]) {
        let csv = landscape.csv_on(repeats, noise, dice, |_, _| ("lab", 1.0));
        let (header, rows) = csv.split_once('\n').unwrap();
        table += &format!("{header},state\n");
        table.extend(rows.lines().map(|row| format!("{row},{state}\n")));
    }
    table
}

pub fn across_conditions() {
    let first = u64::from(rand::random::<u32>());
    table::head(
        &format!(
            "Across two conditions: within 3% of the least worst loss, over {SWEEPS} sweeps from seed {first}"
        ),
        &[
            "sweeps",
            "noise",
            "3 repeats",
            "settled rightly",
            "`auto`",
            "trials each",
            "settled rightly",
        ],
    );
    let kinds = [
        ("structured", Terrain::Structured, 0.0),
        ("no structure", Terrain::Unstructured, 0.0),
        ("with outliers", Terrain::Structured, 0.05),
    ];
    for ((name, terrain, outliers), spread) in kinds.into_iter().cartesian_product([0.03, 0.07]) {
        let outcomes = for_each(first..first + SWEEPS, |seed| {
            let (desk, mut dice) = (Desk::new(), Dice::new(seed));
            let healthy = terrain.landscape(&mut dice);
            let both = [healthy.under_other_conditions(&mut dice), healthy];
            [(3, "report 3"), (12, "replay 12 --settle")].map(|(repeats, command)| {
                desk.write(
                    "table.csv",
                    two_conditions(&both, repeats, Noise { spread, outliers }, &mut dice),
                );
                desk.run(&format!("import table.csv --out {repeats}")).ok();
                let report = desk.json(command);
                Outcome {
                    near: Landscape::worst_case_share(&both, &report["decision"]["configuration"])
                        >= NEAR,
                    settled: report["decision"]["settled"] == true,
                    trials_each: number(&report["trials"]) / (2 * both[0].points.len()) as f64,
                    ..Outcome::default()
                }
            })
        });
        let [three, auto] =
            [0, 1].map(|side| outcomes.iter().map(|both| &both[side]).collect_vec());
        table::row(&[
            name,
            &format!("{:.0}%", 100.0 * spread),
            &share(&three, |one| one.near),
            &rightly_settled(&three),
            &share(&auto, |one| one.near),
            &mean_trials(&auto),
            &rightly_settled(&auto),
        ]);
    }
}
