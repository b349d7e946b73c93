//! Disks that slow down once their cache is spent. The throttle caps these rates, however quick
//! the machine is. The benchmark shows how near they come to it.

use serde_json::Value;

use super::machine::Machine;
use crate::harness::{assert_has, has_flag, number, text};

fn measure(machine: &Machine, disk: &str, filesystem: &str, workload: &str) -> Value {
    machine.sweep_on(
        &machine.claim(&[disk]),
        &format!(
            "matrix: {{filesystem: {filesystem}}}
            benchmark: {{repeats: 1, workloads: [{{block: 256K, {workload}}}]}}"
        ),
    );
    machine.measure();
    machine.rows("results/sweep").remove(0)
}

#[test]
fn a_cliff_is_flagged_also_behind_the_page_cache_and_a_steady_disk_is_not() {
    let machine = Machine::new();
    // In one pass: a pause between two would let the throttle save up for another burst.
    let direct = measure(&machine, "burst1", "none", "use: block_write, direct: true, size: 64M");
    let buffered = measure(&machine, "burst2", "ext2", "use: block_write, size: 64M");
    for row in [&direct, &buffered] {
        assert!(has_flag(row, "unsteady"), "{row}");
        assert_has(text(&row["notes"]), "the rate fell from ");
    }
    let said: Vec<f64> = text(&direct["notes"]).split(' ').flat_map(str::parse).collect();
    assert!(said[1] < 2.3 && (2.3..17.0).contains(&said[0]), "{direct}");
    let points = machine.json("export results/sweep --timeline");
    assert!((8..=64).contains(&points.as_array().unwrap().len()), "{points}");
    assert_eq!(points[0]["counted_at"], "disks");

    let steady = measure(&machine, "slow1", "ext2", "use: block_write, size: 5M");
    assert!(!has_flag(&steady, "unsteady"), "{steady}");
}

#[test]
fn until_steady_reports_the_rate_after_the_cliff() {
    let machine = Machine::new();
    let load =
        "pattern: sequential, read: 0%, direct: true, size: 2M, until: steady, duration: 20s";
    let row = measure(&machine, "burst3", "none", load);
    assert!(number(&row["bytes_per_s"]) < 2.2e6, "{row}");
    assert_has(text(&row["notes"]), "levelled within");
    assert!(!has_flag(&row, "unsteady"), "{row}");
    assert_has(text(&row["notes"]), "written to disks of 200 MiB in all");
}
