//! The user's own loads: commands, fio job files, `beside`, `rate` and `compressible`.

use std::fs;

use itertools::Itertools;
use serde_json::Value;

use crate::harness::{Desk, Ran, assert_has, has_flag, number, text};

fn bench(desk: &Desk, workloads: &[&str]) -> Ran {
    fs::create_dir_all(desk.path("data")).unwrap();
    let workloads =
        workloads.iter().map(|one| format!("--workload {}", shlex::try_quote(one).unwrap()));
    let ran = desk.run(&format!("bench data --size 2M --format json {}", workloads.format(" ")));
    assert_eq!(fs::read_dir(desk.path("data")).unwrap().count(), 0, "{}", ran.stderr);
    ran
}

fn rows(desk: &Desk, workloads: &[&str]) -> Vec<Value> {
    serde_json::from_str(&bench(desk, workloads).ok()).unwrap()
}

#[test]
fn a_command_is_scored_by_its_last_match_or_its_time_and_leaves_nothing() {
    let desk = Desk::new();
    let (daemon, log) = (desk.daemon(), desk.path("log"));
    let scored = format!(
        "{{name: scored, prepare: ['echo tps = 7 >file', {daemon}], metric: 'tps = ([0-9.]+)',
          command: 'echo tps = 1; cat $RAIDSWEEP_DIR/file >&2; seq 300000',
          cleanup: 'ls >{}'}}",
        log.display()
    );
    let rows = rows(&desk, &[&scored, "{name: timed, command: 'test ! -e file; sleep 0.2'}"]);
    assert_eq!(rows[0]["ops_per_s"], 7.0);
    let seconds = number(&rows[1]["seconds"]);
    assert!(seconds >= 0.2 && (number(&rows[1]["ops_per_s"]) * seconds - 1.0).abs() < 1e-3);
    assert!(rows.iter().all(|row| !has_flag(row, "cached")));
    assert_eq!((desk.read("log"), desk.daemons()), ("file\n".into(), vec![false]));
}

#[test]
fn a_failing_command_shows_its_last_words_and_is_still_cleaned_up_after() {
    let desk = Desk::new();
    let cleanup = format!("cleanup: echo done >>{}", desk.path("log").display());
    for (keys, complaint) in [
        ("command: seq 9; exit 3", "(exit status: 3): 4 | 5 | 6 | 7 | 8 | 9"),
        ("command: echo idle, metric: 'tps = (.*)'", "matches nothing in the output: idle"),
        ("command: echo tps = 0, metric: 'tps = (.*)'", "`0`, which is no number above 0"),
        ("command: 'true', prepare: echo full; false", "prepare: `sh -ec echo full; false` failed"),
    ] {
        bench(&desk, &[&format!("{{{keys}, {cleanup}}}")]).exits(1, complaint);
    }
    assert_eq!(desk.read("log"), "done\n".repeat(4));
}

#[test]
fn a_commands_files_are_cold_and_its_daemons_work_is_its_own() {
    let desk = Desk::new();
    desk.write(
        "server",
        "read go <in; cksum file; head -c 100M /dev/zero | sha512sum; cat /proc/$$/io >out; sleep 999",
    );
    let workload = format!(
        "{{prepare: [head -c 8M /dev/urandom >file, mkfifo in out, (setsid sh {} &)],
          command: echo >in; cat out, metric: '^read_bytes: (.*)'}}",
        desk.path("server").display()
    );
    let row = &rows(&desk, &[&workload])[0];
    assert!(number(&row["ops_per_s"]) >= 8e6, "{row}");
    assert!(number(&row["cpu_percent"]) / 100.0 * number(&row["seconds"]) > 0.03, "{row}");
}

#[test]
fn a_plan_shows_commands_and_a_run_refuses_a_missing_user() {
    let desk = Desk::new();
    desk.write(
        "sweep.yaml",
        "devices: {directory: /dev/shm}
benchmark: {workloads: [{name: db, user: no-such, prepare: one, command: two, cleanup: three}]}",
    );
    let plan = desk.run("plan sweep.yaml").ok();
    for (key, line) in [("prepare", "one"), ("command", "two"), ("cleanup", "three")] {
        assert_has(&plan, &format!("The {key} of db, which a shell runs as no-such: {line}"));
    }
    desk.run("run sweep.yaml").exits(2, "there is no user `no-such`");
}

#[test]
fn a_job_file_gives_a_row_for_each_job_and_direction_and_counts_in_a_resume() {
    let desk = Desk::new();
    let jobs = "[global]\r\nbs=4k ; small\r\ngroup_reporting\r\nunlink=1\r\n\
                [oltp]\r\nrw=randrw\r\nnumjobs=2\r\n[scan]\r\nstonewall\r\nsize=1m\r\n[scan]\r\nrw=write\r\n";
    desk.write("etc/mine.fio", jobs);
    desk.write(
        "etc/sweep.yaml",
        "devices: {directory: /dev/shm}\ngoal: {mine: 1, 'mine-oltp:read.p99': 1}
benchmark: {size: 2M, repeats: 1, workloads: [{name: mine, fio: mine.fio}]}",
    );
    desk.run("run etc/sweep.yaml").ok();
    let rows = desk.rows("results/sweep");
    let names = rows.iter().map(|row| text(&row["workload"])).collect_vec();
    assert_eq!(names, ["mine-oltp:read", "mine-oltp:write", "mine-scan:read", "mine-scan#2:write"]);
    for row in &rows {
        let request = number(&row["bytes_per_s"]) / number(&row["ops_per_s"]);
        assert!(
            (request / 4096.0 - 1.0).abs() < 0.01 && number(&row["latency_p99_us"]) > 0.0,
            "{row}"
        );
    }
    desk.write("etc/mine.fio", jobs.replace("4k", "8k"));
    desk.run("run etc/sweep.yaml").exits(2, "workload mine");
    desk.write("etc/mine.fio", "[job]\n\nfilename=../elsewhere");
    desk.run("plan etc/sweep.yaml").exits(2, "etc/mine.fio, line 3: `filename=../elsewhere`");
}

#[test]
fn jobs_share_a_bare_filename_and_take_aliases_and_a_size_in_percent() {
    let desk = Desk::new();
    desk.write(
        "jobs.fio",
        "[global]\nfilename=shared.dat\nsize=50%\nnr_files=1\n[fill]\nrw=write\nbs=64k\n\
         [log]\nstonewall\nrw=randwrite\nfdatasync=1\nnumber_ios=50\ntimeout=5\n\
         [bursts]\nstonewall\ndirect=1\nrate_iops=200\nrate_ignore_thinktime=1\nthinktime=4s\nthinktime_blocks=120\nnumber_ios=230",
    );
    fs::create_dir(desk.path("data")).unwrap();
    desk.write("sweep.yaml", "devices: {directory: data}\nbenchmark: {size: 2M, repeats: 1, workloads: [{fio: jobs.fio}]}");
    desk.run("run sweep.yaml").ok();
    let rows = desk.rows("results/sweep");
    let moved = number(&rows[0]["bytes_per_s"]) * number(&rows[0]["seconds"]);
    assert!((moved / f64::from(1 << 20) - 1.0).abs() < 0.01, "{rows:?}");
    assert_has(text(&rows[2]["notes"]), "stalled for");

    // What fio printed is kept, and shows the write's and the sync's latencies apart.
    desk.shell("raidsweep import results/sweep/programs.log --out raw").ok();
    let raw = desk.rows("raw");
    let p99 = |name: &str| {
        number(&raw.iter().rfind(|row| row["workload"] == name).unwrap()["latency_p99_us"])
    };
    assert!((number(&rows[1]["latency_p99_us"]) - p99("log:write") - p99("log:sync")).abs() < 1.0);
}

#[test]
fn a_plan_refuses_what_no_trial_could_give() {
    let desk = Desk::new();
    desk.write("untimed.fio", "[job]\ngtod_reduce=1");
    desk.write("wrong.fio", "[job]\nfallocate=always");
    for (workload, question, complaint) in [
        ("{name: w, command: 'true'}", "goal: {w.p99: 1}", "`w` is a command"),
        ("{name: w, command: 'true'}", "require: w >= 5M/s", "`w` is a command"),
        ("seq_stat", "require: seq_stat >= 5M/s", "counts operations"),
        ("{name: w, fio: untimed.fio}", "require: w.p99 <= 5ms", "switches fio's latencies off"),
        ("{name: w, fio: wrong.fio}", "", "fio cannot run this job file"),
    ] {
        desk.write("sweep.yaml", format!("devices: {{directory: /dev/shm}}\nbenchmark: {{size: 1M, workloads: [{workload}]}}\n{question}"));
        desk.run("plan sweep.yaml").exits(2, complaint);
    }
}

#[test]
fn depth_is_so_many_clients() {
    let desk = Desk::new();
    let row = &rows(&desk, &["{pattern: random, read: 50%, depth: 4, jobs: 2, duration: 1s}"])[0];
    assert!(row["engine"] == "threads" && !has_flag(row, "shallow"), "{row}");
    assert!((4.0..8.1).contains(&number(&row["concurrency"])), "{row}");
}

#[test]
fn the_load_beside_runs_all_the_while_and_its_failure_is_the_trials() {
    let desk = Desk::new();
    let log = desk.path("log").display().to_string();
    let backup = format!(
        "{{name: backup, prepare: echo prepare >>{log}, command: echo run >>{log}; sleep 0.05, \
         cleanup: echo cleanup >>{log}}}"
    );
    let watcher = format!(
        "{{name: db, beside: backup, command: 'until [ $(grep -c run {log}) -gt 3 ]; do sleep 0.05; done'}}"
    );
    let stat = "{use: seq_stat, files: 10, duration: 1ms, beside: block_write}";
    assert_eq!(
        rows(&desk, &[&watcher, &backup, stat, "{use: block_write, duration: 1ms}"]).len(),
        4
    );
    assert_eq!(desk.read("log").lines().dedup().join(" "), ["prepare run cleanup"; 2].join(" "));

    let reads = "{pattern: random, read: 100%, duration: 300ms, beside: bad}";
    bench(&desk, &[reads, "{name: bad, prepare: exit 7, command: 'true'}"])
        .exits(1, "random: bad beside it: prepare");
}

#[test]
fn a_rate_is_never_passed_and_a_backlog_counts_as_latency() {
    let desk = Desk::new();
    for (engine, depth) in [("io_uring", 1), ("io_uring", 4), ("threads", 4)] {
        let row = |rate| {
            let keys = format!("direct: false, jobs: 2, depth: {depth}, rate: {rate}");
            let script = format!(
                "RAIDSWEEP_ENGINE={engine} raidsweep bench /dev/shm --size 1M --duration 400ms \
                 --format json --workload '{{pattern: random, read: 50%, {keys}}}'"
            );
            serde_json::from_str::<Value>(&desk.shell(&script).ok()).unwrap()[0].take()
        };
        for rate in ["200/s", "800K/s"] {
            let row = row(rate);
            let requests = number(&row["ops_per_s"]) * number(&row["seconds"]);
            // 80 are due. A lane that is held up makes fewer, and their wait is then its latency.
            let excused = 200.0 * number(&row["latency_max_us"]) / 1e6;
            assert!((78.0 - excused..88.5).contains(&requests), "{row}");
        }
        // Half of what was due has waited for half of the time.
        assert!(number(&row("100000000/s")["latency_p50_us"]) > 150e3);
    }
}

#[test]
fn data_compresses_as_far_as_asked() {
    let desk = Desk::new();
    let squeeze = "{command: 'zstd -1 -c ../beside/data | wc -c', metric: '(\\d+)', beside: writer, name: kept}";
    for (share, kept) in [(0, 1.0), (25, 0.75), (75, 0.25)] {
        let writer = format!(
            "{{name: writer, pattern: random, read: 50%, direct: false, depth: 2, duration: 20ms, \
             compressible: {share}%}}"
        );
        let size = number(&rows(&desk, &[squeeze, &writer])[0]["ops_per_s"]);
        assert!((size / f64::from(2 << 20) - kept).abs() < 0.03, "{share}%: {size}");
    }
}

#[test]
fn little_locked_memory_stops_no_job() {
    let desk = Desk::new();
    let unprivileged = "$([ $(id -u) != 0 ] || echo setpriv --bounding-set -ipc_lock)";
    for limit in ["8388608", "65536"] {
        desk.shell(&format!(
            "prlimit --memlock={limit} {unprivileged} raidsweep bench /dev/shm --size 64M \
             --duration 50ms --workload \
             '{{pattern: sequential, read: 100%, block: 4K, depth: 16, jobs: 256}}'"
        ))
        .ok();
    }
}
