//! Risk and price: in the plan, in the verdict, and on the brief page.

use itertools::Itertools;

use crate::{
    harness::{Desk, assert_has, number, text},
    verdict::table,
};

/// A folder of eight disks of 16 TB, with these rates for RAID5, RAID10 and RAID6.
pub fn large_disks(desk: &Desk, name: &str, rates: [f64; 3]) {
    let stacks = ["raid5", "raid10", "raid6"].map(|level| format!("{level},8,14902G,xfs"));
    let rates = rates.map(|rate| [0.998, 1.0, 1.002].map(|noise| rate * noise));
    let rows = stacks.iter().zip(&rates).map(|(stack, rates)| (&**stack, &rates[..])).collect_vec();
    desk.import(name, table("level,members,member_size,filesystem", &rows));
}

#[test]
fn raid5_on_large_disks_is_ranked_and_recommended_only_on_request() {
    let desk = Desk::new();
    large_disks(&desk, "nas", [400.0, 300.0, 200.0]);
    let level = |options: &str| {
        text(&desk.json(&format!("report nas {options}"))["decision"]["configuration"]["level"])
            .to_owned()
    };
    for (options, wanted) in [
        ("", "raid10"),
        ("--require survives>=1", "raid5"),
        ("--require data_loss<=7%", "raid5"),
        ("--require data_loss<=1%", "raid6"),
        ("--require 'array_loss <= 1 in 1,000,000'", "raid6"),
        ("--assume disks.unreadable=1e-16", "raid5"),
        ("--assume disks.price=280 --require price_per_tb<=25", "raid6"),
    ] {
        assert_eq!(level(options), wanted, "{options}");
    }
    let report = desk.run("report nas").ok().split_whitespace().join(" ");
    assert_has(
        &report,
        "RAID5 of 8 disks, xfs scores higher, but is ruled out: its chance of losing data is 1 in 15 a year",
    );
    assert_has(&report, "Speed against safety, space and price");
    assert_has(&report, "1.5% of the disks fail in a year");
    desk.run("report nas --require price<=3000").exits(2, "cannot be judged without `disks.price`");
    desk.run("report nas --assume disks.cost=3").exits(2, "disks.price");
    assert_has(
        &desk.run("report nas --require rebuild_time<=24h").ok(),
        "Nothing meets rebuild_time <= 24h",
    );
}

#[test]
fn the_safest_that_is_surely_as_fast_is_recommended() {
    let desk = Desk::new();
    large_disks(&desk, "close", [100.0, 300.0, 296.0]);
    large_disks(&desk, "apart", [100.0, 300.0, 285.0]);
    let [close, apart] =
        ["close", "apart"].map(|name| desk.json(&format!("report {name}"))["verdicts"][0].take());
    assert_eq!(
        [&close["recommended"]["level"], &apart["recommended"]["level"]],
        ["raid6", "raid10"]
    );
    assert_eq!([&close["settled"], &close["for_safety"]], [true, true]);
    assert_has(&close["details"].to_string(), "too little to give up safety for");
}

#[test]
fn across_conditions_the_headline_the_brief_and_the_script_name_the_same_safer_stack() {
    let desk = Desk::new();
    let stacks = [
        ("raid10,healthy", 300.0),
        ("raid6,healthy", 297.0),
        ("raid10,degraded", 200.0),
        ("raid6,degraded", 199.0),
    ];
    let rows = stacks.map(|(stack, rate)| {
        (format!("{stack},8,14902G,xfs"), [0.999, 1.0, 1.001].map(|noise| rate * noise))
    });
    let rows = rows.iter().map(|(stack, rates)| (&**stack, &rates[..])).collect_vec();
    desk.import("both", table("level,state,members,member_size,filesystem", &rows));
    let report = desk.json("report both");
    assert_eq!(report["across"]["headline"], "Build RAID6 of 8 disks, xfs");
    assert_eq!(report["decision"]["label"], "raid6");
    assert_has(&report["across"]["details"].to_string(), "too little to give up safety for");
    assert_has(&desk.read("both/build.sh"), "--level=raid6");
    let brief = desk.json("report both --brief");
    assert_has(text(&brief["confidence"]), "it is 1.0% slower than the best");
    assert_has(text(&brief["runner_up"]["why_not"]), "less safe");
}

#[test]
fn the_way_to_accept_a_risk_keeps_the_other_rules() {
    let desk = Desk::new();
    large_disks(&desk, "nas", [400.0, 300.0, 200.0]);
    assert_has(
        &desk.json("report nas --require usable>=10TB")["verdicts"][0]["details"].to_string(),
        "add `--require 'usable >= 10TB' --require 'data_loss<=7%'`",
    );
}

#[test]
fn an_assumption_is_kept_by_choose_and_leaves_a_pick_alone() {
    let desk = Desk::new();
    large_disks(&desk, "nas", [400.0, 300.0, 200.0]);
    desk.run("choose nas --pick raid6").ok();
    desk.run("choose nas --assume disks.price=280").ok();
    let brief = desk.json("report nas --brief");
    assert_has(text(&brief["headline"]), "Build RAID6 of 8 disks");
    assert_eq!(number(&brief["decision"]["outlook"]["price"]), 2240.0);
    for format in ["text", "markdown", "html"] {
        let page = desk
            .run(&format!("report nas --brief --format {format}"))
            .ok()
            .split_whitespace()
            .join(" ");
        for part in ["96.0 TB", "or 23 for each TB", "1 in 17,000", "The runner-up is RAID5"] {
            assert_has(&page, part);
        }
    }
}

const SWEEP: &str = "devices: {vm: {model: hdd, count: 8, size: 14902G}}
matrix: {level: [raid6, raid5, raid0], chunk: [64K, 256K], filesystem: xfs}
benchmark: {repeats: auto, workloads: [block_read, rebuild]}
";

#[test]
fn a_plan_shows_the_outlooks_and_the_longest_that_it_can_take() {
    let desk = Desk::new();
    desk.write("nas.yaml", format!("{SWEEP}assume: {{disks: {{price: 280}}, replacement: 4h}}"));
    let plan = desk.json("plan nas.yaml");
    let outlooks = plan["outlooks"].as_array().unwrap();
    assert_eq!(
        outlooks.iter().map(|one| number(&one["survives"])).collect_vec(),
        [2.0, 2.0, 1.0, 1.0, 0.0, 0.0]
    );
    assert!(outlooks[4]["rebuild_hours"].is_null() && outlooks[0]["rebuild_is_measured"] == false);
    // Twelve trials of each of six, against one of each and the six that usually follow.
    assert!(
        (number(&plan["most_seconds"]) / number(&plan["estimated_seconds"]) - 6.0).abs() < 0.01
    );
    let shown = desk.run("plan nas.yaml").ok().split_whitespace().join(" ");
    for part in [
        "/dev/vdh 16.0 TB hard disk",
        "RAID6 of 8 disks, xfs 96.0 TB 2 ~30 h",
        "2240 20 data_loss <= 3%",
        "at most.",
    ] {
        assert_has(&shown, part);
    }
}

#[test]
fn a_bad_assumption_is_refused_with_its_line() {
    let desk = Desk::new();
    for (lines, complaint) in [
        ("assume:\n  disks: {price: -280}", "line 5: assume.disks.price: `-280` is no price"),
        ("assume:\n  disks:\n    failures: 150%", "line 6: assume.disks.failures: `150%`"),
        ("assume: {disks: {unreadable: 1e15}}", "line 4: assume.disks.unreadable"),
        ("assume: {replacement: 48}", "not a time with a unit"),
        ("assume: {rebuild_rate: 0M/s}", "should be above 0"),
        ("assume: {disk: {price: 1}}", "`disks`"),
        ("require:\n  - price <= 3000", "line 5"),
        ("require: [ssd_life >= 5y]", "without `writes_per_day`"),
        ("require: [data_loss <= 0.01]", "is no chance"),
        ("require: [rebuild.p99 <= 5ms]", "has only a rate of bytes"),
    ] {
        desk.write("bad.yaml", format!("{SWEEP}{lines}"));
        desk.run("plan bad.yaml").exits(2, complaint);
    }
    desk.write("bad.yaml", "devices: {directory: .}\nbenchmark: {workloads: scrub}");
    desk.run("plan bad.yaml").exits(2, "cannot run in a directory");
    desk.run("bench . --workload rebuild").exits(2, "cannot run in a directory");
}

#[test]
fn a_commands_own_metrics_are_goals_rules_and_columns() {
    let desk = Desk::new();
    desk.write(
        "db.yaml",
        r#"devices: {directory: /dev/shm}
parameters: {n: [2, 8]}
benchmark:
  repeats: 2
  workloads:
    - name: pg
      command: n=$RAIDSWEEP_PARAM_N; echo tps $n; echo wait $n.5; echo hits $((10 - n))
      duration: 1h
      metric: 'tps (.*)'
      metrics:
        latency: {match: 'wait (.*)', unit: ms, better: lower}
        hits: {match: 'hits (.*)', unit: '%', better: higher}
"#,
    );
    assert!(number(&desk.json("plan db.yaml")["estimated_seconds"]) > 4.0 * 3600.0);
    desk.run("run db.yaml").ok();
    for (options, wanted) in [
        ("", "8"),
        ("--goal pg.latency", "2"),
        ("--goal pg.hits", "2"),
        ("--require pg.latency<=3ms", "2"),
        ("--require pg.hits>=5", "2"),
    ] {
        let report = desk.json(&format!("report results/db {options}"));
        assert_eq!(report["verdicts"][0]["recommended"]["param_n"], wanted, "{options}");
    }
    desk.run("report results/db --require pg.latency<=3").exits(2, "give its limit a unit");
    assert_has(&desk.run("report results/db").ok(), "pg latency");
    desk.run("export results/db --output db.csv").ok();
    desk.run("import db.csv --out again").ok();
    let latencies = desk.rows("again").into_iter().map(|row| number(&row["metric_latency"]));
    assert_eq!(latencies.sorted_by(f64::total_cmp).dedup().collect_vec(), [2500.0, 8500.0]);
}

#[test]
fn a_slice_of_a_rebuild_starts_with_a_grown_stripe_cache_and_gives_the_floor_back() {
    let desk = Desk::new();
    for (matrix, wanted) in [
        ("level: raid5", "4096"),
        ("level: raid6, stripe_cache_size: 300", "300 4096 300"),
        ("level: raid6, stripe_cache_size: 8192", "8192"),
        ("level: raid10", ""),
    ] {
        desk.write(
            "sweep.yaml",
            format!(
                "devices: {{vm: {{count: 4, size: 1G}}}}
matrix: {{{matrix}, filesystem: ext4}}
benchmark: {{size: 8M, workloads: [block_read, rebuild]}}"
            ),
        );
        let commands = desk.run("plan sweep.yaml --commands").ok();
        let settings = commands.split("set md/stripe_cache_size to ").skip(1);
        let mut sizes = settings.filter_map(|rest| rest.split(' ').next());
        assert_eq!(sizes.join(" "), wanted, "{commands}");
    }
}
