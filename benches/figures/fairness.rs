//! Every preset's workloads on five stacks, beside fio with as many processes on the same stack.

use std::{collections::BTreeMap, env, fs, thread};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    harness::{Desk, debian_13, number, text},
    table,
};

const PRESETS: [&str; 5] = ["backup", "database", "file_server", "mail", "virtual_machines"];
const SECONDS: u32 = 5;
/// In MiB: of a stream, and of the file for random requests.
const SIZES: [u32; 2] = [24, 96];
/// Which mirror serves each of the four streams is a matter of chance, and moves one pass of
/// `downloads` by up to a fifth on either side. So that one is run so many times.
const TURNS: usize = 6;
const MACHINE: &str = "
devices: {vm: {count: 4, size: 512M, iops: 150, bandwidth: 4M}}
matrix: {level: raid10, filesystem: [xfs, ext4, zfs]}
include:
  - {level: raid6, filesystem: zfs}
  - {level: raid10, filesystem: btrfs, raid_by: filesystem}
";

/// Each data workload: its name, how many processes it has, and fio's options for them.
const PEERS: [(&str, u32, &str); 11] = [
    ("backups", 4, "--rw=write --bs=1m"),
    ("uploads", 2, "--rw=write --bs=1m"),
    ("restore", 1, "--rw=read --bs=1m"),
    ("scans", 1, "--rw=read --bs=1m"),
    ("downloads", 4, "--rw=read --bs=1m"),
    ("clones", 4, "--rw=rw --rwmixread=50 --bs=1m --direct=1"),
    ("commits", 1, "--rw=write --bs=8k --direct=1 --sync=dsync"),
    ("pages", 16, "--rw=randrw --rwmixread=70 --bs=8k --direct=1"),
    ("indexes", 8, "--rw=randrw --rwmixread=70 --bs=4k --direct=1"),
    ("guests", 32, "--rw=randrw --rwmixread=60 --bs=16k --direct=1"),
    ("journals", 4, "--rw=randrw --rwmixread=0 --bs=4k --direct=1 --sync=dsync"),
];

/// fio as a `command`, which starts as cold as a built-in workload does.
fn peer(desk: &Desk, (name, processes, options): (&str, u32, &str)) -> Value {
    let [stream, random] = SIZES;
    let timed = format!("--time_based --runtime={SECONDS}");
    let parts = format!("--size={0}m --offset_increment={0}m", stream / processes);
    let files = match name {
        "backups" | "uploads" => format!("--size={}m --fallocate=none", stream / processes),
        "restore" | "scans" | "downloads" => format!("--filename=../../stream {parts}"),
        "clones" | "commits" => format!("{timed} --filename=../../stream {parts}"),
        _ => format!("{timed} --filename=../../peer --size={random}m --norandommap --randrepeat=0"),
    };
    let script = desk.path("peer").display().to_string();
    json!({
        "name": format!("fio_{name}"),
        "command": format!("sh '{script}' {processes} {options} {files}"),
        "metric": "^([0-9.e+]+)$",
    })
}

/// The presets' workloads and goals, as `init` writes them.
fn presets() -> Vec<(Vec<String>, Vec<String>)> {
    let read = |name: &str| {
        let path = format!("{}/src/cli/init/presets/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        let preset = fs::read_to_string(path).unwrap();
        let (workloads, goal) = preset.split_once("goal:").unwrap();
        let workloads = workloads.lines().filter_map(|line| line.trim().strip_prefix("- "));
        let goal =
            goal.lines().skip(1).map(|line| format!("--goal {}", line.trim().replace(": ", "=")));
        (workloads.map(str::to_owned).collect(), goal.collect())
    };
    PRESETS.map(read).into()
}

fn sweep(desk: &Desk) -> String {
    let [stream, random] = SIZES;
    // Random writes leave a file in pieces on some filesystems, so the streams come first.
    let place = |workload: &String| {
        PEERS.iter().position(|peer| workload.contains(&format!("name: {},", peer.0)))
    };
    let ours = presets().into_iter().flat_map(|preset| preset.0).sorted_by_key(place);
    let ours = ours
        .map(|one| one.replace("pattern: random", &format!("size: {random}M, pattern: random")));
    let in_turns = |one: String| {
        let turns = if one.contains("downloads") { TURNS } else { 1 };
        (0..turns)
            .map(move |turn| one.replace("downloads", &format!("downloads{}", "_".repeat(turn))))
    };
    let all = ours.chain(PEERS.map(|one| peer(desk, one).to_string()));
    let workloads = all.flat_map(in_turns).join(", ");
    // In a longer file than ours, fio's read-ahead would fetch more than ours does.
    let files = [("stream", stream), ("peer", random)].map(|(name, size)| {
        format!("dd if=/dev/urandom of=$RAIDSWEEP_MOUNT/{name} bs=1M count={size} conv=fsync")
    });
    let files = files.join(", ");
    format!(
        "{MACHINE}hooks: {{after_mount: [{files}]}}
benchmark: {{size: {stream}M, duration: {SECONDS}s, files: 2000, repeats: 1, workloads: [{workloads}]}}"
    )
}

/// Of one stack.
struct Figures {
    /// Our rate over fio's, at each of the peers' workloads.
    ratios: Vec<f64>,
    /// How many presets give it a score.
    scored: usize,
}

fn measure(environment: &str) -> BTreeMap<String, Figures> {
    let desk = Desk::new();
    desk.write("peer", include_str!("peer.sh"));
    desk.write("sweep.yaml", sweep(&desk));
    desk.shell(&format!("{environment} raidsweep run sweep.yaml")).ok();
    let rows = desk.rows("results/sweep");
    let reports = presets()
        .into_iter()
        .map(|(_, goal)| desk.json(&format!("report results/sweep {}", goal.join(" "))));
    let reports = reports.collect_vec();
    let figures = |label: &str| {
        let rate = |workload: &str, figure: &str| {
            let turns = rows.iter().filter(|row| {
                row["label"] == label && text(&row["workload"]).trim_end_matches('_') == workload
            });
            let latest = turns.rev().unique_by(|row| text(&row["workload"]));
            let rates = latest.map(|row| number(&row[figure])).collect_vec();
            rates.iter().sum::<f64>() / rates.len() as f64
        };
        let ratio = |(name, ..): (&str, _, _)| {
            rate(name, "bytes_per_s") / rate(&format!("fio_{name}"), "ops_per_s")
        };
        let has_score = |report: &&Value| {
            let mut ranking = report["verdicts"][0]["ranking"].as_array().unwrap().iter();
            ranking.any(|entry| entry["label"] == label && !entry["score"].is_null())
        };
        (
            label.to_owned(),
            Figures {
                ratios: PEERS.map(ratio).into(),
                scored: reports.iter().filter(has_score).count(),
            },
        )
    };
    rows.iter().map(|row| text(&row["label"])).unique().map(figures).collect()
}

pub fn against_fio() {
    let guests = [("Debian 12", String::new()), ("Debian 13", debian_13())];
    // The throttled disks set the pace, so the two guests can share the machine.
    let results = thread::scope(|scope| {
        guests
            .each_ref()
            .map(|guest| scope.spawn(|| measure(&guest.1)))
            .map(|one| one.join().unwrap())
    });
    for ((guest, _), stacks) in guests.iter().zip(results) {
        let columns = ["workload"].into_iter().chain(stacks.keys().map(String::as_str));
        table::head(&format!("Our rate over fio's, in {guest}"), &columns.collect_vec());
        let line = |name: &str, cell: &dyn Fn(&Figures) -> String| {
            let cells =
                [name.to_owned()].into_iter().chain(stacks.values().map(cell)).collect_vec();
            table::row(&cells.iter().map(String::as_str).collect_vec());
        };
        for (place, (name, ..)) in PEERS.iter().enumerate() {
            line(name, &|Figures { ratios, .. }| format!("{:.2}", ratios[place]));
        }
        line("presets that score it", &|Figures { scored, .. }| {
            format!("{scored} of {}", PRESETS.len())
        });
    }
}

pub fn flushes() {
    table::head(
        "Synced 4K writes a second on xfs, on a disk of 100 IOPS without seeks",
        &["guest", "zone: all", "zone: outer", "ratio"],
    );
    for (guest, environment) in [("Debian 12", String::new()), ("Debian 13", debian_13())] {
        let desk = Desk::new();
        desk.write(
            "sweep.yaml",
            "devices: {vm: {count: 1, size: 20G, iops: 100}}
matrix: {filesystem: xfs, zone: [all, outer]}
benchmark: {size: 4M, duration: 2s, repeats: 2, workloads: [{pattern: random, read: 0%, fsync: each}]}",
        );
        desk.shell(&format!("{environment} raidsweep run sweep.yaml")).ok();
        let rows = desk.rows("results/sweep");
        let rates = |zone| {
            rows.iter().filter(move |row| row["zone"] == zone).map(|row| number(&row["ops_per_s"]))
        };
        table::paired_row(
            guest,
            &rates("all").zip(rates("outer")).map(<[f64; 2]>::from).collect_vec(),
            0,
        );
    }
}
