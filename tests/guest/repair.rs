//! The workloads `rebuild` and `scrub`, and btrfs without a disk.

use itertools::Itertools;
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::{
    harness::{assert_has, has_flag, number, text, wait_until},
    lab::Lab,
};

const ALL: &str = "workloads: [
    rebuild, scrub, {name: busy, use: rebuild, beside: reads}, {name: reads, pattern: random, read: 90%, size: 2M}]";

fn order(trial: &Value) -> String {
    trial["measurements"].as_array().unwrap().iter().map(|one| text(&one["workload"])).join(" ")
}

fn is_rebuild_measured(lab: &Lab) -> Vec<bool> {
    let report = lab.json("report results/sweep");
    let entries = report["verdicts"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|one| one["ranking"].as_array().unwrap());
    entries.map(|entry| entry["outlook"]["rebuild_is_measured"] == true).sorted().collect()
}

#[test]
fn md_goes_at_its_speed_limit_and_unsynced_parity_spoils_no_file() {
    let lab = Lab::new();
    // Random data on the members is the worst parity that an array could be assumed to have.
    lab.sweep(
        4,
        &format!(
            "matrix: {{level: [raid5, raid10, raid0], filesystem: ext4, member_size: 32M, precondition: {{raid5: fill}}, stripe_cache_size: {{raid5: 300}}}}
            hooks: {{after_mount: 'f=/sys/block/${{RAIDSWEEP_ARRAY#/dev/}}/md; test ! -e $f/sync_action || {{ echo 4000 >$f/sync_speed_min; echo 4000 >$f/sync_speed_max; }}'}}
            benchmark: {{size: 2M, duration: 2s, repeats: 1, {ALL}}}"
        ),
    );
    let orders = lab.measure().iter().map(order).sorted().collect_vec();
    assert_eq!(orders, ["reads", "reads scrub rebuild busy", "reads scrub rebuild busy"]);
    assert_eq!(is_rebuild_measured(&lab), [false, true, true]);
    for row in lab.rows("results/sweep").iter().filter(|row| row["workload"] == "rebuild") {
        assert!(number(&row["bytes_per_s"]) < 2.0 * 4096e3, "{row}");
        assert!(
            number(&row["disk_written_bytes"])
                > 0.5 * number(&row["bytes_per_s"]) * number(&row["seconds"]),
            "{row}"
        );
        assert!(!has_flag(row, "syncing"), "{row}");
    }
    assert_eq!(lab.json("report results/sweep")["goal"].as_array().unwrap().len(), 1);
}

/// The guest's disks are too quick for any slope to be seen, so each request is delayed.
const SLOW: &str = "hooks: {after_mount: 'for name in $(dmsetup ls --target linear | grep ^rs | cut -f1); do dmsetup table $name | sed \"s/linear \\(.*\\)/delay \\1 100 \\1 30/\" | dmsetup load $name; dmsetup suspend --nolockfs $name; dmsetup resume $name; done'}";

#[test]
fn zfs_rebuilds_and_scrubs_what_it_holds() {
    let lab = Lab::new();
    lab.sweep(
        4,
        &format!(
            "matrix: {{level: raid5, filesystem: zfs}}
            {SLOW}
            benchmark: {{size: 64M, duration: 1s, repeats: 1, {ALL}}}"
        ),
    );
    assert!(lab.measure().iter().all(|trial| order(trial) == "reads scrub rebuild busy"));
    for row in lab.rows("results/sweep").iter().filter(|row| row["workload"] != "reads") {
        assert!(!has_flag(row, "too_short") && !has_flag(row, "busy"), "{row}");
        let moved =
            if row["workload"] == "scrub" { "disk_read_bytes" } else { "disk_written_bytes" };
        assert!(
            number(&row[moved]) > 0.5 * number(&row["bytes_per_s"]) * number(&row["seconds"]),
            "{row}"
        );
    }
    assert_eq!(is_rebuild_measured(&lab), [true]);
    assert_has(&lab.run("report results/sweep").ok(), "Rebuilds and scrubs of whole disks");
    lab.assert_no_pool_labels();
}

#[test]
fn degraded_btrfs_keeps_its_data_in_chunks_that_lack_a_disk() {
    let lab = Lab::new();
    lab.sweep(
        4,
        "matrix: {level: raid10, filesystem: btrfs, raid_by: filesystem, state: degraded}
        benchmark: {size: 32M, duration: 10ms, files: 64, repeats: 1, workloads: [block_read, seq_stat,
          {command: 'btrfs filesystem usage $RAIDSWEEP_MOUNT'}]}",
    );
    lab.measure();
    let usage = lab.read("results/sweep/programs.log");
    let data =
        usage.split("\n\n").filter(|part| part.trim_start().starts_with("Data,")).collect_vec();
    let sizes = data
        .concat()
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().last().unwrap().to_owned())
        .collect_vec();
    assert!(data.len() == 1 && sizes.len() == 4 && sizes.iter().all_equal(), "{usage}");
    assert_has(data[0], "missing");
}

#[test]
fn a_rebuild_that_btrfs_gives_up_for_lack_of_space_says_so() {
    let lab = Lab::new();
    lab.sweep(
        3,
        "matrix: {level: raid1, filesystem: btrfs, raid_by: filesystem}
        benchmark: {size: 104M, duration: 2s, repeats: 1, workloads: [rebuild]}",
    );
    let measured = &lab.measure()[0]["measurements"][0];
    let has_given_up = measured.to_string().contains("btrfs gave the rebuild up");
    // Linux 6.1 needs no such space. It finishes, and its own work must not pass for another's.
    if lab.shell("uname -r").ok().starts_with("6.1.") {
        assert!(!has_given_up && number(&measured["disk_written_bytes"]) > 50e6, "{measured}");
        return assert!(!measured["flags"].to_string().contains("busy"), "{measured}");
    }
    assert!(has_given_up, "{measured}");
    assert_eq!(is_rebuild_measured(&lab), [false]);
}

#[test]
fn a_kill_in_mid_rebuild_of_btrfs_is_cleaned() {
    let lab = Lab::new();
    lab.sweep(
        4,
        &format!(
            "matrix: {{level: raid1, filesystem: btrfs, raid_by: filesystem}}
            {}
            benchmark: {{size: 8M, duration: 1m, repeats: 1, workloads: [rebuild]}}",
            SLOW.replace("\\1 30/", "\\1 500/")
        ),
    );
    lab.shell("rm -rf results").ok();
    let run = lab.start("run sweep.yaml");
    wait_until(|| {
        lab.shell("grep -s replace /sys/fs/btrfs/*/exclusive_operation").status == Some(0)
    });
    run.signal(Signal::SIGKILL).wait();
    lab.run("clean").ok();
}

#[test]
fn a_process_that_ends_during_a_rebuild_is_not_blamed_for_what_it_read_before() {
    let lab = Lab::new();
    lab.sweep(
        2,
        "matrix: {level: raid1, filesystem: ext4, member_size: 64M}
        hooks: {after_mount: 'echo 4000 >/sys/block/${RAIDSWEEP_ARRAY#/dev/}/md/sync_speed_max'}
        benchmark: {duration: 6s, repeats: 1, workloads: [rebuild]}",
    );
    // The child stands for a worker of udev, which ends some seconds after it has probed a disk.
    lab.shell(
        "{ { dd if=/dev/vdh of=/dev/null bs=1M count=16 iflag=direct; touch has-read
        until grep -q recovery /proc/mdstat; do sleep 1; done; sleep 2; } & wait
        touch has-ended; sleep 10; } >/dev/null 2>&1 &",
    )
    .ok();
    wait_until(|| lab.path("has-read").exists());
    lab.measure();
    let row = &lab.rows("results/sweep")[0];
    assert!(lab.path("has-ended").exists());
    assert!(!row["notes"].to_string().contains("the disks were busy"), "{row}");
}
