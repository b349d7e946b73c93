//! Caches, journals and ZFS's vdevs on fast devices.

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::{
    harness::{assert_has, has_flag, number, text, wait_until},
    lab::{Lab, is_measuring, with_udev},
    tripwire::kill_after_each_step,
};

const MIRRORED: &str = "/dev/vde, /dev/vdf";
const MIB: f64 = 1048576.0;
const ON_MD: &str = "level: raid5, member_size: 32M, filesystem: ext4";
const ON_ZFS: &str = "level: raid5, filesystem: zfs";
/// One stack for each tier.
const STACKS: [(&str, &str); 8] = [
    (ON_MD, "tier: bcache, tier_mode: writeback"),
    (ON_MD, "tier: lvmcache, tier_mode: writeback"),
    (ON_MD, "tier: writecache"),
    (ON_MD, "tier: md_journal, tier_mode: writeback"),
    (ON_MD, "tier: log"),
    ("level: raid0, filesystem: xfs, stride: none", "tier: log"),
    (ON_ZFS, "tier: log+special"),
    (ON_ZFS, "tier: l2arc, fast_members: 1"),
];

/// On three members. A cache has room for all of the data, unless the matrix says otherwise.
fn sweep(lab: &Lab, fast: &str, matrix: &str, benchmark: &str) {
    lab.write(
        "sweep.yaml",
        format!(
            "devices: {{disks: [/dev/vda, /dev/vdb, /dev/vdc], fast: [{fast}]}}
matrix: {{tier_share: 1600%, {matrix}}}
benchmark: {{size: 4M, repeats: 1, {benchmark}}}"
        ),
    );
}

fn measured(lab: &Lab) -> Vec<Value> {
    lab.measure();
    let rows = lab.rows("results/sweep");
    assert_eq!(rows.iter().find(|row| row["status"] != "ok"), None);
    for flag in ["cached", "unflushed", "slow_member"] {
        assert_eq!(rows.iter().find(|row| has_flag(row, flag)), None);
    }
    rows
}

#[track_caller]
fn figure(rows: &[Value], label: &str, workload: &str, column: &str) -> f64 {
    let row = rows.iter().find(|row| row["label"] == label && row["workload"] == workload);
    number(&row.unwrap_or_else(|| panic!("no {label} among {rows:?}"))[column])
}

#[test]
fn a_cache_is_warmed_by_the_workload_alone_and_its_dirty_data_is_paid_for() {
    let lab = Lab::new();
    let workloads = "duration: 500ms, workloads: [{name: cold, use: block_read, block: 1M},
        {name: writes, pattern: sequential, read: 0%, block: 256K, direct: true, fsync: each},
        {name: reads, pattern: random, read: 100%, block: 64K, depth: 4}]";
    let tiers = "tier: [bcache, lvmcache, writecache], tier_mode: [writethrough, writeback]";
    sweep(&lab, MIRRORED, &format!("{ON_MD}, {tiers}, scheduler: kyber"), workloads);
    let watch =
        "cat /sys/block/vde/queue/scheduler >>schedulers; echo $RAIDSWEEP_FAST_DEVICES >fast";
    lab.write(
        "sweep.yaml",
        format!("{}\nhooks: {{after_mount: '{watch}'}}", lab.read("sweep.yaml")),
    );
    let rows = measured(&lab);
    assert!(!lab.read("schedulers").contains("[kyber]"));
    assert_eq!(lab.read("fast"), "/dev/vde /dev/vdf\n");

    for label in
        ["bcache writethrough", "bcache writeback", "lvmcache writethrough", "lvmcache writeback"]
    {
        assert!(figure(&rows, label, "reads", "tier_hit_percent") > 90.0, "{label}");
        let read = |column| figure(&rows, label, "reads", column);
        assert!(read("fast_read_bytes") > 9.0 * read("disk_read_bytes"), "{label}");
        // The file that was just written came from the members.
        assert!(figure(&rows, label, "cold", "disk_read_bytes") >= 4.0 * MIB, "{label}");
    }
    assert_eq!(figure(&rows, "bcache writethrough", "writes", "tier_dirty_bytes"), 0.0);
    for label in ["bcache writeback", "writecache"] {
        assert!(figure(&rows, label, "writes", "tier_dirty_bytes") > MIB, "{label}");
        assert!(figure(&rows, label, "writes", "burst_ratio") > 1.0, "{label}");
    }
}

#[test]
fn a_journal_takes_the_synced_writes() {
    let lab = Lab::new();
    let workloads = "duration: 200ms, files: 20, workloads: [small_files]";
    for matrix in [
        format!("{ON_MD}, tier: md_journal, tier_mode: [writethrough, writeback]"),
        "level: raid0, filesystem: [ext3, ext4, xfs], stride: none, tier: log".into(),
    ] {
        sweep(&lab, MIRRORED, &matrix, workloads);
        for row in measured(&lab) {
            assert!(number(&row["fast_written_bytes"]) > 0.0, "{row}");
            assert!(number(&row["disk_written_bytes"]) > 0.0, "{row}");
        }
    }
}

#[test]
fn each_of_a_pools_vdevs_takes_its_own_share_of_the_work() {
    let lab = Lab::new();
    let parameter = "cat /sys/module/zfs/parameters/l2arc_rebuild_blocks_min_l2size";
    let before = lab.shell(&format!("modprobe zfs; {parameter}")).ok();
    let workloads = "duration: 500ms, files: 300, workloads: [random_stat,
        {name: commits, pattern: sequential, read: 0%, block: 8K, direct: true, fsync: each},
        {name: reads, pattern: random, read: 100%, block: 16K, depth: 4}]";
    // A pass reads each record once, so with few records the warming would take many passes.
    let matrix = format!("{ON_ZFS}, recordsize: 16K, tier: [log, special, l2arc]");
    sweep(&lab, "/dev/vde", &matrix, workloads);
    let rows = measured(&lab);
    assert!(figure(&rows, "log", "commits", "fast_written_bytes") > 0.0);
    assert!(figure(&rows, "log", "commits", "burst_ratio") > 1.0);
    assert_eq!(figure(&rows, "log", "reads", "fast_read_bytes"), 0.0);
    assert!(figure(&rows, "special", "random_stat", "tier_hit_percent") > 90.0);
    assert!(figure(&rows, "special", "reads", "tier_hit_percent") < 20.0);
    assert!(figure(&rows, "l2arc", "reads", "tier_hit_percent") > 60.0);
    assert_eq!(lab.shell(parameter).ok(), before);
    lab.assert_no_pool_labels();
}

#[test]
fn clean_undoes_a_kill_of_each_tier_under_udev_and_leaves_another_cache_alone() {
    with_udev(|lab| {
        let state = "cat /sys/block/vdg/bcache/state /sys/block/vdg/bcache/cache_mode
            cat /sys/module/zfs/parameters/l2arc_*; ls /sys/fs/bcache /dev/bcache[0-9]* /dev/mapper";
        lab.shell(
            "modprobe -a zfs bcache; make-bcache --bucket=64k --writeback -C /dev/vdh -B /dev/vdg; udevadm settle
            until [ -e /sys/block/vdg/bcache/cache ]; do sleep 0.1; done",
        )
        .ok();
        let before = lab.shell(state).ok();
        for (base, tier) in STACKS {
            sweep(lab, MIRRORED, &format!("{base}, {tier}"), "duration: 5m, workloads: [seeks]");
            let running = lab.start("run sweep.yaml");
            wait_until(is_measuring);
            running.signal(Signal::SIGKILL).wait();
            lab.run("clean").exits(0, "Cleaned up after 1 killed run");
            // This would bring back whatever still had its superblocks.
            lab.shell(
                "udevadm trigger --action=add --subsystem-match=block --settle; rm -r results",
            )
            .ok();
            assert_eq!(lab.shell(state).ok(), before, "{tier}");
        }
        lab.shell(
            "echo 1 >/sys/block/vdg/bcache/stop; echo 1 >/sys/block/vdh/bcache/set/stop
            until wipefs --all /dev/vdg /dev/vdh; do sleep 0.2; done; udevadm settle",
        )
        .ok();
        lab.assert_no_pool_labels();
    });
}

#[test]
fn a_kill_after_each_step_of_a_bcache_is_cleaned() {
    let lab = Lab::new();
    let matrix = "level: none, filesystem: ext2, tier: bcache";
    let prepare = |_| sweep(&lab, "/dev/vde", matrix, "duration: 10ms, workloads: [block_write]");
    let clean = |_| drop(lab.run("clean").exits(0, "Cleaned up after 1 killed run"));
    assert_has(
        &kill_after_each_step(&lab, prepare, clean),
        "make-bcache wipefs mkfs.ext2 mount umount",
    );
}

#[test]
fn a_pulled_ssd_is_named_and_its_dirty_cache_comes_down() {
    let lab = Lab::new();
    let writes =
        "duration: 5m, workloads: [{pattern: sequential, read: 0%, block: 64K, direct: true}]";
    for tier in ["bcache", "lvmcache", "writecache"] {
        lab.shell(
            "modprobe -a sd_mod; modprobe scsi_debug dev_size_mb=96
            until [ -e /dev/sda ]; do sleep 0.1; done; sleep 1; raidsweep claim --yes /dev/sda; rm -rf results",
        )
        .ok();
        let matrix = format!("{ON_MD}, tier: {tier}, tier_mode: writeback");
        sweep(&lab, "/dev/sda", &matrix, writes);
        let running = lab.start("run sweep.yaml");
        wait_until(is_measuring);
        lab.shell(
            "written() { awk '{print $7}' /sys/block/sda/stat; }; dirty=$(($(written) + 4096))
            until [ $(written) -gt $dirty ]; do sleep 0.1; done; echo 1 >/sys/block/sda/device/delete",
        )
        .ok();
        running.wait().exits(1, "it has gone from the machine");
        assert_has(text(&lab.rows("results/sweep")[0]["reason"]), "/dev/sda");
        lab.shell("until rmmod scsi_debug; do sleep 0.2; done").ok();
        lab.assert_as_before();
    }
    // The members' claims have held.
    sweep(&lab, "/dev/vde", ON_MD, "duration: 10ms, workloads: [block_write]");
    lab.measure();
}
