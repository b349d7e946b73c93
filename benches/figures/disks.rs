//! Against fio and bonnie++ in a guest whose throttled disks are the limit.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    harness::{Desk, RAIDSWEEP, number},
    table::{self, MIB},
};

/// Runs a script in a guest, and returns the JSON documents that it prints.
pub fn in_guest(disks: &str, script: &str) -> Vec<Value> {
    let desk = Desk::new();
    desk.write("script", format!("set -e; PATH=$(dirname '{RAIDSWEEP}'):$PATH\n{script}"));
    let output = desk.run(&format!("guest {disks} -- sh script")).ok();
    let documents = serde_json::Deserializer::from_str(&output).into_iter();
    documents.try_collect().unwrap_or_else(|error| panic!("{error} in {output}"))
}

const RAW_ARRAY: &str = r#"
raidsweep claim --yes /dev/vd? >/dev/null 2>&1
for pair in 1 2 3; do
    cat >sweep.yaml <<END
devices: {disks: [/dev/vda, /dev/vdb, /dev/vdc, /dev/vdd, /dev/vde, /dev/vdf]}
matrix: {level: raid6, chunk: $CHUNK, filesystem: none}
benchmark:
  size: 96M
  duration: 6s
  repeats: 1
  workloads:
    - {pattern: random, read: [100%, 0%], block: 256K, depth: 8}
    - {pattern: random, read: 100%, block: 4K, depth: 8}
END
    RAIDSWEEP_ENGINE=io_uring raidsweep run sweep.yaml --out $pair >log 2>&1 || cat log
    raidsweep export $pair --format json
    mdadm --create /dev/md0 --run --level=6 --raid-devices=6 --chunk=$CHUNK --bitmap=none \
        --assume-clean /dev/vd? 2>/dev/null
    fio --filename=/dev/md0 --size=96M --direct=1 --ioengine=io_uring --iodepth=8 --time_based \
        --runtime=6 --norandommap --randrepeat=0 --output-format=json --stonewall \
        --name=a --rw=randread --bs=256k --name=b --rw=randwrite --bs=256k --end_fsync=1 \
        --name=c --rw=randread --bs=4k
    mdadm --stop /dev/md0 2>/dev/null
    raidsweep claim $(seq -f '--erase scratch%g' 6) /dev/vd? >/dev/null 2>&1
done
"#;

pub fn against_fio() {
    let title = "MiB/s on a raw RAID6 of six disks, each 150 IOPS and 20 MiB/s, at depth 8";
    table::head(title, &["workload", "raidsweep", "fio", "ratio"]);
    let disks = "--disks 6 --size 32M --iops 150 --bandwidth 20M";
    for chunk in ["16K", "64K", "512K"] {
        let documents = in_guest(disks, &format!("CHUNK={chunk}{RAW_ARRAY}"));
        let workloads = [
            ("256K random read", "read"),
            ("256K random write", "write"),
            ("4K random read", "read"),
        ];
        for (index, (name, direction)) in workloads.into_iter().enumerate() {
            let pair = |(ours, theirs): (&Value, &Value)| {
                let rates =
                    [&ours[index]["bytes_per_s"], &theirs["jobs"][index][direction]["bw_bytes"]];
                rates.map(|rate| number(rate) / MIB)
            };
            let pairs = documents.iter().tuples().map(pair).collect_vec();
            table::paired_row(&format!("{name}, chunk {chunk}"), &pairs, 1);
        }
    }
}

/// Each side prints its rows, and then the seconds that it took.
const STREAMS: &str = r#"
mkfs.ext4 -q -b 4096 -E lazy_itable_init=0 /dev/vda
mkdir /run/disk
mount /dev/vda /run/disk
for pair in 1 2 3; do
    start=$(date +%s)
    raidsweep bench /run/disk --size 48M --format json \
        --workload block_write --workload rewrite --workload block_read 2>/dev/null
    echo $(($(date +%s) - start))
    start=$(date +%s)
    bonnie++ -q -f -n 0 -u root -d /run/disk >bonnie.csv 2>/dev/null
    raidsweep import bonnie.csv --out $pair 2>/dev/null
    raidsweep export $pair --format json
    echo $(($(date +%s) - start))
done
"#;

pub fn against_bonnie() {
    let title = "On ext4, on one disk of 16 MiB/s: our 48M against bonnie++'s twice the RAM";
    table::head(title, &["figure", "raidsweep", "bonnie++", "ratio"]);
    let documents = in_guest("--disks 1 --size 1G --bandwidth 16M --memory 256M", STREAMS);
    let pairs = |figure: &dyn Fn(&[Value]) -> f64| {
        documents.chunks(4).map(|pair| [figure(&pair[..2]), figure(&pair[2..])]).collect_vec()
    };
    for workload in ["block_write", "rewrite", "block_read"] {
        let rate = |side: &[Value]| {
            let row = side[0].as_array().unwrap().iter().find(|row| row["workload"] == workload);
            number(&row.unwrap()["bytes_per_s"]) / MIB
        };
        table::paired_row(&format!("{workload}, MiB/s"), &pairs(&rate), 1);
    }
    table::paired_row("the whole run, seconds", &pairs(&|side| number(&side[1])), 0);
}
