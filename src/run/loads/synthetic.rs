//! A built-in test, a pattern or a recording, on the embedded benchmark.

use anyhow::Result;

use super::Watcher;
use crate::{
    bench::{Bench, Tally},
    model::{Direction, Fsync, Measurement, Recording, RequestClass, Synthetic},
    run::checks::{Asked, Demand, Scattered},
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

pub fn measure(
    name: &str,
    load: &Synthetic,
    recording: Option<&Recording>,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    let timing = bench.measure(load, recording, watcher)?;
    let (tally, kind) = (&timing.tally, load.kind);
    let one_by_one = load.direct || load.fsync == Fsync::Each;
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
    let figures = timing.figures(watcher.inspector.conclude(&demand, timing.elapsed));
    Ok(vec![Measurement {
        workload: name.into(),
        bytes_per_s: figures.bytes_per_s.filter(|_| !kind.counts_operations()),
        size: (!kind.uses_many_files()).then_some(load.size),
        files: kind.uses_many_files().then_some(load.files),
        ..figures
    }])
}
