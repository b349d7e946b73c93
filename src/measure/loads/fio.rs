//! A job file, run by the real fio and read by the importer. Jobs that run at once are a stage,
//! which starts cold and has its own counters.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};

use super::{Errand, Watcher, fio_log, fio_rows::Outcome, workspace::Workspace};
use crate::{
    bench::Bench,
    host::{Program, files},
    import,
    model::{Fio, FioJob, Measurement, Method, Status, Workload},
};

/// No `filename` starts with a dot.
const JOB_FILE: &str = ".jobs.fio";

pub fn require() -> Result<()> {
    Program::find("fio").map(drop).context("fio is missing: install the package fio")
}

/// Whether this fio takes every option and value. It starts no I/O.
pub fn check(load: &Fio) -> Result<()> {
    let ((_file, path), empty) = (files::in_memory(load.text().as_bytes())?, tempfile::tempdir()?);
    let parsed = Program::new("fio", ["--parse-only", &path]).folder(empty.path()).run();
    parsed.map(drop).map_err(|error| anyhow!("fio cannot run this job file: {error}"))
}

pub fn measure(
    workload: &Workload,
    load: &Fio,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    require()?;
    let workspace = Workspace::create(bench.vacate()?, None)?;
    // Emptying the caches between stages would stop a load that runs beside another.
    let in_one_piece = workload.beside.is_some() || watcher.parent.is_endless();
    let stages = match watcher.setup.method {
        Method::Current => load.stages(&workload.name, in_one_piece),
        Method::Earlier => vec![load.clone()],
    };
    let mut rows = Vec::new();
    for stage in &stages {
        rows.extend(run(stage, &workspace, watcher)?.rows(&workload.name, &workspace, watcher)?);
    }
    // A job's namesakes are numbered over the whole file.
    let named = rows.into_iter().zip(workload.rows());
    Ok(named.map(|(row, name)| Measurement { workload: name.clone(), ..row }).collect())
}

fn run<'a>(stage: &'a Fio, workspace: &Workspace, watcher: &mut Watcher) -> Result<Outcome<'a>> {
    let (shell, folder, jobs) = (&watcher.setup.shell, workspace.path(), stage.jobs());
    let fio = |option| {
        let program = Program::new("fio", ["--eta=never", option, JOB_FILE]);
        program.folder(folder).tagged(shell.tag).limit(shell.limit).run()
    };
    // Laying out the files is kept from the counters.
    fs::write(folder.join(JOB_FILE), stage.text())?;
    fio("--create_only=1")?;
    let is_endless = watcher.parent.is_endless();
    if !is_endless {
        (0..jobs.len()).for_each(|place| fio_log::remove(folder, place));
        fs::write(folder.join(JOB_FILE), stage.text_with(|place| fio_log::options(place).into()))?;
    }
    watcher.cool_down(workspace)?;

    watcher.inspector.begin_anew();
    if jobs.iter().any(FioJob::writes) {
        watcher
            .inspector
            .expect_writes(jobs.iter().filter(|job| job.writes()).all(FioJob::writes_one_by_one));
    }
    watcher.announce_start()?;
    let ramp = jobs.iter().map(FioJob::ramp).min().unwrap_or_default();
    let output = if ramp.is_zero() || is_endless {
        watcher.inspector.start()?;
        watcher.run(|| fio("--output-format=json"), |_| true)?
    } else {
        thread::scope(|scope| {
            let running = scope.spawn(|| fio("--output-format=json"));
            // fio leaves its ramp out of its figures, and so must the counters.
            let start = Instant::now();
            while start.elapsed() < ramp && !running.is_finished() {
                thread::sleep(Duration::from_millis(10));
            }
            watcher.inspector.start()?;
            running.join().map_err(|_| anyhow!("a thread panicked"))?
        })?
    };
    let ended = Instant::now();
    if jobs.iter().any(FioJob::writes) && watcher.setup.method == Method::Current {
        watcher.write_out(workspace)?;
    }
    let drain = ended.elapsed();
    watcher.inspector.stop(Duration::ZERO)?;
    watcher.parent.ask(Errand::Keep(output.clone()))?;
    Ok(Outcome { stage, reported: read(&output)?, drain })
}

fn read(output: &str) -> Result<Vec<Measurement>> {
    let trial = import::trials_in(output).ok().and_then(|mut trials| trials.pop());
    match trial.context("fio's output holds no result")? {
        trial if trial.status == Status::Ok => Ok(trial.measurements),
        failed => Err(anyhow!(failed.reason.unwrap_or_default())),
    }
}
