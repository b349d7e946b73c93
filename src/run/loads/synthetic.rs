//! A built-in test, a pattern or a recording, on the embedded benchmark.

use anyhow::Result;

use super::Watcher;
use crate::{
    bench::Bench,
    model::{Fsync, Measurement, Recording, Synthetic},
    run::checks::{Asked, Demand},
};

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
