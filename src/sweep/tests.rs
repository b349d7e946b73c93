use std::path::Path;

use itertools::Itertools;

use super::Sweep;
use crate::model::{Size, Workload, mangle::mangled};

const START: &str =
    "devices: {vm: {count: 4, size: 1G}}\nmatrix:\n  level: raid6\n  filesystem: xfs\n";

pub(super) fn parse(rest: &str) -> anyhow::Result<Sweep> {
    Sweep::parse(Path::new("sweep.yaml"), &format!("{START}{rest}\n"))
}

#[track_caller]
pub(super) fn assert_refused(rest: &str, complaint: &str) -> String {
    let error = parse(rest).map(drop).unwrap_err().to_string();
    assert!(error.contains(complaint), "no `{complaint}` in: {error}");
    error
}

#[test]
fn a_bad_file_names_the_line_the_cause_and_the_fix() {
    for (line, complaint) in [
        ("  chunk: 48K", "not a power of two; the nearest are 32K and 64K"),
        ("  filesytem: ext4", "did you mean `filesystem`"),
        ("  scheduler: cfq", "the nearest today is `bfq`"),
        ("  chunk: []", "the list is empty"),
        ("  chunk:", "the value is empty"),
        ("  mkfs_options: ['', -K]", "for no options, write `none`"),
        ("  level: raid5", "given twice"),
        ("\tchunk: 64K", "not tabs"),
        ("```", "remove the Markdown fences"),
        (
            "  mount_options: [noatime,nodiratime]",
            "[\"noatime,nodiratime\"]; for two write [noatime, nodiratime]",
        ),
        ("benchmark: {size: 64}", "needs a unit"),
        ("benchmark: {workloads: [{name: a/b, use: seeks}]}", "letters, digits"),
        ("goal: {blok_read: 1}", "did you mean `block_read`"),
        ("name: ../elsewhere", "no slash"),
    ] {
        assert!(assert_refused(line, complaint).contains("line 5"), "{line}");
    }
}

#[test]
fn brackets_in_text_are_not_nesting() {
    let quoted = ["\"grep -F '[' f\"", "'echo {'"].repeat(50).join(", ");
    let open = "[".repeat(100);
    let sweep = parse(&format!(
        "# {open}\nname: a{open}\ndescription: |\n  {open}\nhooks: {{before_trial: [{quoted}]}}"
    ));
    assert_eq!(sweep.unwrap().hooks.before_trial.len(), 100);
}

#[test]
fn what_would_take_minutes_to_read_is_refused_first() {
    for opening in ["[", "{", "[\"]\",", "[']',", "[ #]\n", "{\"}\": ", "[!<]> "] {
        assert_refused(&format!("a: {}", opening.repeat(100_000)), "nested over 32 deep");
    }
    assert_refused(&format!("---\n{}", "[".repeat(500_000)), "nested over 32 deep");
    assert_refused(&format!("a:\n{}", "- ".repeat(100_000)), "nested over 32 deep");
    let directives = (0..50_000).map(|number| format!("%TAG !{number}! x\n")).join("");
    assert_refused(&format!("...\n{directives}---"), "%TAG");
    assert_refused(&format!("a: &a 0.{}1\nb: [*a]", "0".repeat(500_000)), "over 100 digits");
    assert_refused(&format!("a: [{}]", "1,".repeat(400_000)), "over 200,000 values");
    let level = |depth| format!("a{depth}: &a{depth} [*a{0}, *a{0}, *a{0}]\n", depth - 1);
    assert_refused(&format!("a0: &a0 x\n{}", (1..30).map(level).join("")), "not valid YAML");
}

#[test]
fn only_a_bare_comma_between_unquoted_options_is_ambiguous() {
    for options in ["[noatime, nodiratime] # noatime,nodiratime", "['noatime,nodiratime',noatime]"]
    {
        parse(&format!("  mount_options: {options}")).unwrap();
    }
}

#[test]
fn no_mangled_text_causes_a_panic() {
    let loads = format!(
        "{START}benchmark:\n  size: 1G\n  workloads:\n  - &w {{name: w, use: rewrite, rate: 5M/s}}
  - {{name: db, pattern: random, read: 70%, block: [4K, 8K], depth: 16, compressible: 50%, beside: w}}
  - {{<<: *w, name: v, rate: 0.5/s, size: 8P}}\n  - {{command: x, metric: '(.)', prepare: [a, b]}}
goal: {{db.p99: 2}}\nbudget: {{time: 8h}}\nhooks: {{after_mount: x}}"
    );
    let samples = [
        &loads,
        include_str!("../../sweeps/demo.yaml"),
        include_str!("../../sweeps/raid6-chunk.yaml"),
        include_str!("../../sweeps/journal-modes.yaml"),
    ];
    let scraps = [
        "",
        "\n",
        "\r",
        " ",
        ": ",
        "- ",
        ",",
        "[",
        "]",
        "{",
        "}",
        "'",
        "\"",
        "\\",
        "&a ",
        "*a",
        "!",
        "|",
        "é",
        "\0",
        "0",
        "1B",
        "8P",
        "-1",
        "99999999999999999999",
        "1e300",
        "nan",
        "%",
        "365d",
    ];
    let mut understood = 0;
    for text in mangled(&samples, &scraps, 4000, 7) {
        let sweep = Sweep::parse(Path::new("sweep.yaml"), &text);
        if let Ok(benchmark) = sweep.and_then(|sweep| sweep.settings.with_size(Size::mib(64))) {
            Workload::space_for(&benchmark.workloads);
            benchmark
                .workloads
                .iter()
                .for_each(|one| drop((one.efforts().last().unwrap(), one.to_string())));
            understood += 1;
        }
    }
    assert!(understood > 100, "too few get past the first check to test the rest");
}
