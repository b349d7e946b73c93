//! Requirements, redundancy, and the choice across conditions.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    harness::{Desk, assert_has, number, text},
    verdict::table,
};

#[test]
fn neither_raid0_nor_the_order_of_the_levels_decides_the_headline() {
    let levels: [(&str, &[f64]); 3] = [
        ("raid0,6", &[600.0, 601.0, 602.0]),
        ("raid6,6", &[277.0, 278.0, 279.0]),
        ("raid10,6", &[300.0, 301.0, 302.0]),
    ];
    for (order, levels) in levels.into_iter().permutations(3).step_by(2).enumerate() {
        let (desk, name) = (Desk::new(), format!("order{order}"));
        desk.import(&name, table("level,members", &levels));
        let verdict = &desk.json(&format!("report {name}"))["verdicts"][0];
        assert_eq!(verdict["headline"], "Build RAID10 of 6 disks");
        for part in [
            "survives only 1 failed disk",
            "RAID6 of 6 disks survives 2",
            "--require 'survives>=2'",
        ] {
            assert_has(text(&verdict["cautions"][0]), part);
        }
        assert_has(
            &verdict["details"].to_string(),
            "RAID0 of 6 disks scores higher, but is ruled out",
        );
    }
}

#[test]
fn requirements_rule_out_with_a_reason_and_name_the_nearest() {
    let desk = Desk::new();
    let rows = [("raid0", 600, 9), ("raid6", 200, 20), ("raid10", 300, 80)];
    let rows = rows.iter().cartesian_product(0..3).enumerate().map(
        |(trial, ((level, rate, p99), more))| {
            format!("{trial},{level},6,1T,db,{},{p99}000\n", rate + more)
        },
    );
    let header = "trial,level,members,member_size,workload,ops_per_s,latency_p99_us";
    desk.import("table", format!("{header}\n{}", rows.format("")));
    let report = |rules: &str| {
        format!(
            "report table {}",
            rules.split(' ').map(|rule| format!("--require '{rule}'")).join(" ")
        )
    };
    for (rules, level, said) in [
        (
            "survives>=2",
            json!("raid6"),
            "it survives 1 failed disk, which breaks the rule survives >= 2",
        ),
        ("survives>=0", json!("raid0"), "It survives no failed disk"),
        ("usable>=4T", json!("raid6"), "3.0 TiB are usable, which breaks the rule usable >= 4T"),
        ("db.p99<=50ms", json!("raid6"), "db has 80.0 ms, which breaks the rule db.p99 <= 50ms"),
        ("db>=500/s", json!("raid0"), "it survives no failed disk"),
        ("survives>=3", Value::Null, "Nothing meets survives >= 3. The nearest is RAID6"),
        ("survives>=2 db>=250/s", Value::Null, "not all at once. The nearest is RAID6"),
    ] {
        assert_eq!(
            desk.json(&report(rules))["verdicts"][0]["recommended"]["level"],
            level,
            "{rules}"
        );
        assert_has(&desk.run(&report(rules)).ok(), said);
    }
    desk.run(&report("dbb>=5/s")).exits(2, "did you mean `db`");
    desk.run(&report("db.p99<=50")).exits(2, "with a unit");

    desk.sweep_in_memory("require: [block_write >= 1P/s]", 1);
    assert_has(&desk.run("run sweep.yaml").ok(), "Nothing meets block_write >= 1P/s");
    desk.sweep_in_memory("require: [usabel >= 1T]", 1);
    desk.run("plan sweep.yaml").exits(2, "did you mean `usable`");
}

#[test]
fn across_conditions_the_choice_loses_least_in_its_worst_case() {
    let desk = Desk::new();
    let rates =
        [("16K", [100.0, 40.0, 30.0]), ("64K", [95.0, 72.0, 38.0]), ("512K", [70.0, 80.0, 40.0])];
    let cells = rates.iter().flat_map(|(chunk, rates)| {
        let states = ["healthy,", "degraded,", "rebuilding,5000"].iter().zip(rates);
        states.map(move |(state, rate)| (format!("{chunk},{state}"), [*rate; 2]))
    });
    let cells = cells.collect_vec();
    let entries = cells.iter().map(|(cells, rates)| (&**cells, &rates[..])).collect_vec();
    desk.import("table", table("chunk,state,sync_speed_min", &entries));
    let across = &desk.json("report table")["across"];
    assert_eq!(across["recommended"], json!({"chunk": "64K", "sync_speed_min": "5000"}));
    assert!((number(&across["contenders"][0]["worst_loss"]) - 0.1).abs() < 1e-3);
    let page = desk.run("report table").ok();
    let lead = page.split("Ranking:").next().unwrap();
    assert_has(lead, "Build 64K chunk");
    assert_has(
        lead,
        "Over all 3 conditions it has the least bad worst case: 10% behind the best, under degraded",
    );
    assert_has(&page, "16K chunk 100% best here");
    assert_has(lead, "healthy degraded rebuilding worst loss standing 64K chunk 95% 72% 38%");
}
