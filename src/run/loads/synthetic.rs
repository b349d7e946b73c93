//! A built-in test, a pattern or a recording, on the embedded benchmark.

use std::time::Duration;

use anyhow::Result;

use super::Watcher;
use crate::{
    bench::{Bench, Tally, Timing},
    model::{
        Direction, Flag, Fsync, Measurement, Recording, RequestClass, Size, Synthetic, spelling,
    },
    run::checks::{Asked, Demand, Inspector, Scattered, steadiness},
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
fn add_course(row: &mut Measurement, timing: &Timing, inspector: &mut Inspector) {
    let Timing { tally, elapsed, rounds, warmup, .. } = timing;
    let is_sampled = inspector.disk_tape.is_some();
    // Another load's writes are in the disks' counters too.
    let mut disks =
        inspector.disk_tape.take().filter(|tape| tape.bytes() > 0.0 && !inspector.accompanied);
    disks.iter_mut().for_each(|tape| tape.scale_to(tally.moved as f64));
    row.timeline = Some(tally.tape.timeline(disks.as_ref(), *elapsed).into());

    let tells_of_disks =
        ![Flag::Cached, Flag::CpuBound].iter().any(|flag| row.flags.contains(flag));
    let judged = if is_sampled { disks.as_ref() } else { Some(&tally.tape) };
    let latency = Duration::from_nanos(tally.latency.value_at_quantile(0.5));
    let finding = judged
        .filter(|_| tells_of_disks)
        .and_then(|tape| steadiness::find(tape, is_sampled, *elapsed, latency));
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
        threads: load.jobs,
        scattered: scattered(load, recording, tally),
        compressible_percent: load.compressible_percent,
        lone_write: (load.writes() && one_by_one).then_some(load.block),
        direct_refused: timing.direct_refused,
        direct_writes: load.writes() && load.direct,
        fsync: if load.writes() { load.fsync } else { Fsync::Never },
    };
    let mut figures = timing.figures(watcher.inspector.conclude(&demand, timing.elapsed))?;
    if !kind.uses_many_files() {
        add_course(&mut figures, &timing, &mut watcher.inspector);
    }
    Ok(vec![Measurement {
        workload: name.into(),
        bytes_per_s: figures.bytes_per_s.filter(|_| !kind.counts_operations()),
        size: (!kind.uses_many_files()).then_some(load.size),
        files: kind.uses_many_files().then_some(load.files),
        ..figures
    }])
}
