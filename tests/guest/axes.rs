//! Every axis, on the real thing. What a trial records has been read back from the kernel.

use itertools::Itertools;

use crate::{
    harness::{assert_has, has_flag, number, text},
    lab::{BRIEF, Lab, in_force},
};

#[test]
fn every_filesystem_runs_every_kind_of_workload() {
    let lab = Lab::new();
    lab.sweep(
        6,
        "matrix: {level: raid6, chunk: 16K, filesystem: [ext2, ext3, ext4, xfs, reiserfs, jfs, btrfs, f2fs, none]}
        benchmark: {size: 2M, duration: 10ms, files: 200, repeats: 1, workloads: [block_write, block_read, seq_stat]}",
    );
    let striped = in_force(&lab.measure(), &["stripe_unit", "stripe_width"]);
    let striped = striped.iter().filter(|line| !line.ends_with('-')).collect_vec();
    assert_eq!(striped, ["ext2: 16K 64K", "ext3: 16K 64K", "ext4: 16K 64K", "xfs: 16K 64K"]);
    let rows = lab.rows("results/sweep");
    assert_eq!(rows.len(), 8 * 3 + 2);
    for row in rows {
        assert!(number(&row["ops_per_s"]) > 0.0, "{row}");
        assert!(!has_flag(&row, "cached") && !has_flag(&row, "unchecked"), "{row}");
    }
}

#[test]
fn levels_and_layouts_have_the_stripe_width_that_the_kernel_reports() {
    let lab = Lab::new();
    lab.sweep(
        5,
        &format!(
            "matrix: {{level: [raid0, raid1, raid4, raid5, raid10], chunk: 64K, filesystem: ext4, member_size: 16M, \
             layout: {{raid5: ra, raid10: [n2, f2, o2]}}}}
            include: [{{level: raid10, members: 4}}]\n{BRIEF}"
        ),
    );
    assert_eq!(
        in_force(&lab.measure(), &["optimal_io_size", "stripe_width"]),
        [
            "raid0 members=5: 327680 320K",
            "raid1 members=5: 0 0K",
            "raid10 members=4 n2: 131072 128K",
            "raid10 members=5 f2: 327680 320K",
            "raid10 members=5 n2: 327680 320K",
            "raid10 members=5 o2: 327680 320K",
            "raid4 members=5: 262144 256K",
            "raid5 members=5 right-asymmetric: 262144 256K",
        ]
    );
}

#[test]
fn stride_and_options_reach_the_filesystem() {
    let lab = Lab::new();
    lab.sweep(
        5,
        &format!(
            "matrix: {{level: raid5, chunk: 64K, filesystem: [ext4, xfs], stride: [none, 8], \
             mount_options: {{ext4: 'noatime,data=writeback', xfs: swalloc}}, mkfs_options: {{ext4: -m 0 -E resize=1000000}}}}\n{BRIEF}"
        ),
    );
    let trials = lab.measure();
    assert_eq!(
        in_force(&trials, &["stripe_unit", "stripe_width"])
            .iter()
            .map(|line| line.rsplit(": ").next().unwrap())
            .collect_vec(),
        ["32K 128K", "0K 0K", "32K 128K", "0K 0K"]
    );
    let options = in_force(&trials, &["mount_options"]);
    assert_has(&options[0], "data=writeback");
    assert_has(&options[3], "swalloc");
}

#[test]
fn tunables_are_set_and_put_back() {
    let lab = Lab::new();
    lab.sweep(
        3,
        &format!(
            "matrix: {{level: raid5, bitmap: [internal, ppl], filesystem: btrfs, stripe_cache_size: 512, \
             group_thread_cnt: 2, read_ahead: 1M, nr_requests: 32, scheduler: kyber, write_cache: off}}
            include: [{{filesystem: ext2, scheduler: bfq, write_cache: on}}]\n{BRIEF}"
        ),
    );
    let keys = [
        "consistency_policy",
        "stripe_cache_size",
        "group_thread_cnt",
        "read_ahead_kb",
        "nr_requests",
        "scheduler",
        "cache_type",
    ];
    assert_eq!(
        in_force(&lab.measure(), &keys),
        [
            "bitmap=internal bfq write_cache=on ext2: bitmap 512 2 1024 32 bfq write back",
            "bitmap=internal kyber write_cache=off btrfs: bitmap 512 2 1024 32 kyber write through",
            "bitmap=ppl kyber write_cache=off btrfs: ppl 512 2 1024 32 kyber write through",
        ]
    );
}

#[test]
fn lvm_goes_on_a_disk_on_an_array_and_across_disks() {
    let lab = Lab::new();
    lab.sweep(
        2,
        &format!(
            "matrix: {{level: [none, raid1], lvm: {{none: [linear, striped], raid1: linear}}, chunk: 128K, filesystem: ext4}}\n{BRIEF}"
        ),
    );
    let widths = in_force(&lab.measure(), &["stripe_width"]);
    assert_eq!(
        widths.iter().map(|line| line.rsplit(' ').next().unwrap()).collect_vec(),
        ["0K", "256K", "0K"]
    );
}

#[test]
fn a_degraded_and_a_rebuilding_array_each_get_a_verdict() {
    let lab = Lab::new();
    // Slow enough for the rebuild to outlast the workload.
    lab.shell("echo 2000 >/proc/sys/dev/raid/speed_limit_max").ok();
    lab.sweep(
        3,
        "matrix: {level: raid5, chunk: 64K, filesystem: ext4, member_size: 32M, sync: wait, sync_speed_min: 1500, state: [healthy, degraded, rebuilding]}
        benchmark: {size: 24M, duration: 1s, repeats: 1, workloads: [{name: reads, pattern: random, read: 100%}]}",
    );
    lab.measure();
    lab.shell("echo 200000 >/proc/sys/dev/raid/speed_limit_max").ok();
    for row in lab.rows("results/sweep") {
        let rebuilding = row["state"] == "rebuilding";
        assert!(!has_flag(&row, "syncing"), "{row}");
        assert_eq!(
            row["rebuild_bytes_per_s"].as_f64().is_some_and(|rate| rate > 0.0),
            rebuilding,
            "{row}"
        );
        // Nothing is read from a member that is missing, and its share comes from parity.
        let from_parity = number(&row["parity_read_bytes"]) > 0.1 * number(&row["disk_read_bytes"]);
        assert_eq!(from_parity, row["state"] != "healthy", "{row}");
    }
    assert_eq!(lab.json("report results/sweep")["verdicts"].as_array().unwrap().len(), 3);
}

#[test]
fn a_rebuild_that_ends_too_soon_fails_the_trial() {
    let lab = Lab::new();
    lab.sweep(
        2,
        "matrix: {level: raid1, filesystem: none, member_size: 8M, state: rebuilding, sync_speed_min: 1000000}
        benchmark: {size: 1M, duration: 3s, repeats: 1, workloads: [seeks]}",
    );
    lab.run("run sweep.yaml").exits(1, "the rebuild ended before the measurement did");
}

#[test]
fn a_zone_keeps_the_trial_to_its_tracks() {
    let lab = Lab::new();
    // Which eighths of the disk hold anything. The marks are outside them.
    let written = |matrix: &str| {
        lab.shell("blkdiscard -f /dev/vdg; raidsweep claim --yes /dev/vdg").ok();
        lab.sweep_on("/dev/vdg", &format!("matrix: {{{matrix}}}\n{}", BRIEF.replace("1M", "10M")));
        lab.measure();
        let disk = std::fs::read("/dev/vdg").unwrap();
        let interior = &disk[1 << 20..disk.len() - (1 << 20)];
        let zeros = vec![0; interior.len() / 8];
        interior
            .chunks(zeros.len())
            .map(|eighth| if *eighth == *zeros { '.' } else { 'x' })
            .join("")
    };
    assert_eq!(written("zone: outer, member_size: 19M, filesystem: ext2"), "x.......");
    assert_eq!(written("zone: inner, filesystem: none, precondition: fill"), ".......x");
    assert_eq!(written("zone: all, filesystem: none"), "xxxxxxxx");
    lab.run("release /dev/vdg").ok();

    lab.sweep(
        3,
        &format!("matrix: {{level: raid5, zone: all, member_size: 12M, state: degraded, filesystem: ext2}}\n{BRIEF}"),
    );
    assert_eq!(in_force(&lab.measure(), &["degraded"]), ["raid5 512K ext2: 1"]);
}

#[test]
fn preconditioning_fills_and_discards() {
    let lab = Lab::new();
    let is_blank = || lab.shell("cmp -i 100M -n 1M /dev/vda /dev/zero").status == Some(0);
    for (treatment, blank) in [("fill", false), ("discard", true)] {
        lab.sweep(1, &format!("matrix: {{filesystem: none, precondition: {treatment}}}\n{BRIEF}"));
        lab.measure();
        assert_eq!(is_blank(), blank, "{treatment}");
    }
}

#[test]
fn loop_devices_come_and_go_and_cannot_switch_a_cache() {
    let lab = Lab::new();
    let matrix = "matrix: {level: raid0, filesystem: ext4, write_cache: [default, off]}";
    lab.write(
        "sweep.yaml",
        format!("devices: {{loop: {{count: 2, size: 32M}}}}\n{matrix}\n{BRIEF}"),
    );
    lab.measure();
    let [measured, skipped] = &lab.rows("results/sweep")[..] else { panic!("not two rows") };
    assert!(has_flag(measured, "emulated"));
    assert_has(text(&skipped["reason"]), "no write cache that Linux can switch");
}

#[test]
fn under_zone_all_a_sync_costs_the_disk_no_more_flushes_than_on_the_outer_tracks() {
    let lab = Lab::new();
    let flushes = "awk \"{ print \\$16 }\" /sys/block/vda/stat";
    lab.write("count", format!("before=$({flushes}); dd if=/dev/zero of=log bs=4k count=20 oflag=dsync; echo flushes $(($({flushes}) - before))"));
    lab.sweep(
        1,
        &format!(
            "matrix: {{filesystem: ext4, zone: [outer, all], member_size: 128M}}
            benchmark: {{size: 1M, repeats: 1, workloads: [{{command: sh {}, metric: 'flushes (.*)'}}]}}",
            lab.path("count").display()
        ),
    );
    lab.measure();
    let rows = lab.rows("results/sweep");
    let [one, other] = [0, 1].map(|place| rows[place]["ops_per_s"].as_f64().unwrap());
    assert!(one >= 20.0 && (one / other - 1.0).abs() < 0.15, "{rows:?}");
}
