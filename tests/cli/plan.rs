//! Sweep files, good and bad.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    files_in,
    harness::{Desk, assert_has, text},
    project,
};

const DEVICES: &str = "devices: {vm: {count: 4, size: 1G}}\n";

fn plan(sweep: impl AsRef<[u8]>) -> Value {
    let desk = Desk::new();
    desk.write("sweep.yaml", sweep);
    desk.json("plan sweep.yaml")
}

#[test]
fn keyed_values_exclusions_and_merging_give_the_count() {
    let plan = plan(format!(
        "{DEVICES}matrix:
  level: raid6
  chunk: [16K, 64K, 512K]
  filesystem: [ext3, xfs, reiserfs, jfs]
  stride: [aligned, none]
  scheduler: [mq-deadline, bfq]
  mount_options:
    ext3: [defaults, 'noatime,data=writeback']
    xfs: [defaults, swalloc]
exclude: [{{filesystem: jfs, chunk: 16K}}]
include: [{{chunk: 4K}}]"
    ));
    assert_eq!(plan["configurations"].as_array().unwrap().len(), 59);
    assert_eq!(plan["trials"], 177);
}

#[test]
fn spelling_and_saving_do_not_change_a_plan() {
    let clean = format!(
        "{DEVICES}matrix:\n  level: raid6\n  chunk: 64K\n  filesystem: xfs\n  write_cache: off\n"
    );
    let typed = format!(
        "{DEVICES}Matrix:\n  LEVEL: [6, RAID-6]\n  chunk: [64, 64 kb, 64KiB]\n  filesystem: XFS\n  write-cache: false"
    );
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    let expected = plan(&clean);
    assert_eq!(expected["configurations"][0]["chunk"], "64K");
    for variant in [typed.into_bytes(), windows.into_bytes(), utf16] {
        assert_eq!(plan(variant), expected);
    }
}

#[test]
fn a_bad_file_names_the_line_the_cause_and_the_fix() {
    let desk = Desk::new();
    for (line, complaint) in [
        ("  filesytem: ext4", "did you mean `filesystem`"),
        ("  mount_options: logdev=/dev/sda", "another device"),
        ("  mkfs_options: -l logdev=sda", "another device"),
        ("  mount_options: nobarrier", "lost the mount option `nobarrier`"),
        ("  mount_options: data=writeback", "is for ext3, ext4 and reiserfs, not xfs"),
        ("  stripe_cache_size: 32768", "over half the memory"),
        ("  member_size: 200M", "xfs needs 516M"),
        ("benchmark: {size: 4G}", "will not fit"),
        ("exclude: [{chunk: 8K}]", "matches no configuration"),
        ("baseline: {chunk: 8K}", "matches no configuration"),
    ] {
        desk.write(
            "sweep.yaml",
            format!("{DEVICES}matrix:\n  level: raid6\n  filesystem: xfs\n{line}\n"),
        );
        let ran = desk.run("run sweep.yaml").exits(2, complaint);
        assert_has(&ran.stderr, if line.contains("member_size") { "line 4" } else { "line 5" });
    }
    desk.write(
        "sweep.yaml",
        "devices: {vm: {count: 3, size: 1G}}\nmatrix: {level: raid6, filesystem: ext4}",
    );
    desk.run("run sweep.yaml").exits(2, "RAID6 needs four members");
    assert!(!desk.path("results").exists());
}

#[test]
fn input_past_the_limits_is_refused() {
    let desk = Desk::new();
    let matrix = format!("{DEVICES}matrix: {{level: raid6, filesystem: xfs}}\n");
    let axes = ('a'..='p').map(|name| format!("{name}: [{}]", (0..50).join(", "))).join(", ");
    for (sweep, complaint) in [
        (format!("{matrix}#{}", "x".repeat(1 << 20)), "over the limit of 1.0 MiB"),
        (format!("{matrix}parameters: {{{axes}}}"), "the limit is 100,000"),
    ] {
        desk.write("sweep.yaml", sweep);
        desk.run("plan sweep.yaml").exits(2, complaint);
    }
}

#[test]
fn an_impossible_combination_is_a_skip_with_a_reason() {
    let plan = plan(format!(
        "{DEVICES}matrix: {{level: [raid1, raid6], members: [2, 4], chunk: [16K, 64K], filesystem: ext4}}"
    ));
    assert_eq!(plan["configurations"].as_array().unwrap().len(), 4);
    assert_eq!(plan["skipped"].as_array().unwrap().len(), 2);
    assert_has(text(&plan["skipped"][0]["reason"]), "RAID6 needs four members");
}

#[test]
fn values_under_a_key_that_is_not_swept_get_a_warning() {
    let desk = Desk::new();
    let matrix = "{level: raid6, filesystem: ext4, mount_options: {ext3: noatime}}";
    desk.write("sweep.yaml", format!("{DEVICES}matrix: {matrix}"));
    desk.run("plan sweep.yaml").exits(0, "`mount_options` has values for ext3, which is not swept");
}

#[test]
fn a_plan_shows_commands_hooks_and_slow_steps() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {vm: {count: 6, size: 3T, bandwidth: 20M}}\nhooks: {before_trial: echo hello}\n\
         matrix: {level: raid6, chunk: 64K, filesystem: ext3, state: degraded}",
    );
    let ran = desk.run("plan sweep.yaml --commands").exits(0, "the initial sync would take about");
    assert_has(&ran.stderr, "inode tables, would take about");
    for part in [
        "--level=raid6 --raid-devices=6",
        "--chunk=64",
        "stride=16,stripe_width=64",
        "--fail",
        "echo hello",
    ] {
        assert_has(&ran.stdout, part);
    }
}

#[test]
fn every_shipped_sweep_and_the_starter_plan_and_fit_the_schema() {
    let desk = Desk::new();
    let schema = serde_json::from_str(&desk.run("generate schema").ok()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    assert!(!validator.is_valid(&json!({"devices": {"directory": "x"}, "matrix": {"chunks": 1}})));
    desk.run("init").ok();
    desk.run("init").exits(2, "name another file");
    let sweeps = files_in("sweeps", "yaml");
    assert!(sweeps.contains(&project("sweeps/demo.yaml")));
    for path in sweeps.into_iter().chain([desk.path("sweep.yaml")]) {
        assert_ne!(desk.json(&format!("plan '{}'", path.display()))["trials"], 0);
        let sweep: Value = serde_yaml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        assert_eq!(
            validator.validate(&sweep).map_err(|error| error.to_string()),
            Ok(()),
            "{path:?}"
        );
    }
}

#[test]
fn a_long_ageing_is_counted_and_gets_a_way_to_shorten_it() {
    let desk = Desk::new();
    let plan = |more: &str| {
        let matrix = format!("{{level: raid6, filesystem: xfs, fullness: 80%, age: aged{more}}}");
        desk.write(
            "sweep.yaml",
            format!("devices: {{vm: {{count: 6, size: 8T}}}}\nmatrix: {matrix}"),
        );
        desk.run("plan sweep.yaml")
    };
    let whole = plan(", member_size: all").exits(0, "ageing the filesystem would take about");
    assert_has(&whole.stderr, "`member_size: 20G`");
    assert!(!plan("").exits(0, "").stderr.contains("ageing the filesystem"));
    assert_eq!(desk.json("plan sweep.yaml")["configurations"][0]["member_size"], "50G");
}

#[test]
fn a_directory_is_never_filled_or_aged() {
    let desk = Desk::new();
    for (axis, value) in [("fullness", "80%"), ("age", "aged")] {
        desk.write("sweep.yaml", format!("devices: {{directory: .}}\nmatrix: {{{axis}: {value}}}"));
        desk.run("plan sweep.yaml").exits(2, axis);
    }
}

#[test]
fn a_cache_is_not_scaled_by_a_rebuilds_data_and_each_reason_for_a_skip_is_given_once() {
    let desk = Desk::new();
    let plan = |size: &str| {
        desk.write(
            "sweep.yaml",
            format!(
                "devices: {{vm: {{count: 4, size: 8G, fast: {{count: 1, size: 400M}}}}}}
matrix: {{level: raid5, chunk: [64K, 256K], filesystem: xfs, tier: [none, bcache]}}
benchmark: {{size: 8G, workloads: [{{use: seeks, size: {size}}}, rebuild]}}"
            ),
        );
        desk.run("plan sweep.yaml").ok()
    };
    assert_has(&plan("1G"), "4 configurations, 0 skipped");
    let crowded = plan("4G");
    assert_has(&crowded, "2 configurations, 2 skipped");
    assert_eq!(crowded.matches("a cache of 1.0 GiB for 4.0 GiB").count(), 1, "{crowded}");
}

#[test]
fn a_tier_that_cannot_be_tested_is_refused_or_skipped_with_its_reason() {
    let desk = Desk::new();
    let plan = |fast: &str, matrix: &str| {
        let devices = format!("devices: {{vm: {{count: 4, size: 8G{fast}}}}}");
        desk.write("sweep.yaml", format!("{devices}\nmatrix: {{level: raid5, {matrix}}}"));
        desk.run("plan sweep.yaml")
    };
    let fast = |size| format!(", fast: {{count: 1, size: {size}}}");
    for (fast, matrix, reason) in [
        (String::new(), "filesystem: xfs, tier: [none, bcache]", "a tier needs fast devices"),
        (fast("1G"), "filesystem: xfs, tier: [none, special]", "is for ZFS alone"),
        (fast("1G"), "filesystem: jfs, tier: log", "can keep their log elsewhere"),
        (fast("1G"), "filesystem: xfs, tier: log, encryption: luks", "outside the encryption"),
        (
            fast("1G"),
            "filesystem: xfs, tier: log, fast_members: 2",
            "needs 2 fast devices, and has 1",
        ),
        (fast("1G"), "filesystem: xfs, tier: bcache+log", "`+` joins only"),
    ] {
        plan(&fast, matrix).exits(2, reason);
    }
    for (size, share, reason) in [
        ("32M", "25%", "needs over 64M of each fast device"),
        (
            "256M",
            "25%",
            "a cache of 513 MiB for 2.0 GiB of data, which the fast devices have no room for",
        ),
        ("1G", "1%", "and bcache needs 64M"),
    ] {
        let matrix = format!("filesystem: xfs, tier: [none, bcache], tier_share: {share}");
        assert_has(&plan(&fast(size), &matrix).ok(), reason);
    }
    plan(&fast("1G"), "filesystem: xfs").exits(0, "the fast devices are left idle");
}
