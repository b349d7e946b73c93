//! Two result folders side by side.

use itertools::Itertools;
use serde_json::json;

use crate::harness::{Desk, assert_has, number, text};

fn import(desk: &Desk, name: &str, means: &[(&str, f64)], repeats: usize) {
    let cells = means.iter().cartesian_product([0.99, 1.01, 1.0].into_iter().take(repeats));
    let rows = cells
        .enumerate()
        .map(|(trial, ((chunk, mean), noise))| format!("{trial},{chunk},read,{}\n", mean * noise));
    desk.import(name, format!("trial,chunk,workload,ops_per_s\n{}", rows.format("")));
}

#[test]
fn each_change_is_faster_slower_or_unclear_and_a_regression_fails() {
    let desk = Desk::new();
    import(&desk, "old", &[("16K", 100.0), ("64K", 100.0), ("128K", 100.0), ("256K", 100.0)], 3);
    import(&desk, "new", &[("16K", 90.0), ("64K", 100.5), ("128K", 130.0), ("512K", 100.0)], 3);
    let comparison = desk.json("compare old new");
    let changes = comparison["changes"].as_array().unwrap();
    assert_eq!(
        changes.iter().map(|change| text(&change["verdict"])).collect_vec(),
        ["slower", "no_clear_change", "faster"]
    );
    assert!(
        (number(&changes[0]["ratio"]["low"])..number(&changes[0]["ratio"]["high"])).contains(&0.9)
    );
    assert_eq!(
        [&comparison["only_before"], &comparison["only_after"]],
        [&json!(["256K"]), &json!(["512K"])]
    );
    for format in ["text", "html", "markdown"] {
        assert_has(
            &desk.run(&format!("compare old new --format {format}")).ok(),
            "1 slower, 1 faster, 1 with no clear change",
        );
    }
    desk.run("compare old new --fail-if-slower 5%").exits(1, "1 figure became clearly slower");
    let blind =
        desk.run("compare old new --fail-if-slower 15%").exits(1, "missing after (256K chunk)");
    assert!(!blind.stderr.contains("clearly slower"));

    import(&desk, "same", &[("16K", 90.0), ("64K", 100.0), ("128K", 100.0), ("256K", 100.0)], 3);
    desk.run("compare old same --fail-if-slower 15%").ok();
    import(&desk, "once", &[("16K", 100.0), ("64K", 100.0), ("128K", 100.0), ("256K", 100.0)], 1);
    desk.run("compare old once --fail-if-slower 5%")
        .exits(1, "cannot tell whether it is slower: without repeats");
}

#[test]
fn the_gate_sees_latencies_and_does_not_pass_what_it_cannot_see() {
    let desk = Desk::new();
    let import = |name: &str, rate: f64, p99: &str, flags: &str| {
        let rows = (0..3).map(|trial| {
            let p99 = if p99.is_empty() { String::new() } else { format!("{p99}{trial}0") };
            format!("{trial},64K,db,{},{p99},{flags}\n", rate + f64::from(trial))
        });
        desk.import(
            name,
            format!("trial,chunk,workload,ops_per_s,latency_p99_us,flags\n{}", rows.format("")),
        );
        desk.run(&format!("compare old {name} --fail-if-slower 5%"))
    };
    import("old", 1000.0, "200", "").ok();
    assert_has(&import("quicker", 1000.0, "100", "").ok(), "latency of db is 50% lower");
    let slow = import("slow", 1000.0, "4000", "").exits(1, "1 figure became clearly slower");
    assert_has(&slow.stdout, "The p99 latency of db is 20.0 times higher");
    import("busy", 500.0, "200", "busy").exits(1, "flagged busy");
    import("lost", 1000.0, "", "").exits(1, "missing after (64K chunk: db.p99)");
}

#[test]
fn the_pattern_follows_the_recommendation_and_what_did_not_change_is_left_out() {
    let desk = Desk::new();
    for (name, factor) in [("old", 1.0), ("new", 0.8)] {
        let trials =
            itertools::iproduct!(["16K", "64K", "512K"], ["ext4", "xfs"], [99.0, 100.0, 101.0]);
        let rows = trials.enumerate().map(|(trial, (chunk, filesystem, rate))| {
            let writes = if filesystem == "xfs" { rate * factor } else { rate };
            format!("{trial},{chunk},{filesystem},read,{rate}\n{trial},{chunk},{filesystem},write,{writes}\n")
        });
        desk.import(
            name,
            format!("trial,chunk,filesystem,workload,ops_per_s\n{}", rows.format("")),
        );
    }
    let said = desk.run("compare old new").ok();
    assert_has(&said, "matched figures The recommendation still holds: 512K chunk, ext4");
    assert_has(
        &said,
        "write is 20% slower on every xfs configuration. 3 slower, 0 faster, 9 with no clear",
    );
    assert_eq!(said.lines().filter(|line| line.contains("% to ")).count(), 3, "{said}");
}

#[test]
fn what_differs_between_the_machines_is_shown() {
    let desk = Desk::new();
    let fixture = crate::project("fixtures/format-1");
    desk.shell(&format!(
        "cp -r '{}' old; cp -r old new; sed -i 's/\"kernel\": \"[^\"]*/\"kernel\": \"9.9/' new/manifest.json",
        fixture.display()
    ))
    .ok();
    let differences = &desk.json("compare old new")["differences"];
    assert_eq!(differences.as_array().unwrap().len(), 1);
    assert_eq!([&differences[0]["what"], &differences[0]["after"]], ["kernel", "9.9"]);
}

#[test]
fn it_says_whether_the_recommendation_still_holds() {
    let desk = Desk::new();
    import(&desk, "old", &[("16K", 100.0), ("64K", 120.0)], 3);
    for (name, means, repeats, holds, reason) in [
        ("halved", &[("16K", 50.0), ("64K", 60.0)][..], 3, json!(true), "within 3.0% of the best"),
        ("level", &[("16K", 122.0), ("64K", 120.0)], 3, json!(true), "not over 3.0% faster"),
        ("beaten", &[("16K", 100.0), ("64K", 80.0)], 3, json!(false), "20% behind 16K chunk"),
        ("once", &[("16K", 100.0), ("64K", 80.0)], 1, json!(null), "may be noise"),
        ("gone", &[("16K", 100.0), ("32K", 80.0)], 3, json!(null), "has no score in `gone`"),
        ("alone", &[("64K", 120.0)], 3, json!(null), "Nothing else has a score"),
    ] {
        import(&desk, name, means, repeats);
        let found = &desk.json(&format!("compare old {name}"))["recommendation"];
        assert_eq!([&found["holds"], &found["before"]["chunk"]], [&holds, &json!("64K")], "{name}");
        assert_has(text(&found["reason"]), reason);
    }
    desk.run("choose old --require read>=110/s").ok();
    assert_has(
        &desk.run("compare old halved").ok(),
        "no longer holds: it was 64K chunk In `halved` it is ruled out",
    );
    assert!(desk.json("compare alone old")["recommendation"].is_null());
}
