//! The machine that a sweep would run on. Needs no root and changes nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::{
        BlockDevice, drivers, files, machine,
        mounts::{self, Mount},
    },
    model::{Disk, Machine, Role, Size, bad_input},
    scratch,
    stack::{self, filesystems},
    sweep::{Batch, Devices, Sweep, VirtualDisks},
    vm::{self, Kernel, Qemu},
};

const FIO: &str = "fio";

pub struct Survey {
    pub machine: Machine,
    /// Why the sweep cannot run here, although it can be planned.
    pub obstacle: Option<anyhow::Error>,
}

impl Survey {
    pub fn of(sweep: &Sweep) -> Result<Self> {
        let mut machine = machine::describe()?;
        let unknown = |path: String| Disk {
            id: path.clone(),
            path,
            has_queue: true,
            discards: true,
            cache_attribute: Some(String::new()),
            ..Disk::default()
        };
        let mut obstacle = None;
        match &sweep.devices {
            Devices::Vm(shape) => return Self::of_guest(*shape, programs(sweep)),
            Devices::Directory(paths) => {
                for path in paths {
                    let disk = directory(path).map_err(|error| obstacle = Some(error));
                    machine.disks.push(disk.unwrap_or_else(|()| unknown(path.clone())));
                }
                machine.tools =
                    machine::tool_versions(programs(sweep).into_iter().filter(|one| *one == FIO));
                return Ok(Self { machine, obstacle });
            }
            Devices::Loop { members, fast } => {
                let fast = fast.map(|batch| (Role::Fast, batch));
                for (role, Batch { count, size }) in
                    [(Role::Member, *members)].into_iter().chain(fast)
                {
                    for _ in 0..count {
                        let plain = unknown(format!("loop{}", machine.disks.len() + 1));
                        machine.disks.push(Disk { role, size, cache_attribute: None, ..plain });
                    }
                }
            }
            Devices::Disks { .. } => {
                let describe = |(role, path): (Role, &PathBuf)| {
                    Ok(Disk { role, ..scratch::describe(&BlockDevice::meant_by(path)?) })
                };
                match named_disks(sweep, &machine.host)
                    .and_then(|named| named.into_iter().map(describe).try_collect())
                {
                    Ok(disks) => machine.disks = disks,
                    Err(error) => {
                        for (role, word) in [(Role::Member, "DISK"), (Role::Fast, "FAST")] {
                            let named = sweep.devices.disks_of(&machine.host, role);
                            for index in 0..sweep.devices.count(role) {
                                let path = named.and_then(|paths| paths.get(index));
                                let name = path.map_or(format!("{word}{}", index + 1), |path| {
                                    path.display().to_string()
                                });
                                machine.disks.push(Disk { role, ..unknown(name) });
                            }
                        }
                        return Ok(Self::elsewhere(machine, error));
                    }
                }
            }
        }
        machine.tools = machine::tool_versions(programs(sweep));
        Ok(Self { machine, obstacle })
    }

    /// A sweep that is meant for another machine is planned as if that lacked nothing.
    fn elsewhere(machine: Machine, obstacle: anyhow::Error) -> Self {
        let tools =
            stack::programs().into_iter().map(|program| (program.into(), String::new())).collect();
        Self {
            machine: Machine { drivers: drivers::every(), tools, memory: Size(0), ..machine },
            obstacle: Some(obstacle),
        }
    }

    pub fn of_guest(shape: VirtualDisks, programs: Vec<&str>) -> Result<Self> {
        let host = machine::describe()?;
        let cpu = format!("{} (QEMU, {})", host.cpu, Qemu::accelerator());
        let machine = Machine {
            disks: vm::describe_disks(shape),
            memory: shape.memory,
            cores: Qemu::cores(),
            cpu,
            ..host
        };
        Ok(match Kernel::find() {
            Ok(kernel) => {
                let mut tools = machine::tool_versions(programs.iter().copied());
                let own = kernel.tool_versions().into_iter();
                tools.extend(own.filter(|(program, _)| programs.contains(&program.as_str())));
                let Kernel { release, drivers, .. } = kernel;
                Self {
                    machine: Machine { kernel: release, drivers, tools, ..machine },
                    obstacle: None,
                }
            }
            Err(error) => {
                let mut survey = Self::elsewhere(machine, error);
                survey.machine.memory = shape.memory;
                survey
            }
        })
    }
}

/// The programs that some configuration of the sweep may need.
pub fn programs(sweep: &Sweep) -> Vec<&'static str> {
    let mut programs = stack::programs_for(|axis, value| sweep.matrix.names(axis, value));
    programs.extend(sweep.settings.uses_fio().then_some(FIO));
    programs
}

/// The members, and then the fast devices.
fn named_disks<'a>(sweep: &'a Sweep, host: &str) -> Result<Vec<(Role, &'a PathBuf)>> {
    let of = |(role, key): (Role, &str)| {
        let missing =
            || sweep.error(&["devices", key], format!("it names no disks for this host, {host}"));
        let paths = sweep.devices.disks_of(host, role).ok_or_else(missing)?;
        anyhow::Ok(paths.iter().map(move |path| (role, path)))
    };
    [(Role::Member, "disks"), (Role::Fast, "fast")].into_iter().map(of).flatten_ok().collect()
}

pub fn disk_paths(sweep: &Sweep, host: &str) -> Result<Vec<PathBuf>> {
    Ok(named_disks(sweep, host)?.into_iter().map(|(_, path)| path.clone()).collect())
}

pub fn directory(path: &str) -> Result<Disk> {
    if !Path::new(path).is_dir() {
        return Err(bad_input!(
            "{path} is not a directory; name one that exists, and that you may write in"
        ));
    }
    let (_, size) = files::space(Path::new(path))?;
    let mounted_from = mounts::containing(Path::new(path))?.as_ref().map(mounted_from);
    Ok(Disk { path: path.into(), id: path.into(), size, mounted_from, ..Disk::default() })
}

/// In words that stay the same from one boot to the next.
fn mounted_from(mount: &Mount) -> String {
    let devices = mount.backing().into_iter().flat_map(|device| device.with_lower_layers());
    let devices = devices.map(|device| scratch::describe(&device).id).sorted().dedup().join(", ");
    let driver = mount.filesystem.parse().ok().and_then(filesystems::driver);
    let options = mount.options.iter().filter(|option| driver.is_some_and(|one| one.shows(option)));
    let options = options.map(|option| format!(", {option}")).join("");
    format!(
        "{} on {}{options}",
        mount.filesystem,
        if devices.is_empty() { &mount.source } else { &devices }
    )
}
