//! btrfs's own RAID, encryption, groups of md arrays, and NFS.

use crate::{
    harness::{assert_has, has_flag, number},
    lab::{BRIEF, Lab, in_force},
};

#[test]
fn groups_stripe_over_whole_stripes_and_lose_one_member() {
    let lab = Lab::new();
    lab.sweep(
        6,
        &format!(
            "matrix: {{level: raid5, groups: 2, chunk: 64K, bitmap: internal, bitmap_chunk: 8M, stripe_cache_size: 512, \
             filesystem: ext4, member_size: 16M, state: degraded}}
            hooks: {{after_mount: 'lsblk -dnbo SIZE $RAIDSWEEP_ARRAY >size; grep -c _ /proc/mdstat >>size'}}\n{BRIEF}"
        ),
    );
    let keys = ["stripe_unit", "stripe_width", "chunksize", "stripe_cache_size"];
    assert_has(&in_force(&lab.measure(), &keys)[0], ": 64K 256K 8388608 512");
    let entry = &lab.json("report results/sweep")["verdicts"][0]["ranking"][0];
    assert_eq!(entry["redundancy"]["failures_survived"], 1, "{entry}");
    assert_eq!(lab.read("size"), format!("{}\n1\n", 62 << 20));
}

#[test]
fn encryption_lies_above_the_array_or_under_btrfs_and_its_cost_is_told() {
    let lab = Lab::new();
    lab.sweep(
        2,
        "matrix: {level: raid1, filesystem: [ext2, btrfs], raid_by: {btrfs: filesystem}, compression: zstd, encryption: [none, luks]}
        hooks: {after_mount: 'yes secret | head -c 64K >$RAIDSWEEP_MOUNT/text; sync; echo $RAIDSWEEP_ENCRYPTION $RAIDSWEEP_FILESYSTEM \
          $(grep -l CRYPT /sys/block/*/dm/uuid 2>/dev/null | wc -l) >>seen'}
        benchmark: {size: 4M, duration: 10ms, repeats: 1, workloads: [{use: block_read, compressible: 70%}]}",
    );
    lab.measure();
    let seen = lab.shell("sort seen").ok();
    assert_eq!(seen, "luks btrfs 2\nluks ext2 1\nnone btrfs 0\nnone ext2 0\n");
    for row in lab.rows("results/sweep") {
        let share = number(&row["disk_read_bytes"])
            / (number(&row["bytes_per_s"]) * number(&row["seconds"]));
        assert_eq!(share < 0.6, row["filesystem"] == "btrfs", "{row}");
        assert!(!has_flag(&row, "cached"), "{row}");
    }
    let details = lab.json("report results/sweep")["verdicts"][0]["details"].to_string();
    assert_has(&details, "Encryption changes the score by ");
}

#[test]
fn nfs_is_checked_by_the_clients_counters_under_mount_options_from_a_hook() {
    let lab = Lab::new();
    lab.shell(
        "busybox ip link set lo up; modprobe -a nfsd nfsv4 ext4; mkdir -p /run/export /run/nfs
        mkfs.ext4 -q /dev/vdg; mount /dev/vdg /run/export; mount -t nfsd nfsd /proc/fs/nfsd
        exportfs -o rw,fsid=0,no_root_squash 127.0.0.1:/run/export
        rpc.mountd -N 2 -N 3 >/dev/null 2>&1; rpc.nfsd -N 3 --grace-time 10 --lease-time 10 2
        echo Y >/proc/fs/nfsd/v4_end_grace || true",
    )
    .ok();
    lab.write(
        "sweep.yaml",
        "devices: {directory: /run/nfs}
parameters: {rsize: [8192, 65536]}
hooks:
  before_trial: mount -t nfs4 -o rsize=$RAIDSWEEP_PARAM_RSIZE 127.0.0.1:/ /run/nfs; grep -o 'rsize=[0-9]*' /proc/mounts >>sizes
  after_trial: umount /run/nfs
benchmark:
  size: 2M
  duration: 500ms
  repeats: 1
  workloads: [block_write, block_read, {name: hits, pattern: random, read: 100%, direct: false}]",
    );
    lab.measure();
    lab.shell("rpc.nfsd 0; exportfs -ua; exportfs -f; pkill rpc.mountd; until umount /proc/fs/nfsd; do sleep 0.1; done; umount /run/export").ok();
    assert_eq!(lab.shell("sort sizes").ok(), "rsize=65536\nrsize=8192\n");
    for row in lab.rows("results/sweep") {
        assert!(!has_flag(&row, "unchecked"), "{row}");
        assert_eq!(has_flag(&row, "cached"), row["workload"] == "hits", "{row}");
    }
}
