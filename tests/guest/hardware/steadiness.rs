//! Disks that slow down once their cache is spent. The throttle sets these rates, not our speed.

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

const DIRECT: &str = "pattern: sequential, read: 0%, direct: true, size: 2M";

#[test]
fn a_cliff_is_flagged_also_behind_the_page_cache_and_a_steady_disk_is_not() {
    let machine = Machine::new();
    let direct = measure(&machine, "burst1", "none", &format!("{DIRECT}, duration: 7s"));
    let buffered = measure(&machine, "burst2", "ext2", "use: block_write, size: 64M");
    for row in [direct, buffered] {
        assert!(has_flag(&row, "unsteady"), "{row}");
        assert_has(text(&row["notes"]), "the rate fell from ");
    }
    let points = machine.json("export results/sweep --timeline");
    assert!((8..=64).contains(&points.as_array().unwrap().len()), "{points}");
    assert_eq!(points[0]["counted_at"], "disks");

    let steady = measure(&machine, "slow1", "ext2", "use: block_write, size: 5M");
    assert!(!has_flag(&steady, "unsteady"), "{steady}");
}

#[test]
fn until_steady_reports_the_rate_after_the_cliff() {
    let machine = Machine::new();
    let row =
        measure(&machine, "burst3", "none", &format!("{DIRECT}, until: steady, duration: 20s"));
    assert!((number(&row["bytes_per_s"]) / 2e6 - 1.0).abs() < 0.1, "{row}");
    assert!(!has_flag(&row, "unsteady"), "{row}");
    assert_has(text(&row["notes"]), "written to disks of 200 MiB in all");
}
