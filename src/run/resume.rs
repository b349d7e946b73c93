//! Whether new trials can be compared with those already in a result folder.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
use itertools::Itertools;

use crate::{
    model::{DeviceKind, Engine, Machine, Shard, Status, Workload, bad_input},
    store::{Folder, SweepRecord},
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
    let mut differences = Vec::new();
    let mut compare = |what: &str, was: String, is: String| {
        if was != is {
            differences.push(format!("\n  {what}: was {was}\n  {:1$}  is  {is}", "", what.len()));
        }
    };
    let shard = |shard: Option<Shard>| shard.map_or("none".into(), |shard| shard.to_string());
    compare("devices", before.devices.to_string(), sweep.devices.to_string());
    compare("shard", shard(before.shard), shard(sweep.shard));
    let (old, new) = (&before.benchmark.workloads, &sweep.benchmark.workloads);
    for name in old.iter().chain(new).map(|workload| &workload.name).unique() {
        let find = |list: &[Workload]| {
            list.iter().find(|one| one.name == *name).map_or("absent".into(), Workload::to_string)
        };
        compare(&format!("workload {name}"), find(old), find(new));
    }
    let machines = &earlier.manifest.machines;
    // A requeued shard may land on any host, whose difference the report takes out.
    let known = machines
        .iter()
        .find(|one| one.host == machine.host)
        .or(machines.first().filter(|_| sweep.shard.is_none()));
    if let Some(known) = known {
        compare("host", known.host.clone(), machine.host.clone());
        compare("kernel", known.kernel.clone(), machine.kernel.clone());
        if sweep.devices == DeviceKind::Vm {
            compare("memory", known.memory.rounded(), machine.memory.rounded());
        }
        if sweep.devices != DeviceKind::Directory {
            compare("disks", disks(known), disks(machine));
        }
    }
    if differences.is_empty() {
        return Ok(());
    }
    Err(bad_input!(
        "new trials could not be compared with those in {path}:{}\nUndo the change to go on \
         there, or start afresh with another --out; `raidsweep compare` sets two folders side \
         by side",
        differences.concat()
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

/// In any order, since names move.
fn disks(machine: &Machine) -> String {
    let describe = |disk: &crate::model::Disk| {
        let details =
            disk.model.iter().chain(&disk.firmware).map(|detail| format!(", {detail}")).join("");
        format!("{} ({}{details})", disk.id, disk.size)
    };
    machine.disks.iter().map(describe).collect::<BTreeSet<_>>().iter().join(" ")
}
