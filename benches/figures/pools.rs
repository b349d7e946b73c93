//! The space that is predicted for a ZFS volume beside what fits, and dRAID's rebuild beside raidz2's.

use std::thread;

use itertools::Itertools;

use crate::{
    harness::{Desk, debian_13, number, text},
    table::{self, MIB},
};

const BLOCKS: [&str; 3] = ["8K", "16K", "128K"];
const DISKS: &str = "--disks 7 --size 384M";

/// Runs each job at the same time, with a core of its own.
fn side_by_side<T: Send>(job: impl Fn(usize) -> T + Sync) -> [T; 2] {
    let job = &job;
    thread::scope(|scope| {
        [0, 1].map(|core| scope.spawn(move || job(core))).map(|one| one.join().unwrap())
    })
}

/// For each block size, the predicted bytes and those that dd could write to a volume.
fn filled(core: usize, level: &str, vdev: &str) -> Vec<[f64; 2]> {
    let desk = Desk::new();
    let fill = |block| {
        format!(
            "zpool create -f -o ashift=12 -O compression=off -m none pool {vdev} /dev/vd?
            zfs create -s -b {block} -V 3G pool/volume >/dev/null 2>&1; udevadm settle
            dd if=/dev/zero of=/dev/zd0 bs=1M oflag=direct 2>&1 | sed -n 's/ bytes .*//p'"
        )
    };
    let udev = "modprobe zfs; /lib/systemd/systemd-udevd --daemon 2>/dev/null";
    let guest =
        format!("taskset --cpu-list {core} raidsweep guest {DISKS} --patience 30m -- sh script");
    let written = BLOCKS.map(|block| {
        desk.write("script", format!("set -e; {udev}\n{}", fill(block)));
        let said = desk.shell(&format!("{} {guest}", debian_13())).ok();
        said.trim().parse().expect(&said)
    });
    let matrix = format!("{level}, filesystem: zvol, recordsize: [{}]", BLOCKS.join(", "));
    desk.write("sweep.yaml", format!("devices: {{vm: {{count: 7, size: 384M}}}}\nmatrix: {{{matrix}}}\nbenchmark: {{size: 1M}}"));
    let plan = desk.shell(&format!("{} raidsweep plan sweep.yaml --format json", debian_13())).ok();
    let plan: serde_json::Value = serde_json::from_str(&plan).unwrap();
    let predicted =
        plan["outlooks"].as_array().unwrap().iter().map(|one| number(&one["usable_bytes"]));
    predicted.zip_eq(written).map(<[f64; 2]>::from).collect()
}

pub fn space() {
    let pools = [("level: raidz2", "raidz2"), ("level: draid2, data_disks: 4", "draid2:4d:1s")];
    table::head(
        "MiB in a volume on seven disks of 384M",
        &["vdev", "block", "predicted", "written", "ratio"],
    );
    let results = side_by_side(|core| filled(core, pools[core].0, pools[core].1));
    for ((_, vdev), sizes) in pools.iter().zip(results) {
        for (block, [predicted, written]) in BLOCKS.iter().zip(sizes) {
            let [ours, real] = [predicted, written].map(|bytes| format!("{:.0}", bytes / MIB));
            table::row(&[vdev, block, &ours, &real, &format!("{:.3}", predicted / written)]);
        }
    }
}

/// ZFS rebuilds one metaslab at a time, and only in a large one does the spare lie on several disks.
/// So the disks are large, though nearly empty. Each rebuild is followed to its end.
pub fn draid() {
    let matrices = ["level: [raidz2, draid2], data_disks: 8", "level: draid2, data_disks: [2, 3]"];
    let results = side_by_side(|core| {
        let desk = Desk::new();
        desk.write(
            "sweep.yaml",
            format!(
                "devices: {{vm: {{count: 12, size: 256G, iops: 150, bandwidth: 4M, memory: 3G}}}}
matrix: {{{}, spares: 2, filesystem: zfs}}
benchmark: {{size: 1536M, duration: 10m, repeats: 1, workloads: [rebuild]}}",
                matrices[core]
            ),
        );
        desk.shell(&format!("{} taskset --cpu-list {core} raidsweep run sweep.yaml", debian_13()))
            .ok();
        desk.rows("results/sweep")
    });
    let rows = results.concat();
    let raidz = number(&rows.iter().find(|row| row["level"] == "raid6").unwrap()["bytes_per_s"]);
    table::head("Rebuilding one of twelve throttled disks", &["vdev", "MiB/s", "over raidz2"]);
    for row in rows.iter().sorted_by_key(|row| row["data_disks"].to_string()) {
        let rate = number(&row["bytes_per_s"]);
        let name = row["data_disks"]
            .as_str()
            .map_or("raidz2".into(), |data| format!("{}:{data}d:2s", text(&row["level"])));
        table::row(&[&name, &format!("{:.1}", rate / MIB), &format!("{:.2}", rate / raidz)]);
    }
}
