//! The statistics, on tables whose truth is known.

use serde_json::{Value, json};

use crate::{
    harness::{Desk, assert_has, number, text},
    synthetic::{Dice, Landscape},
};

const TABLES: u64 = 200;

impl Desk {
    /// Imports a table into the folder `name`.
    pub fn import(&self, name: &str, contents: impl AsRef<[u8]>) {
        self.write(&format!("{name}.txt"), contents);
        self.run(&format!("import {name}.txt --out {name}")).ok();
    }
}

fn verdict(csv: &str) -> Value {
    let desk = Desk::new();
    desk.import("table", csv);
    desk.json("report table")["verdicts"][0].take()
}

fn verdicts(landscape: &Landscape) -> Vec<Value> {
    (0..TABLES).map(|seed| verdict(&landscape.csv(3, &mut Dice::new(seed)))).collect()
}

fn share(verdicts: &[Value], test: impl Fn(&Value) -> bool) -> f64 {
    verdicts.iter().filter(|verdict| test(verdict)).count() as f64 / verdicts.len() as f64
}

#[test]
fn among_equals_there_is_rarely_a_sole_winner() {
    let verdicts = verdicts(&Landscape::new(&[6, 4], |_| 0.0));
    let sole = share(&verdicts, |verdict| verdict["tied"].as_array().unwrap().len() == 1);
    assert!(sole <= 0.05, "{sole}");
    let kept = share(&verdicts, |verdict| verdict["recommended"] == verdict["baseline"]);
    assert!(kept >= 0.9, "{kept}");
}

#[test]
fn one_that_is_15_percent_ahead_wins_alone_with_a_true_gain() {
    let ahead = |point: &[usize]| if point == [3, 2] { 1.15_f64.ln() } else { 0.0 };
    let verdicts = verdicts(&Landscape::new(&[6, 4], ahead));
    let alone =
        share(&verdicts, |verdict| verdict["tied"] == json!([{"param_a": "v3", "param_b": "v2"}]));
    let covered = share(&verdicts, |verdict| {
        (number(&verdict["gain"]["low"])..number(&verdict["gain"]["high"])).contains(&1.15)
    });
    assert!(alone >= 0.9 && covered >= 0.9, "{alone} {covered}");
}

#[test]
fn a_slow_host_does_not_decide_the_winner() {
    // The winner has both of its repeats on the slow host, and its rivals have one or none.
    let landscape = Landscape::new(&[12], |point| if point == [5] { 1.15_f64.ln() } else { 0.0 });
    let host = |index: usize, repeat: usize| {
        if index == 5 || (index + repeat).is_multiple_of(3) { ("slow", 0.8) } else { ("fast", 1.0) }
    };
    let verdict = verdict(&landscape.csv_on(2, &mut Dice::new(1), host));
    assert_eq!(verdict["recommended"]["param_a"], "v5");
    let ratio = number(&verdict["hosts"]["slow"]) / number(&verdict["hosts"]["fast"]);
    assert!((0.77..0.83).contains(&ratio), "{ratio}");
}

#[test]
fn importance_and_interactions_follow_the_effects() {
    let truth =
        |point: &[usize]| 0.4 * point[1] as f64 + if point[0] == point[2] { 0.2 } else { 0.0 };
    let verdict = verdict(&Landscape::new(&[2, 3, 2], truth).csv(3, &mut Dice::new(1)));
    assert_eq!(verdict["importance"][0]["axis"], "param_b");
    assert!((0.88..0.94).contains(&number(&verdict["importance"][0]["share"])));
    assert_eq!(verdict["interactions"][0]["axes"], json!(["param_a", "param_c"]));
    assert!((0.02..0.04).contains(&number(&verdict["noise"])));
}

/// Each entry is a configuration's cells, and the rates of its repeats.
fn table(axes: &str, entries: &[(&str, &[f64])]) -> String {
    let rows =
        entries.iter().flat_map(|(cells, rates)| rates.iter().map(move |rate| (cells, rate)));
    let rows: String = rows
        .enumerate()
        .map(|(trial, (cells, rate))| format!("{trial},{cells},work,{rate}\n"))
        .collect();
    format!("trial,{axes},workload,ops_per_s\n{rows}")
}

#[test]
fn within_3_percent_the_defaults_stay_however_exact_the_figures() {
    let headline = |rate| {
        verdict(&table("chunk", &[("64K", &[rate; 3]), ("512K", &[100.0; 3])]))["headline"].take()
    };
    assert_eq!(headline(102.0), "Keep the defaults: 512K");
    assert_eq!(headline(104.0), "Build 64K");
}

#[test]
fn a_lead_that_the_noise_hides_is_named() {
    let details = |ahead: &[f64]| {
        let verdict = verdict(&table("chunk", &[("64K", ahead), ("512K", &[90.0, 100.0, 110.0])]));
        assert_eq!(verdict["headline"], "Keep the defaults: 512K");
        verdict["details"].to_string()
    };
    assert_has(&details(&[99.0, 110.0, 121.0]), "64K measured +10% over it, but that may be luck");
    assert!(!details(&[91.0, 101.0, 111.0]).contains("luck"));
}

#[test]
fn an_axis_that_follows_from_another_is_no_cause_of_its_own() {
    let rows: [(&str, &[f64]); 4] = [
        ("raid5,left-symmetric,noatime,16K", &[10.0, 11.0]),
        ("raid5,left-symmetric,noatime,64K", &[40.0, 41.0]),
        ("raid10,n2,defaults,16K", &[30.0, 31.0]),
        ("raid10,n2,defaults,64K", &[20.0, 21.0]),
    ];
    let verdict = verdict(&table("level,layout,mount_options,chunk", &rows));
    assert_eq!(verdict["axes"], json!(["level", "chunk", "mount_options"]));
    assert_eq!(verdict["importance"].as_array().unwrap().len(), 2);
    assert_eq!(verdict["interactions"].as_array().unwrap().len(), 1);
    assert_eq!(verdict["interactions"][0]["axes"], json!(["level", "chunk"]));
}

#[test]
fn one_repeat_gives_no_confidence() {
    let verdict = verdict(&table("chunk", &[("64K", &[200.0]), ("512K", &[100.0])]));
    assert_has(text(&verdict["cautions"][0]), "no confidence");
    assert!(
        (number(&verdict["gain"]["estimate"]) - 2.0).abs() < 1e-9
            && verdict["gain"]["low"].is_null()
    );
}

#[test]
fn raid0_does_not_win_quietly() {
    let verdict = verdict(&table(
        "level,members",
        &[("raid0,4", &[200.0, 201.0]), ("raid6,4", &[100.0, 101.0])],
    ));
    assert_has(text(&verdict["headline"]), "survives no disk failure");
    assert_has(text(&verdict["cautions"][0]), "To survive 2 failed disks, build raid6");
}

#[test]
fn a_much_noisier_configuration_and_drift_are_named() {
    let steady: &[f64] = &[100.0, 101.0, 100.5];
    let entries =
        [("16K", steady), ("32K", steady), ("64K", steady), ("128K", &[70.0, 100.0, 130.0])];
    assert_eq!(verdict(&table("chunk", &entries))["noisy"], json!(["128K"]));

    let landscape = Landscape::new(&[12], |_| 0.0);
    let drift = |loss: f64| {
        let csv =
            landscape.csv_on(3, &mut Dice::new(1), |_, repeat| ("lab", 1.0 - loss * repeat as f64));
        number(&verdict(&csv)["drift"]["high"])
    };
    assert!(drift(0.1) < 0.9 && drift(0.0) > 1.0);
}

#[test]
fn flags_conditions_and_goals_decide_what_is_compared() {
    let desk = Desk::new();
    desk.import(
        "table",
        "trial,chunk,state,workload,ops_per_s,latency_p99_us,flags
        1,16K,healthy,read,900,5,cached
        1,16K,healthy,write,20,50,
        2,64K,healthy,read,100,10,cpu_bound
        2,64K,healthy,write,10,10,
        3,16K,degraded,read,900,5,busy
        3,16K,degraded,write,20,50,busy",
    );
    let report = desk.json("report table");
    let [healthy, degraded] = &report["verdicts"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(healthy["recommended"], json!({"chunk": "64K"}));
    assert_eq!(report["left_out"][0]["reason"], "read is cached");
    assert_eq!(degraded["conditions"], json!({"state": "degraded"}));
    assert!(degraded["recommended"].is_null() && degraded["ranking"][0]["label"].is_string());

    let winner = |goal| {
        desk.json(&format!("report table --goal {goal}"))["verdicts"][0]["recommended"]["chunk"]
            .take()
    };
    assert_eq!([winner("write=1"), winner("write.p99=1")], ["16K", "64K"]);
    desk.run("report table --goal writ=1").exits(2, "did you mean `write`");
}
