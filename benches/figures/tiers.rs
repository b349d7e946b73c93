//! What each tier gains on modelled hard disks, and how well a recording foretells a hit rate.

use std::thread;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::{
    harness::{Desk, debian_13, number, text},
    table,
};

const DEVICES: &str = "devices:
  vm: {model: hdd, count: 2, size: 1G, memory: 1G, fast: {count: 1, size: 512M, iops: 5000}}";
const CACHED: &str = "
    {name: hot, pattern: random, read: 100%, block: 64K, depth: 8, duration: 20s, hot: {data: 10%, requests: 90%}},
    {name: even, pattern: random, read: 100%, block: 64K, depth: 8, duration: 20s}";
const LOGGED: &str = "
    {name: stream, use: block_write, block: 1M, size: 64M},
    {name: reads, pattern: random, read: 100%, block: 64K, depth: 8, size: 64M},
    {name: synced, use: small_files, size: 16M},
    {name: stats, use: random_stat}";
const SKEWED: &str =
    "rw=randread bs=64k direct=1 size=256m random_distribution=zipf:0.99 time_based=1";

/// The rows of a sweep in a guest that has one core to itself.
fn measure(desk: &Desk, core: usize, matrix: &str, workloads: &str) -> Vec<Value> {
    let benchmark =
        format!("size: 256M, duration: 5s, files: 4000, repeats: 1, workloads: [{workloads}]");
    desk.write(
        "sweep.yaml",
        format!(
            "{DEVICES}\nmatrix: {{level: raid1, zone: all, {matrix}}}\nbenchmark: {{{benchmark}}}"
        ),
    );
    let run = format!("{} taskset --cpu-list {core} raidsweep run sweep.yaml", debian_13());
    desk.shell(&format!("rm -rf results; {run}")).ok();
    desk.rows("results/sweep")
}

/// For each tier and workload: the rates without and with it, their ratio, and the hit rate.
fn gains(core: usize, matrix: &str, workloads: &str) -> Vec<Vec<String>> {
    let rows = measure(&Desk::new(), core, matrix, workloads);
    let (plain, tiered): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["tier"] == "none");
    let line = |row: &Value| {
        let twin = plain.iter().rfind(|twin| twin["workload"] == row["workload"]).unwrap();
        let [without, with] = [twin, row].map(|row| number(&row["ops_per_s"]));
        let hits = row["tier_hit_percent"].as_f64().map(|hits| format!("{hits:.0}%"));
        vec![
            format!("{} on {}", text(&row["tier"]), text(&row["filesystem"])),
            text(&row["workload"]).into(),
            format!("{without:.0}"),
            format!("{with:.0}"),
            format!("{:.2}", with / without),
            hits.unwrap_or_default(),
        ]
    };
    tiered.into_iter().map(line).sorted().collect()
}

/// For each cache: the predicted hit rate, and those of the playback and of the job itself.
fn hit_rates(core: usize) -> Vec<Vec<String>> {
    let desk = Desk::new();
    let options = SKEWED.split(' ').map(|option| format!("--{option}")).join(" ");
    desk.write(
        "script",
        format!(
            "fio --name=load --filename=/dev/vda {options} --runtime=25 >log &
            raidsweep record /dev/vda --duration 25s --output - 2>said"
        ),
    );
    let guest = "raidsweep guest --disks 1 --size 256M -- sh script";
    let script =
        format!("sed -i \"1i PATH=$PATH\" script; taskset --cpu-list {core} {guest} >load.yaml");
    desk.shell(&script).ok();
    let said = desk.read("load.yaml").replace("\n# ", " ");
    // The last that it gives is for LVM's cache.
    let found = Regex::new(r"(\d+)% with 6[34]\.\d MiB").unwrap();
    let predicted =
        found.captures_iter(&said).map(|one| one[1].parse::<f64>().unwrap()).collect_vec();

    desk.write(
        "job.fio",
        format!("[job]\n{}\nramp_time=80\nruntime=10\n", SKEWED.replace(' ', "\n")),
    );
    let workloads =
        "{name: played, recorded: load.yaml, size: 256M, depth: 4}, {name: job, fio: job.fio}";
    let matrix = "filesystem: ext4, tier: [bcache, lvmcache], tier_share: 25%";
    let rows = measure(&desk, core, matrix, workloads);
    let line = |pair: &[Value]| {
        let hits = pair.iter().map(|row| number(&row["tier_hit_percent"]));
        let predicted =
            if pair[0]["tier"] == "bcache" { predicted.first() } else { predicted.last() };
        let figures =
            [*predicted.expect(&said)].into_iter().chain(hits).map(|hits| format!("{hits:.0}%"));
        [text(&pair[0]["tier"]).to_owned()].into_iter().chain(figures).collect()
    };
    rows.chunks(2).map(line).sorted().collect()
}

pub fn on_modelled_disks() {
    let (first, (second, hit_rates)) = thread::scope(|scope| {
        let first = scope.spawn(|| {
            let caches = gains(0, "filesystem: ext4, tier: [none, bcache, lvmcache]", CACHED);
            let others = gains(0, "filesystem: zfs, tier: [none, log, special]", LOGGED);
            [caches, gains(0, "filesystem: ext4, tier: [none, log]", LOGGED), others].concat()
        });
        let rest = (gains(1, "filesystem: zfs, tier: [none, l2arc]", CACHED), hit_rates(1));
        (first.join().unwrap(), rest)
    });
    let print = |lines: Vec<Vec<String>>| {
        lines.iter().for_each(|line| table::row(&line.iter().map(String::as_str).collect_vec()));
    };
    table::head(
        "Operations a second on two modelled hard disks",
        &["tier", "workload", "without", "with", "ratio", "SSD served"],
    );
    print([first, second].concat());
    table::head(
        "Hit rates under a skewed fio job",
        &["tier", "predicted", "played back", "the job itself"],
    );
    print(hit_rates);
}
