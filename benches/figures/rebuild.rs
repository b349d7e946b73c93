//! The time that is scaled from a slice of a rebuild, beside a whole one on modelled hard disks.

use std::thread;

use serde_json::json;

use crate::{
    harness::{Desk, number, text},
    table,
};

/// With faster disks, the emulated processor would set the pace of md's 4K requests.
const DISKS: &str = "devices: {vm: {model: hdd, count: 3, size: 1G, bandwidth: 8M, memory: 1G}}";
/// Each stack, what prepares its whole rebuild with the system's own tools, and what runs that.
const STACKS: [(&str, &str, &str, &str); 2] = [
    (
        "md's RAID5",
        "level: raid5, filesystem: xfs",
        "a=$(findmnt -no SOURCE -T .); mdadm $a --fail /dev/vdc; sleep 1; mdadm $a --remove /dev/vdc; mdadm --zero-superblock /dev/vdc",
        "a=$(findmnt -no SOURCE -T .); s=$(date +%s.%N); mdadm $a --add /dev/vdc; sleep 1; mdadm --wait $a",
    ),
    (
        "raidz1, 80% full",
        "level: raid5, filesystem: zfs, compression: off",
        "dd if=/dev/zero of=data bs=1M count=$(($(zpool list -Hpo size) / 1048576 * 2 / 3 * 8 / 10)) conv=fsync",
        "p=$(findmnt -no SOURCE -T .); d=$(zpool list -vHP $p | tail -1 | cut -f2); zpool offline $p $d; sleep 2; zpool labelclear -f $d; s=$(date +%s.%N); zpool replace -fw $p $d",
    ),
];

fn seconds((_, matrix, prepare, command): (&str, &str, &str, &str)) -> (Vec<(String, f64)>, f64) {
    let desk = Desk::new();
    let benchmark = "size: 384M, duration: 5s, repeats: 1, workloads: [rebuild]";
    desk.write(
        "slice.yaml",
        format!("{DISKS}\nmatrix: {{{matrix}, zone: [any, all]}}\nbenchmark: {{{benchmark}}}"),
    );
    let command =
        format!("{command}; echo $s $(date +%s.%N) | awk '{{ print \"took\", $2 - $1 }}'");
    let whole =
        json!({"prepare": prepare, "command": command, "metric": "^took (.*)", "duration": "2m"});
    desk.write("whole.yaml", format!("{DISKS}\nmatrix: {{{matrix}, zone: any, sync: wait}}\nbenchmark: {{repeats: 1, workloads: [{whole}]}}"));
    desk.shell("raidsweep run slice.yaml; raidsweep run whole.yaml").ok();
    let report = desk.json("report results/slice");
    let scaled = report["verdicts"].as_array().unwrap().iter().map(|verdict| {
        let outlook = &verdict["ranking"][0]["outlook"];
        assert_eq!(outlook["rebuild_is_measured"], true);
        (text(&verdict["conditions"]["zone"]).into(), 3600.0 * number(&outlook["rebuild_hours"]))
    });
    (scaled.collect(), number(&desk.rows("results/whole")[0]["ops_per_s"]))
}

pub fn against_a_whole_one() {
    table::head(
        "Seconds to rebuild a disk",
        &["stack", "zone of the slice", "scaled", "whole", "ratio"],
    );
    // The modelled disks set the pace, so the two guests can share the machine.
    let results = thread::scope(|scope| {
        STACKS.map(|stack| scope.spawn(move || seconds(stack))).map(|one| one.join().unwrap())
    });
    for ((name, ..), (slices, whole)) in STACKS.iter().zip(results) {
        for (zone, scaled) in slices {
            table::row(&[
                name,
                &zone,
                &format!("{scaled:.0}"),
                &format!("{whole:.0}"),
                &format!("{:.2}", scaled / whole),
            ]);
        }
    }
}
