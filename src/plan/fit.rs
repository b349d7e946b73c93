//! Whether a configuration fits this machine: its disks, its memory, its kernel and its tools.

use crate::{
    model::{Axis, Benchmark, Configuration, Disk, Filesystem, Machine, Role, Size, Workload},
    stack::{self, Flaw, Needs, Review, Stack, Subject, Usage, design},
    sweep::BenchmarkDraft,
};

/// `None` where the disks are not on this machine.
pub(super) fn smallest_member(stack: &Stack, machine: &Machine) -> Option<Size> {
    Disk::smallest(&stack.disks(&machine.disks))
}

/// Why no machine could build it, or a value that is wrong for these disks or this much memory.
pub(super) fn flaw(configuration: &Configuration, machine: &Machine) -> Option<Flaw> {
    let stack = Stack::of(configuration, &machine.disks, Usage::TRIAL)?;
    if let Some(flaw) = stack.flaw(Role::Member.among(&machine.disks).count()) {
        return Some(flaw);
    }
    if stack.raid.chunk.is_some_and(|chunk| chunk < machine.page_size) {
        return Some((
            Axis::Chunk,
            format!("a chunk is one page of {} at least", machine.page_size),
        ));
    }
    let disk = smallest_member(&stack, machine);
    let too_large = || {
        let size = stack.conditions.member_size?;
        let room = stack::room_on(configuration, disk?)?.round_down(Size::mib(1));
        let reason = format!("{size} is more than the {room} that a member has room for");
        (size > room).then_some((Axis::MemberSize, reason))
    };
    too_large().or_else(|| stack.review(machine).misfits.into_iter().next()).or_else(|| {
        let (name, smallest) = (stack.filesystem.kind, stack.filesystem.smallest_device());
        let capacity = disk.map(|_| stack.capacity()).filter(|size| *size < smallest)?.rounded();
        let reason =
            format!("{name} needs {smallest}, and this has {capacity}; use larger members");
        Some((Axis::Filesystem, reason))
    })
}

pub(super) fn filesystem(configuration: &Configuration) -> Option<Filesystem> {
    Stack::of(configuration, &[], Usage::TRIAL).map(|stack| stack.filesystem.kind)
}

/// The space for the benchmark's data, if it is known.
fn room(configuration: &Configuration, machine: &Machine) -> Option<Size> {
    let stack = match design(configuration, &machine.disks, Usage::TRIAL).ok()? {
        Subject::Stack(stack) => stack,
        Subject::Directory(path) => {
            let disk = machine.disks.iter().find(|disk| path.as_os_str() == &*disk.path)?;
            return Some(disk.size).filter(|free| free.0 > 0);
        }
    };
    let capacity = smallest_member(&stack, machine).map(|_| stack.capacity().0)?;
    Some(Size(match stack.filesystem.driver.filter(|_| !stack.filesystem.kind.is_raw()) {
        Some(driver) => {
            (capacity / 10 * 9).saturating_sub(driver.reserved.0) / 100
                * (100 - stack.conditions.fullness)
        }
        None => capacity.saturating_sub(Size::mib(2).0),
    }))
}

/// One size for all, or the configurations could not be compared.
pub(super) fn default_size<'a>(
    configurations: impl Iterator<Item = &'a Configuration> + Clone,
    machine: &Machine,
) -> Size {
    let has_zfs = configurations.clone().any(|one| filesystem(one).is_some_and(Filesystem::is_zfs))
        || machine.disks.iter().any(Disk::is_zfs);
    let room = configurations.filter_map(|one| room(one, machine)).min();
    BenchmarkDraft::default_size(has_zfs, machine.memory, room)
}

pub(super) fn data_misfit(
    configuration: &Configuration,
    benchmark: &Benchmark,
    machine: &Machine,
) -> Option<String> {
    let stack = Stack::of(configuration, &[], Usage::TRIAL);
    let runs = |workload: &&Workload| stack.as_ref().is_none_or(|stack| stack.can_run(workload));
    let workloads = benchmark.workloads.iter().filter(runs);
    if workloads.clone().next().is_none() {
        return Some(match benchmark.workloads.iter().find_map(Workload::task) {
            Some(task) => format!(
                "it can run none of the workloads: a {task} needs a healthy, redundant stack"
            ),
            None => "the raw device has no files, and every workload needs them".into(),
        });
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
pub(super) fn lack(stack: &Stack, machine: &Machine) -> Option<String> {
    let Needs { drivers, programs, .. } = stack.needs();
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
    lacks.extend(stack.review(machine).lacks);
    (!lacks.is_empty()).then(|| lacks.join("; "))
}

/// What these disks do not allow, and what would otherwise show only in mid-sweep. It is `None` too
/// where the disks are not on this machine.
pub(super) fn limit(stack: &Stack, benchmark: &Benchmark, machine: &Machine) -> Option<String> {
    smallest_member(stack, machine)?;
    let Review { disks, limits, sectors, .. } = stack.review(machine);
    let coarsest = disks.iter().map(|disk| disk.sector).max()?;
    (stack.filesystem.limit_exceeded(stack.capacity(), coarsest, machine))
        .or(limits.into_iter().next())
        .or_else(|| stack.tiering.as_ref()?.misfit(&benchmark.workloads, &machine.disks))
        .or_else(|| small_requests(benchmark, sectors.into_iter().max_by_key(|(size, _)| *size)?))
}

fn small_requests(benchmark: &Benchmark, (least, cause): (Size, String)) -> Option<String> {
    benchmark.workloads.iter().find_map(|workload| {
        let block = workload.direct_block()?;
        (least > Size(0) && !block.0.is_multiple_of(least.0)).then(|| {
            format!(
                "`{}` makes direct requests of {block}, and {cause} {least}; make `block` a \
                 multiple of that",
                workload.name
            )
        })
    })
}
