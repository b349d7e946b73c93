//! Whether new trials can be compared with those already in a result folder.

use std::path::Path;

use anyhow::Result;

use crate::{
    model::{Engine, Machine, Shard, Status, bad_input},
    store::{Differences, Folder, SweepRecord},
};

/// Whether the folder holds anything that new rows would have to match.
pub fn has_results(earlier: &Folder) -> bool {
    earlier.trials.iter().any(|trial| trial.status == Status::Ok)
}

pub fn require_comparable(
    path: &Path,
    earlier: &Folder,
    sweep: &SweepRecord,
    machine: &Machine,
) -> Result<()> {
    if !has_results(earlier) {
        return Ok(());
    }
    let path = path.display();
    let Some(before) = &earlier.manifest.sweep else {
        return Err(bad_input!("{path} holds imported results; choose another --out"));
    };
    let mut differences = Differences::between(before, sweep);
    let shard = |shard: Option<Shard>| shard.map_or("none".into(), |shard| shard.to_string());
    differences.compare("shard", shard(before.shard), shard(sweep.shard));
    let machines = &earlier.manifest.machines;
    // A requeued shard may land on any host, whose difference the report takes out.
    let known = machines
        .iter()
        .find(|one| one.host == machine.host)
        .or(machines.first().filter(|_| sweep.shard.is_none()));
    if let Some(known) = known {
        differences.compare_machines(known, machine, sweep.devices);
    }
    if differences.is_empty() {
        return Ok(());
    }
    Err(bad_input!(
        "new trials could not be compared with those in {path}:{differences}\nUndo the change to \
         go on there, or start afresh with another --out; `raidsweep compare` sets two folders \
         side by side"
    ))
}

/// The engine of the earlier trials, since a sweep never changes it; or else the `best` one.
pub fn engine(earlier: Option<&Folder>, best: Engine) -> Result<Engine> {
    match earlier.and_then(|earlier| earlier.manifest.machines.first()?.engine) {
        Some(Engine::IoUring) if best == Engine::Threads => Err(bad_input!(
            "the earlier trials used the engine io_uring, and now only threads are allowed; allow \
             it again, or start afresh with another --out"
        )),
        engine => Ok(engine.unwrap_or(best)),
    }
}
