//! Whether a recording leads to the choice that its load would, and what recording costs the load.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    disks::in_guest,
    fio_jobs::{COMMON, JOBS},
    harness::{Desk, number, text},
    table::{self, MIB},
};

const HARD_DISKS: &str = "--disks 5 --size 48M --model hdd";
const CHUNKS: [&str; 4] = ["16K", "64K", "256K", "1M"];

/// Shell functions. `watch` returns once the recorder is at work, and `unwatch` ends it.
const TOOLS: &str = r#"
create() {
    mdadm --create /dev/md0 --run --level=5 --raid-devices=5 --chunk=$1 --bitmap=none \
        --assume-clean /dev/vd? 2>/dev/null
}
load() { fio --name=load --size=128M --group_reporting --output-format=json "$@"; }
watch() {
    rm -f $2 said
    raidsweep record $1 --duration 1h --output $2 2>said &
    until grep -qs Ctrl-C said; do kill -0 $!; sleep 0.1; done
}
unwatch() { kill $!; wait $! || grep -q Wrote said; }
"#;

fn rate(fio: &Value, figure: &str) -> f64 {
    ["read", "write"].iter().map(|side| number(&fio["jobs"][0][side][figure])).sum()
}

pub fn picks_the_chunk() {
    let each_job = |command: &dyn Fn(&str, &str) -> String| {
        JOBS.iter().map(|(name, job)| command(name, job)).join("\n")
    };
    let fio = |job: &str| format!("load --filename=/dev/md0 --runtime=20 {COMMON} {job}");
    let record =
        each_job(&|name, job| format!("watch /dev/md0 {name}; {} >log; unwatch", fio(job)));
    let workloads = each_job(&|name, _| format!("    - {{name: {name}, recorded: {name}}}"));
    let verdicts =
        each_job(&|name, _| format!("raidsweep report out --goal {name}=1 --format json"));
    let script = format!(
        "{TOOLS}
create 512K
{record}
mdadm --stop /dev/md0 2>/dev/null
for chunk in {}; do
    create $chunk
    {}
    mdadm --stop /dev/md0 2>/dev/null
done
raidsweep claim $(seq -f '--erase scratch%g' 5) /dev/vd? >/dev/null 2>&1
cat >sweep.yaml <<END
devices: {{disks: [/dev/vda, /dev/vdb, /dev/vdc, /dev/vdd, /dev/vde]}}
matrix: {{level: raid5, chunk: [{}], filesystem: none}}
benchmark:
  size: 128M
  duration: 7s
  repeats: 3
  workloads:
{workloads}
END
raidsweep run sweep.yaml --out out >log 2>&1 || cat log
{verdicts}",
        CHUNKS.join(" "),
        each_job(&|_, job| fio(job)),
        CHUNKS.join(", "),
    );
    let documents = in_guest(&format!("{HARD_DISKS} --patience 30m"), &script);
    let (runs, reports) = documents.split_at(CHUNKS.len() * JOBS.len());

    let title = "MiB/s by chunk on a raw RAID5 of five modelled hard disks, recorded at 512K";
    table::head(title, &[&["job", ""][..], &CHUNKS, &["recommended", "of fio's best"]].concat());
    for (index, ((name, _), report)) in JOBS.iter().zip(reports).enumerate() {
        let theirs = runs[index..].iter().step_by(JOBS.len()).map(|run| rate(run, "bw_bytes"));
        let theirs = theirs.collect_vec();
        let verdict = &report["verdicts"][0];
        let ours = CHUNKS.map(|chunk| {
            let mut ranking = verdict["ranking"].as_array().unwrap().iter();
            let entry = ranking.find(|entry| entry["configuration"]["chunk"] == chunk).unwrap();
            number(&entry["workloads"][name]["rate"]["estimate"])
        });
        let pick = text(&verdict["recommended"]["chunk"]);
        let picked = theirs[CHUNKS.iter().position(|chunk| *chunk == pick).unwrap()];
        let share = format!("{:.2}", picked / theirs.iter().copied().fold(0.0, f64::max));
        let cells = |rates: &[f64]| rates.iter().map(|it| format!("{:.2}", it / MIB)).join(" | ");
        table::row(&[name, "fio", &cells(&theirs), "", ""]);
        table::row(&["", "its recording", &cells(&ours), pick, &share]);
    }
}

/// Pairs of runs on `$device`, with the recorder and without.
fn pairs_script(pairs: usize, job: &str) -> String {
    let fio = format!("load --filename=$device {COMMON} --ioengine=libaio --iodepth=16 {job}");
    format!("for pair in $(seq {pairs}); do watch $device seen; {fio}; unwatch; {fio}; done")
}

pub fn cost() {
    let title = "fio's requests a second, 70% reads of 8K at depth 16";
    table::head(title, &["device", "while recorded", "alone", "ratio"]);
    let row = |name, runs: Vec<Value>| {
        let pairs = runs
            .iter()
            .map(|run| rate(run, "iops"))
            .tuples()
            .map(|(with, without)| [with, without]);
        table::paired_row(name, &pairs.collect_vec(), 0);
    };
    let job = "--rwmixread=70 --bs=8k";
    let pairs = pairs_script(5, &format!("{job} --runtime=8"));
    let script = format!("{TOOLS}\ncreate 64K; device=/dev/md0\n{pairs}");
    row("RAID5 of five modelled hard disks", in_guest(HARD_DISKS, &script));

    if !nix::unistd::geteuid().is_root() {
        return println!("\nThe cost on a fast device was not measured: loop devices need root.");
    }
    let folder = tempfile::tempdir_in("/dev/shm").unwrap();
    let output = Desk::new().shell(&format!(
        "{TOOLS}
        head -c 32M /dev/zero >{0}/image
        device=$(losetup --find --show {0}/image)
        trap 'losetup --detach $device' EXIT
        {1}",
        folder.path().display(),
        pairs_script(15, &format!("{job} --size=32M --runtime=3"))
    ));
    let output = output.ok();
    let runs = serde_json::Deserializer::from_str(&output).into_iter().try_collect().unwrap();
    row("a loop device in RAM, where the processors are the limit", runs);
}
