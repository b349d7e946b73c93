//! A run seen from outside: `status`, the log, and reports on a folder that is being written.

use nix::sys::signal::Signal;
use regex::Regex;
use serde_json::json;

use crate::harness::{Desk, Running, assert_has, number, text, wait_until};

/// Two sound trials and a failed one, and then a fourth that waits for the file `go`.
/// On a disk, other tests' I/O would have some of them measured again.
const SWEEP: &str = r#"
devices: {directory: /dev/shm}
parameters: {x: [a, b, c, d]}
benchmark:
  repeats: 1
  workloads:
    - name: work
      metric: 'rate (\d+)'
      command: |
        echo >>DESK/count
        case $(wc -l <DESK/count) in
          2) echo out of paper >&2; exit 7 ;;
          4) touch DESK/waiting; until [ -e DESK/go ]; do sleep 0.05; done ;;
        esac
        echo rate 100
"#;

fn held_in_its_last_trial(desk: &Desk) -> Running {
    desk.write("sweep.yaml", SWEEP.replace("DESK", &desk.path("").to_string_lossy()));
    let run = desk.start("run sweep.yaml --out folder");
    wait_until(|| desk.path("waiting").exists());
    run
}

#[test]
fn a_live_run_tells_how_far_it_is_and_can_be_reported_on() {
    let desk = Desk::new();
    let run = held_in_its_last_trial(&desk);
    let status = desk.json("status folder");
    for (key, value) in
        json!({"running": true, "done": 3, "total": 4, "left": 1, "failed": 1, "phase": "work"})
            .as_object()
            .unwrap()
    {
        assert_eq!(&status[key], value, "{status}");
    }
    assert!(number(&status["seconds_left"]) >= 0.0 && text(&status["leader"]).starts_with("x="));
    let said = desk.run("status folder").ok();
    for part in ["state running for", "3 of 4 done, 1 left", "phase work", "out of paper"] {
        assert_has(&said, part);
    }
    assert_has(&desk.read("folder/report.html"), "Partial report");
    assert_eq!(desk.json("report folder")["partial"], true);
    assert_eq!(desk.rows("folder").len(), 3);

    desk.write("go", "");
    let ran = run.wait().exits(1, "1 trial failed");
    assert!(ran.stderr.lines().any(|line| line == "  work"), "{}", ran.stderr);
    let status = desk.json("status folder");
    assert_eq!(
        [&status["running"], &status["state"], &status["left"]],
        [&json!(false), &json!("finished"), &json!(0)]
    );
    assert!(!desk.read("folder/report.html").contains("Partial report"));

    let log = desk.read("folder/run.log");
    let timed = Regex::new(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ").unwrap();
    assert!(log.lines().all(|line| timed.is_match(line)), "{log}");
    for part in ["trial 4 of 4", "echo rate 100", "failed: x=", "out of paper", "finished"] {
        assert_has(&log, part);
    }
}

#[test]
fn a_killed_run_is_told_from_an_interrupted_one() {
    for (signal, state) in [(Signal::SIGKILL, "died"), (Signal::SIGINT, "interrupted")] {
        let desk = Desk::new();
        held_in_its_last_trial(&desk).signal(signal).0.wait().unwrap();
        desk.write("go", "");
        wait_until(|| desk.json("status folder")["running"] == false);
        let status = desk.json("status folder");
        assert_eq!([&status["state"], &status["done"]], [&json!(state), &json!(3)]);
        assert_has(&desk.run("status folder").ok(), "The same `raidsweep run` goes on from here");
    }
}

#[test]
fn a_folder_that_no_run_has_marked_has_a_status_too() {
    let desk = Desk::new();
    let status = desk.json(&format!("status '{}'", crate::project("fixtures/format-1").display()));
    assert!(status["running"] == false && status["done"] == 6 && status["leader"].is_string());
    desk.run("status nowhere").exits(2, "nowhere");
}

#[test]
fn the_time_left_starts_from_the_plan_with_the_trials_that_usually_follow() {
    let desk = Desk::new();
    let sweep = SWEEP.replace("repeats: 1", "repeats: auto").replace("4) touch", "1) touch");
    let sweep = sweep.replace("      command:", "      duration: 1h\n      command:");
    desk.write("sweep.yaml", sweep.replace("DESK", &desk.path("").to_string_lossy()));
    let planned = number(&desk.json("plan sweep.yaml")["estimated_seconds"]);
    let run = desk.start("run sweep.yaml --out folder");
    wait_until(|| desk.path("waiting").exists());
    let status = desk.json("status folder");
    assert_eq!([&status["done"], &status["total"]], [0, 9]);
    assert!((number(&status["seconds_left"]) / planned - 1.0).abs() < 0.1, "{planned}: {status}");
    desk.write("go", "");
    assert_has(&run.wait().stderr, "repeat 1: about 9.0 h left");
}
