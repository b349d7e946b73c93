//! What can go wrong in mid-sweep.

use nix::sys::signal::Signal;

use crate::{
    harness::{assert_has, text, wait_until},
    lab::{BRIEF, Lab, is_measuring},
};

const LONG: &str = "matrix: {level: raid5, filesystem: ext4, scheduler: bfq}
    benchmark: {size: 2M, duration: 5m, workloads: [seeks]}";

#[test]
fn a_bad_option_fails_its_trial_and_the_sweep_goes_on() {
    let lab = Lab::new();
    let options = "[defaults, nonsense, 'noatime,strictatime']";
    lab.sweep(1, &format!("matrix: {{filesystem: ext4, mount_options: {options}}}\n{BRIEF}"));
    lab.run("run sweep.yaml").exits(1, "2 trials failed");
    for row in lab.rows("results/sweep") {
        match text(&row["label"]) {
            "defaults" => assert_eq!(row["status"], "ok"),
            "nonsense" => assert_has(text(&row["reason"]), "Unknown parameter 'nonsense'"),
            _ => assert_has(text(&row["reason"]), "`noatime` did not take effect"),
        }
    }
}

#[test]
fn a_signal_tears_the_stack_down_and_a_second_raidsweep_is_refused() {
    let lab = Lab::new();
    lab.sweep(3, LONG);
    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    lab.run("run sweep.yaml --out elsewhere").exits(3, "another raidsweep has it");
    lab.run("clean").ok();
    assert!(is_measuring());
    assert_has(
        &running.signal(Signal::SIGTERM).wait().exits(130, "interrupted").stdout,
        "report.html",
    );
    lab.assert_as_before();

    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    running.signal(Signal::SIGHUP).wait().exits(130, "interrupted");
}

#[test]
fn a_workload_runs_into_the_time_limit() {
    let lab = Lab::new();
    lab.sweep(1, "matrix: {filesystem: ext2}\ntimeout: 4s\nbenchmark: {size: 1M, duration: 5m, repeats: 1, workloads: [seeks]}");
    lab.run("run sweep.yaml").exits(1, "time limit of 4s");
}

#[test]
fn a_member_that_fails_is_named_and_stops_the_sweep() {
    let lab = Lab::new();
    lab.sweep(3, &LONG.replace("5m", "3s"));
    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    lab.shell("echo faulty >/sys/block/vdb/holders/$(ls /sys/block/vdb/holders)/md/dev-vdb/state")
        .ok();
    running.wait().exits(1, "the sweep stops: /dev/vdb (scratch2) failed during the trial");
    let [row] = &lab.rows("results/sweep")[..] else { panic!("the sweep went on") };
    assert!(row["status"] == "failed" && row["workload"].is_null(), "{row}");
}

#[test]
fn a_scsi_disk_switches_its_cache_and_its_read_errors_are_never_missed() {
    let lab = Lab::new();
    let errors = |sector: u32| {
        lab.shell(&format!(
            "cd /sys/module/scsi_debug/parameters; echo {sector} >medium_error_start
            echo {} >/sys/bus/pseudo/drivers/scsi_debug/opts",
            if sector == 1 { 0 } else { 2 }
        ))
        .ok()
    };
    lab.shell("modprobe -a sd_mod; modprobe scsi_debug dev_size_mb=32; until [ -e /dev/sda ]; do sleep 0.1; done; sleep 1").ok();
    errors(30_000);
    lab.run("claim --yes /dev/sda").exits(3, "a probe failed");
    errors(1);
    lab.run("claim --yes /dev/sda").ok();

    let cache = || lab.shell("cat /sys/block/sda/device/scsi_disk/*/cache_type").ok();
    let before = cache();
    lab.sweep_on("/dev/sda", &format!("matrix: {{filesystem: none, write_cache: off}}\n{BRIEF}"));
    assert_eq!(lab.measure()[0]["effective"]["cache_type"], "write through");
    assert_eq!(cache(), before);

    errors(5000);
    lab.sweep_on(
        "/dev/sda",
        "matrix: {filesystem: none}\nbenchmark: {size: 4M, workloads: [block_read]}",
    );
    let ran = lab.run("run sweep.yaml --out results/errors").exits(1, "the sweep stops: /dev/sda");
    assert_has(&ran.stderr, "the kernel logged");
    lab.shell("raidsweep release /dev/sda; rmmod scsi_debug").ok();
}

#[test]
fn a_full_disk_under_the_results_stops_the_sweep_and_costs_one_trial() {
    let lab = Lab::new();
    lab.shell("mkdir -p /run/mnt; mount -t tmpfs -o size=4M full /run/mnt").ok();
    let fill =
        "hooks: {before_trial: '[ -e filled ] || cat /dev/zero >/run/mnt/filler || touch filled'}";
    lab.sweep(1, &format!("matrix: {{filesystem: [ext2, none]}}\n{fill}\n{BRIEF}"));
    lab.run("run sweep.yaml --out /run/mnt/out").exits(1, "No space left");
    lab.shell("rm /run/mnt/filler; raidsweep run sweep.yaml --out /run/mnt/out").ok();
    assert_eq!(lab.trials("/run/mnt/out"), ["ext2/1", "filesystem=none/1"]);

    let eaten = "{before_trial: head -c 3M /dev/zero >/run/mnt/filler}";
    lab.shell("rm -r /run/mnt/out").ok();
    lab.write(
        "sweep.yaml",
        format!("devices: {{directory: /run/mnt}}\nhooks: {eaten}\n{}", BRIEF.replace("1M", "2M")),
    );
    lab.run("run sweep.yaml").exits(1, "the data does not fit");
    assert_eq!(lab.shell("ls -A /run/mnt; umount /run/mnt").ok(), "filler\n");
}
