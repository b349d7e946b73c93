//! ZFS volumes, thin volumes and dRAID.

use itertools::Itertools;
use nix::sys::signal::Signal;

use crate::{
    harness::{assert_has, has_flag, number, text, wait_until},
    lab::{BRIEF, Lab, in_force, with_udev},
};

const ZVOL: &str = "level: raid5, members: 3, filesystem: zvol";
const THIN: &str = "level: raid5, members: 4, chunk: 64K, lvm: thin, filesystem: none";
const DRAID: &str = "level: draid1, data_disks: 2, filesystem: zfs";

#[test]
fn volumes_and_files_are_ranked_together_and_all_are_read_from_the_disks() {
    let lab = Lab::new();
    lab.sweep(
        4,
        "matrix: {level: raid5, filesystem: [zvol, zfs, none, ext4], lvm: {none: thin, ext4: thin}, chunk: 64K}
        benchmark: {size: 8M, duration: 300ms, repeats: 1, workloads: [{use: block_read, block: 1M},
            {use: block_write, block: 1M}, {pattern: random, read: 70%, block: 16K, depth: 4}]}",
    );
    let trials = lab.measure();
    assert_eq!(
        in_force(&trials, &["zfs:volblocksize", "discard_granularity"])
            .iter()
            .map(|line| line.split_once(": ").unwrap().1)
            .sorted()
            .collect_vec(),
        ["- -", "- 196608", "- 196608", "16384 -"]
    );
    for row in lab.rows("results/sweep") {
        assert!(!has_flag(&row, "cached") && !has_flag(&row, "unchecked"), "{row}");
        let side =
            if row["workload"] == "block_write" { "disk_written_bytes" } else { "disk_read_bytes" };
        assert!(row["workload"] == "random" || number(&row[side]) >= 8e6, "{row}");
    }
    let ranking = &lab.json("report results/sweep")["verdicts"][0]["ranking"];
    assert_eq!(ranking.as_array().unwrap().iter().filter(|one| !one["score"].is_null()).count(), 4);
    lab.assert_no_pool_labels();
}

#[test]
fn a_thin_volumes_whole_chunks_are_written_without_parity_reads() {
    let lab = Lab::new();
    let whole_stripes = "{pattern: random, read: 0%, block: 192K}";
    lab.sweep(4, &format!("matrix: {{{THIN}}}\nbenchmark: {{size: 6M, duration: 1s, repeats: 1, workloads: [{whole_stripes}]}}"));
    lab.measure();
    let row = &lab.rows("results/sweep")[0];
    assert!(number(&row["disk_read_bytes"]) < 0.1 * number(&row["disk_written_bytes"]), "{row}");
}

#[test]
fn a_thin_volume_is_as_large_as_its_pool_where_a_zone_takes_a_part_of_the_disk() {
    let lab = Lab::new();
    lab.shell("truncate -s 8G large; losetup /dev/loop7 large; raidsweep claim --yes /dev/loop7")
        .ok();
    let hook = "hooks: {after_mount: lvs --noheadings --units=k --options=lv_size >sizes}";
    lab.sweep_on(
        "/dev/loop7",
        &format!("matrix: {{lvm: thin, zone: all, filesystem: ext4}}\n{hook}\n{BRIEF}"),
    );
    lab.measure();
    lab.shell("raidsweep release /dev/loop7; losetup --detach /dev/loop7").ok();
    let sizes = lab.read("sizes");
    let (volume, pool) = sizes.split_whitespace().collect_tuple().unwrap();
    assert_eq!(volume, pool);
}

/// A device that goes away under udev's probe logs an I/O error, like a disk that fails.
#[test]
fn a_zvols_device_is_made_only_once_and_hides_partitions() {
    with_udev(|lab| {
        lab.shell(
            r#"mkdir -p /run/udev/rules.d; : >events
            echo "KERNEL==\"zd*\", ACTION==\"add\", RUN+=\"/bin/sh $PWD/note\"" >/run/udev/rules.d/note.rules
            echo "cat /sys/\$DEVPATH/range >>$PWD/events" >note; udevadm control --reload"#,
        )
        .ok();
        lab.sweep(3, &format!("matrix: {{{ZVOL}}}\n{BRIEF}"));
        lab.measure();
        // A line for each device, whose range of one minor number leaves none for partitions.
        assert_eq!(lab.shell("udevadm settle; cat events").ok(), "1\n");
    });
}

#[test]
fn draid_rebuilds_onto_its_spare_again_and_again_with_no_scrub_between() {
    let lab = Lab::new();
    let watch = "while sleep 0.2; do zpool status >>seen || true; done >/dev/null 2>&1 &";
    lab.sweep(
        6,
        &format!(
            "matrix: {{{DRAID}}}
            hooks: {{before_trial: ': >seen; {watch}'}}
            benchmark: {{size: 24M, duration: 100ms, repeats: 1, workloads: [scrub, rebuild, {{name: again, use: rebuild}}]}}"
        ),
    );
    lab.measure();
    let rows = lab.rows("results/sweep");
    assert_eq!(
        rows.iter().map(|row| text(&row["workload"])).collect_vec(),
        ["scrub", "rebuild", "again"]
    );
    // The scrub that ZFS starts after the first rebuild is stopped before the second.
    let log = lab.read("results/sweep/run.log");
    let between = log.split("zpool replace -s").collect_vec();
    assert_eq!(between.len(), 3, "{log}");
    assert_has(between[1], "zpool scrub -s");
    assert_has(&lab.read("seen"), "draid1-0-0 INUSE");
    lab.assert_no_pool_labels();
}

#[test]
fn clean_undoes_a_kill_of_each_under_udev() {
    with_udev(|lab| {
        for matrix in [ZVOL, THIN, DRAID] {
            lab.sweep(6, &format!("matrix: {{{matrix}}}\nbenchmark: {{size: 1M, duration: 5m, workloads: [seeks]}}"));
            let running = lab.start("run sweep.yaml");
            wait_until(|| lab.shell("pgrep --full 'exe worker$'").status == Some(0));
            running.signal(Signal::SIGKILL).wait();
            lab.run("clean").exits(0, "Cleaned up after 1 killed run");
            lab.shell(
                "udevadm trigger --action=add --subsystem-match=block --settle; rm -r results",
            )
            .ok();
            lab.assert_as_before();
            lab.assert_no_pool_labels();
        }
    });
}

#[test]
fn a_leftover_zvol_that_someone_put_to_use_is_left_alone() {
    let lab = Lab::new();
    lab.sweep(3, &format!("matrix: {{{ZVOL}}}\nhooks: {{after_mount: 'kill -9 $PPID'}}\n{BRIEF}"));
    assert_eq!(lab.run("run sweep.yaml").status, None);
    lab.shell("mkfs.ext4 -q -L theirs /dev/zd0").ok();
    lab.run("clean").exits(3, "which raidsweep did not make");
    lab.shell("wipefs -a /dev/zd0; raidsweep clean").ok();
}
