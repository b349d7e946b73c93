//! Every preset's workloads on five stacks, beside fio with as many processes on the same stack.

use std::{collections::BTreeMap, env, fs, thread};

use itertools::Itertools;
use serde_json::{Value, json};
use statrs::statistics::Statistics;

use crate::{
    harness::{Desk, debian_13, number, text},
    table,
};

const PRESETS: [&str; 5] = ["backup", "database", "file_server", "mail", "virtual_machines"];
const SECONDS: u32 = 5;
/// In MiB: of a stream, and of the file for random requests and for `downloads`. In the smaller one,
/// four streams end before they have spread over the mirrors, and passes differ by a third.
const SIZES: [u32; 2] = [24, 96];
const MACHINE: &str = "
devices: {vm: {count: 4, size: 512M, iops: 150, bandwidth: 4M}}
matrix: {level: raid10, filesystem: [xfs, ext4, zfs]}
include:
  - {level: raid6, filesystem: zfs}
  - {level: raid10, filesystem: btrfs, raid_by: filesystem}
";

/// A data workload's name, its passes on each side, its processes, and fio's options for them.
type Peer = (&'static str, usize, u32, &'static str);

/// A stream makes a few dozen requests in a pass, and which mirror serves it is a matter of chance.
/// So it takes more passes than a random workload, which makes thousands.
const PEERS: [Peer; 11] = [
    ("backups", 2, 4, "--rw=write --bs=1m"),
    ("uploads", 2, 2, "--rw=write --bs=1m"),
    ("restore", 3, 1, "--rw=read --bs=1m"),
    ("scans", 3, 1, "--rw=read --bs=1m"),
    ("downloads", 3, 4, "--rw=read --bs=1m"),
    ("clones", 3, 4, "--rw=rw --rwmixread=50 --bs=1m --direct=1"),
    ("commits", 3, 1, "--rw=write --bs=8k --direct=1 --sync=dsync"),
    ("pages", 1, 16, "--rw=randrw --rwmixread=70 --bs=8k --direct=1"),
    ("indexes", 1, 8, "--rw=randrw --rwmixread=70 --bs=4k --direct=1"),
    ("guests", 1, 32, "--rw=randrw --rwmixread=60 --bs=16k --direct=1"),
    ("journals", 1, 4, "--rw=randrw --rwmixread=0 --bs=4k --direct=1 --sync=dsync"),
];

/// fio as a `command`, which starts as cold as a built-in workload does.
fn peer(desk: &Desk, (name, _, processes, options): Peer) -> String {
    let [stream, random] = SIZES;
    let timed = format!("--time_based --runtime={SECONDS}");
    let parts = |size| format!("--size={0}m --offset_increment={0}m", size / processes);
    let files = match name {
        "backups" | "uploads" => format!("--size={}m --fallocate=none", stream / processes),
        "restore" | "scans" => format!("--filename=../../stream {}", parts(stream)),
        "downloads" => format!("--filename=../../peer {}", parts(random)),
        "clones" | "commits" => format!("{timed} --filename=../../stream {}", parts(stream)),
        _ => format!("{timed} --filename=../../peer --size={random}m --norandommap --randrepeat=0"),
    };
    let script = desk.path("peer").display().to_string();
    let command = json!(format!("sh '{script}' {processes} {options} {files}"));
    format!("{{name: fio_{name}, command: {command}, metric: '^([0-9.e+]+)$'}}")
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

/// The workload once for each pass. Each needs a name of its own, and the first keeps the preset's.
fn in_passes(workload: &str, (name, passes, ..): Peer) -> Vec<String> {
    let renamed = |pass| workload.replacen(name, &format!("{name}{}", "_".repeat(pass)), 1);
    (0..passes).map(renamed).collect()
}

fn sweep(desk: &Desk) -> String {
    let [stream, random] = SIZES;
    // Random writes leave a file in pieces on some filesystems, so the streams come first.
    let place = |workload: &String| {
        PEERS.iter().position(|peer| workload.contains(&format!("name: {},", peer.0)))
    };
    let ours = presets().into_iter().flat_map(|preset| preset.0).sorted_by_key(place);
    let enlarged = |one: String, key| one.replace(key, &format!("{key} size: {random}M,"));
    let ours =
        ours.map(|one| ["pattern: random,", "name: downloads,"].into_iter().fold(one, enlarged));
    let ours = ours.flat_map(|one| match place(&one) {
        Some(place) => in_passes(&one, PEERS[place]),
        None => vec![one],
    });
    let peers = PEERS.into_iter().flat_map(|one| in_passes(&peer(desk, one), one));
    let workloads = ours.chain(peers).join(", ");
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

fn measure(environment: &str, core: usize) -> BTreeMap<String, Figures> {
    let desk = Desk::new();
    desk.write("peer", include_str!("peer.sh"));
    desk.write("sweep.yaml", sweep(&desk));
    desk.shell(&format!("{environment} taskset --cpu-list {core} raidsweep run sweep.yaml")).ok();
    let rows = desk.rows("results/sweep");
    let reports = presets()
        .into_iter()
        .map(|(_, goal)| desk.json(&format!("report results/sweep {}", goal.join(" "))));
    let reports = reports.collect_vec();
    let figures = |label: &str| {
        let rate = |workload: &str, passes: usize, figure: &str| {
            let its_own = rows.iter().filter(|row| {
                row["label"] == label && text(&row["workload"]).trim_end_matches('_') == workload
            });
            let latest = its_own.rev().unique_by(|row| text(&row["workload"]));
            let rates = latest.map(|row| number(&row[figure])).collect_vec();
            assert_eq!(rates.len(), passes, "{workload} on {label}");
            rates.mean()
        };
        let ratio = |(name, passes, ..): Peer| {
            rate(name, passes, "bytes_per_s") / rate(&format!("fio_{name}"), passes, "ops_per_s")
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
    // Under emulation the processor sets the pace of ZFS's synced writes, so the guests share none.
    let results = thread::scope(|scope| {
        [0, 1]
            .map(|core| (&guests[core].1, core))
            .map(|(environment, core)| scope.spawn(move || measure(environment, core)))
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
