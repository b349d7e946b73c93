//! What ageing does on a modelled hard disk, and what is made of a disk that slows down.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    disks::in_guest,
    harness::{Desk, has_flag, number},
    table::{self, MIB},
};

const AGEING: &str = r#"
raidsweep claim --yes /dev/vda >/dev/null 2>&1
cat >sweep.yaml <<END
devices: {disks: [/dev/vda]}
matrix: {filesystem: [ext4, xfs, btrfs], fullness: 80%, age: [fresh, aged]}
benchmark: {size: 64M, repeats: 3, workloads: [{use: block_read, block: 1M}]}
END
raidsweep run sweep.yaml --out results >log 2>&1 || cat log
raidsweep export results --format json
"#;

pub fn ageing() {
    let rows = in_guest("--model hdd --disks 1 --size 1G --patience 90m", AGEING);
    let figures = |rows: &[Value], filesystem: &str, age: &str, figure: &str| {
        let rows = rows[0].as_array().unwrap().iter();
        let wanted = rows.filter(|row| row["filesystem"] == filesystem && row["age"] == age);
        wanted.map(|row| number(&row[figure])).collect_vec()
    };
    table::head(
        "A 64M file on a modelled hard disk of 1G that is 80% full",
        &["filesystem", "extents/GiB, fresh", "aged", "read MiB/s, fresh", "aged"],
    );
    for filesystem in ["ext4", "xfs", "btrfs"] {
        let extents =
            |rows, age| table::spread(figures(rows, filesystem, age, "extents_per_gib"), 0);
        let rate = |age| {
            let rates = figures(&rows, filesystem, age, "bytes_per_s");
            table::spread(rates.iter().map(|rate| rate / MIB), 1)
        };
        let [fresh, aged] = ["fresh", "aged"].map(|age| extents(&rows, age));
        table::row(&[filesystem, &fresh, &aged, &rate("fresh"), &rate("aged")]);
    }
}

/// The pause lets the burst fill up again.
const BURSTS: &str = r#"
raidsweep claim --yes /dev/vda >/dev/null 2>&1
for more in 'duration: 10s' 'until: steady, duration: 30s'; do
    cat >sweep.yaml <<END
devices: {disks: [/dev/vda]}
matrix: {filesystem: none}
hooks: {before_trial: sleep 33}
benchmark:
  size: 2M
  workloads: [{pattern: sequential, read: 0%, block: 256K, direct: true, $more}]
END
    rm -rf results; raidsweep run sweep.yaml >log 2>&1 || cat log
    raidsweep export results/sweep --format json
done
"#;

const STEADY: &str = "matrix: {filesystem: [ext4, xfs]}
benchmark:
  size: 64M
  duration: 4s
  repeats: 6
  workloads:
    - {name: buffered, use: block_write, block: 1M}
    - {name: stream, use: block_read, block: 1M}
    - {name: direct, pattern: sequential, read: 0%, direct: true}
    - {name: db, pattern: random, read: 70%, depth: 4}";

pub fn steadiness() {
    let desk = Desk::new();
    desk.shell("truncate --size 200M disk").ok();
    let (image, rate) = (desk.path("disk"), "throttling.bps-write");
    let drive = format!(
        "--disks 0 --qemu=-drive --qemu=if=virtio,format=raw,cache=unsafe,file={},\
         {rate}=2000000,{rate}-max=16000000,{rate}-max-length=4",
        image.display()
    );
    let bursts = in_guest(&drive, BURSTS);

    table::head("Rates that hold, and that do not", &["disk", "flagged unsteady", "MB/s"]);
    let flagged = |rows: &[Value]| {
        format!("{} of {}", rows.iter().filter(|row| has_flag(row, "unsteady")).count(), rows.len())
    };
    let names = ["16 MB/s and then 2, for ten seconds", "the same, until steady"];
    for (name, rows) in names.iter().zip_eq(&bursts) {
        let rows = rows.as_array().unwrap();
        let rates = rows.iter().map(|row| number(&row["bytes_per_s"]) / 1e6);
        table::row(&[name, &flagged(rows), &table::spread(rates, 2)]);
    }
    let steady =
        [("a modelled hard disk", "model: hdd"), ("16 MiB/s", "bandwidth: 16M, iops: 200")];
    for (name, disk) in steady {
        desk.write(
            "sweep.yaml",
            format!("devices: {{vm: {{{disk}, count: 1, size: 1G}}}}\n{STEADY}"),
        );
        desk.shell("rm -rf results; raidsweep run sweep.yaml").ok();
        table::row(&[
            &format!("{name}, four workloads"),
            &flagged(&desk.rows("results/sweep")),
            "",
        ]);
    }
}
