//! Full and aged filesystems.

use crate::{
    harness::{assert_has, number},
    lab::{BRIEF, Lab},
};

#[test]
fn every_filesystem_reaches_its_fullness_after_the_churn() {
    let lab = Lab::new();
    lab.sweep(
        1,
        &format!(
            "matrix: {{filesystem: [ext3, reiserfs, jfs, f2fs], fullness: 70%, age: aged, member_size: {{ext3: 40M, reiserfs: 72M, jfs: 40M, f2fs: 150M}}}}
            hooks: {{after_mount: 'test $(find $RAIDSWEEP_MOUNT -type f | wc -l) -gt 20'}}\n{BRIEF}"
        ),
    );
    assert_eq!(lab.measure().len(), 4);
    for row in lab.rows("results/sweep") {
        assert!((number(&row["fullness_percent"]) - 70.0).abs() < 2.0, "{row}");
    }
}

#[test]
fn ageing_breaks_up_a_new_file() {
    let lab = Lab::new();
    lab.sweep(
        3,
        "matrix: {level: raid0, stride: none, filesystem: [ext4, xfs], fullness: 80%, age: [fresh, aged]}
        benchmark: {size: 24M, duration: 10ms, repeats: 1, workloads: [{use: block_write, block: 1M}]}",
    );
    lab.measure();
    let rows = lab.rows("results/sweep");
    for filesystem in ["ext4", "xfs"] {
        let [fresh, aged] = ["fresh", "aged"].map(|age| {
            let row = rows.iter().find(|row| row["filesystem"] == filesystem && row["age"] == age);
            number(&row.unwrap()["extents_per_gib"])
        });
        assert!(aged > 5.0 * fresh, "{filesystem}: {fresh} and {aged}");
    }
    let conditions = lab.json("report results/sweep")["across"]["conditions"].take();
    assert_eq!([&conditions[0]["age"], &conditions[1]["age"]], ["fresh", "aged"], "as listed");
}

#[test]
fn a_workload_that_no_longer_fits_is_a_skip() {
    let lab = Lab::new();
    lab.sweep(
        1,
        "matrix: {filesystem: ext4, fullness: [0%, 90%]}\nbenchmark: {size: 64M, workloads: [block_write]}",
    );
    let plan = lab.run("plan sweep.yaml").ok();
    assert_has(&plan, "1 skipped");
    assert_has(&plan, "90%");
}
