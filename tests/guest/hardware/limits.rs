//! What `plan` knows that these disks allow.

use itertools::Itertools;
use serde_json::Value;

use super::machine::Machine;
use crate::{
    harness::{assert_has, number, text},
    lab::BRIEF,
};

fn plan(machine: &Machine, names: &[&str], sweep: &str) -> Value {
    machine.sweep_on(&names.iter().map(|name| machine.node(name)).join(", "), sweep);
    serde_json::from_str(&machine.run("plan sweep.yaml --format json").stdout).unwrap()
}

/// The skipped configurations' values of these axes. Each reason must have `words`.
#[track_caller]
fn skipped(plan: &Value, axes: &[&str], words: &str) -> Vec<String> {
    let values = |skip: &Value| {
        assert_has(text(&skip["reason"]), words);
        axes.iter().map(|axis| text(&skip["configuration"][axis])).join(" ")
    };
    plan["skipped"].as_array().unwrap().iter().map(values).sorted().collect()
}

#[test]
fn filesystems_that_end_at_16t_are_skipped_beyond_it() {
    let machine = Machine::new();
    let all = "filesystem: [ext2, ext3, ext4, xfs, jfs, reiserfs, f2fs, btrfs]";
    let plan = plan(
        &machine,
        &["huge1", "huge2", "huge3"],
        &format!("matrix: {{level: [raid1, raid5], {all}}}"),
    );
    assert_eq!(
        skipped(&plan, &["level", "filesystem"], "is limited to 16T"),
        ["raid5 ext2", "raid5 ext3", "raid5 f2fs", "raid5 reiserfs"]
    );
}

#[test]
fn the_estimate_grows_with_the_disk_and_ssds_are_told_their_wear() {
    let machine = Machine::new();
    let hours = |disks, matrix| {
        let plan = plan(&machine, disks, &format!("matrix: {{level: raid1, {matrix}}}\n{BRIEF}"));
        assert_eq!(plan["ssd_written_bytes"], Value::Null);
        number(&plan["estimated_seconds"]) / 3600.0
    };
    assert!(hours(&["huge1", "huge2"], "filesystem: xfs") < 0.1);
    assert!(hours(&["huge1", "huge2"], "filesystem: ext3, zone: any") > 0.1);
    assert!(hours(&["huge1", "huge2"], "filesystem: xfs, sync: wait, zone: any") > 20.0);
    // The default zone maps only a small part of each.
    assert!(hours(&["huge1", "huge2"], "filesystem: ext3, sync: wait") < 0.1);
    let sweep = "matrix: {level: raid1, filesystem: none, precondition: fill}
        benchmark: {size: 1M, repeats: 10, workloads: [block_read]}";
    let written = number(&plan(&machine, &["nvme1", "nvme2"], sweep)["ssd_written_bytes"]);
    assert_eq!((written / f64::from(400 << 20)).round(), 10.0);
    assert_has(&machine.run("plan sweep.yaml").ok(), "to each SSD");
}

#[test]
fn what_the_sectors_forbid_is_skipped() {
    let machine = Machine::new();
    let blocks = "matrix: {filesystem: ext4, mkfs_options: [-b 1024, -b 4096, -b 16384]}";
    let on = |disk| skipped(&plan(&machine, &[disk], blocks), &["mkfs_options"], "blocks of");
    assert_eq!(on("4kn1"), ["-b 1024", "-b 16384"]);
    assert_eq!(on("512e1"), ["-b 16384"]);

    let small = "matrix: {filesystem: none}
        benchmark: {workloads: [{pattern: random, read: 50%, block: [4K, 512B]}]}";
    assert_eq!(
        skipped(&plan(&machine, &["4kn1"], small), &["filesystem"], "sectors of 4K"),
        ["none"]
    );
    assert_eq!(skipped(&plan(&machine, &["512e1"], small), &[], ""), [""; 0]);

    let mixed =
        "matrix: {level: [none, raid1], lvm: {none: striped, raid1: linear}, filesystem: none}";
    let plan = plan(&machine, &["4kn1", "512e1"], &format!("{mixed}\n{BRIEF}"));
    assert_eq!(skipped(&plan, &["lvm"], "cannot mix sector sizes"), ["striped"]);
}

#[test]
fn every_filesystem_works_on_sectors_of_4k() {
    let machine = Machine::new();
    let matrix = "matrix: {filesystem: [ext3, xfs, jfs, reiserfs, f2fs, btrfs], member_size: 320M}";
    machine.sweep_on(&machine.claim(&["4kn1"]), &format!("{matrix}\n{BRIEF}"));
    assert_eq!(machine.measure().len(), 6);
}

#[test]
fn a_queue_length_that_cannot_be_set_is_skipped() {
    let machine = Machine::new();
    let queues = |lengths| {
        format!(
            "matrix: {{filesystem: none, scheduler: [none, mq-deadline], nr_requests: {lengths}}}\n{BRIEF}"
        )
    };
    let axes = ["scheduler", "nr_requests"];
    let shared = plan(&machine, &["512e1"], &queues("16"));
    assert_eq!(skipped(&shared, &axes, "shares with the other disks"), ["none 16"]);
    machine.claim(&["sata1"]);
    let own = plan(&machine, &["sata1"], &queues("[32, 2048]"));
    assert_eq!(skipped(&own, &axes, "the 32 tags"), ["none 2048"]);
    assert_eq!(machine.measure().len(), 3);
}

#[test]
fn a_mirror_on_one_disk_survives_nothing() {
    let machine = Machine::new();
    let disk = machine.blank(&["512e3"]).remove(0);
    machine
        .shell(&format!(
            "printf ',100M\\n,180M\\n' | sfdisk -q {disk}; raidsweep claim --yes {disk}1 {disk}2"
        ))
        .ok();
    let matrix = "matrix: {level: [raid0, raid1], filesystem: none}";
    machine.sweep_on(&format!("{disk}1, {disk}2"), &format!("{matrix}\n{BRIEF}"));
    machine.run("plan sweep.yaml").exits(0, "are partitions of one disk");
    machine.measure();
    let report = machine.json("report results/sweep");
    machine.shell(&format!("sfdisk -q --delete {disk}")).ok();
    let ranking = report["verdicts"][0]["ranking"].as_array().unwrap();
    assert_eq!(
        ranking.iter().map(|one| &one["redundancy"]["failures_survived"]).collect_vec(),
        [0, 0]
    );
}
