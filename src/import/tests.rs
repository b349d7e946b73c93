use itertools::Itertools;

use super::{Import, Newcomers, parse, trials_in};
use crate::model::{Flag, Trial, mangle::mangled};

const TABLE: &str = include_str!("../../fixtures/bonnie-1.03.txt");
const CLASSIC: &str = include_str!("../../fixtures/bonnie-classic.txt");
const FIO: &str = include_str!("../../fixtures/fio.txt");
const IOZONE: &str = include_str!("../../fixtures/iozone.txt");

fn rates(trial: &Trial) -> Vec<(&str, f64)> {
    trial
        .measurements
        .iter()
        .map(|one| (&*one.workload, one.rate().unwrap_or(0.0).round()))
        .collect()
}

fn only_trial(text: &str) -> Trial {
    trials_in(text).unwrap().into_iter().exactly_one().unwrap()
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
        // Only the prose before it may differ.
        let whole = |trial| serde_json::to_value(Trial { introduction: None, ..trial }).unwrap();
        assert_eq!(whole(only_trial(&pasted)), whole(trial.clone()), "{pasted}");
    }
}

#[test]
fn classic_bonnie_is_told_from_its_successor() {
    let trial = only_trial(CLASSIC);
    assert_eq!((trial.measurements.len(), trial.tool.as_deref()), (6, Some("Bonnie")));
    assert_eq!(trial.measurement("block_read").unwrap().bytes_per_s, Some(9120.0 * 1024.0));
}

#[test]
fn a_cpu_share_of_minus_zero_or_of_no_number_loses_nothing() {
    let heading = CLASSIC.lines().take_while(|line| !line.contains("9120")).join("\n");
    let trial = only_trial(&format!(
        "{heading}\nold 100 900 40.0 950 -0.0 400 2.0 800 50.0 990 nan 61.5 -0.0"
    ));
    let shares = trial.measurements.iter().map(|one| one.cpu_percent).collect_vec();
    assert_eq!(shares, [Some(40.0), Some(0.0), Some(2.0), Some(50.0), None, Some(0.0)]);
}

#[test]
fn each_run_keeps_the_words_before_it_and_is_then_no_repeat() {
    let changed = FIO.replace("xfs", "jfs").replace("4804", "4805");
    let table = TABLE.lines().skip_while(|line| !line.contains("Version")).join("\n");
    let text = format!("Old news\n-----\nWith ext3, chunk 64\n{table}\n{FIO}{changed}");
    let trials = trials_in(&text).unwrap();
    let said = trials.iter().map(|one| (one.introduction.as_deref().unwrap(), one.repeat));
    let jfs = "Here it is on jfs, with a 256K chunk:";
    assert_eq!(said.collect_vec()[1..], [(jfs, 1), ("With ext3, chunk 64", 1)]);
}

#[test]
fn fios_text_reads_the_same_however_it_was_pasted() {
    let trial = only_trial(FIO);
    // 13.99 MiB/s, whose carry was lost.
    assert_eq!(rates(&trial), [("oltp:read", 14_674_683.0), ("oltp:write", 4_919_296.0)]);
    let latencies = trial.measurements.iter().map(|one| (one.latency_p99_us, one.latency_max_us));
    assert!(latencies.eq([(Some(30016.0), Some(98220.0)), (Some(27e3), Some(140e3))]));
    assert_eq!(trial.measurements[0].flags, [].into());
    let quoted = FIO.lines().map(|line| format!("> {line}")).join("\r\n");
    let html = FIO.lines().map(|line| line.replace(' ', "&nbsp;")).join("<br>");
    let encoded = quoted_printable::encode_to_str(FIO.replace('\n', "\r\n"));
    let wrapping = textwrap::Options::new(60).word_splitter(textwrap::WordSplitter::NoHyphenation);
    for pasted in
        [quoted, html, encoded, textwrap::fill(FIO, wrapping), FIO.split_whitespace().join(" ")]
    {
        assert_eq!(only_trial(&pasted).measurements, trial.measurements, "{pasted}");
    }
}

#[test]
fn old_fio_counts_its_rates_in_1024s_and_an_excerpt_is_enough() {
    let text = "raid5:\n read : io=9000.0MB, bw=300.00MB/s, iops=76.8K, runt= 30000msec\n\
                raid6:\n write: io=60KB, bw=2048 B/s, iops=0 , runt= 30000msec";
    let trials = trials_in(text).unwrap();
    assert_eq!(rates(&trials[0]), [("job:read", 300.0 * 1024.0 * 1024.0)]);
    assert_eq!(rates(&trials[1]), [("job:write", 2048.0)]);
}

#[test]
fn reads_that_no_disk_saw_are_cached() {
    let trial = only_trial(&FIO.replace("ios=53700", "ios=900"));
    let flags = trial.measurements.iter().map(|one| one.flags.contains(&Flag::Cached));
    assert_eq!(flags.collect_vec(), [true, false]);
}

#[test]
fn copies_count_for_as_long_as_they_ran_and_a_slow_rate_keeps_its_digits() {
    let document =
        |jobs: &str| only_trial(&format!(r#"{{"fio version": "fio-2.2", "jobs": [{jobs}]}}"#));
    let copy = |rate, time| format!(r#"{{"write": {{"bw_bytes": {rate}, "runtime": {time}}}}}"#);
    let copies = document(&format!("{}, {}", copy(6000, 1000), copy(2000, 3000)));
    assert_eq!(rates(&copies), [("job:write", 4000.0)]);
    // Version 2 counts its total in KiB, and version 3 in bytes.
    for total in [350, 350 * 1024] {
        let slow = format!(r#"{{"read": {{"io_bytes": {total}, "bw": 3, "runtime": 100000}}}}"#);
        assert_eq!(rates(&document(&slow)), [("job:read", 3584.0)]);
    }
}

#[test]
fn iozones_blank_columns_are_found_by_its_command_or_their_place_or_else_refused() {
    let trial = only_trial(IOZONE);
    assert_eq!(trial.measurements.len(), 8);
    assert_eq!(rates(&trial)[2], ("random_read-2G-16K", 3101.0 * 1024.0));
    let without_command = IOZONE.lines().skip(1).join("\n");
    let collapsed =
        |text: &str| text.lines().map(|line| line.split_whitespace().join(" ")).join("\n");
    for pasted in [
        without_command.clone(),
        collapsed(IOZONE),
        IOZONE.replace("2207", "\x1b[1m2207\x1b[0m <- 4 disks"),
    ] {
        assert_eq!(only_trial(&pasted).measurements, trial.measurements);
    }
    let mut unclear = Import::new(".".as_ref(), None).found;
    parse(collapsed(&without_command), &mut unclear).unwrap();
    assert_eq!((unclear.series.len(), unclear.problems.messages("").len()), (0, 2));
}

#[test]
fn iozones_throughput_is_what_the_children_see() {
    let run = |rate| {
        format!(
            "Children see throughput for  4 initial writers =  {rate} kB/sec
            Parent sees throughput for  4 initial writers  =  90.00 kB/sec
            Children see throughput for 4 re-readers =  7.25 ops/sec\n"
        )
    };
    let trials = trials_in(&(run(100.5) + &run(101.0))).unwrap();
    assert_eq!(rates(&trials[0]), [("write", 102_912.0), ("reread", 7.0)]);
    assert_eq!(trials[1].repeat, 2);
}

#[test]
fn terse_dumps_are_no_copies_of_a_job_although_the_disks_stood_still() {
    let dump = |kib: u32, share: &str| {
        let (zeros, percentiles) = ("0;".repeat(8), "99%=7;".repeat(20));
        let flow =
            format!("{kib};800;200;{};{zeros}{percentiles}0;0;0;0;0;0;{share};0;0;", kib / 4 * 5);
        format!("3;fio-3.33;r;0;0;{flow}{flow}{}sda;1;1;0;0;1;1;1;5%\n", "1%;".repeat(34))
    };
    let rate = |text: String| only_trial(&text).measurements[0].ops_per_s;
    assert_eq!(rate(dump(800, "100%") + &dump(1600, "99.9%")), Some(200.0));
    assert_eq!(rate(dump(800, "50%") + &dump(800, "50%")), Some(400.0));
}

#[test]
fn no_mangled_text_causes_a_panic() {
    let fio = r#"{"fio version": "fio-3.33", "timestamp": 1700000000, "jobs": [{"jobname": "db",
        "groupid": 0, "error": 0, "usr_cpu": 1.5, "sys_cpu": 9.5, "read": {"bw_bytes": 4096000,
        "iops": 1000.0, "runtime": 2000, "clat_ns": {"max": 9000, "percentile": {"99.0": 8000}}}}]}"#;
    let rows = "trial,repeat,chunk,workload,ops_per_s,flags\n1,1,64K,read,5,busy\n2,2,1M,read,6,\n";
    let flow = format!("9;9;2;1000;{}{}0;0;0;0;0;0;50%;0;0;", "0;".repeat(8), "99%=7;".repeat(20));
    let terse = format!("3;fio-3.33;r;0;0;{flow}{flow}{}", "1%;".repeat(34));
    assert_eq!(only_trial(&terse).measurements.len(), 2);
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
    let imports =
        mangled(&[TABLE, CLASSIC, FIO, IOZONE, &terse, fio, rows], &scraps, 3000, 7).into_iter();
    let trials = imports
        .filter_map(|text| trials_in(&text).ok())
        .flatten()
        .filter_map(|trial| Newcomers::after(&[]).admit(trial));
    assert!(trials.count() > 300, "too few get past the first check to test the rest");
}
