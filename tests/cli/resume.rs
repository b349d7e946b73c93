//! Going on in a folder that was edited, that is older, or whose sweep has changed.

use serde_json::Value;

use crate::harness::{Desk, assert_has};

const TRIALS: &str = "results/sweep/trials.jsonl";

#[test]
fn no_line_of_the_trials_is_lost_however_the_file_was_edited() {
    let desk = Desk::new();
    desk.sweep_in_memory("", 1);
    desk.run("run sweep.yaml").ok();
    let line = desk.read(TRIALS);

    let unknown = line.replace("\"ok\"", "\"postponed\"");
    desk.write(TRIALS, &unknown);
    for command in ["run sweep.yaml", "report results/sweep"] {
        desk.run(command).exits(2, "line 1 of results/sweep/trials.jsonl cannot be read");
    }
    assert_eq!(desk.read(TRIALS), unknown);

    let pretty = format!("\u{feff}{:#}", serde_json::from_str::<Value>(&line).unwrap());
    let pretty = pretty.replace('\n', "\r\n");
    desk.write(TRIALS, &pretty);
    desk.sweep_in_memory("", 2);
    desk.run("run sweep.yaml").exits(0, "after 1 trial");
    assert!(desk.read(TRIALS).starts_with(&pretty));
    assert_eq!(desk.trials("results/sweep").len(), 2);
}

#[test]
fn a_changed_hook_is_refused_also_in_a_folder_of_format_1() {
    let desk = Desk::new();
    desk.sweep_in_memory("hooks: {before_trial: echo old}", 1);
    desk.run("run sweep.yaml").ok();
    let mut manifest: Value =
        serde_json::from_str(&desk.read("results/sweep/manifest.json")).unwrap();
    manifest["format"] = 1.into();
    manifest["sweep"].as_object_mut().unwrap().remove("hooks").unwrap();
    desk.write("old/manifest.json", manifest.to_string());
    desk.write("old/trials.jsonl", desk.read(TRIALS));

    desk.sweep_in_memory("hooks: {before_trial: echo new}", 2);
    desk.run("run sweep.yaml --out new").ok();
    for command in ["run sweep.yaml", "run sweep.yaml --out old", "report old new"] {
        desk.run(command).exits(2, r#"hook before_trial: was ["echo old"] is ["echo new"]"#);
    }
    desk.sweep_in_memory("hooks: {before_trial: echo old}", 2);
    desk.run("run sweep.yaml --out old").exits(0, "after 1 trial");
}

#[test]
fn every_setting_of_a_workload_counts() {
    let desk = Desk::new();
    let run = |settings: &str| {
        let workload = format!("{{use: small_files, files: 4, duration: 2ms, {settings}}}");
        let benchmark = format!("{{repeats: 1, workloads: [{workload}]}}");
        desk.write(
            "sweep.yaml",
            format!("devices: {{directory: /dev/shm}}\nbenchmark: {benchmark}"),
        );
        desk.run("run sweep.yaml")
    };
    run("block: 4K, size: 64K").ok();
    run("block: 8K, size: 64K").exits(2, "workload small_files");
    run("block: 4K, size: 128K").exits(2, "workload small_files");
}

#[test]
fn a_failure_that_is_no_longer_asked_for_fails_no_run() {
    let desk = Desk::new();
    let hooks = "hooks: {before_trial: '[ $RAIDSWEEP_PARAM_X = good -a $RAIDSWEEP_REPEAT = 1 ]'}";
    desk.sweep_in_memory(&format!("parameters: {{x: [good, bad]}}\n{hooks}"), 2);
    desk.run("run sweep.yaml").exits(1, "3 trials failed");
    desk.sweep_in_memory(&format!("parameters: {{x: [good]}}\n{hooks}"), 1);
    desk.run("run sweep.yaml").ok();
}

#[test]
fn a_changed_machine_is_refused_on_resuming_and_named_on_pooling() {
    let desk = Desk::new();
    desk.write("job.fio", "[job]\nrw=write\nsize=64K\n");
    desk.write(
        "sweep.yaml",
        "devices: {directory: d}\nbenchmark: {repeats: 1, workloads: [{name: own, fio: job.fio}]}",
    );
    desk.shell("mkdir on-disk; ln -s on-disk d; raidsweep run sweep.yaml --out a").ok();
    for (pointer, finding) in [("/kernel", "kernel"), ("/tools/fio", "fio"), ("/cpu", "processor")]
    {
        let mut manifest: Value = serde_json::from_str(&desk.read("a/manifest.json")).unwrap();
        *manifest["machines"][0].pointer_mut(pointer).unwrap() = "0.1".into();
        desk.shell("rm -rf b; cp -r a b").ok();
        desk.write("b/manifest.json", manifest.to_string());
        desk.run("run sweep.yaml --out b").exits(2, &format!("{finding}: was 0.1"));
        assert_has(&desk.run("report b a").ok(), &format!("they differ in {finding} (0.1 against"));
    }
    desk.shell("ln -sfn /dev/shm d").ok();
    desk.run("run sweep.yaml --out a").exits(2, "what d is on: was");
}
