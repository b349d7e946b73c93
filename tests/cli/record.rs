//! `record` as far as it needs no device, load files as workloads, and `init`'s presets.

use serde_json::Value;

use crate::harness::{Desk, assert_has, number};

const LOAD: &str = "\
requests:
  - {read: 8K, share: 75%}
  - {write: 40K, share: 25%, sequential: 90%}
depth: 4
flushes_per_write: 0.01
footprint: 2M
peak: {requests: 10/s, bytes: 1K/s}
";

#[test]
fn record_finds_a_mistake_before_it_spends_the_hour() {
    let desk = Desk::new();
    desk.write("taken", "mine");
    for (arguments, complaint) in [
        ("taken --output new", "taken is not a block device"),
        ("/proc --output new", "no block device of its own"),
        ("/proc --output taken", "name another file"),
        ("/proc --output /dev/null", "name another file"),
        ("/proc --output nowhere/new", "No such file"),
    ] {
        desk.run(&format!("record {arguments} --duration 1h")).exits(2, complaint);
    }
    assert_eq!(desk.read("taken"), "mine");
}

#[test]
fn a_sweep_plays_a_load_file_reports_its_headroom_and_resumes_only_while_it_is_the_same() {
    let desk = Desk::new();
    desk.write("lab/prod.yaml", LOAD);
    desk.write(
        "lab/sweep.yaml",
        format!(
            "devices: {{directory: '{}'}}\ngoal: prod\n\
             benchmark: {{size: 8M, duration: 300ms, repeats: 1, workloads: [\
             {{name: prod, recorded: prod.yaml}}, {{name: slow, recorded: prod.yaml, rate: 20/s}}]}}",
            desk.path("lab").display()
        ),
    );
    desk.run("run lab/sweep.yaml").ok();
    let rows = desk.rows("results/sweep");
    let requests = |row: &Value| number(&row["ops_per_s"]);
    assert!(requests(&rows[1]) < 25.0, "{}", rows[1]);
    assert_eq!(rows[0]["size"], 2 << 20);

    // A neighbour's I/O may flag the figure, and a flagged one gives no headroom.
    let trials = desk.read("results/sweep/trials.jsonl");
    let flags = regex::Regex::new(r#""flags":\[[^\]]*\]"#).unwrap();
    desk.write("results/sweep/trials.jsonl", &*flags.replace_all(&trials, r#""flags":[]"#));
    let report = desk.json("report results/sweep");
    let [headroom] = &report["verdicts"][0]["headroom"].as_array().unwrap()[..] else { panic!() };
    let times = number(&headroom["candidates"][0]["times_peak"]["estimate"]);
    let expected = number(&rows[0]["bytes_per_s"]) / (10.0 * 16384.0);
    assert!((times / expected - 1.0).abs() < 1e-6, "{times} is not {expected}");
    assert_has(&desk.run("report results/sweep").ok(), "times the recorded peak of prod.");

    desk.write("lab/prod.yaml", format!("# A remark.\n{LOAD}"));
    desk.run("run lab/sweep.yaml").ok();
    desk.write("lab/prod.yaml", LOAD.replace("0.01", "0.02"));
    desk.run("run lab/sweep.yaml").exits(2, "workload prod: was recording");
    desk.write("lab/prod.yaml", LOAD.replace("40K", "40"));
    desk.run("plan lab/sweep.yaml")
        .exits(2, "prod.yaml, line 3: requests.write: `40` needs a unit");
}

#[test]
fn every_preset_and_a_load_file_give_a_sweep_that_fits_a_night() {
    let desk = Desk::new();
    desk.write("lab/it's: mine", LOAD);
    let presets = ["database", "virtual_machines", "file_server", "backup", "mail"];
    let starts = presets.map(|preset| (format!("--for {preset}"), 4..=5)).into_iter().chain([
        (r#"--load "lab/it's: mine""#.into(), 2..=2),
        ("--for file_server --for backup --for virtual_machines".into(), 11..=11),
        (r#"--load "lab/it's: mine" --for mail"#.into(), 5..=5),
    ]);
    for (index, (options, workloads)) in starts.enumerate() {
        desk.run(&format!("init lab/{index}.yaml {options}")).ok();
        let plan = desk.json(&format!("plan lab/{index}.yaml"));
        assert!(workloads.contains(&plan["workloads"].as_array().unwrap().len()), "{options}");
        assert!(number(&plan["estimated_seconds"]) < 8.0 * 3600.0, "{options}");
    }
    desk.run("init --load lab/0.yaml").exits(2, "unknown key `devices`");
    assert!(!desk.path("sweep.yaml").exists());
}
