//! Other tools' results, as people keep them.

use itertools::Itertools;
use rand::RngExt;
use serde_json::Value;

use crate::{
    harness::{Desk, assert_has, number, text},
    mangle::mangled,
    synthetic::Dice,
};

const TABLE: &str = include_str!("../../fixtures/bonnie-1.03.txt");

fn rows_of(contents: impl AsRef<[u8]>) -> Vec<Value> {
    let desk = Desk::new();
    desk.import("runs", contents);
    desk.rows("runs")
}

fn find<'a>(rows: &'a [Value], workload: &str) -> &'a Value {
    rows.iter().find(|row| row["workload"] == workload).unwrap_or_else(|| panic!("no {workload}"))
}

#[test]
fn an_imported_run_says_where_it_is_from() {
    let row = &rows_of(TABLE)[0];
    assert_eq!(
        [&row["label"], &row["tool"], &row["source"]],
        ["shelf", "bonnie++ 1.03e", "runs.txt"]
    );
}

#[test]
fn live_bonnie_output_is_one_run_with_its_csvs_figures() {
    let desk = Desk::new();
    let output = desk.shell("bonnie++ -d . -s 16 -r 0 -n 1 -m live -u $(id -u) 2>&1").ok();
    let csv = output.lines().last().unwrap().split(',').collect_vec();
    let rows = rows_of(&output);
    assert!(rows.iter().all(|row| row["trial"] == 1));
    for (workload, field, unit) in [
        ("char_write", 9, 1024.0),
        ("block_read", 17, 1024.0),
        ("seeks", 19, 1.0),
        ("seq_create", 26, 1.0),
    ] {
        let row = find(&rows, workload);
        let rate = row["bytes_per_s"].as_f64().or(row["ops_per_s"].as_f64());
        assert_eq!(
            rate,
            csv[field].parse().ok().map(|rate: f64| rate * unit),
            "{workload} in {output}"
        );
    }
}

#[test]
fn live_fio_output_is_one_trial() {
    let desk = Desk::new();
    let output = desk.shell("fio --name=db --rw=randrw --size=1M --output-format=json").ok();
    let job = &serde_json::from_str::<Value>(&output).unwrap()["jobs"][0];
    let rows = rows_of(format!("note: a message came first\n{output}"));
    for direction in ["read", "write"] {
        let row = find(&rows, &format!("db:{direction}"));
        assert_eq!(number(&row["bytes_per_s"]), number(&job[direction]["bw_bytes"]));
        assert_eq!(
            number(&row["latency_p99_us"]),
            number(&job[direction]["clat_ns"]["percentile"]["99.000000"]) / 1e3
        );
    }
    desk.write("fio.json", output);
    desk.write("bonnie.txt", TABLE);
    desk.run("import fio.json bonnie.txt --out both").ok();
    let report = desk.run("report both").ok();
    assert_has(&report, "different tools");
}

#[test]
fn what_cannot_be_read_is_reported_with_its_line() {
    let desk = Desk::new();
    desk.write("cut.txt", format!("{TABLE}\nother,8G,1,2,3,4,5,6,7,8,9,10,11,12,16,1\n"));
    desk.run("import cut.txt --out cut")
        .exits(0, "cut.txt:11: this bonnie++ CSV line cannot be read");
    desk.write("prose.txt", "We ran 12 tests on 4 disks.");
    desk.run("import prose.txt --out none").exits(2, "holds no result");
    desk.write("units.csv", "trial,workload,ops_per_s\n1,read,5\n2,read,\"1,234\"\n");
    desk.run("import units.csv --out none").exits(2, "units.csv:3");
    desk.shell("truncate -s 65M large; raidsweep import large --out none")
        .exits(2, "over the limit");
    assert!(!desk.path("none").exists());
}

#[test]
fn no_mangled_import_causes_a_panic_in_its_report() {
    let desk = Desk::new();
    let samples = [
        TABLE,
        include_str!("../../fixtures/bonnie-classic.txt"),
        "trial,chunk,workload,ops_per_s\n1,64K,read,5\n",
    ];
    let scraps = [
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
        "0",
        "\"",
        ".",
        "*",
    ];
    for input in mangled(&samples, &scraps, 100, 11) {
        desk.write("mangled", &input);
        let ran = desk.shell(
            "rm -rf out; raidsweep import mangled --out out; raidsweep report out --format html",
        );
        assert!(matches!(ran.status, Some(0 | 2)), "{}\n{input}", ran.stderr);
    }
}

#[test]
fn our_bonnie_csv_imports_to_the_same_figures() {
    let (desk, Dice(mut random)) = (Desk::new(), Dice::new(2));
    let workloads =
        rows_of(TABLE).iter().map(|row| text(&row["workload"]).to_owned()).collect_vec();
    let mut table =
        "trial,label,workload,bytes_per_s,ops_per_s,cpu_percent,latency_max_us\n".to_owned();
    for (trial, (index, workload)) in (0..100).cartesian_product(workloads.iter().enumerate()) {
        let [rate, cpu, latency] =
            [9_999_999, 100, 99_999].map(|most| random.random_range(1..most as u64));
        let rates = if index < 5 { format!("{},", rate * 1024) } else { format!(",{rate}") };
        if index == trial % 12 || random.random_bool(0.7) {
            table += &format!("{trial},box{trial},{workload},{rates},{cpu},{latency}\n");
        }
    }
    desk.import("ours", table);
    let columns =
        ["label", "workload", "bytes_per_s", "ops_per_s", "cpu_percent", "latency_max_us"];
    let figures = |rows: Vec<Value>| {
        rows.iter().map(|row| columns.map(|name| row[name].clone())).collect_vec()
    };
    assert_eq!(
        figures(rows_of(desk.run("export ours --format bonnie").ok())),
        figures(desk.rows("ours"))
    );
}

#[test]
fn fios_text_and_terse_output_agree_with_the_json_of_the_same_run() {
    let desk = Desk::new();
    let jobs = "--size=1M --time_based --runtime=1 --name=db --rw=randrw --bs=8k --numjobs=2 \
                --rate_iops=700 --name=log --stonewall --rw=write --rate=3m --fdatasync=9";
    for version in 2..=5 {
        let command =
            format!("fio --output-format=terse,json,normal --terse-version={version} {jobs}");
        let output = desk.shell(&command).ok();
        let (start, end) = (output.find("\n{").unwrap(), output.find("\n}\n").unwrap() + 2);
        let (json, rest) = (&output[start..end], format!("{}{}", &output[..start], &output[end..]));
        let (terse, normal): (Vec<_>, Vec<_>) = rest.lines().partition(|line| line.contains("%="));
        let expected = rows_of(json);
        assert_eq!(rows_of(&output).len(), expected.len(), "{output}");
        for (printed, has_syncs) in [(terse.join("\n"), false), (normal.join("\n"), true)] {
            let rows = rows_of(&printed);
            assert_eq!(rows.len(), 3 + usize::from(has_syncs), "{printed}");
            for (row, expected) in rows.iter().zip(&expected) {
                assert_eq!((&row["trial"], &row["workload"]), (&1.into(), &expected["workload"]));
                for column in
                    ["bytes_per_s", "ops_per_s", "seconds", "latency_p99_us", "latency_max_us"]
                {
                    let [ours, theirs] =
                        [row, expected].map(|row| row[column].as_f64().unwrap_or(0.0));
                    let slack = if column.ends_with("_us") { 1.0 } else { 0.0 };
                    assert!(
                        (ours - theirs).abs() <= 0.01 * theirs + slack,
                        "{column} of {row}, {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_dumps_of_a_status_interval_are_one_run_and_a_second_run_is_a_repeat() {
    let desk = Desk::new();
    for format in ["normal", "terse", "json"] {
        let fio = "fio --name=r --size=1M --time_based --runtime=2200ms --rate_iops=200";
        let twice = format!("{fio} --status-interval=1 --output-format={format} >$run");
        let output = desk.shell(&format!("for run in a b; do {twice}; done; cat a b")).ok();
        let rows = rows_of(&output);
        assert_eq!(rows.len(), 2, "{output}");
        assert!(rows.iter().all(|row| number(&row["seconds"]) > 2.15), "{output}");
    }
}

#[test]
fn bon_csv2html_reads_as_the_line_that_it_was_made_from() {
    let desk = Desk::new();
    let line = "1.98,2.00a,rack,1,1,32G,,8192,5,911,98,153600,21,71680,12,1502,97,307200,17,288.5,9,\
                64,,,,,4410,31,9001,40,3999,28,4302,30,8700,39,2100,19,\
                9ms,81ms,502ms,7ms,66ms,140ms,901us,33us,12ms,870us,25us,19ms\n";
    desk.write("line.csv", line);
    let figures = |rows: Vec<Value>| {
        let columns = ["workload", "bytes_per_s", "ops_per_s", "cpu_percent", "latency_max_us"];
        rows.iter().map(|row| columns.map(|name| row[name].clone())).collect_vec()
    };
    let page = desk.shell("bon_csv2html <line.csv").ok();
    assert_eq!(figures(rows_of(page)), figures(rows_of(line)));
}

#[test]
fn fios_clients_are_summed_and_only_runs_that_show_their_settings_are_repeats() {
    let declared = "db: (g=0): rw=read, bs=(R) 1024KiB-1024KiB, (W) 1024KiB-1024KiB, ioengine=psync, iodepth=1\n";
    let result = |mib: u32| {
        format!(
            "db: (groupid=0, jobs=1): err= 0: pid={mib}:\n  read: IOPS={mib}, BW={mib}.0MiB/s ({:.1}MB/s)({}MiB/10000msec)\n\
             Run status group 0 (all jobs):\n   READ: bw={mib}MiB/s, io=1MiB, run=10000-10000msec\n",
            f64::from(mib) * 1.048_576,
            mib * 10
        )
    };
    let total = "All clients: (groupid=0, jobs=2): err= 0: pid=0:\n  read: IOPS=50, BW=50.0Mi (52.4M)(500MiB/10000msec)\n";
    let figures = |text: String| {
        let figure = |row: Value| {
            ((number(&row["bytes_per_s"]) / 1_048_576.0).round(), number(&row["repeat"]))
        };
        rows_of(text).into_iter().map(figure).collect_vec()
    };
    let (one, other) = (result(20), result(30));
    assert_eq!(
        figures(format!("<a> {declared}<b> {declared}<a> \n{one}<b> \n{other}{total}")),
        [(50.0, 1.0)]
    );
    assert_eq!(figures(total.into()), [(50.0, 1.0)]);
    assert_eq!(figures(format!("{declared}{one}{declared}{other}")), [(20.0, 1.0), (30.0, 2.0)]);
    assert_eq!(figures(format!("{one}{other}")), [(20.0, 1.0), (30.0, 1.0)]);
}

#[test]
fn a_corrected_table_replaces_its_mistake_and_an_error_names_its_line_whatever_ends_it() {
    let desk = Desk::new();
    let table =
        |rate: &str| format!("trial,chunk,workload,ops_per_s\r\n1,64K,w,{rate}\r\n2,256K,w,20\r\n");
    desk.write("table.csv", table("many"));
    desk.run("import table.csv --out runs").exits(2, "table.csv:2:");
    for rate in ["1000", "10"] {
        desk.write("table.csv", table(rate));
        desk.run("import table.csv --out runs").ok();
    }
    assert_eq!(
        desk.rows("runs").iter().map(|row| number(&row["ops_per_s"])).collect_vec(),
        [20.0, 10.0]
    );
    assert_has(&desk.read("runs/trials.discarded"), "1000");
}

#[test]
fn more_runs_than_would_fit_in_memory_are_all_imported_in_their_order() {
    const RUNS: usize = 20_000;
    let desk = Desk::new();
    // Each is a table and its own CSV line, with twelve figures of half a kilobyte in memory.
    let runs = (0..RUNS).map(|run| TABLE.replace("shelf", &format!("h{run}")));
    desk.write("runs.txt", runs.collect::<String>());
    desk.shell("ulimit -d 100000; raidsweep import runs.txt --out runs").ok();
    let trials = desk.read("runs/trials.jsonl");
    assert_eq!(trials.lines().count(), RUNS);
    for (run, line) in trials.lines().enumerate() {
        assert!(line.starts_with(&format!("{{\"host\":\"h{run}\"")), "{line}");
        assert_eq!(line.matches("\"workload\"").count(), 12);
    }
}

#[test]
fn terse_lines_without_end_are_cut_into_runs_that_fit_in_memory() {
    let desk = Desk::new();
    let line = desk.shell("fio --name=N@ --filename=data --size=1M --output-format=terse").ok();
    let lines = (0..8200).map(|job| line.replace('@', &job.to_string()));
    desk.write("jobs.txt", lines.collect::<String>());
    desk.run("import jobs.txt --out jobs").exits(0, "jobs.txt:8193: a run may have 8192 jobs");
    let trials = desk.read("jobs/trials.jsonl");
    let jobs = trials.lines().map(|trial| trial.matches("\"workload\"").count());
    assert_eq!(jobs.collect_vec(), [8192, 8]);
}

#[test]
fn a_table_with_a_configuration_in_every_row_takes_little_memory() {
    let desk = Desk::new();
    let rows = (0..400_000).map(|trial| format!("{trial},{trial},seeks,412.7\n"));
    desk.write(
        "table.csv",
        format!("trial,param_x,workload,ops_per_s\n{}", String::from_iter(rows)),
    );
    desk.shell("ulimit -d 100000; raidsweep import table.csv --out table").ok();
    assert_eq!(desk.read("table/trials.jsonl").lines().count(), 400_000);
}

#[test]
fn a_table_is_refused_at_the_row_that_is_past_a_limit() {
    let desk = Desk::new();
    for (row, cause) in [
        ("1,1,w@,412.7,ok\n", "trial 1 has over 100000 workloads"),
        (",@,,,skipped\n", "one import takes 100000 skipped configurations at most"),
    ] {
        let rows = String::from_iter((0..100_010).map(|n| row.replace('@', &n.to_string())));
        desk.write("table.csv", format!("trial,param_x,workload,ops_per_s,status\n{rows}"));
        desk.run("import table.csv --out table").exits(2, &format!("table.csv:100002: {cause}"));
        assert!(!desk.path("table").exists());
    }
}
