//! Sweeps on `vm` devices, and rehearsals. Each boots a guest.

use itertools::Itertools;
use nix::sys::signal::Signal;

use crate::harness::{Desk, assert_has, has_flag, number, text, wait_until, zfs_guest};

#[test]
fn a_large_read_takes_a_request_of_each_throttled_disk_that_its_chunks_lie_on() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {vm: {count: 6, size: 32M, iops: 40}}
matrix: {level: raid6, chunk: [16K, 512K], filesystem: none}
benchmark: {size: 6M, duration: 3s, repeats: 1, workloads: [{pattern: random, read: 100%, block: 256K, depth: 8}]}",
    );
    assert_has(&desk.run("run sweep.yaml").ok(), "Report: results/sweep/report.html");
    assert_has(&desk.read("results/sweep/plots/random-by-chunk.svg"), "chunk (log scale)");
    let rows = desk
        .rows("results/sweep")
        .into_iter()
        .sorted_by_key(|row| text(&row["chunk"]).to_owned())
        .collect_vec();
    assert!(rows.iter().all(|row| has_flag(row, "emulated") && !has_flag(row, "cpu_bound")));
    // However quick the machine is, the throttles allow no more: a read touches six disks, or one.
    for (row, disks) in rows.iter().zip([6.0, 1.0]) {
        assert!(number(&row["ops_per_s"]) < 1.25 * 6.0 * 40.0 / disks, "{row}");
    }
}

#[test]
fn striped_mirrors_read_a_record_from_one_throttled_disk_and_raidz2_from_four() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {vm: {count: 6, size: 96M, iops: 60}}
matrix: {filesystem: zfs, level: [raid10, raid6], recordsize: 16K, ashift: 12}
benchmark: {size: 8M, duration: 3s, repeats: 1, workloads: [{pattern: random, read: 100%, block: 16K, depth: 16}]}",
    );
    desk.shell(&format!("{} raidsweep run sweep.yaml", zfs_guest())).ok();
    let rows = desk.rows("results/sweep");
    let rate =
        |level: &str| number(&rows.iter().find(|row| row["level"] == level).unwrap()["ops_per_s"]);
    for (level, disks) in [("raid10", 1.0), ("raid6", 4.0)] {
        assert!(rate(level) < 1.25 * 6.0 * 60.0 / disks, "{rows:?}");
    }
    assert!(!rows.iter().any(|row| has_flag(row, "cached")), "{rows:?}");
}

/// btrfs needs more unallocated space for this than the disks of the guest tests have.
#[test]
fn btrfs_rebuilds_and_scrubs_at_its_disks_pace_in_spite_of_a_server() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {vm: {count: 4, size: 1G, bandwidth: 4M}}
matrix: {level: raid10, filesystem: btrfs, raid_by: filesystem, state: [healthy, degraded]}
hooks: {after_mount: 'cd $RAIDSWEEP_MOUNT; sleep 999 >/dev/null 2>&1 &'}
benchmark: {size: 48M, duration: 2s, repeats: 1, workloads: [rebuild, scrub,
  {name: busy, use: rebuild, beside: reads}, {name: reads, pattern: random, read: 90%, size: 2M, duration: 100ms}]}",
    );
    desk.run("run sweep.yaml").ok();
    let rows = desk.rows("results/sweep");
    let repairs = rows.iter().filter(|row| row["workload"] != "reads").collect_vec();
    let names = repairs.iter().map(|row| text(&row["workload"])).join(" ");
    assert_eq!(names, "scrub rebuild busy");
    let advance =
        |place: usize| number(&repairs[place]["bytes_per_s"]) * number(&repairs[place]["seconds"]);
    assert!(number(&repairs[0]["disk_read_bytes"]) > 2.0 * advance(0), "{rows:?}");
    assert!(number(&repairs[1]["disk_written_bytes"]) > 0.5 * advance(1), "{rows:?}");
    assert!(!repairs.iter().any(|row| has_flag(row, "too_short")), "{rows:?}");
    // A degraded btrfs gives no rebuild, and has that of the healthy one.
    let report = desk.json("report results/sweep");
    let is_measured =
        |place: usize| &report["verdicts"][place]["ranking"][0]["outlook"]["rebuild_is_measured"];
    assert_eq!([is_measured(0), is_measured(1)], [true, true]);
}

#[test]
fn on_hard_disks_the_report_says_when_the_files_lay_far_apart() {
    let desk = Desk::new();
    // reiserfs fills its device from the start, just behind a journal that is half of this one.
    desk.write(
        "sweep.yaml",
        "devices: {vm: {model: hdd, count: 1, size: 64M}}
matrix: {filesystem: [jfs, reiserfs], zone: any}
benchmark: {size: 4M, duration: 1s, repeats: 1, workloads: [{pattern: random, read: 100%}]}",
    );
    assert_has(&desk.run("run sweep.yaml").ok(), "The test files lay far apart");
    for row in desk.rows("results/sweep") {
        assert_eq!(
            number(&row["position_percent"]) > 50.0,
            row["filesystem"] == "reiserfs",
            "{row}"
        );
        // No load on this machine can make the platter turn faster.
        assert!(has_flag(&row, "emulated") && number(&row["latency_p50_us"]) > 2000.0, "{row}");
    }
}

#[test]
fn a_rehearsal_finds_a_bad_option_without_disks_or_hooks() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {disks: [/no/such/a, /no/such/b]}
matrix: {level: raid1, lvm: thin, filesystem: ext4, mount_options: [noatime, noatim]}
hooks: {before_trial: exit 1}
benchmark: {size: 100G, workloads: [block_read, {name: own, command: exit 1}]}
goal: own",
    );
    let ran = desk.run("run sweep.yaml --rehearse").exits(1, "noatim'");
    assert_has(&ran.stderr, "leaves out `own`");
    assert_has(&ran.stdout, "Rehearsal: 1 ok, 1 failed, 0 skipped");
    assert_eq!(desk.shell("ls results/sweep").ok(), "rehearsal\n");
}

#[test]
fn no_qemu_outlives_its_parent() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {vm: {count: 1, size: 64M, iops: 54321}}\nmatrix: {filesystem: ext4}",
    );
    let is_running = || desk.shell("pgrep -f 'iops-total=5432[1]'").status == Some(0);
    let running = desk.start("run sweep.yaml");
    wait_until(is_running);
    running.signal(Signal::SIGKILL).wait();
    wait_until(|| !is_running());
}

#[test]
fn a_guest_that_cannot_boot_or_hangs_is_an_error() {
    let desk = Desk::new();
    desk.write("sweep.yaml", "devices: {vm: {count: 1, size: 64M}}\nmatrix: {filesystem: ext4}");
    desk.shell("RAIDSWEEP_KERNEL=. raidsweep run sweep.yaml").exits(1, "unpack-kernel");
    desk.run("guest --patience 10ms -- true").exits(1, "the guest hung");
    let ran =
        desk.run("guest -- sh -c 'echo c >/proc/sysrq-trigger'").exits(1, "The end of its console");
    assert_has(&ran.stderr, "Kernel panic");
}
