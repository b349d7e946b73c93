use std::path::Path;

use serde_json::Value;

use super::fio::jobs;
use crate::{
    model::{Benchmark, Fio, Load, Size, Workload, mangle::mangled},
    sweep::{
        Sweep,
        tests::{assert_refused, parse},
    },
};

#[test]
fn a_format_1_benchmark_equals_its_sweep_as_parsed_today() {
    let manifest = include_str!("../../../fixtures/format-1/manifest.json");
    let stored = &serde_json::from_str::<Value>(manifest).unwrap()["sweep"];
    let then: Benchmark = serde_json::from_value(stored["benchmark"].clone()).unwrap();
    let sweep = Sweep::parse(Path::new("sweep.yaml"), stored["text"].as_str().unwrap()).unwrap();
    assert_eq!(sweep.settings.with_size(then.size).unwrap().workloads, then.workloads);
    assert_eq!(then.workloads.len(), 2);
}

#[test]
fn each_kind_is_stored_and_read_back_as_itself() {
    let sweep = parse(
        "benchmark: {workloads: [{use: rewrite, rate: [0.5/s, 1.5M/s], compressible: 30%}, \
         {command: x, beside: rewrite-rate0_5}]}",
    );
    let mut benchmark = sweep.unwrap().settings.with_size(Size::mib(1)).unwrap();
    benchmark.workloads.push(fio("[a]\nrw=write").unwrap());
    let stored = serde_json::to_string(&benchmark).unwrap();
    assert_eq!(serde_json::from_str::<Benchmark>(&stored).unwrap(), benchmark);
    assert_eq!(benchmark.workloads[1].name, "rewrite-rate1536K");
}

#[test]
fn a_bad_workload_is_refused_with_its_cause() {
    for (workloads, complaint) in [
        ("{comand: x}", "did you mean `command`"),
        ("{command: x, depth: 4}", "unknown key `depth`"),
        ("{command: x, metric: tps}", "put a group around the number"),
        ("{command: x, metric: '(tps'}", "not a regular expression: unclosed group"),
        ("{fio: nowhere.fio}", "cannot read nowhere.fio"),
        ("{use: seeks, beside: rewrit}, rewrite", "did you mean `rewrite`"),
        ("{use: seeks, beside: seeks}", "has a `beside` itself"),
        ("{use: seeks, rate: 200}", "like 200/s"),
        ("{use: seq_stat, rate: 200/s}", "means nothing for seq_stat"),
    ] {
        assert_refused(&format!("benchmark: {{workloads: [{workloads}]}}"), complaint);
    }
}

fn fio(text: &str) -> Result<Workload, String> {
    let load = Fio::new("my", "my.fio".into(), jobs(text)?);
    Ok(Workload::new("my".into(), Load::Fio(load)))
}

#[test]
fn a_job_file_cannot_reach_outside_the_test_directory() {
    let long = format!("bs=4k{}filename=elsewhere", " ".repeat(8187));
    for line in [
        "filename=/dev/sda",
        "filename=../elsewhere",
        "filename=here:../elsewhere",
        "filename=..",
        "filename=-",
        "filename=.jobs.fio",
        "buffer_pattern='/etc/shadow'",
        " directory = ..",
        "opendir=..",
        "filename_format=../$jobname",
        "include other.fio",
        "exec_prerun=true",
        "exec_postrun=true",
        "ioengine=exec",
        "ioengine=external:./engine.so",
        "write_iolog=../log",
        "read_iolog=../log",
        "write_bw_log=../log",
        "mem=mmap:../file",
        "ioscheduler=none",
        "rw=trim",
        "size=${SIZE}",
        "size=$pagesize*1'",
        "[../job]",
        "name=../job",
        "[a:b]",
        "bs=4k\rfilename=elsewhere",
        &long,
    ] {
        let error = fio(&format!("; mine\n[job]\n{line}")).unwrap_err();
        assert!(error.starts_with(", line 3: "), "{line}: {error}");
    }
}

#[test]
fn a_job_files_rows_time_and_space_are_known_beforehand() {
    let mut workload = fio(
        "[global]\nrw=randrw\nruntime=30\n[a]\nnumjobs=4\n[b]\nname=c\nrwmixread=100\nsize=8m\n\
         [global]\nrw=write:4k\n[d]\nstonewall\nruntime=1m\nfilesize=1m\nnrfiles=2",
    )
    .unwrap();
    workload.take_size(Size::mib(64)).unwrap();
    assert_eq!(workload.rows(), ["my-a:read", "my-a:write", "my-c:read", "my-d:write"]);
    assert_eq!(workload.duration().as_secs(), 90);
    assert_eq!(Workload::space_for([&workload]), Size::mib(74));
}

#[test]
fn no_mangled_job_file_causes_a_panic() {
    let sample =
        "[global]\nruntime=30\nsize=1g\n[a]\nnumjobs=4\nrw=randrw\n[b]\nfilesize=1m\nnrfiles=2";
    let scraps = ["", "\n", "[", "]", "=", ";", "é", "0", "99999999999999", "8p", "-"];
    for mut workload in mangled(&[sample], &scraps, 3000, 7).iter().flat_map(|text| fio(text)) {
        workload.take_size(Size::mib(64)).unwrap();
        drop((
            workload.efforts().last().unwrap(),
            Workload::space_for([&workload]),
            workload.to_string(),
        ));
    }
}

#[test]
fn the_default_size_outgrows_the_write_buffer_of_zfs_where_there_is_room() {
    let gib = |count: u64| crate::model::Size(count << 30);
    let size = |has_zfs, memory, room| {
        super::BenchmarkDraft::default_size(has_zfs, gib(memory), Some(gib(room)))
    };
    assert_eq!(
        [size(false, 128, 999), size(true, 128, 999), size(true, 16, 999)],
        [2, 16, 8].map(gib)
    );
    assert_eq!([size(true, 1, 999), size(true, 128, 9)], [2, 4].map(gib));
}

#[test]
fn jobs_that_share_a_file_take_as_much_space_as_the_furthest_reaches() {
    let space = |text: &str| {
        let load = crate::model::Fio::new("w", String::new(), super::fio::jobs(text).unwrap());
        crate::model::Workload::space_for([&crate::model::Workload::new(
            "w".into(),
            crate::model::Load::Fio(load),
        )])
        .0 >> 20
    };
    assert_eq!(space("size=4m\nfilename=data\n[one]\nnumjobs=8\n[two]"), 4);
    assert_eq!(space("size=4m\nfilename=data\n[one]\nnumjobs=8\noffset_increment=4m"), 32);
    assert_eq!(space("[one]\nfilename=a:b:c\nfilesize=4m"), 12);
}
