//! Each flag that rests on the disks' counters: set when its cause is staged, and not otherwise.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    harness::{has_flag, number, text},
    lab::Lab,
};

const READS: &str = "{name: reads, pattern: random, read: 100%}";

fn flagged<'a>(rows: &'a [Value], flag: &str, column: &str) -> Vec<&'a str> {
    rows.iter().filter(|row| has_flag(row, flag)).map(|row| text(&row[column])).sorted().collect()
}

#[test]
fn what_the_cache_served_is_cached_and_cannot_win() {
    let lab = Lab::new();
    // With data=journal, ext4 takes O_DIRECT and buffers it all the same.
    lab.sweep(
        1,
        &format!(
            "matrix: {{filesystem: ext4, mount_options: [data=ordered, data=journal]}}
            benchmark: {{size: 1M, duration: 400ms, repeats: 1, workloads: [{READS}]}}"
        ),
    );
    lab.measure();
    assert_eq!(flagged(&lab.rows("results/sweep"), "cached", "label"), ["data=journal"]);
    let verdict = &lab.json("report results/sweep")["verdicts"][0];
    assert_eq!(verdict["recommended"]["mount_options"], "data=ordered");

    lab.sweep(
        1,
        "matrix: {filesystem: ext4}
        benchmark: {size: 2M, duration: 10ms, repeats: 1, workloads: [{name: w, use: block_write, fsync: [end, never]}]}",
    );
    lab.measure();
    assert_eq!(flagged(&lab.rows("results/sweep"), "cached", "workload"), ["w-fsync_never"]);
}

#[test]
fn what_mds_stripe_cache_served_is_cached_too() {
    let lab = Lab::new();
    lab.sweep(
        3,
        &format!(
            "matrix: {{level: raid5, filesystem: none, member_size: 8M, state: degraded}}
            benchmark: {{size: 1M, duration: 400ms, repeats: 1, workloads: [{READS}]}}"
        ),
    );
    lab.measure();
    assert_eq!(flagged(&lab.rows("results/sweep"), "cached", "workload"), ["reads"]);
}

#[test]
fn others_io_and_cpu_load_make_a_trial_busy() {
    let lab = Lab::new();
    lab.shell("printf ',40M\\n,40M\\n' | sfdisk -q /dev/vdg; raidsweep claim --yes /dev/vdg1").ok();
    lab.write(
        "load",
        "case $RAIDSWEEP_PARAM_LOAD in
            io) while dd if=/dev/vdg2 of=/dev/null iflag=direct bs=4M count=1; do sleep 0.2; done ;;
            cpu) while :; do :; done ;;
            none) exec sleep 999 ;;
        esac",
    );
    lab.sweep_on(
        "/dev/vdg1",
        &format!(
            "matrix: {{filesystem: ext2}}
            parameters: {{load: [none, io, cpu]}}
            hooks: {{before_trial: 'sh load & echo $! >pid', after_trial: kill $(cat pid)}}
            benchmark: {{size: 4M, duration: 2s, repeats: 1, workloads: [{READS}]}}"
        ),
    );
    lab.measure();
    // A slow host can make the guest's own housekeeping look large, so this goes by whom it blames.
    for row in lab.rows("results/sweep") {
        let blames = |what: &str| row["notes"].as_str().is_some_and(|notes| notes.contains(what));
        let load = &row["param_load"];
        assert!(load == "none" || has_flag(&row, "busy"), "{row}");
        assert_eq!(
            blames("the disks were busy with other work, of which `"),
            load == "io",
            "{row}"
        );
        let of_the_loop = "the processors were busy with other work, of which `sh`";
        assert!(load == "io" || blames(of_the_loop) == (load == "cpu"), "{row}");
    }
    lab.shell("raidsweep release /dev/vdg1; sfdisk -q --delete /dev/vdg").ok();
}

#[test]
fn a_directory_on_an_array_that_is_still_syncing_is_flagged() {
    let lab = Lab::new();
    lab.shell(
        "echo 1000 >/proc/sys/dev/raid/speed_limit_max
        mdadm --create /dev/md9 --run --level=1 --raid-devices=2 --size=32M /dev/vdg /dev/vdh
        mkfs.ext2 -q /dev/md9; mkdir -p /run/mnt; mount /dev/md9 /run/mnt",
    )
    .ok();
    let is_syncing = || {
        has_flag(
            &lab.json("bench /run/mnt --size 1M --duration 50ms --workload seeks")[0],
            "syncing",
        )
    };
    assert!(is_syncing());
    lab.shell("echo 200000 >/proc/sys/dev/raid/speed_limit_max; mdadm --wait /dev/md9 || true")
        .ok();
    assert!(!is_syncing());
    lab.shell("umount /run/mnt; mdadm --stop /dev/md9").ok();
}

#[test]
fn a_file_in_mid_stripe_is_misaligned_and_costs_parity_reads() {
    let lab = Lab::new();
    lab.sweep(
        6,
        "matrix: {level: raid6, chunk: 16K, filesystem: xfs, mount_options: [defaults, swalloc]}
        benchmark: {size: 8M, duration: 300ms, repeats: 1, workloads: [{name: w, pattern: random, read: 0%, block: 64K}]}",
    );
    lab.measure();
    let rows = lab.rows("results/sweep");
    assert_eq!(flagged(&rows, "misaligned", "label"), ["defaults"]);
    for row in rows {
        let (parity, amplification) =
            (number(&row["parity_read_bytes"]), number(&row["write_amplification"]));
        if row["label"] == "swalloc" {
            // Six chunks are written for four of data.
            assert!(
                (1.5..1.7).contains(&amplification) && number(&row["member_balance"]) > 0.9,
                "{row}"
            );
        } else {
            assert!(amplification > 1.9 && parity > 0.0, "{row}");
        }
    }
}
