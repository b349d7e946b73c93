//! Running, resuming and stopping, on sweeps of directories.

use std::fs;

use itertools::Itertools;
use nix::sys::signal::Signal;

use crate::harness::{Desk, assert_has, text, wait_until};

const TRIALS: &str = "results/sweep/trials.jsonl";

impl Desk {
    /// Writes sweep.yaml. With no disk under it, and over so soon, no trial can be flagged busy.
    pub fn sweep_in_memory(&self, rest: &str, repeats: u32) {
        let benchmark =
            format!("{{size: 64K, duration: 2ms, repeats: {repeats}, workloads: [block_write]}}");
        self.write(
            "sweep.yaml",
            format!("devices: {{directory: /dev/shm}}\nbenchmark: {benchmark}\n{rest}\n"),
        );
    }
}

#[test]
fn a_second_run_keeps_what_finished_retries_what_failed_and_adds_what_is_new() {
    let desk = Desk::new();
    let hooks =
        "hooks: {before_trial: 'echo $RAIDSWEEP_PARAM_X >>log; [ ! -e fail$RAIDSWEEP_PARAM_X ]'}";
    desk.sweep_in_memory(&format!("parameters: {{x: [1, 2]}}\n{hooks}"), 2);
    desk.write("fail2", "");
    desk.run("run sweep.yaml").exits(1, "2 trials failed");
    assert_has(
        &desk.rows("results/sweep").iter().map(|row| &row["reason"]).join(" "),
        "before_trial",
    );

    desk.shell("rm fail2 log").ok();
    desk.sweep_in_memory(&format!("parameters: {{x: [1, 2, 3]}}\n{hooks}"), 2);
    desk.run("run sweep.yaml").exits(0, "after 2 trials");
    assert_eq!(desk.read("log").lines().sorted().join(""), "2233");
    assert_eq!(
        desk.trials("results/sweep"),
        ["x=1/1", "x=1/2", "x=2/1", "x=2/2", "x=3/1", "x=3/2"]
    );
    assert_has(&desk.run("plan sweep.yaml").ok(), "going by this machine's earlier trials");
}

#[test]
fn a_run_ends_on_its_answer_in_one_screen() {
    let desk = Desk::new();
    let workload =
        "{name: work, metric: '^(\\d+)', command: 'echo ${RAIDSWEEP_PARAM_X}0$RAIDSWEEP_REPEAT'}";
    desk.write(
        "sweep.yaml",
        format!(
            "devices: {{directory: /dev/shm}}\nparameters: {{x: [{}, 60]}}\nbenchmark: {{repeats: 2, workloads: [{workload}]}}",
            (10..30).join(", ")
        ),
    );
    let said = desk.shell("COLUMNS=80 raidsweep run sweep.yaml --out o").ok();
    assert!(said.lines().count() <= 24 && said.lines().all(|line| line.len() <= 80), "{said}");
    let flowing = said.split_whitespace().join(" ");
    let mut rest = &*flowing;
    for part in [
        "1 x=60 100% 2 recommended",
        "21 x=10 17% 2 baseline",
        "Use x=60",
        "speed +499% against the baseline, x=10",
        "This is settled",
        "Report: o/report.html Script: none",
    ] {
        assert_has(rest, part);
        rest = rest.split_once(part).unwrap().1;
    }
}

#[test]
fn repeats_run_in_shuffled_rounds_from_the_seed() {
    let desk = Desk::new();
    let order = |seed: u32, out: &str| {
        desk.sweep_in_memory(&format!("seed: {seed}\nparameters: {{x: [1, 2, 3, 4, 5, 6]}}"), 2);
        desk.run(&format!("run sweep.yaml --out {out}")).ok();
        desk.rows(out).iter().map(|row| text(&row["param_x"]).to_owned()).collect_vec()
    };
    let first = order(1, "a");
    assert!(first[..6].iter().all_unique() && first[..6] != first[6..]);
    assert!(order(1, "b") == first && order(2, "c") != first);
}

#[test]
fn a_change_that_spoils_comparison_is_refused_with_the_difference() {
    let desk = Desk::new();
    desk.sweep_in_memory("", 1);
    desk.run("run sweep.yaml").ok();
    let before = desk.read(TRIALS);
    desk.run("run results/sweep").exits(2, "raidsweep run sweep.yaml --out results/sweep");
    let ran = desk.shell(
        "sed s/64K/128K/ sweep.yaml >other.yaml; raidsweep run other.yaml --out results/sweep",
    );
    assert_has(&ran.exits(2, "was block_write, 8K blocks of 64K").stderr, "another --out");
    desk.shell("RAIDSWEEP_ENGINE=io_uring raidsweep run sweep.yaml").exits(2, "engine");
    desk.shell(
        "sed -i 's/\"kernel\": \"/&2.6/' results/sweep/manifest.json; raidsweep run sweep.yaml",
    )
    .exits(2, "kernel: was 2.6");
    desk.shell("sed -i 's/\"format\": 2/\"format\": 99/' results/sweep/manifest.json").ok();
    for command in ["run sweep.yaml", "report results/sweep", "export results/sweep"] {
        desk.run(command).exits(2, "result format 99");
    }
    assert_eq!(desk.read(TRIALS), before);
}

#[test]
fn a_torn_last_line_costs_that_trial_only() {
    let desk = Desk::new();
    desk.sweep_in_memory("parameters: {x: [1]}", 3);
    desk.run("run sweep.yaml").ok();
    let whole = desk.read(TRIALS);
    desk.write(TRIALS, &whole[..whole.len() - 40]);
    desk.run("export results/sweep").exits(0, "line 3");
    desk.run("run sweep.yaml").exits(0, "after 2 trials");
    assert_eq!(desk.trials("results/sweep").len(), 3);
    let torn = whole[..whole.len() - 40].lines().last().unwrap();
    assert_eq!(desk.read("results/sweep/trials.torn"), format!("{torn}\n"));
    assert_eq!(
        desk.read(TRIALS).lines().take(2).collect_vec(),
        whole.lines().take(2).collect_vec()
    );
}

#[test]
fn ctrl_c_runs_the_after_hook_writes_the_report_and_exits_130() {
    let desk = Desk::new();
    let before = "'[ $RAIDSWEEP_REPEAT = 1 ] || { touch waiting; sleep 999; }'";
    desk.sweep_in_memory(
        &format!("hooks: {{before_trial: {before}, after_trial: echo undone >>log}}"),
        2,
    );
    let running = desk.start("run sweep.yaml");
    wait_until(|| desk.path("waiting").exists());
    desk.run("run sweep.yaml").exits(3, "another raidsweep");
    running.signal(Signal::SIGINT).wait().exits(130, "interrupted");
    assert_eq!(desk.read("log"), "undone\nundone\n");
    assert_has(&desk.read("results/sweep/report.html"), "Only 1 of 2 trials");
}

#[test]
fn a_signal_that_reaches_a_child_first_is_no_failure() {
    let desk = Desk::new();
    let kill = |process| format!("'[ $RAIDSWEEP_REPEAT = 1 ] || kill {process}'");
    let (child, parent) = (kill("$$"), kill("$PPID"));
    desk.sweep_in_memory(&format!("hooks: {{before_trial: {child}, after_trial: {parent}}}"), 2);
    desk.run("run sweep.yaml").exits(130, "interrupted");
    assert_has(&desk.read("results/sweep/report.html"), "Only 1 of 2 trials");
    assert_eq!(desk.read("results/sweep/trials.jsonl").lines().count(), 1);
}

#[test]
fn a_closed_pipe_does_not_stop_a_sweep() {
    let desk = Desk::new();
    desk.sweep_in_memory("", 3);
    desk.shell("raidsweep run sweep.yaml 2>&1 | true").ok();
    assert_eq!(desk.trials("results/sweep").len(), 3);
}

#[test]
fn a_step_that_hangs_runs_into_the_time_limit() {
    let desk = Desk::new();
    desk.sweep_in_memory(
        "timeout: 200ms\nhooks: {before_trial: sleep 999, after_trial: exit 7}",
        1,
    );
    // The first error is the one that is told.
    desk.run("run sweep.yaml").exits(1, "time limit of 200ms");
}

#[test]
fn a_value_reaches_a_hook_as_text_and_only_our_files_are_touched() {
    let desk = Desk::new();
    desk.write("data/theirs", "kept");
    desk.write(
        "sweep.yaml",
        "devices: {directory: data}
parameters: {x: ['$(touch run); `touch run`', ../../up]}
hooks: {before_trial: 'echo \"$RAIDSWEEP_PARAM_X\" >>log'}
benchmark: {size: 64K, duration: 2ms, files: 10, repeats: 1}",
    );
    desk.run("run sweep.yaml").ok();
    assert_has(&desk.read("log"), "$(touch run); `touch run`");
    assert_eq!(
        desk.shell("ls -A . data results").ok(),
        ".:\ndata\nlog\nresults\nstate\nsweep.yaml\n\ndata:\ntheirs\n\nresults:\nsweep\n"
    );
}

#[test]
fn shards_share_out_each_trial_once_and_are_pooled_only_with_their_own() {
    let desk = Desk::new();
    desk.sweep_in_memory("parameters: {x: [1, 2, 3]}", 2);
    desk.shell(
        "for k in 1 2; do RAIDSWEEP_HOST=n$k raidsweep run sweep.yaml --shard $k/2 --out $k; done",
    )
    .ok();
    assert_eq!(desk.trials("1 2"), ["x=1/1", "x=1/2", "x=2/1", "x=2/2", "x=3/1", "x=3/2"]);
    assert!(desk.rows("1").iter().map(|row| text(&row["param_x"])).all_unique());
    assert_has(&desk.run("report 2").ok(), "Missing shards: 1/2");
    desk.sweep_in_memory("parameters: {x: [1, 2, 4]}", 2);
    desk.run("run sweep.yaml --shard 2/2 --out other").ok();
    desk.run("report 1 other").exits(2, "sweeps differ in the matrix");
    desk.run("run sweep.yaml --shard 0/2").exits(2, "K from 1");
}

#[test]
fn each_host_takes_its_own_disks() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {disks: {n1: [/no/one], n2: [/no/two]}}\nmatrix: {filesystem: xfs}",
    );
    desk.shell("RAIDSWEEP_HOST=n2.lab raidsweep run sweep.yaml").exits(2, "/no/two");
    desk.shell("RAIDSWEEP_HOST=n3 raidsweep run sweep.yaml").exits(2, "no disks for this host, n3");
    assert!(fs::metadata(desk.path("results")).is_err());
}
