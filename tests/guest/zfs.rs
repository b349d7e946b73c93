//! ZFS pools: true numbers, and nothing left behind.

use itertools::Itertools;
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::{
    harness::{assert_has, has_flag, number, text, wait_until},
    lab::{BRIEF, Lab, in_force, is_measuring},
};

/// A pool of someone else's, which must see no write and no export.
fn beside_another_pool(test: impl FnOnce(&Lab)) {
    let lab = Lab::new();
    lab.shell(
        "modprobe zfs; echo ,150M | sfdisk -q /dev/vdh
        ZFS_VDEV_DEVID_OPT_OUT=YES zpool create -m none theirs /dev/vdh1; zpool export theirs
        zpool import -o readonly=on -d /dev/vdh1 theirs",
    )
    .ok();
    let look = || {
        lab.shell("awk '{ print $7 }' /sys/block/vdh/stat; zpool list -Ho name,health,load_guid")
            .ok()
    };
    let before = look();
    test(&lab);
    assert_eq!(look(), before);
    lab.shell("zpool export theirs; wipefs -qaf /dev/vdh; blockdev --rereadpt /dev/vdh").ok();
}

#[test]
fn each_level_is_read_from_its_disks_and_offers_the_space_that_was_promised() {
    beside_another_pool(|lab| {
        // Of a whole disk, zpool would take as much as this `member_size`.
        lab.sweep(
            6,
            "matrix: {filesystem: zfs, level: [raid6, raid10], member_size: 150M, ashift: 12, compression: lz4, mkfs_options: -O atime=off}
            include: [{level: raid5, groups: 2}, {level: raid5, raid_by: md, members: 3, member_size: 48M, recordsize: 16K}]
            hooks: {after_mount: 'zfs list -Hpo avail,used $RAIDSWEEP_MOUNT >>space; test ! -s /etc/zfs/zpool.cache'}
            benchmark: {size: 4M, duration: 200ms, repeats: 1, workloads: [block_read, {pattern: random, read: 100%}]}",
        );
        let trials = lab.measure();
        for line in in_force(&trials, &["zfs:ashift", "zfs:compression", "zfs:atime"]) {
            assert_has(&line, ": 12 lz4 off");
        }
        let report = lab.json("report results/sweep");
        let verdicts = report["verdicts"].as_array().unwrap().iter();
        let ranking = verdicts.flat_map(|one| one["ranking"].as_array().unwrap()).collect_vec();
        let spaces = lab.read("space");
        let is_on_disks = |trial: &Value| trial["configuration"]["raid_by"] == "filesystem";
        for (trial, space) in trials.iter().zip_eq(spaces.lines()).filter(|one| is_on_disks(one.0))
        {
            let entry = ranking
                .iter()
                .find(|entry| entry["configuration"] == trial["configuration"])
                .unwrap();
            let offered: f64 = space.split('\t').map(|bytes| bytes.parse::<f64>().unwrap()).sum();
            assert!((number(&entry["usable"]) / offered - 1.0).abs() < 0.02, "{entry} {offered}");
        }
        for row in lab.rows("results/sweep") {
            let asked = number(&row["bytes_per_s"]) * number(&row["seconds"]);
            assert!(number(&row["disk_read_bytes"]) >= 0.9 * asked, "{row}");
            assert!(!has_flag(&row, "cached") && !has_flag(&row, "unchecked"), "{row}");
        }
        lab.assert_no_pool_labels();
    });
}

#[test]
fn every_kind_of_load_starts_cold_on_a_pool_whose_arc_is_on() {
    let lab = Lab::new();
    lab.write("pages.fio", "[pages]\nrw=randwrite\nbs=8k\nsize=4m\nnumber_ios=20");
    lab.sweep(
        1,
        "matrix: {filesystem: zfs, compression: lz4}
        benchmark: {size: 8M, duration: 300ms, files: 40, repeats: 1, workloads: [small_files,
        {name: db, pattern: random, read: 70%, block: 8K, depth: 2}, {name: job, fio: pages.fio},
        {prepare: [head -c 32M /dev/urandom >file, 'sleep 999 >/dev/null 2>&1 &'],
        command: 'cat file >/dev/null; zfs get -Ho value primarycache $PWD'}]}",
    );
    lab.measure();
    let rows = lab.rows("results/sweep");
    assert!(!rows.iter().any(|row| has_flag(row, "cached")), "{rows:?}");
    let read = |place: usize| number(&rows[place]["disk_read_bytes"]);
    // A write to part of a record reads the rest, unless the file was never written.
    assert!(read(2) > 1e6, "{}", rows[2]);
    // ZFS's buffer for records that were written in parts cannot be emptied. Here it holds 1M.
    assert!(read(3) > 32e6, "{}", rows[3]);
    assert_has(&lab.read("results/sweep/programs.log"), "command <== all");
}

#[test]
fn a_load_beside_another_reads_from_the_disks_in_every_pass() {
    let lab = Lab::new();
    lab.sweep(
        1,
        "matrix: {filesystem: zfs}
        benchmark: {size: 1M, duration: 3s, repeats: 1, workloads: [{use: block_read, block: 256K},
        {name: log, pattern: sequential, read: 0%, block: 128K, direct: true, rate: 5/s, beside: block_read}]}",
    );
    lab.measure();
    let row = &lab.rows("results/sweep")[1];
    assert!(number(&row["disk_read_bytes"]) > 2e6, "{row}");
}

#[test]
fn a_pool_reaches_its_fullness_after_the_churn() {
    let lab = Lab::new();
    lab.sweep(
        1,
        &format!(
            "matrix: {{filesystem: zfs, fullness: 70%, age: aged, member_size: 72M}}
            hooks: {{after_mount: 'test $(find $RAIDSWEEP_MOUNT -type f | wc -l) -gt 20'}}\n{BRIEF}"
        ),
    );
    lab.measure();
    let row = &lab.rows("results/sweep")[0];
    assert!((number(&row["fullness_percent"]) - 70.0).abs() < 2.0, "{row}");
}

#[test]
fn bench_on_a_dataset_sees_the_arc_behind_the_bytes() {
    let lab = Lab::new();
    lab.shell(
        "modprobe zfs; echo ,150M | sfdisk -q /dev/vdg
        ZFS_VDEV_DEVID_OPT_OUT=YES zpool create -o cachefile=none -m /run/tank tank /dev/vdg1",
    )
    .ok();
    let is_cached = || {
        let rows = lab.json(
            "bench /run/tank --size 8M --duration 1s --workload '{pattern: random, read: 100%, warmup: 6s}'",
        );
        assert!(!has_flag(&rows[0], "unchecked"), "{rows}");
        has_flag(&rows[0], "cached")
    };
    assert!(is_cached());
    lab.shell("zfs set primarycache=metadata tank").ok();
    assert!(!is_cached());

    lab.run("claim --yes --erase scratch7 /dev/vdg")
        .exits(3, "a member of the imported ZFS pool tank");
    assert_has(&lab.run("disks").ok(), "imported ZFS pool tank");
    lab.shell("zpool export tank").ok();
    lab.run("claim --yes /dev/vdg1").exits(3, "zfs_member \"tank\"");
    lab.run("claim --yes /dev/vdg").exits(3, "/dev/vdg");
    lab.shell("wipefs -qaf /dev/vdg; blockdev --rereadpt /dev/vdg").ok();
}

#[test]
fn a_pool_is_measured_degraded_and_while_it_resilvers() {
    let lab = Lab::new();
    // These disks are so quick that the resilver would be over first.
    let suspend = |value| {
        lab.shell(&format!(
            "modprobe zfs; echo {value} >/sys/module/zfs/parameters/zfs_scan_suspend_progress"
        ))
        .ok()
    };
    suspend(1);
    lab.sweep(
        3,
        "matrix: {filesystem: zfs, level: raid5, member_size: 72M, state: [degraded, rebuilding]}
        benchmark: {size: 4M, duration: 200ms, repeats: 1, workloads: [{pattern: random, read: 100%}]}",
    );
    lab.measure();
    suspend(0);
    for row in lab.rows("results/sweep") {
        let resilvers = row["state"] == "rebuilding";
        assert!(!has_flag(&row, "syncing") && !has_flag(&row, "degraded"), "{row}");
        assert_eq!(row["rebuild_bytes_per_s"].as_f64(), resilvers.then_some(0.0), "{row}");
        assert!(resilvers || number(&row["member_balance"]) == 0.0, "{row}");
    }
    lab.assert_no_pool_labels();
}

#[test]
fn clean_leaves_a_pool_that_someone_has_given_a_disk() {
    let lab = Lab::new();
    lab.sweep(
        1,
        "matrix: {filesystem: zfs}\nbenchmark: {size: 1M, duration: 5m, workloads: [seeks]}",
    );
    let running = lab.start("run sweep.yaml");
    wait_until(is_measuring);
    running.signal(Signal::SIGKILL).wait();
    let pool = "$(ls -d /run/raidsweep-rs* | cut -d- -f2)";
    lab.shell(&format!(
        "truncate -s 64M /run/log; until zpool add {pool} log /run/log; do zpool import -N -d /dev/dm-0 {pool}; done; zpool list -Ho name {pool} >pool"
    ))
    .ok();
    lab.run("clean").exits(3, "it has a device that the trial did not give it");
    lab.shell("zpool destroy $(cat pool); rm /run/log; raidsweep clean").ok();
    lab.assert_no_pool_labels();
}

#[test]
fn no_property_reaches_beyond_the_trial() {
    let lab = Lab::new();
    for options in
        ["-m /srv", "-O mountpoint=/srv", "-o cachefile=/etc/x", "-O sharenfs=on", "log /dev/vdg"]
    {
        lab.sweep(1, &format!("matrix: {{filesystem: zfs, mkfs_options: {options}}}\n{BRIEF}"));
        lab.run("plan sweep.yaml").exits(2, "mkfs_options");
    }
    lab.sweep(1, &format!("matrix: {{filesystem: zfs, member_size: 32M}}\n{BRIEF}"));
    assert_has(text(&lab.run("plan sweep.yaml").stderr.into()), "needs 64.0 MiB of each device");
}
