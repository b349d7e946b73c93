//! What is known of the drives themselves, and of what `bench` stands on.

use serde_json::Value;

use super::machine::Machine;
use crate::{
    harness::{assert_has, has_flag, number, text},
    lab::BRIEF,
};

#[test]
fn each_drives_health_is_recorded_around_a_trial() {
    let machine = Machine::new();
    let disks = machine.claim(&["sata1", "nvme1"]);
    machine.sweep_on(&disks, &format!("matrix: {{level: raid0, filesystem: none}}\n{BRIEF}"));
    let health = machine.measure()[0]["health"].take();
    for moment in ["before", "after"] {
        assert_eq!(health[0][moment]["reallocated_sectors"], 0, "{health}");
        assert_eq!(health[1][moment]["media_errors"], 0, "{health}");
        assert!((20.0..60.0).contains(&number(&health[1][moment]["celsius"])));
    }
    assert_has(&machine.read("results/sweep/report.html"), "Drive health");
}

#[test]
fn init_spreads_the_test_over_disks_that_rotate() {
    let machine = Machine::new();
    machine.claim(&["sata1"]);
    machine.run("init starter.yaml").ok();
    assert_has(&machine.read("starter.yaml"), "zone: all");
}

#[test]
fn a_link_that_namespaces_share_names_none_of_them() {
    let machine = Machine::new();
    machine.start_udev(&["nvme1", "nvme2"]);
    let link = "/dev/disk/by-id/nvme-QEMU_NVMe_Ctrl_nvme";
    let listed = machine.run("disks --format json").ok();
    assert!(
        listed.contains(&format!("{link}_1\"")) && !listed.contains(&format!("{link}\"")),
        "{listed}"
    );
    machine.run(&format!("claim --yes {link}")).exits(2, "several devices share the link");
}

fn bench(machine: &Machine, folder: &str, workload: &str) -> Value {
    machine.json(&format!("bench {folder} --size 1M --duration 100ms --workload '{workload}'"))[0]
        .take()
}

#[test]
fn bench_says_that_it_stands_on_a_degraded_array_or_a_file() {
    let machine = Machine::new();
    let disks = machine.blank(&["4kn2", "4kn3"]);
    machine
        .shell(&format!(
            "mdadm --create /dev/md9 --run --level=5 --raid-devices=3 --chunk=64 --size=16M {} missing
            mkfs.ext2 -qF -b 4096 /dev/md9; mkdir array file; mount /dev/md9 array
            modprobe loop; mkfs.ext2 -q -b 4096 array/image 8M; mount -o loop array/image file",
            disks.join(" ")
        ))
        .ok();
    let said = machine.run("bench array --size 1M --duration 10ms --workload block_read").ok();
    let looped = bench(&machine, "file", "{pattern: random, read: 100%}");
    machine.shell("umount file array; mdadm --stop /dev/md9").ok();
    assert_has(
        &said,
        &format!("on /dev/md9 (raid5, chunk 64K, degraded, 32.0 MiB) on {}", disks[0]),
    );
    assert_has(&said, "The array lacks a member");
    assert!(has_flag(&looped, "emulated"), "{looped}");
    assert_has(text(&looped["notes"]), "goes through the page cache");
}

#[test]
fn bench_is_busy_while_ext4_initialises() {
    let machine = Machine::new();
    let disk = machine.blank(&["slow3"]).remove(0);
    // At 1 MB/s, zeroing these inode tables outlasts the test.
    machine
        .shell(&format!(
            "mkfs.ext4 -qF -b 4096 -g 1024 -I 1024 -i 2048 -O ^has_journal -E lazy_itable_init=1,nodiscard {disk}
            mkdir mnt; mount -o init_itable=0 {disk} mnt"
        ))
        .ok();
    let row = bench(&machine, "mnt", "{pattern: random, read: 0%, duration: 6s}");
    machine.shell("umount mnt").ok();
    assert!(has_flag(&row, "busy"), "{row}");
    assert_has(text(&row["notes"]), "lazy initialisation");
}

#[test]
fn a_direct_write_on_btrfs_is_said_to_be_buffered() {
    let machine = Machine::new();
    let matrix =
        "matrix: {filesystem: btrfs, member_size: 128M, mount_options: [defaults, nodatasum]}";
    let writes = "benchmark: {size: 1M, duration: 10ms, repeats: 1, workloads: [{pattern: random, read: [0%, 100%]}]}";
    machine.sweep_on(&machine.claim(&["nvme2"]), &format!("{matrix}\n{writes}"));
    machine.measure();
    let mut rows = machine.rows("results/sweep");
    rows.retain(|row| !row["notes"].is_null());
    assert_eq!((rows.len(), text(&rows[0]["mount_options"])), (1, "defaults"));
    assert_has(text(&rows[0]["notes"]), "btrfs buffers direct writes");
}
