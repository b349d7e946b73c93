//! Folders of other tools' results, as a sweep.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Desk, assert_has, text};

fn write_run(desk: &Desk, path: &str, rw: &str, depth: u32, iops: u32) {
    let direction = rw.trim_start_matches("rand");
    let job = json!({"jobname": "t", "job options": {"rw": rw, "bs": "8k", "iodepth": depth.to_string()},
        direction: {"bw_bytes": iops * 8192, "iops": iops, "runtime": 1000}});
    desk.shell(&format!("mkdir -p $(dirname {path})")).ok();
    desk.write(path, json!({"fio version": "fio-3.33", "jobs": [job]}).to_string());
}

fn labels(verdict: &Value) -> Vec<&str> {
    verdict["ranking"].as_array().unwrap().iter().map(|entry| text(&entry["label"])).collect()
}

#[test]
fn the_files_of_a_folder_are_one_trial_and_a_pattern_makes_axes_of_their_paths() {
    let desk = Desk::new();
    for ((chunk, rate), run) in [(64, 300), (512, 500)].into_iter().cartesian_product(0..3) {
        for (rw, depth) in [("randread", 1), ("randread", 8), ("randwrite", 1)] {
            let path = format!("old/raid6/chunk{chunk}/run{run}/{rw}{depth}.json");
            write_run(&desk, &path, rw, depth, rate * depth + run);
        }
    }
    desk.shell("raidsweep import old/*/*/run0/* --out plain").ok();
    let report = desk.json("report plain");
    assert_eq!(labels(&report["verdicts"][0]), ["chunk512", "chunk64"]);
    assert_eq!(report["workloads"], json!(["t:read-depth1", "t:read-depth8", "t:write"]));

    let import = "raidsweep import old/*/*/*/* --out swept --axes";
    desk.shell(&format!("{import} '{{level}}/size{{chunk}}'")).exits(2, "does not end like");
    desk.shell(&format!("{import} '{{level'")).exits(2, "brace");
    desk.shell(&format!("{import} '{{level}}/chunk{{chunk}}/*/*'")).ok();
    desk.shell(&format!("{import} '{{level}}/chunk{{chunk}}/*/*'")).exits(0, "already imported");
    let report = desk.json("report swept");
    assert_eq!(report["trials"], 6);
    assert_eq!(report["verdicts"][0]["recommended"], json!({"level": "raid6", "chunk": "512K"}));
    assert_eq!(report["verdicts"][0]["settled"], true);
    assert_has(&desk.run("report swept --format html").ok(), "<svg");
}

#[test]
fn options_are_axes_where_nothing_else_differs() {
    let desk = Desk::new();
    for (rw, depth) in ["randread", "randwrite"].into_iter().cartesian_product([1, 16]) {
        write_run(&desk, &format!("{rw}{depth}.json"), rw, depth, 100 + depth);
    }
    desk.shell("raidsweep import *.json --out grid").ok();
    let report = desk.json("report grid");
    assert_eq!(labels(&report["verdicts"][0]), ["depth=16", "depth=1"]);
    assert_eq!(report["verdicts"][0]["axes"], json!(["param_depth"]));
}

#[test]
fn a_grid_in_which_no_run_has_every_workload_is_ranked_workload_by_workload() {
    let desk = Desk::new();
    for (name, rw, iops) in
        [("a", "read", 5), ("b", "read", 9), ("c", "write", 7), ("d", "write", 3)]
    {
        write_run(&desk, &format!("{name}.json"), rw, 1, iops);
    }
    desk.shell("raidsweep import *.json --out grid").ok();
    let report = desk.json("report grid");
    let verdicts = report["verdicts"].as_array().unwrap();
    let rankings = verdicts.iter().map(|one| (text(&one["workload"]), labels(one))).collect_vec();
    assert_eq!(rankings, [("t:read", vec!["b", "a"]), ("t:write", vec!["c", "d"])]);
    assert_eq!(report["left_out"], json!([]));
    assert!(!desk.run("report grid --format html").ok().contains("fix"));
}

#[test]
fn the_words_before_a_run_and_the_time_of_its_syncs_are_shown() {
    let desk = Desk::new();
    let output = desk.shell("fio --name=log --rw=write --size=64k --fdatasync=1").ok();
    desk.import("runs", format!("With <b>jfs</b> & a 128K chunk:\n{output}"));
    let report = desk.run("report runs").ok();
    assert_has(&report, "With jfs & a 128K chunk:");
    assert_has(&report, "log:sync");
}

#[test]
fn a_large_file_takes_a_small_multiple_of_its_size() {
    let desk = Desk::new();
    let table = include_str!("../../fixtures/bonnie-1.03.txt");
    let json = r#"{"fio version": "fio-3.33", "jobs": [{"read": {"bw": 9}, "log": ["#;
    desk.write("lines", format!("{}{table}", "a\n".repeat(4 << 20)));
    desk.write("array", format!("{json}{}0]}}]}}", "0,".repeat(4 << 20)));
    // Room for the program, and for twelve times the 8M.
    desk.shell("ulimit -d 150000; raidsweep import lines array --out both").ok();
    assert_eq!(desk.json("report both")["trials"], 2);
}
