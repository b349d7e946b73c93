//! Whether new trials can be compared with those already in a result folder.

use std::path::Path;

use anyhow::Result;

use crate::{
    model::{Choice, Disk, Engine, Machine, Shard, Status, bad_input},
    store::{Differences, Folder, SweepRecord},
    sweep::Sweep,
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
    let (Some(before), path) = (&earlier.manifest.sweep, path.display()) else { return Ok(()) };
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
        differences.compare_hardware(known, machine, sweep.devices);
    }
    if let Some(known) = known.or(machines.first()) {
        differences.compare_software(known, machine);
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

/// The machines on record, with this one as it is now. What the sweep no longer names stays on
/// record, in case it comes back changed.
pub fn machines(earlier: Option<&Folder>, machine: &Machine) -> Vec<Machine> {
    let known = earlier.iter().flat_map(|earlier| earlier.manifest.machines.clone());
    let (own, mut all): (Vec<_>, Vec<_>) = known.partition(|one| one.host == machine.host);
    let mut machine = machine.clone();
    for Machine { tools, disks, .. } in own {
        machine.tools = tools.into_iter().chain(machine.tools).collect();
        let is_gone = |disk: &Disk| machine.disks.iter().all(|one| one.path != disk.path);
        let directories: Vec<_> =
            disks.into_iter().filter(|disk| disk.mounted_from.is_some() && is_gone(disk)).collect();
        machine.disks.extend(directories);
    }
    all.push(machine);
    all
}

/// The folder's choice, unless the sweep's own question has been edited since. Then a notice says so.
pub fn choice(earlier: &Folder, sweep: &Sweep) -> (Choice, Option<String>) {
    if !has_results(earlier) {
        return (earlier.manifest.choice.without_question(), None);
    }
    let earlier = &earlier.manifest;
    let is_edited = earlier.sweep.as_ref().is_some_and(|before| {
        let (was, is) = (&before.criteria, &sweep.criteria);
        let is_overridden = |key| {
            was.assume.get(key) != is.assume.get(key) && earlier.choice.assume.contains_key(key)
        };
        before.goal != sweep.goal
            || was.assume.keys().chain(is.assume.keys()).any(is_overridden)
            || (&was.require, was.tolerance, &was.allow) != (&is.require, is.tolerance, &is.allow)
    });
    if !is_edited || !earlier.choice.asks_a_question() {
        return (earlier.choice.clone(), None);
    }
    let notice = format!(
        "The sweep's goal or rules were edited, so they take the place of the choice {}.",
        earlier.choice.arguments().join(" ")
    );
    (earlier.choice.without_question(), Some(notice))
}

/// The engine of the earlier trials, since a sweep never changes it; or else the `named` one.
pub fn engine(earlier: Option<&Folder>, named: Option<Engine>) -> Result<Engine> {
    match (earlier.and_then(|earlier| earlier.manifest.machines.first()?.engine), named) {
        (Some(was), Some(is)) if was != is => Err(bad_input!(
            "the earlier trials used the engine {was}, and RAIDSWEEP_ENGINE names {is}; unset \
             that, or start afresh with another --out"
        )),
        (was, is) => Ok(was.or(is).unwrap_or_default()),
    }
}
