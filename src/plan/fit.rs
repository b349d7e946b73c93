//! Whether a configuration fits this machine: its disks, its memory, its kernel and its tools.

use crate::{
    model::{Axis, Benchmark, Configuration, Disk, Machine, Precondition, Size, Workload},
    stack::{self, Spec, Stack, filesystems},
    sweep::BenchmarkDraft,
};

pub(super) fn members<'a>(
    spec: &Spec,
    machine: &'a Machine,
) -> impl Iterator<Item = &'a Disk> + use<'a> {
    machine.disks.iter().take(spec.members as usize)
}

/// `None` where the disks are not on this machine.
pub(super) fn smallest_member(spec: &Spec, machine: &Machine) -> Option<Size> {
    members(spec, machine).map(|disk| disk.size).min().filter(|size| size.0 > 0)
}

/// Of the device that the filesystem gets. RAID0 and LVM use all of a larger member.
pub(super) fn capacity(spec: &Spec, machine: &Machine) -> Option<Size> {
    let sizes: Vec<_> = members(spec, machine).map(|disk| disk.size).collect();
    smallest_member(spec, machine).map(|_| spec.capacity_on(&sizes))
}

/// A value that is wrong for these disks or this much memory.
pub(super) fn misfit(spec: &Spec, machine: &Machine) -> Option<(Axis, String)> {
    if let Some(entries) = spec.stripe_cache_size {
        let cache = Size(entries * machine.page_size.0 * spec.members);
        if machine.memory.0 > 0 && cache.0 > machine.memory.0 / 2 {
            let (cache, memory) = (cache.rounded(), machine.memory.rounded());
            let reason = format!(
                "a stripe cache of {entries} takes {cache}, over half the memory of {memory}; \
                 lower it"
            );
            return Some((Axis::StripeCacheSize, reason));
        }
    }
    if spec.chunk.is_some_and(|chunk| chunk < machine.page_size) {
        return Some((
            Axis::Chunk,
            format!("a chunk is one page of {} at least", machine.page_size),
        ));
    }
    let disk = smallest_member(spec, machine)?;
    let room = spec.room_on(disk).round_down(Size::mib(1));
    if let Some(size) = spec.member_size.filter(|size| *size > room) {
        return Some((
            Axis::MemberSize,
            format!("{size} is more than the {room} that a member has room for"),
        ));
    }
    let sizes: Vec<_> = members(spec, machine).map(|disk| disk.size).collect();
    if let Some((needed, given)) = Stack::on(spec, &sizes).shortfall() {
        let (needed, given) = (needed.rounded(), given.rounded());
        let reason =
            format!("this needs {needed} of each device, and has {given}; use larger members");
        return Some((Axis::Filesystem, reason));
    }
    let (capacity, smallest) = (capacity(spec, machine)?, spec.smallest_device());
    (capacity < smallest).then(|| {
        let (name, capacity) = (spec.filesystem, capacity.rounded());
        (
            Axis::Filesystem,
            format!("{name} needs {smallest}, and this has {capacity}; use larger members"),
        )
    })
}

/// The space for the benchmark's data, if it is known.
fn room(configuration: &Configuration, machine: &Machine) -> Option<Size> {
    let Some(spec) = Spec::of(configuration) else {
        let directory = configuration.get(&Axis::Directory);
        let disk = machine.disks.iter().find(|disk| disk.path == directory)?;
        return Some(disk.size).filter(|free| free.0 > 0);
    };
    let capacity = capacity(&spec, machine)?.0;
    Some(Size(match filesystems::driver(spec.filesystem) {
        Some(driver) => {
            (capacity / 10 * 9).saturating_sub(driver.reserved.0) / 100
                * (100 - spec.filled_percent())
        }
        None => capacity.saturating_sub(Size::mib(2).0),
    }))
}

/// One size for all, or the configurations could not be compared.
pub(super) fn default_size<'a>(
    configurations: impl Iterator<Item = &'a Configuration> + Clone,
    machine: &Machine,
) -> Size {
    let has_zfs = configurations.clone().any(|one| one.get(&Axis::Filesystem) == "zfs")
        || machine.disks.iter().any(Disk::is_zfs);
    let room = configurations.filter_map(|one| room(one, machine)).min();
    BenchmarkDraft::default_size(has_zfs, machine.memory, room)
}

pub(super) fn data_misfit(
    configuration: &Configuration,
    benchmark: &Benchmark,
    machine: &Machine,
) -> Option<String> {
    let raw = configuration.get(&Axis::Filesystem) == "none";
    let runs = |workload: &&Workload| !(raw && workload.needs_filesystem());
    let workloads = benchmark.workloads.iter().filter(runs);
    if workloads.clone().next().is_none() {
        return Some("the raw device has no files, and every workload needs them".into());
    }
    let (needed, room) = (Workload::space_for(workloads), room(configuration, machine)?);
    (needed > room).then(|| {
        let (needed, room) = (needed.rounded(), room.rounded());
        format!(
            "the data will not fit: it needs {needed}, and there is room for {room}; lower \
             `size` or `files`"
        )
    })
}

/// What this machine lacks for a configuration that another could build.
pub(super) fn lack(spec: &Spec, machine: &Machine) -> Option<String> {
    let stack::Needs { drivers, programs } = stack::needs(spec);
    let mut lacks = Vec::new();
    for driver in drivers.iter().filter(|driver| !machine.drivers.contains(*driver)) {
        let remedy = match driver.as_str() {
            "zfs" => {
                "install OpenZFS (zfs-dkms and zfsutils-linux), or for `vm` devices run scripts/build-zfs (in the package: /usr/share/raidsweep/build-zfs)"
            }
            "dm-delay" => "install the kernel's extra modules, or set `zone: any`",
            "reiserfs" => "it left Linux in 6.13, so boot an older kernel",
            _ => "install the kernel's extra modules, or use `vm` devices",
        };
        lacks.push(format!("kernel {} has no {driver}: {remedy}", machine.kernel));
    }
    for (program, package) in
        programs.iter().filter(|(program, _)| !machine.tools.contains_key(*program))
    {
        lacks.push(format!("{program} is missing: install the package {package}"));
    }
    let mut unless = |wanted: bool, able: fn(&Disk) -> bool, inability: &str| {
        let unable = members(spec, machine).find(|disk| wanted && !able(disk));
        lacks.extend(unable.map(|disk| format!("{} {inability}", disk.path)));
    };
    let queued = spec.scheduler.is_some() || spec.nr_requests.is_some();
    unless(queued, |disk| disk.has_queue, "has no request queue to tune");
    unless(
        spec.precondition == Precondition::Discard,
        |disk| disk.discards,
        "does not support discard",
    );
    let no_switch = "has no write cache that Linux can switch; a hook can call its vendor's tool";
    unless(spec.write_cache.is_some(), |disk| disk.cache_attribute.is_some(), no_switch);
    (!lacks.is_empty()).then(|| lacks.join("; "))
}
