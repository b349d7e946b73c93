//! A built-in test, a pattern or a recording, on the embedded benchmark.

use std::time::Duration;

use anyhow::Result;

use super::{SHALLOW, Watcher, timeline::RateOverTime};
use crate::{
    bench::{Bench, Tally, Timing},
    measure::checks::{Asked, Demand, Inspector, Scattered},
    model::{
        Direction, Engine, Flag, Fsync, Measurement, Method, Recording, RequestClass, Size,
        Synthetic, spelling,
    },
};

fn scattered(load: &Synthetic, recording: Option<&Recording>, tally: &Tally) -> Scattered {
    let Some(recording) = recording else {
        let count = |bytes| if load.kind.is_random() { bytes / load.block.0 } else { 0 };
        let direct_writes =
            (load.direct && load.kind.is_pattern()).then(|| (count(tally.written), load.block));
        return Scattered { reads: count(tally.read), direct_writes };
    };
    let jumps = |class: &RequestClass| match class.direction {
        Direction::Read => 1.0 - class.sequential_percent / 100.0,
        Direction::Write => 0.0,
    };
    let reads = (tally.operations as f64 * recording.mean_of(jumps)) as u64;
    Scattered { reads, direct_writes: None }
}

/// How the rate went over time, and whether it held.
fn add_timeline(row: &mut Measurement, timing: &Timing, inspector: &Inspector) {
    let Timing { tally, elapsed, rounds, warmup, .. } = timing;
    let usual_latency = Duration::from_nanos(tally.latency.value_at_quantile(0.5));
    let finding =
        RateOverTime { own: &tally.series, elapsed: *elapsed, usual_latency }.trace(row, inspector);
    let has_levelled = rounds.as_ref().map(|rounds| rounds.have_levelled());
    if !has_levelled.unwrap_or(finding.is_none()) {
        row.flags.insert(Flag::Unsteady);
    }
    row.notes.extend(finding);
    if let Some(has_levelled) = has_levelled {
        let how = if has_levelled { "levelled within" } else { "had not levelled after" };
        let written = Size(tally.written + warmup.as_ref().map_or(0, |warmup| warmup.written));
        let written = inspector.capacity().filter(|_| written.0 > 0).map(|capacity| {
            format!(
                ", with {} written to disks of {} in all",
                written.rounded(),
                capacity.rounded()
            )
        });
        let time = spelling::roughly(elapsed.as_secs_f64());
        row.notes.push(format!("the rate {how} {time}{}", written.unwrap_or_default()));
    }
}

fn add_concurrency(
    row: &mut Measurement,
    load: &Synthetic,
    timing: &Timing,
    engine: Engine,
    watcher: &Watcher,
) {
    // A request in a ring may be waiting for another, so only the disks show what ran at once.
    let is_queued =
        engine == Engine::IoUring && load.depth > 1 && (load.direct || load.fsync == Fsync::Each);
    let at_disks = watcher.inspector.concurrency(timing.elapsed).filter(|_| is_queued);
    let reached = at_disks.map_or(timing.concurrency(), |disks| disks.min(timing.concurrency()));
    row.concurrency = Some(reached);
    // Streams rightly end at different times, and a very short pass is mostly its start and its end.
    let is_judged = load.kind.is_random()
        && watcher.setup.method == Method::Current
        && ![Flag::Cached, Flag::CpuBound, Flag::TooShort]
            .iter()
            .any(|flag| row.flags.contains(flag));
    let meant = load.depth * load.jobs;
    if is_judged && meant > 1 && reached < SHALLOW * meant as f64 {
        row.flags.insert(Flag::Shallow);
        row.notes.push(format!("{reached:.1} of {meant} requests were in flight, on average"));
    }
}

pub fn measure(
    name: &str,
    load: &Synthetic,
    recording: Option<&Recording>,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    let one_by_one = load.direct || load.fsync == Fsync::Each;
    if load.writes() && !load.kind.uses_many_files() {
        watcher.inspector.expect_writes(one_by_one);
    }
    let timing = bench.measure(load, recording, watcher)?;
    let (tally, kind) = (&timing.tally, load.kind);
    let demand = Demand {
        asked: match kind.is_metadata() {
            true => Asked::Inodes { count: tally.operations, changed: load.writes() },
            false => Asked::Data { read: tally.read, written: tally.written },
        },
        threads: load.jobs * if bench.engine == Engine::Threads { load.depth } else { 1 },
        scattered: scattered(load, recording, tally),
        compressible_percent: load.compressible_percent,
        lone_write: (load.writes() && one_by_one).then_some(load.block),
        direct_refused: timing.direct_refused,
        direct_writes: load.writes() && load.direct,
        fsync: if load.writes() { load.fsync } else { Fsync::Never },
    };
    let mut figures = timing.figures(watcher.inspector.conclude(&demand, timing.elapsed))?;
    if watcher.setup.has_log_device && load.writes() && load.fsync == Fsync::Each {
        figures.burst_ratio = Some(timing.elapsed.div_duration_f64(timing.working));
    }
    if !kind.uses_many_files() {
        add_timeline(&mut figures, &timing, &watcher.inspector);
    }
    // At a fixed rate few requests are meant to be in flight.
    if !kind.uses_many_files() && load.rate.is_none() {
        add_concurrency(&mut figures, load, &timing, bench.engine, watcher);
    }
    Ok(vec![Measurement {
        workload: name.into(),
        bytes_per_s: figures.bytes_per_s.filter(|_| !kind.counts_operations()),
        size: (!kind.uses_many_files()).then_some(load.size),
        files: kind.uses_many_files().then_some(load.files),
        ..figures
    }])
}
