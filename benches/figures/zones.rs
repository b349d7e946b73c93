//! The zones of a modelled hard disk, against fio on the raw disk.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    disks::in_guest,
    harness::number,
    table::{self, MIB},
};

const SCRIPT: &str = r#"
fio --filename=/dev/vda --direct=1 --time_based --norandommap --randrepeat=0 --output-format=json \
    --stonewall --name=whole --rw=randread --bs=4k --runtime=15 \
    --name=outer --rw=read --bs=1M --offset=5% --runtime=2 \
    --name=inner --rw=read --bs=1M --offset=95% --runtime=2
raidsweep claim --yes /dev/vda >/dev/null 2>&1
cat >sweep.yaml <<END
devices: {disks: [/dev/vda]}
matrix: {filesystem: [none, ext3, xfs], zone: all}
include: [{zone: outer}, {zone: inner}, {zone: any}]
benchmark:
  size: 48M
  duration: 5s
  repeats: 3
  workloads:
    - {name: stream, pattern: sequential, read: 100%, block: 1M, direct: true}
    - {name: random, pattern: random, read: 100%, block: 4K, depth: 1, direct: true}
END
raidsweep run sweep.yaml --out results >log 2>&1 || cat log
raidsweep export results --format json
"#;

pub fn against_fio() {
    let documents = in_guest("--model hdd --disks 1 --size 4G", SCRIPT);
    let (fio, rows) = (&documents[0]["jobs"], documents[1].as_array().unwrap());
    let ours = |zone: &str, filesystem: &str, workload: &str, figure: &str| {
        let is_wanted = |row: &&Value| {
            row["zone"] == zone && row["filesystem"] == filesystem && row["workload"] == workload
        };
        rows.iter().filter(is_wanted).map(|row| number(&row[figure])).collect_vec()
    };
    let title = "A 48M file on a modelled hard disk of 4G, against fio on the raw disk";
    table::head(title, &["figure", "raidsweep", "fio", "ratio"]);
    let streamed = |job: usize| number(&fio[job]["read"]["bw_bytes"]);
    let mean = f64::midpoint(streamed(1), streamed(2));
    for (zone, theirs) in [("outer", streamed(1)), ("inner", streamed(2)), ("all", mean)] {
        let rates = ours(zone, "none", "stream", "bytes_per_s");
        let pairs = rates.iter().map(|rate| [rate / MIB, theirs / MIB]).collect_vec();
        table::paired_row(&format!("streaming, {zone}, MiB/s"), &pairs, 1);
    }
    let whole = number(&fio[0]["read"]["iops"]);
    for (zone, filesystem) in [("all", "none"), ("all", "ext3"), ("all", "xfs"), ("any", "none")] {
        let rates = ours(zone, filesystem, "random", "ops_per_s");
        let pairs = rates.iter().map(|rate| [*rate, whole]).collect_vec();
        table::paired_row(&format!("random reads, {zone}, {filesystem}, IOPS"), &pairs, 1);
    }
}
