use itertools::Itertools;

use super::Import;
use crate::model::{Flag, Trial, mangle::mangled};

const TABLE: &str = include_str!("../../fixtures/bonnie-1.03.txt");
const CLASSIC: &str = include_str!("../../fixtures/bonnie-classic.txt");

fn only_trial(text: &str) -> Trial {
    Import::parse(text).unwrap().trials.into_iter().exactly_one().unwrap()
}

#[test]
fn a_table_reads_the_same_however_it_was_pasted() {
    let trial = only_trial(TABLE);
    let find = |name| trial.measurement(name).unwrap();
    assert_eq!(trial.measurements.len(), 12);
    assert_eq!(find("block_write").bytes_per_s, Some(151_204.0 * 1024.0));
    assert_eq!([find("seeks").ops_per_s, find("seq_stat").ops_per_s], [Some(412.7), None]);
    let cpu_bound = |name| find(name).flags.contains(&Flag::CpuBound);
    assert!(cpu_bound("char_write") && !cpu_bound("block_write"));

    let table_alone = TABLE.lines().filter(|line| !line.contains(',')).join("\n");
    let lines = || table_alone.lines();
    let quoted = lines().map(|line| format!("> > {line}")).join("\r\n");
    let html = lines().map(|line| line.replace(' ', "&nbsp;")).join("<br>");
    for pasted in [
        format!("On Monday we got 12 disks:\n{quoted}\nThanks"),
        table_alone.split_whitespace().join(" "),
        textwrap::fill(&table_alone, 60),
        format!("<p>Results</p><pre>{html}</pre>"),
        format!("```\n{table_alone}\n```"),
    ] {
        let [pasted_trial, trial] = [&only_trial(&pasted), &trial].map(serde_json::to_value);
        assert_eq!(pasted_trial.unwrap(), trial.unwrap(), "{pasted}");
    }
}

#[test]
fn classic_bonnie_is_told_from_its_successor() {
    let trial = only_trial(CLASSIC);
    assert_eq!((trial.measurements.len(), trial.tool.as_deref()), (6, Some("Bonnie")));
    assert_eq!(trial.measurement("block_read").unwrap().bytes_per_s, Some(9120.0 * 1024.0));
}

#[test]
fn no_mangled_text_causes_a_panic() {
    let fio = r#"{"fio version": "fio-3.33", "timestamp": 1700000000, "jobs": [{"jobname": "db",
        "groupid": 0, "error": 0, "usr_cpu": 1.5, "sys_cpu": 9.5, "read": {"bw_bytes": 4096000,
        "iops": 1000.0, "runtime": 2000, "clat_ns": {"max": 9000, "percentile": {"99.0": 8000}}}}]}"#;
    let rows = "trial,repeat,chunk,workload,ops_per_s,flags\n1,1,64K,read,5,busy\n2,2,1M,read,6,\n";
    let scraps = [
        "",
        "+++++",
        "\n",
        ",",
        " ",
        "é",
        "1.98,2.00,",
        "=\n",
        "<",
        "{\"fio version\"",
        "Latency 5ms ",
        "16G",
        "99999999999999999999",
        "4294967295",
        "0",
        "-",
        "e99",
        "\"",
        ".",
        "*",
    ];
    let imports = mangled(&[TABLE, CLASSIC, fio, rows], &scraps, 3000).into_iter();
    let trials =
        imports.filter_map(|text| Import::parse(&text).ok()).flat_map(|one| one.after(&[]));
    assert!(trials.count() > 300, "too few get past the first check to test the rest");
}
