//! The benchmark alone.

use std::fs;

use itertools::Itertools;
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::harness::{Desk, assert_has, has_flag, number, text, wait_until};

fn bench(desk: &Desk, arguments: &str) -> Vec<Value> {
    fs::create_dir_all(desk.path("data")).unwrap();
    let rows = desk.shell(&format!("{arguments} --format json")).ok();
    assert_eq!(fs::read_dir(desk.path("data")).unwrap().count(), 0);
    serde_json::from_str(&rows).unwrap()
}

#[test]
fn a_warmup_is_outside_the_timing_and_a_rate_that_cannot_level_says_so() {
    let desk = Desk::new();
    let paced = "pattern: random, read: 100%, rate: 500/s";
    let rows = bench(
        &desk,
        &format!(
            "raidsweep bench data --size 1M --workload '{{name: warm, {paced}, warmup: 2s, duration: 200ms}}' \
             --workload '{{name: level, pattern: random, read: 100%, rate: 2/s, until: steady, duration: 1s}}'"
        ),
    );
    assert!(number(&rows[0]["ops_per_s"]) * number(&rows[0]["seconds"]) < 150.0, "{}", rows[0]);
    // Most of its ten rounds have no request at all.
    assert!(has_flag(&rows[1], "unsteady"), "{}", rows[1]);
    assert_has(text(&rows[1]["notes"]), "had not levelled");
}

#[test]
fn every_built_in_workload_has_its_figures_in_any_order() {
    let desk = Desk::new();
    let quick = "raidsweep bench data --size 1M --duration 20ms --files 64";
    let rows = bench(
        &desk,
        &format!("{quick} --workload bonnie --workload sync_write --workload small_files"),
    );
    assert_eq!(rows.len(), 14);
    let backwards = rows
        .iter()
        .rev()
        .map(|row| format!("--workload '{{use: {}, jobs: 2}}'", row["workload"]))
        .join(" ");
    for row in rows.iter().chain(&bench(&desk, &format!("{quick} {backwards}"))) {
        let latencies =
            ["p50", "p99", "p999", "max"].map(|name| number(&row[format!("latency_{name}_us")]));
        assert!(
            number(&row["ops_per_s"]) > 0.0 && latencies[0] > 0.0 && latencies.is_sorted(),
            "{row}"
        );
    }
}

#[test]
fn lists_make_one_workload_for_each_value_on_either_engine() {
    let desk = Desk::new();
    let db = "'{name: db, pattern: random, read: 70%, block: [4K, 8K], depth: [1, 16], jobs: 2}'";
    for engine in ["io_uring", "threads"] {
        let rows = bench(
            &desk,
            &format!(
                "RAIDSWEEP_ENGINE={engine} raidsweep bench data --size 4M --duration 30ms --workload {db}"
            ),
        );
        let names = rows.iter().map(|row| text(&row["workload"])).collect_vec();
        assert_eq!(names, ["db-4K-depth1", "db-4K-depth16", "db-8K-depth1", "db-8K-depth16"]);
        assert_eq!(rows[3]["engine"], engine);
        assert_eq!(
            (number(&rows[3]["bytes_per_s"]) / number(&rows[3]["ops_per_s"])).round(),
            8192.0
        );
    }
}

#[test]
fn a_fast_workload_repeats_or_is_flagged_too_short() {
    let desk = Desk::new();
    let row = |duration| {
        bench(
            &desk,
            &format!(
                "raidsweep bench /dev/shm --size 16M --duration {duration} --workload block_read"
            ),
        )
        .remove(0)
    };
    let (short, long) = (row("10ms"), row("20s"));
    assert!(
        has_flag(&short, "too_short")
            && has_flag(&short, "unchecked")
            && short["disk_read_bytes"].is_null()
    );
    assert!(!has_flag(&long, "too_short") && number(&long["seconds"]) >= 1.0);
}

#[test]
fn cpu_bound_goes_by_the_processor_time_that_is_counted() {
    let rows = bench(
        &Desk::new(),
        "raidsweep bench /dev/shm --size 1M --duration 300ms --workload char_read \
         --workload '{pattern: sequential, read: 100%, block: 4K, rate: 20/s}'",
    );
    let [busy, idle] = [0, 1].map(|place| number(&rows[place]["cpu_percent"]));
    assert!(busy > idle && !has_flag(&rows[1], "cpu_bound"), "{rows:?}");
    // How much of a core it gets is up to the machine.
    assert_eq!(has_flag(&rows[0], "cpu_bound"), busy >= 90.0, "{rows:?}");
}

#[test]
fn written_data_does_not_repeat_and_ctrl_c_removes_it() {
    let desk = Desk::new();
    fs::create_dir(desk.path("data")).unwrap();
    let running = desk.start("bench data --size 2M --duration 5m --workload '{pattern: random, read: 0%, direct: false, depth: 4}'");
    let mut written = Vec::new();
    wait_until(|| {
        let ours = fs::read_dir(desk.path("data")).unwrap().flatten().next();
        written =
            ours.and_then(|folder| fs::read(folder.path().join("data")).ok()).unwrap_or_default();
        written.len() == 2 << 20
    });
    assert!(written.chunks(8).all_unique());
    running.signal(Signal::SIGINT).wait().exits(130, "interrupted");
    assert_eq!(fs::read_dir(desk.path("data")).unwrap().count(), 0);
}

#[test]
fn bonnies_own_converters_take_our_csv() {
    let desk = Desk::new();
    let line =
        desk.run("bench /dev/shm --size 1M --duration 10ms --files 1024 --format bonnie").ok();
    desk.write("line.csv", &line);
    let char_write = line.split(',').nth(9).unwrap();
    assert!(char_write.parse::<u32>().is_ok(), "{line}");
    assert_has(&desk.shell("bon_csv2html <line.csv").ok(), &format!(">{char_write}</td>"));
    assert_has(&desk.shell("bon_csv2txt <line.csv").ok(), "Sequential Output");
}

#[test]
fn what_cannot_run_is_refused_first() {
    let desk = Desk::new();
    desk.run("bench nowhere").exits(2, "not a directory");
    desk.run("bench . --size 4P").exits(2, "will not fit");
    desk.run("bench . --workload block_raed").exits(2, "did you mean `block_read`");
    desk.run("bench . --workload '{pattern: random, read: 5%, block: 100B}'")
        .exits(2, "whole sectors");
}
