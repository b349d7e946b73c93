//! A folder's one decision: what `choose` keeps, and what follows it.

use serde_json::Value;

use crate::{
    harness::{Desk, assert_has, text},
    verdict::table,
};

/// On disks so small that RAID5 is safe enough.
fn levels() -> Desk {
    levels_on("1T")
}

fn levels_on(size: &str) -> Desk {
    let desk = Desk::new();
    let entries: [(&str, &[f64]); 4] = [
        ("raid0,8,xfs,SIZE", &[400.0, 401.0]),
        ("raid5,8,xfs,SIZE", &[200.0, 201.0]),
        ("raid6,8,xfs,SIZE", &[100.0, 101.0]),
        ("raid6,8,zfs,SIZE", &[50.0, 50.5]),
    ];
    desk.import(
        "nas",
        table("level,members,filesystem,member_size", &entries).replace("SIZE", size),
    );
    desk
}

/// The level that the headline, the script, `verify` and `status` all agree on.
#[track_caller]
fn decided(desk: &Desk) -> String {
    let report = desk.json("report nas");
    let (level, label) =
        (text(&report["decision"]["configuration"]["level"]), text(&report["decision"]["label"]));
    let name = text(&report["decision"]["stack"]);
    assert_has(text(&report["verdicts"][0]["headline"]), name);
    assert_has(&desk.read("nas/report.html"), &format!("<h2>Build {name}"));
    assert_eq!(report["verdicts"][0]["recipe"]["script"], desk.read("nas/build.sh"));
    assert_eq!(desk.json("status nas")["leader"], label);
    let verified: Value =
        serde_json::from_str(&desk.run("verify nas /proc --format json").stdout).unwrap();
    assert_eq!(verified["recommended"]["level"], level);
    level.into()
}

#[test]
fn a_report_changes_nothing_and_the_command_that_it_prints_changes_everything() {
    let desk = levels();
    assert_eq!(decided(&desk), "raid5");
    let report = desk.run("report nas --require 'survives>=2' --tolerance 7%").ok();
    assert_eq!(decided(&desk), "raid5");
    let command =
        report.split("this report does:").nth(1).unwrap().trim_start().lines().next().unwrap();
    desk.shell(command).ok();
    assert_eq!(decided(&desk), "raid6");
    assert_eq!(desk.json("report nas")["tolerance"], 0.07);
    assert_has(
        &desk.read("nas/build.sh"),
        "--level=raid6 --raid-devices=8 --layout=left-symmetric --chunk=512 --bitmap=internal",
    );

    desk.run("choose nas --name tank").ok();
    assert_eq!(decided(&desk), "raid6");
    desk.run("choose nas --reset").ok();
    assert_eq!(decided(&desk), "raid5");
    assert_has(&desk.read("nas/build.sh"), "/dev/md/tank /srv/tank");

    assert_has(
        &desk.run("choose nas --require 'survives>=3'").ok(),
        "Script: none: nothing is recommended",
    );
    assert!(!desk.path("nas/build.sh").exists());
    desk.run("verify nas /proc").exits(2, "nothing is recommended");
}

#[test]
fn a_pick_overrules_the_rules_and_says_what_it_costs() {
    let desk = levels();
    let said = desk.run("choose nas --pick 'level=raidz2 zfs' --mount /tank/").ok();
    assert_has(&said, "It scores -75% against RAID5 of 8 disks, xfs");
    assert_eq!(decided(&desk), "raid6");
    assert_has(&desk.read("nas/build.sh"), "zpool create -f -m /tank -o ashift=12 data raidz2");

    let said = desk.run("choose nas --require 'survives>=1' --pick raid0").ok();
    assert_has(
        &said,
        "Without the pick it would be ruled out: it survives 0 failed disks, which breaks the rule survives >= 1",
    );
    assert_eq!(decided(&desk), "raid0");
    for (bad, complaint) in [
        ("--pick level=raid10", "there is raid0, raid5, raid6"),
        ("--pick 'raid5 zfs'", "nothing with level=raid5 filesystem=zfs"),
        ("--pick levle=raid5", "did you mean `level`"),
        ("--pick member_size=1T", "is a condition"),
        ("--goal nothing=1", "no workload here"),
        ("--name 'a b'", "starts with a letter"),
        ("--mount srv", "a whole path"),
    ] {
        desk.run(&format!("choose nas {bad}")).exits(2, complaint);
    }
    assert_eq!(decided(&desk), "raid0");
    desk.run("choose nas --tolerance 2%").exits(0, "takes the place of the earlier pick");
    assert_eq!(decided(&desk), "raid5");
}

#[test]
fn terabytes_are_decimal() {
    let desk = levels_on("14902G");
    let meets = |space| {
        desk.json(&format!("report nas --require 'survives>=2' --require 'usable>={space}'"))["decision"].is_object()
    };
    assert_eq!(["96TB", "97TB", "87T", "88TiB"].map(meets), [true, false, true, false]);
    assert_has(&desk.run("report nas --require usable>=200TB").ok(), "128.0 TB are usable");
}

#[test]
fn what_drops_flushes_is_ranked_and_recommended_only_if_that_is_allowed() {
    let desk = Desk::new();
    let entries: [(&str, &[f64]); 5] = [
        ("zfs,,off,-O sync=disabled", &[500.0, 501.0]),
        ("ext4,nobarrier,,", &[400.0, 401.0]),
        ("jfs,,,", &[300.0, 301.0]),
        ("jfs,,off,", &[200.0, 201.0]),
        ("ext4,,,", &[100.0, 101.0]),
    ];
    desk.import("table", table("filesystem,mount_options,write_cache,mkfs_options", &entries));
    let verdict = &desk.json("report table")["verdicts"][0];
    assert_eq!(
        verdict["recommended"],
        serde_json::json!({"write_cache": "off", "filesystem": "jfs"})
    );
    assert_has(text(&verdict["ranking"][1]["unflushed"]), "`nobarrier` never flushes");
    assert_eq!(
        desk.json("report table --allow unflushed")["decision"]["configuration"]["filesystem"],
        "zfs"
    );
    assert_has(
        &desk.run("report table").ok(),
        "There is no build.sh: the results name no `level` or `members`",
    );
}

#[test]
fn btrfs_survives_only_what_its_metadata_does() {
    let desk = Desk::new();
    let options = ["", "-m raid1", "--meta=DUP", "-msingle", "-m raid1c4"];
    let cells = options.map(|options| format!("raid6,6,btrfs,filesystem,{options}"));
    let rates = [[5.0], [4.0], [3.0], [2.0], [1.0]];
    let entries: Vec<_> =
        cells.iter().zip(&rates).map(|(cells, rate)| (&**cells, &rate[..])).collect();
    desk.import("table", table("level,members,filesystem,raid_by,mkfs_options", &entries));
    let ranking = desk.json("report table")["verdicts"][0]["ranking"].take();
    assert_eq!(
        [0, 1, 2, 3, 4].map(|place| ranking[place]["redundancy"]["failures_survived"].clone()),
        [2, 1, 0, 0, 2]
    );
}

#[test]
fn the_script_says_how_sure_it_is_and_no_script_breaks_a_rule_under_some_condition() {
    let desk = Desk::new();
    // Each condition's own leader is clear, and which of them loses less is not.
    let entries: [(&str, &[f64]); 4] = [
        ("raid6,4,xfs,healthy", &[100.0, 106.0, 94.0]),
        ("raid6,4,xfs,degraded", &[25.0, 26.5, 23.5]),
        ("raid10,4,xfs,healthy", &[50.0, 53.0, 47.0]),
        ("raid10,4,xfs,degraded", &[50.0, 53.0, 47.0]),
    ];
    desk.import("nas", table("level,members,filesystem,state", &entries));
    let report = desk.json("report nas");
    assert_eq!(
        [&report["verdicts"][0], &report["verdicts"][1], &report["across"]]
            .map(|one| one["settled"] == true),
        [true, true, false]
    );
    assert_has(text(&report["across"]["headline"]), "The best bet so far");
    assert_has(
        desk.read("nas/build.sh").split("set -eu").next().unwrap(),
        "The verdict is not settled",
    );
    let workload = text(&report["workloads"][0]);
    desk.run(&format!("choose nas --require '{workload}>=80/s'")).ok();
    assert!(!desk.path("nas/build.sh").exists());
}

#[test]
fn a_run_keeps_the_choice_until_its_question_is_edited_and_only_what_it_plans_can_win() {
    let desk = Desk::new();
    let run = |rest: &str| {
        let workload = "{name: w, metric: '^(\\d+)', command: 'echo $RAIDSWEEP_PARAM_X'}";
        desk.write("sweep.yaml", format!("devices: {{directory: /dev/shm}}\nparameters: {{x: [100, 200, 300]}}\nbenchmark: {{repeats: 2, workloads: [{workload}]}}\n{rest}"));
        let ran = desk.run("run sweep.yaml --out o").exits(0, "");
        (text(&desk.json("status o")["leader"]).to_owned(), ran)
    };
    assert_eq!(run("").0, "x=300");
    let (leader, ran) = run("exclude: [{x: 300}]");
    assert_eq!(leader, "x=200");
    assert_has(&ran.stdout, "x=300 scores higher, but is ruled out: it is no longer in the sweep");
    desk.run("choose o --pick x=300").exits(2, "is in the sweep");
    desk.run("choose o --pick x=100").ok();
    assert_eq!(run("").0, "x=100");
    let (leader, ran) = run("require: [w <= 250/s]");
    assert_eq!(leader, "x=200");
    assert_has(&ran.stderr, "take the place of the choice --pick x=100");
}

#[test]
fn every_kind_of_script_passes_the_shells_linter() {
    let desk = Desk::new();
    let axes =
        "level,members,groups,encryption,lvm,filesystem,raid_by,scheduler,write_cache,read_ahead";
    for (name, cells) in [
        ("md", "raid6,8,2,luks,linear,xfs,md,bfq,off,1M"),
        ("pool", "raid10,12,1,luks,,zfs,,,,"),
        ("btrfs", "raid1,2,1,,,btrfs,filesystem,,,1M"),
        ("raw", "none,1,1,,,none,,,,"),
    ] {
        desk.import(name, table(axes, &[(cells, &[1.0])]));
        // A script holds functions that its own stack has no use for.
        desk.shell(&format!("shellcheck --exclude=SC2317 {name}/build.sh")).ok();
        assert_has(&desk.shell(&format!("sh {name}/build.sh --help")).ok(), "--dry-run");
        desk.shell(&format!("sh {name}/build.sh")).exits(2, "and 0 were named");
    }
}

#[test]
fn a_decision_from_several_folders_is_outdated_once_another_of_them_changes() {
    let desk = levels();
    let entries: [(&str, &[f64]); 1] = [("raid10,8,xfs,1T", &[900.0, 901.0])];
    desk.import("more", table("level,members,filesystem,member_size", &entries));
    desk.run("report nas more --output nas/report.html").exits(2, "shows the folder's decision");
    desk.run("choose nas more").ok();
    assert_eq!(decided(&desk), "raid10");
    desk.shell("rm -r more").ok();
    desk.run("verify nas /proc").exits(2, "To decide again: raidsweep choose");
    assert_has(&desk.run("report nas").ok(), "which has changed or is gone");
    assert!(!desk.run("choose nas").ok().contains("is gone"));
    assert_eq!(decided(&desk), "raid5");
}
