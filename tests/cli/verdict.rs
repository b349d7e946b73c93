//! What the verdict says of small tables. `src/analysis` and `src/search` test its calibration.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    harness::{Desk, assert_has, number, text},
    synthetic::{Dice, Landscape, Noise},
};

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

#[test]
fn a_slow_host_does_not_decide_the_winner() {
    // The winner has both of its repeats on the slow host, and its rivals have one or none.
    let landscape = Landscape::new(&[12], |point| if point == [5] { 1.15_f64.ln() } else { 0.0 });
    let host = |index: usize, repeat: usize| {
        if index == 5 || (index + repeat).is_multiple_of(3) { ("slow", 0.8) } else { ("fast", 1.0) }
    };
    let verdict = verdict(&landscape.csv_on(2, Noise::USUAL, &mut Dice::new(1), host));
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
pub fn table(axes: &str, entries: &[(&str, &[f64])]) -> String {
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
    assert_eq!(headline(102.0), "Keep the defaults: 512K chunk");
    assert_eq!(headline(104.0), "Build 64K chunk");
}

#[test]
fn a_lead_that_the_noise_hides_is_the_best_bet_with_what_would_settle_it() {
    let desk = Desk::new();
    desk.import(
        "table",
        table("chunk", &[("64K", &[99.0, 110.0, 121.0]), ("512K", &[90.0, 100.0, 110.0])]),
    );
    let verdict = &desk.json("report table")["verdicts"][0];
    assert_eq!(verdict["tied"].as_array().unwrap().len(), 2);
    assert!(verdict["settled"] == false && number(&verdict["more_trials"]) >= 2.0);
    assert!((0.03..0.2).contains(&number(&verdict["could_lose"])));
    assert_eq!(verdict["headline"], "The best bet so far is 64K chunk");
    for part in ["could be up to", "more trials would settle it", "--settle"] {
        assert_has(&verdict["details"].to_string(), part);
    }
    let lenient = &desk.json("report table --tolerance 30%")["verdicts"][0];
    assert!(lenient["settled"] == true && lenient["more_trials"] == 0);
}

#[test]
fn one_stray_trial_does_not_cost_the_best_its_place() {
    let steady: &[f64] = &[100.0, 101.0, 99.0];
    let entries =
        [("16K", steady), ("32K", steady), ("64K", &[110.0, 60.0, 111.0]), ("512K", steady)];
    let verdict = verdict(&table("chunk", &entries));
    assert_eq!([&verdict["recommended"]["chunk"], &verdict["strays"][0]], ["64K", "64K"]);
}

#[test]
fn directories_and_parameters_alone_get_a_verdict() {
    for (axis, headline) in [("directory", "Use b"), ("param_x", "Use x=b")] {
        let entries: [(&str, &[f64]); 2] = [("a", &[100.0, 101.0]), ("b", &[200.0, 201.0])];
        assert_eq!(verdict(&table(axis, &entries))["headline"], headline);
    }
}

#[test]
fn a_workload_that_does_not_apply_counts_as_the_slowest() {
    let verdict = verdict(
        "trial,filesystem,workload,ops_per_s
        1,none,read,121\n2,xfs,read,100\n2,xfs,files,400\n3,ext4,read,100\n3,ext4,files,100",
    );
    let ranking = verdict["ranking"].as_array().unwrap();
    assert_eq!(ranking[1]["lacks"], json!(["files"]));
    assert!((number(&ranking[1]["score"]["estimate"]) - 0.55).abs() < 1e-9);
    assert_has(&verdict["cautions"].to_string(), "Not every workload applies to no filesystem");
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
    assert_has(&verdict["details"].to_string(), "no confidence");
    assert!(
        (number(&verdict["gain"]["estimate"]) - 2.0).abs() < 1e-9
            && verdict["gain"]["low"].is_null()
    );
}

#[test]
fn a_much_noisier_configuration_and_drift_are_named() {
    let steady: &[f64] = &[100.0, 101.0, 100.5];
    let entries =
        [("16K", steady), ("32K", steady), ("64K", steady), ("128K", &[70.0, 100.0, 130.0])];
    assert_eq!(verdict(&table("chunk", &entries))["noisy"], json!(["128K"]));

    let landscape = Landscape::new(&[12], |_| 0.0);
    let drift = |loss: f64| {
        let csv = landscape.csv_on(3, Noise::USUAL, &mut Dice::new(1), |_, repeat| {
            ("lab", 1.0 - loss * repeat as f64)
        });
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
    assert_eq!(
        report["left_out"][0]["reason"],
        "read was served from memory, not by the disks (flag `cached`)"
    );
    assert_eq!(degraded["conditions"], json!({"state": "degraded"}));
    assert!(degraded["recommended"].is_null() && degraded["ranking"][0]["label"].is_string());

    let winner = |goal| {
        desk.json(&format!("report table --goal {goal}"))["verdicts"][0]["recommended"]["chunk"]
            .take()
    };
    assert_eq!([winner("write=1"), winner("write.p99=1")], ["16K", "64K"]);
    desk.run("report table --goal writ=1").exits(2, "did you mean `write`");
}

#[test]
fn one_stack_has_one_name_which_says_all_that_sets_it_apart() {
    let desk = Desk::new();
    let entries: [(&str, &[f64]); 5] = [
        ("raid6,6,64K,xfs,bfq,healthy", &[200.0, 201.0]),
        ("raid6,6,64K,xfs,none,healthy", &[100.0, 101.0]),
        ("raid6,6,,zfs,none,healthy", &[50.0, 51.0]),
        ("raid6,6,64K,xfs,bfq,degraded", &[14.0, 14.07]),
        ("raid6,6,64K,xfs,none,degraded", &[7.0, 7.1]),
    ];
    desk.import("nas", table("level,members,chunk,filesystem,scheduler,state", &entries));
    let name = "RAID6 of 6 disks, 64K chunk, xfs, scheduler=bfq";
    let report = desk.json("report nas");
    assert_eq!(report["across"]["headline"], format!("Build {name}"));
    let names = [
        &report["decision"]["stack"],
        &report["across"]["recipe"]["stack"],
        &report["across"]["contenders"][0]["stack"],
        &report["verdicts"][0]["ranking"][0]["stack"],
        &report["verdicts"][1]["ranking"][0]["stack"],
        &desk.json("status nas")["leader_stack"],
    ];
    assert_eq!(names, [name; 6]);
    assert_eq!(desk.json("report nas --brief")["headline"], format!("Build {name}"));
    let said = desk.run("report nas").ok();
    assert_has(&said, "under healthy, it has 7.0% under degraded");
    let levels = said.split("The best of each level: healthy").nth(1).unwrap();
    assert_has(levels, "raidz2 of 6 disks, zfs, scheduler=none");
    for once in ["The score is work alone", "leave some settings open", "This is settled"] {
        assert_eq!(said.split_whitespace().join(" ").matches(once).count(), 1, "{once}: {said}");
    }
}

/// Each stack's trials differ by 10%, the first stack is 1% ahead, and a trial takes so many minutes.
fn close_race(stacks: [&str; 2], minutes: usize) -> Value {
    let trials =
        [0.9, 1.0, 1.1].into_iter().cartesian_product(stacks.into_iter().zip([101.0, 100.0]));
    let rows = trials.enumerate().map(|(trial, (noise, (stack, rate)))| {
        let (hour, minute) = (trial * minutes / 60, trial * minutes % 60);
        format!("{trial},{stack},1T,2026-01-01T{hour:02}:{minute:02}:00Z,work,{}\n", rate * noise)
    });
    let head = "trial,level,members,chunk,filesystem,member_size,started_at,workload,ops_per_s";
    let desk = Desk::new();
    desk.import("nas", format!("{head}\n{}", rows.format("")));
    let report = desk.json("report nas --assume disks.price=100 --require survives>=1");
    assert_eq!(report["decision"]["too_close"], report["verdicts"][0]["too_close"]);
    report["verdicts"][0].clone()
}

#[test]
fn leaders_that_a_night_cannot_tell_apart_are_chosen_by_safety_then_space_then_price() {
    for (stacks, merit, words) in [
        (["raid5,6,64K,xfs", "raid6,6,64K,xfs"], json!("safety"), "is the safest"),
        (["raid6,7,64K,xfs", "raid6,8,64K,xfs"], json!("space"), "has the most space"),
        (["raid10,4,64K,xfs", "raid5,3,64K,xfs"], json!("price"), "is the cheapest"),
    ] {
        let verdict = close_race(stacks, 60);
        assert_eq!(verdict["too_close"], json!({"leaders": 2, "decided_by": merit}), "{stacks:?}");
        assert_eq!(verdict["headline"], format!("Build {}", text(&verdict["ranking"][1]["stack"])));
        assert_eq!(verdict["settled"], false);
        assert_has(&verdict["details"].to_string(), "too close to tell apart");
        assert_has(&verdict["details"].to_string(), words);
    }
    let alike = close_race(["raid6,6,64K,xfs", "raid6,6,256K,xfs"], 60);
    assert_eq!(
        [&alike["too_close"]["decided_by"], &alike["recommended"]["chunk"]],
        [&Value::Null, &json!("64K")]
    );
    let quick = close_race(["raid5,6,64K,xfs", "raid6,6,64K,xfs"], 1);
    assert_eq!(
        [&quick["too_close"], &quick["recommended"]["level"]],
        [&Value::Null, &json!("raid5")]
    );
}

#[test]
fn every_configuration_shows_the_rate_of_the_rebuild_beside_it() {
    let desk = Desk::new();
    let head = "trial,filesystem,state,workload,ops_per_s,rebuild_bytes_per_s";
    desk.import(
        "nas",
        format!("{head}\n1,xfs,rebuilding,work,200,2097152\n2,ext4,rebuilding,work,100,6291456\n"),
    );
    assert_has(&desk.run("report nas").ok(), "ext4 50% 6.00 100");
}
