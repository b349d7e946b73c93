//! Against fio on tmpfs, where the processor is the limit.

use serde_json::Value;

use crate::{
    harness::{Desk, number},
    table::{self, MIB},
};

const PAIRS: usize = 9;
const SECONDS: u32 = 2;

/// The name, our options, and fio's with its matching engine.
const CASES: [(&str, &str, &str); 6] = [
    ("4K random read", "pattern: random, read: 100%", "--rw=randread --bs=4k --ioengine=psync"),
    ("4K random write", "pattern: random, read: 0%", "--rw=randwrite --bs=4k --ioengine=psync"),
    ("4K random read, depth 32", "pattern: random, read: 100%, depth: 32", "--rw=randread --bs=4k"),
    ("4K random write, depth 32", "pattern: random, read: 0%, depth: 32", "--rw=randwrite --bs=4k"),
    ("1M sequential read", "pattern: sequential, read: 100%", "--rw=read --bs=1m --ioengine=psync"),
    ("1M sequential write", "pattern: sequential, read: 0%", "--rw=write --bs=1m --ioengine=psync"),
];
const RING: &str = "--ioengine=io_uring --iodepth=32 --iodepth_batch_submit=32 \
    --iodepth_batch_complete_max=32 --fixedbufs --registerfiles";

pub fn against_fio() {
    table::head("MiB/s for each busy core, on tmpfs", &["workload", "raidsweep", "fio", "ratio"]);
    let (desk, folder) = (Desk::new(), tempfile::tempdir_in("/dev/shm").unwrap());
    let folder = folder.path().display();
    for (name, ours, theirs) in CASES {
        let ring = if ours.contains("depth") { RING } else { "" };
        let fresh = if name.contains("write") { "--refill_buffers" } else { "" };
        let ours = || {
            let workload = format!("--workload '{{{ours}, direct: false}}'");
            let row = &desk
                .json(&format!("bench {folder} --size 48M --duration {SECONDS}s {workload}"))[0];
            number(&row["bytes_per_s"]) / MIB / (number(&row["cpu_percent"]) / 100.0)
        };
        // fio leaves io_uring's worker threads out of its own count of CPU time, so the shell
        // counts. A run of no length shows what starting and laying out the file took of that.
        let fio = |runtime: &str| {
            let times = desk.shell(&format!(
                "fio --name=peer --directory={folder} --size=48M --overwrite=1 --unlink=1 --thread \
                 --time_based --runtime={runtime} --norandommap --invalidate=0 \
                 --output-format=json {theirs} {ring} {fresh} >fio.json; times"
            ));
            (mib_moved(&desk.read("fio.json")), children_seconds(&times.ok()))
        };
        let theirs = || {
            let (whole, start) = (fio(&format!("{SECONDS}s")), fio("1ms"));
            (whole.0 - start.0) / (whole.1 - start.1)
        };
        table::paired_row(name, &[(); PAIRS].map(|()| [ours(), theirs()]), 0);
    }
}

fn mib_moved(output: &str) -> f64 {
    let job = &serde_json::from_str::<Value>(output).unwrap()["jobs"][0];
    (number(&job["read"]["io_bytes"]) + number(&job["write"]["io_bytes"])) / MIB
}

/// From what the shell's `times` prints.
fn children_seconds(times: &str) -> f64 {
    let seconds =
        |time: &str| time.trim_start_matches("0m").trim_end_matches('s').parse::<f64>().unwrap();
    times.lines().last().unwrap().split(' ').map(seconds).sum()
}
