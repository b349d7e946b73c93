//! A job file, run by the real fio and read by the importer.

use std::{fs, time::Duration};

use anyhow::{Context, Result, anyhow};

use super::{Watcher, workspace::Workspace};
use crate::{
    bench::{Bench, Observer},
    host::Program,
    import::Import,
    model::{Fio, Flag, Measurement, Status, Workload},
    run::checks::{Asked, Demand},
};

const JOB_FILE: &str = "jobs.fio";

pub fn require() -> Result<()> {
    Program::find("fio").map(drop).context("fio is missing: install the package fio")
}

pub fn measure(
    workload: &Workload,
    load: &Fio,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    require()?;
    let (shell, workspace) = (watcher.shell, Workspace::create(bench.vacate()?, None)?);
    fs::write(workspace.path().join(JOB_FILE), load.text())?;
    let fio = |option| {
        let program = Program::new("fio", ["--eta=never", option, JOB_FILE]);
        program.folder(workspace.path()).marked(shell.mark).limit(shell.limit).run()
    };
    // Laying out the files is kept from the counters.
    fio("--create_only=1")?;
    workspace.evict_data()?;
    watcher.evict_metadata()?;

    watcher.start()?;
    let output = watcher.run(|| fio("--output-format=json"))?;
    watcher.inspector.stop(Duration::ZERO)?;

    let reported = read(&output)?;
    let moved = |direction| {
        let rows = reported.iter().filter(|row| row.workload.ends_with(direction));
        rows.filter_map(|row| Some(row.bytes_per_s? * row.seconds?)).sum::<f64>() as u64
    };
    let mut demand =
        Demand::of_program(Asked::Data { read: moved(":read"), written: moved(":write") });
    let reads = reported.iter().filter(|row| load.is_random() && row.workload.ends_with(":read"));
    demand.scattered.reads =
        reads.filter_map(|row| Some(row.ops_per_s? * row.seconds?)).sum::<f64>() as u64;
    let longest = reported.iter().filter_map(|row| row.seconds).fold(1e-3, f64::max);
    let mut checked = watcher.inspector.conclude(&demand, Duration::from_secs_f64(longest));
    // fio knows this for each job.
    checked.flags.remove(&Flag::CpuBound);
    let row = |name: String| {
        let is_it = |row: &&Measurement| name == format!("{}-{}", workload.name, row.workload);
        let own = reported.iter().find(is_it);
        let own = own.with_context(|| format!("fio reported nothing for {name}"))?;
        Ok(Measurement {
            bytes_per_s: own.bytes_per_s,
            ops_per_s: own.ops_per_s,
            seconds: own.seconds,
            cpu_percent: own.cpu_percent,
            latency_p50_us: own.latency_p50_us,
            latency_p99_us: own.latency_p99_us,
            latency_p999_us: own.latency_p999_us,
            latency_max_us: own.latency_max_us,
            // The disks' own counters know more of the cache than fio does.
            flags: &(&own.flags - &[Flag::Cached].into()) | &checked.flags,
            write_amplification: checked.write_amplification.filter(|_| name.ends_with(":write")),
            workload: name,
            ..checked.clone()
        })
    };
    workload.rows().iter().cloned().map(row).collect()
}

fn read(output: &str) -> Result<Vec<Measurement>> {
    let trial = Import::parse(output).ok().and_then(|mut import| import.trials.pop());
    match trial.context("fio's output holds no result")? {
        trial if trial.status == Status::Ok => Ok(trial.measurements),
        failed => Err(anyhow!(failed.reason.unwrap_or_default())),
    }
}
