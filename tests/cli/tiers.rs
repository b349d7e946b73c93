//! What the verdict says of the SSDs.

use itertools::Itertools;

use crate::{
    harness::{Desk, assert_has, number, text},
    verdict::table,
};

/// RAID6 with these rates: without SSDs, with bcache on one, and with bcache on two. The
/// baseline has another chunk and is slow, so that keeping it plays no part.
fn import(desk: &Desk, name: &str, rates: [f64; 3]) {
    let tiers = ["none,,", "bcache,writeback,1", "bcache,writeback,2"];
    let stacks = tiers.map(|tier| format!("raid6,6,3726G,xfs,64K,{tier}"));
    let rates = rates.map(|rate| [0.998, 1.0, 1.002].map(|noise| rate * noise));
    let rows = stacks.iter().zip(&rates).map(|(stack, rates)| (&**stack, &rates[..]));
    let rows = rows.chain([("raid6,6,3726G,xfs,512K,none,,", &[50.0; 3][..])]).collect_vec();
    let axes = "level,members,member_size,filesystem,chunk,tier,tier_mode,fast_members";
    desk.import(name, table(axes, &rows));
}

fn report(desk: &Desk, name: &str) -> String {
    let command = format!("report {name} --assume disks.price=100 --assume fast.price=150");
    desk.run(&command).ok().split_whitespace().join(" ")
}

#[test]
fn ssds_that_gain_no_more_than_the_tolerance_are_left_out() {
    let desk = Desk::new();
    import(&desk, "little", [100.0, 102.0, 102.0]);
    let tier = |options: &str| {
        let decision = desk.json(&format!("report little {options}"))["decision"].take();
        text(&decision["configuration"]["tier"]).to_owned()
    };
    assert_eq!([tier(""), tier("--tolerance 1%")], ["none", "bcache"]);
    let report = report(&desk, "little");
    assert_has(&report, "Leave the SSDs out.");
    assert_has(&report, "they change the score by +2");
    assert_has(&report, "too little to be worth its SSDs");
}

#[test]
fn a_tier_that_pays_is_recommended_mirrored_with_its_gain_and_its_cost() {
    let desk = Desk::new();
    import(&desk, "much", [100.0, 303.0, 300.0]);
    let verdict = desk.json("report much")["verdicts"][0].take();
    assert_eq!(verdict["recommended"]["fast_members"], "2");
    assert_eq!(number(&verdict["tiers"][0]["workloads"]["work"]["estimate"]).round(), 3.0);
    let lone = verdict["ranking"].as_array().unwrap().iter();
    let lone = lone.filter(|entry| entry["configuration"]["fast_members"] == "1").exactly_one();
    assert_eq!(lone.unwrap()["outlook"]["survives"], 0);
    let report = report(&desk, "much");
    assert_has(&report, "Its SSDs change the score by +200%");
    assert_has(&report, "add 300 to the price");
    assert_has(&report, "What the SSDs buy");
}

#[test]
fn a_long_name_stays_whole_where_the_figures_fill_the_terminal() {
    let desk = Desk::new();
    import(&desk, "much", [100.0, 303.0, 300.0]);
    let brief = desk.shell("COLUMNS=90 raidsweep report much --brief").ok();
    let name = "RAID6 of 6 disks, 64K chunk, write-back bcache on 2 mirrored SSDs, xfs";
    let figures = brief.lines().skip_while(|line| *line != name).nth(1);
    assert!(figures.is_some_and(|line| line.starts_with("recommended")), "{brief}");
}
