//! The machine that a sweep would run on. Needs no root and changes nothing.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::{
        BlockDevice, drivers, files, machine,
        mounts::{self, Mount},
    },
    model::{Disk, Machine, Size, bad_input},
    scratch,
    stack::{self, filesystems},
    sweep::{Devices, Sweep, VirtualDisks},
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
            Devices::Loop { count, size } => {
                let disk = |number| Disk {
                    size: *size,
                    cache_attribute: None,
                    ..unknown(format!("loop{number}"))
                };
                machine.disks = (1..=*count).map(disk).collect();
            }
            Devices::Disks(_) | Devices::DisksByHost(_) => {
                let describe = |path: &PathBuf| {
                    BlockDevice::meant_by(path).map(|device| scratch::describe(&device))
                };
                match disk_paths(sweep, &machine.host)
                    .and_then(|paths| paths.iter().map(describe).try_collect())
                {
                    Ok(disks) => machine.disks = disks,
                    Err(error) => {
                        let named = sweep.devices.disks_of(&machine.host).unwrap_or_default();
                        let name = |index: usize| {
                            named.get(index).map_or(format!("DISK{}", index + 1), |path| {
                                path.display().to_string()
                            })
                        };
                        machine.disks = (0..sweep.devices.count()).map(name).map(unknown).collect();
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

pub fn disk_paths<'a>(sweep: &'a Sweep, host: &str) -> Result<&'a [PathBuf]> {
    let missing =
        || sweep.error(&["devices", "disks"], format!("it names no disks for this host, {host}"));
    sweep.devices.disks_of(host).ok_or_else(missing)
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
