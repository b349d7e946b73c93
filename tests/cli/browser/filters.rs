//! A filter leaves the rows that were meant, or says that it has not understood.

use super::{large_sweep, posted_runs, reader_of, reader_of_a_comparison, sweep};
use crate::{
    harness::{Desk, assert_has, text},
    verdict::table,
};

const NAMES: &str = "#all-figures-table td:first-child";

#[test]
fn a_rule_leaves_the_rows_that_it_would_not_rule_out() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &large_sweep(1.0));
    for rule in [
        "db>1500",
        "db >= 1500 IOPS",
        "db<10M/s",
        "backup>=500M/s",
        "backup>500/s",
        "db.p99 <= 30ms",
        "survives>=2",
        "usable>=4.4TB",
        "usable > 3.5T",
        "data_loss <= 1 in 10,000",
    ] {
        let report = desk.json(&format!("report old --require '{rule}'"));
        let ranking = report["verdicts"][0]["ranking"].as_array().unwrap().iter();
        let meeting = ranking.filter(|entry| entry["breaches"].as_array().unwrap().is_empty());
        let meeting: Vec<_> = meeting.map(|entry| text(&entry["stack"])).collect();
        assert!((1..108).contains(&meeting.len()), "{rule}");
        assert_eq!(browser.filter(rule), format!("{} of 108 rows", meeting.len()), "{rule}");
        assert_eq!(browser.texts(NAMES), meeting, "{rule}");
    }
    let tied = desk.json("report old")["verdicts"][0]["tied"].as_array().unwrap().len() - 1;
    assert_eq!(browser.filter("standing=tied"), format!("{tied} of 108 rows"));
    for (typed, said) in [
        ("raid5, ext4", "12 of"),
        ("RAID 5 ext4", "12 of"),
        ("RAID6 of 6 disks, 64K chunk, xfs", "3 of"),
        ("--require 'survives>=2' chunk>=256K,scheduler!=bfq", "12 of"),
        ("backup>500", "backup is taken in MiB/s"),
    ] {
        assert_has(&browser.filter(typed), said);
    }
}

#[test]
fn what_is_not_understood_is_said_and_hides_no_row() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &sweep(&["healthy"], 1.0));
    for (typed, why) in [
        ("dbb>5", "this table knows chunk, filesystem"),
        ("db.p99<50", "write it like db.p99<50ms"),
        ("db>fast", "write it like db>"),
        ("db=>5", "a rule is a name"),
        ("db>", "a rule is a name"),
        ("filesystem>xfs", "is no number"),
        ("chunk>64", "write it like chunk>256K"),
    ] {
        let said = browser.filter(&format!("xfs {typed}"));
        assert_has(&said, &format!("3 of 6 rows“{typed}” was not understood"));
        assert_has(&said, why);
    }
    assert_eq!(browser.filter("xfs zfs"), "0 of 6 rowsNo row has “zfs”.");
}

#[test]
fn a_word_matches_whole_values_only() {
    let desk = Desk::new();
    let entries: [(&str, &[f64]); 3] =
        [("raid1,4K", &[5.0]), ("raid10,64K", &[1.0]), ("raid5,64K", &[2.0])];
    let mut browser = reader_of(&desk, &table("level,chunk", &entries));
    for typed in ["raid1", "RAID 1", "4k", "level=raid1"] {
        browser.filter(typed);
        assert_eq!(browser.texts(NAMES), ["RAID1, 4K chunk"], "{typed}");
    }
}

#[test]
fn runs_are_found_by_their_descriptions_which_are_then_shown() {
    let desk = Desk::new();
    let mut browser = reader_of(&desk, &posted_runs());
    assert_eq!(browser.filter("jfs"), "1 of 11 rows");
    assert_has(&browser.texts(NAMES)[0], "laptopHardware: an old laptop");
    assert_eq!(browser.filter("xeon ext3"), "1 of 11 rows");
    assert_has(
        &browser.texts(NAMES)[0],
        "store #2Now with ext3: · Follows store #1: Hardware: a Xeon",
    );
}

#[test]
fn one_filter_serves_all_tables_of_a_comparison_and_intervals_sort_as_numbers() {
    let desk = Desk::new();
    let mut browser = reader_of_a_comparison(&desk);
    assert!(!browser.texts("td").contains(&"no clear change".into()));
    for fold in 0..browser.texts("summary").len() {
        browser.click(&format!("$$('summary')[{fold}]"));
    }
    assert!(browser.texts("td").contains(&"no clear change".into()));

    browser.click("$$('details th button').find(one => one.textContent == '95% interval')");
    let lows = browser
        .read("[...$('details tbody').rows].map(row => parseFloat(row.cells[4].textContent))");
    let lows: Vec<f64> = serde_json::from_value(lows).unwrap();
    assert!(lows.len() > 20 && lows.is_sorted_by(|one, next| one >= next), "{lows:?}");

    browser.filter("raid6 64K xfs bfq");
    let name = "RAID6 of 6 disks, 64K chunk, xfs, scheduler=bfq";
    assert_eq!(browser.texts(".interactive td:first-child"), [name; 3]);
}
