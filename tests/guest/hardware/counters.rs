//! What the counters show on real kinds of disk, and what they cannot show.

use itertools::Itertools;
use serde_json::Value;

use super::machine::Machine;
use crate::harness::{assert_has, has_flag, number, text};

const WRITE_AND_READ: &str =
    "benchmark: {size: 2M, duration: 10ms, repeats: 1, workloads: [block_write, block_read]}";

fn rows(machine: &Machine, disks: &str, sweep: &str) -> Vec<Value> {
    machine.sweep_on(disks, sweep);
    machine.measure();
    machine.rows("results/sweep")
}

#[test]
fn nvme_with_two_paths_is_counted_on_them() {
    let machine = Machine::new();
    let disks = machine.claim(&["dual1", "dual2", "dual3"]);
    let matrix = "matrix: {level: [none, raid5], filesystem: none}";
    let rows = rows(&machine, &disks, &format!("{matrix}\n{WRITE_AND_READ}"));
    assert_eq!(rows.len(), 4);
    for row in rows {
        assert!(
            !["cached", "unchecked", "unflushed"].iter().any(|flag| has_flag(&row, flag)),
            "{row}"
        );
        let moved = number(&row["disk_read_bytes"]) + number(&row["disk_written_bytes"]);
        assert!(moved >= f64::from(2 << 20), "{row}");
    }
}

#[test]
fn without_counters_a_figure_is_checked_lower_down_or_unchecked() {
    let machine = Machine::new();
    let disks = machine.blank(&["4kn1", "4kn2"]).join(" ");
    machine
        .shell(&format!(
            "mdadm --create /dev/md9 --run --level=0 --raid-devices=2 {disks}
            mkfs.ext4 -qF -O ^has_journal,^metadata_csum /dev/md9 16M; mkdir mnt; mount /dev/md9 mnt
            echo 0 >/sys/block/md9/queue/iostats"
        ))
        .ok();
    let bench =
        || machine.json("bench mnt --size 2M --duration 10ms --workload block_read")[0].take();
    let switch = |on| std::fs::write(machine.sysfs("4kn1").join("queue/iostats"), on).unwrap();
    let below = bench();
    switch("0");
    let nowhere = bench();
    switch("1");
    machine.shell("umount mnt; mdadm --stop /dev/md9").ok();
    assert!(!has_flag(&below, "cached") && !has_flag(&below, "unchecked"), "{below}");
    assert!(number(&below["disk_read_bytes"]) >= f64::from(2 << 20));
    assert!(!has_flag(&nowhere, "cached") && has_flag(&nowhere, "unchecked"), "{nowhere}");
    assert_eq!(nowhere["disk_read_bytes"], Value::Null);
}

#[test]
fn an_error_on_a_path_belongs_to_the_member() {
    let machine = Machine::new();
    let disk = machine.claim(&["dual4"]);
    let write = "benchmark: {size: 12M, duration: 10ms, repeats: 1, workloads: [{use: block_write, direct: true, block: 1M}]}";
    machine.sweep_on(&disk, &format!("matrix: {{filesystem: none}}\n{write}"));
    let ran = machine.run("run sweep.yaml").exits(1, "failed during the trial: the kernel logged");
    assert_has(&ran.stderr, &disk);
}

#[test]
fn a_sync_that_flushes_no_cache_is_unflushed_and_cannot_win() {
    let machine = Machine::new();
    let commits = "benchmark: {size: 1M, duration: 100ms, repeats: 1, workloads: [{name: commit, pattern: random, read: 0%, fsync: each}]}";
    let ext4 = "filesystem: ext4, member_size: 16M, mount_options: [barrier, nobarrier]";
    let unflushed = |rows: Vec<Value>| {
        let flagged = rows.iter().filter(|row| has_flag(row, "unflushed"));
        flagged.map(|row| text(&row["label"]).to_owned()).collect_vec()
    };
    // NVMe forces each such write through its cache, and so needs no flush during the timing.
    let nvme = machine.claim(&["nvme1"]);
    assert_eq!(
        unflushed(rows(&machine, &nvme, &format!("matrix: {{{ext4}}}\n{commits}"))),
        ["nobarrier"]
    );
    let report = machine.run("report results/sweep").ok();
    assert_has(&report, "nobarrier it can lose data at a power cut");
    assert_eq!(machine.json("report results/sweep")["decision"]["label"], "barrier");

    let scsi = machine.claim(&["512e1"]);
    let matrix = "matrix: {filesystem: jfs, member_size: 32M, write_cache: [on, off]}";
    let both = commits.replace("each}", "each}, {name: bulk, pattern: random, read: 0%}");
    machine.sweep_on(&scsi, &format!("{matrix}\n{both}"));
    machine.measure();
    for row in machine.rows("results/sweep") {
        let (is_cached, commits) = (row["write_cache"] == "on", row["workload"] == "commit");
        assert_eq!(has_flag(&row, "unflushed"), is_cached && commits, "{row}");
        assert_eq!(row["notes"].is_string(), is_cached && !commits, "{row}");
    }
}

#[test]
fn a_slow_member_is_named() {
    let machine = Machine::new();
    let disks = machine.claim(&["512e1", "slow1", "512e2"]);
    let sweep = "matrix: {level: raid1, filesystem: none, member_size: 16M}
        benchmark: {size: 4M, duration: 2s, repeats: 1, workloads: [{pattern: sequential, read: 0%, block: 128K, direct: true}]}";
    let row = &rows(&machine, &disks, sweep)[0];
    assert!(has_flag(row, "slow_member"), "{row}\n{}", machine.shell("cat /proc/diskstats").ok());
    let named = format!("{} (slow1) was much slower", machine.node("slow1"));
    assert_has(text(&row["notes"]), &named);
    assert_has(&machine.run("report results/sweep").ok(), &named);

    let alike = machine.claim(&["slow1", "slow2"]);
    assert!(!has_flag(&rows(&machine, &alike, sweep)[0], "slow_member"));
}
