//! What raidsweep itself costs in memory and time.

use std::{fmt::Write, time::Instant};

use itertools::Itertools;
use rand::RngExt;

use crate::{harness::Desk, synthetic::Dice, table};

/// Seconds, and the most MiB that any one of its processes had resident.
fn cost(desk: &Desk, arguments: &str) -> (f64, f64) {
    desk.shell(&format!("env time -o cost -f '%e %M' raidsweep {arguments}")).ok();
    let cost = desk.read("cost");
    let (seconds, kib) =
        cost.split_whitespace().map(|word| word.parse::<f64>().unwrap()).collect_tuple().unwrap();
    (seconds, kib / 1024.0)
}

pub fn memory() {
    table::head("The benchmark's peak memory, buffers included", &["run", "MiB"]);
    for arguments in [
        "--size 64M --files 1000 --workload bonnie --workload small_files",
        "--size 4G --workload block_write --workload block_read --workload seeks",
        "--files 1000000 --workload random_create --workload random_stat",
    ] {
        let (_, mib) = cost(&Desk::new(), &format!("bench . --duration 1s {arguments}"));
        table::row(&[&format!("`{arguments}`"), &format!("{mib:.0}")]);
    }
}

/// The commands of one trial, by hand, on a loop device of their own.
const BY_HAND: &str = r#"
truncate -s 256M image; mkdir -p mounted
device=$(losetup --find --show --direct-io=on image)
trap 'losetup --detach $device; rm image' EXIT
for trial in $(seq $TRIALS); do
    mkfs.ext4 -q -F -b 4096 -E nodiscard $device
    mount -o noinit_itable $device mounted
    dd if=/dev/zero of=mounted/data bs=8K count=8 conv=fsync status=none
    umount mounted
done
"#;

pub fn runner() {
    const TRIALS: u32 = 20;
    if !nix::unistd::geteuid().is_root() {
        return println!("\nThe runner's cost was not measured: loop devices need root.");
    }
    table::head(
        "Seconds for each trial on a loop device",
        &["raidsweep", "its commands alone", "added"],
    );
    let desk = Desk::new();
    let benchmark =
        format!("{{size: 64K, duration: 1ms, repeats: {TRIALS}, workloads: [block_write]}}");
    let devices = "{loop: {count: 1, size: 256M}}";
    desk.write(
        "sweep.yaml",
        format!("devices: {devices}\nmatrix: {{filesystem: ext4}}\nbenchmark: {benchmark}"),
    );
    let each = |script: &str| {
        let start = Instant::now();
        desk.shell(&format!("TRIALS={TRIALS}\n{script}")).ok();
        start.elapsed().as_secs_f64() / f64::from(TRIALS)
    };
    let pairs = [(); 5].map(|()| [each("rm -rf results; raidsweep run sweep.yaml"), each(BY_HAND)]);
    let column = |figure: fn([f64; 2]) -> f64| table::spread(pairs.map(figure), 3);
    table::row(&[
        &column(|pair| pair[0]),
        &column(|pair| pair[1]),
        &column(|pair| pair[0] - pair[1]),
    ]);
}

pub fn import() {
    const TABLE: &str = include_str!("../../fixtures/bonnie-1.03.txt");
    table::head("Importing 63 MiB", &["of", "runs", "seconds", "MiB"]);
    let desk = Desk::new();
    let fio = |format| {
        let job = "--name=N@ --filename=data --size=1M --rw=randrw";
        desk.shell(&format!("fio {job} --output-format={format}")).ok()
    };
    let (table, csv_line) = TABLE.split_once("shelf,").unwrap();
    let classic = include_str!("../../fixtures/bonnie-classic.txt").split_once("attic").unwrap();
    let iozone = include_str!("../../fixtures/iozone.txt");
    // Each copy has its number in place of the `@`, so that none is a repeat of the last.
    for (name, heading, run) in [
        ("short lines", TABLE, "a 1\n".into()),
        ("bonnie++'s tables", "", table.replace("shelf", "h@")),
        ("bonnie++'s CSV", "", format!("h@,{csv_line}")),
        ("Bonnie's rows", classic.0, format!("h@{}", classic.1)),
        ("fio's text", "", fio("normal")),
        ("fio's terse output", "", fio("terse")),
        ("fio's JSON", "", fio("json")),
        ("iozone's tables", "", format!("Run @\n{iozone}")),
        (
            "CSV, a row for each trial",
            "trial,level,filesystem,chunk,workload,ops_per_s\n",
            "@,raid6,xfs,64K,seeks,412.7\n".into(),
        ),
        (
            "CSV, a row for each configuration",
            "trial,level,param_x,workload,ops_per_s\n",
            "@,raid6,@,seeks,412.7\n".into(),
        ),
    ] {
        let (mut text, mut runs) = (heading.to_owned(), 0..);
        while text.len() < 63 << 20 {
            text += &run.replace('@', &runs.next().unwrap().to_string());
        }
        desk.write("results.txt", text);
        let (seconds, mib) = cost(&desk, "import results.txt --out imported");
        let runs = desk.shell("wc -l <imported/trials.jsonl; rm -r imported").ok();
        table::row(&[name, runs.trim(), &format!("{seconds:.0}"), &format!("{mib:.0}")]);
    }
}

/// 2,000 configurations by 10 workloads, imported in pieces that stay under the size limit.
fn import_large(desk: &Desk, repeats: usize) {
    let Dice(mut random) = Dice::new(1);
    let filesystems = ["ext4", "xfs", "jfs", "btrfs"];
    let grid = itertools::iproduct!(0..10, filesystems, 0..10, 0..5).collect_vec();
    for piece in &(0..repeats).chunks(25) {
        let mut csv = "trial,repeat,chunk,filesystem,param_a,param_b,workload,ops_per_s,latency_p99_us,cpu_percent\n".to_owned();
        for (trial, (repeat, (chunk, filesystem, a, b))) in
            piece.cartesian_product(&grid).enumerate()
        {
            for workload in 0..10 {
                let typical = f64::from(1000 + 40 * chunk * (workload % 3) + 9 * a)
                    + 50.0 * filesystem.len() as f64;
                let rate = typical * random.random_range(0.95..1.05);
                let (repeat, chunk, latency) = (repeat + 1, 4 << chunk, 1e7 / rate);
                writeln!(csv, "{trial},{repeat},{chunk}K,{filesystem},{a},{b},w{workload},{rate:.1},{latency:.0},20").unwrap();
            }
        }
        desk.write("piece.csv", csv);
        desk.run("import piece.csv --out large").ok();
    }
}

pub fn report() {
    table::head("An HTML report of 2,000 configurations", &["rows", "seconds", "MiB"]);
    for repeats in [5, 50] {
        let desk = Desk::new();
        import_large(&desk, repeats);
        let costs = [(); 3].map(|()| cost(&desk, "report large --output large.html"));
        let rows = desk.shell("raidsweep export large | tail -n +2 | wc -l").ok();
        let (seconds, mib) = (costs.map(|cost| cost.0), costs.map(|cost| cost.1));
        table::row(&[rows.trim(), &table::spread(seconds, 1), &table::spread(mib, 0)]);
    }
}
