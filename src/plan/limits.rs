//! What these disks do not allow, and what would otherwise show only in mid-sweep.

use itertools::Itertools;

use super::fit;
use crate::{
    model::{Benchmark, Disk, Encryption, Filesystem, Level, Lvm, Machine, Size},
    stack::{Spec, filesystems},
};

/// The kernel's ceiling for a scheduler's queue.
const LONGEST_QUEUE: u64 = 2048;

/// `None` too where the disks are not on this machine.
pub(super) fn exceeded(spec: &Spec, benchmark: &Benchmark, machine: &Machine) -> Option<String> {
    let disks = fit::members(spec, machine).collect_vec();
    let coarsest = disks.iter().max_by_key(|disk| disk.sector)?;
    let capacity = fit::capacity(spec, machine)?;
    filesystems::limit_exceeded(spec, capacity, coarsest.sector, machine)
        .or_else(|| mixed_sectors(spec, &disks))
        .or_else(|| small_requests(benchmark, smallest_request(spec, &disks, machine)?))
        .or_else(|| disks.iter().find_map(|disk| queue_length(spec, disk)))
}

/// md evens its members' sectors out, and LVM does not.
fn mixed_sectors(spec: &Spec, disks: &[&Disk]) -> Option<String> {
    let (fine, coarse) = disks.iter().minmax_by_key(|disk| disk.sector).into_option()?;
    (spec.lvm != Lvm::None && spec.level == Level::None && fine.sector != coarse.sector).then(
        || {
            format!(
                "LVM cannot mix sector sizes, and {} has {} while {} has {}",
                fine.path, fine.sector, coarse.path, coarse.sector
            )
        },
    )
}

/// What a direct request must be a multiple of, and why.
fn smallest_request(spec: &Spec, disks: &[&Disk], machine: &Machine) -> Option<(Size, String)> {
    let sectors = disks.iter().map(|disk| (disk.sector, format!("{} has sectors of", disk.path)));
    let physical = disks.iter().map(|disk| disk.physical_sector.min(Size::kib(4))).max();
    let luks = physical.filter(|_| spec.encryption == Encryption::Luks);
    let is_older = |version: &String| {
        ["0.", "2.0.", "2.1.", "2.2."].iter().any(|old| version.starts_with(old))
    };
    let takes_pages =
        spec.filesystem == Filesystem::Zfs && !machine.tools.get("zpool").is_some_and(is_older);
    let layers = [
        luks.map(|sector| (sector, "LUKS on these drives has sectors of".into())),
        takes_pages
            .then(|| (machine.page_size, "from 2.3 on, OpenZFS takes only whole pages of".into())),
    ];
    layers.into_iter().flatten().chain(sectors).max_by_key(|(size, _)| *size)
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

fn queue_length(spec: &Spec, disk: &Disk) -> Option<String> {
    let (length, queue, path) = (spec.nr_requests?, disk.queue?, &disk.path);
    let is_scheduled = spec.scheduler.as_ref().map_or(queue.is_scheduled, |name| name != "none");
    if is_scheduled {
        (length > LONGEST_QUEUE)
            .then(|| format!("nr_requests is {LONGEST_QUEUE} at most under a scheduler"))
    } else if length > queue.tags {
        Some(format!(
            "without a scheduler, nr_requests is at most the {} tags of {path}; lower it, or set \
             `scheduler`",
            queue.tags
        ))
    } else {
        queue.shares_tags.then(|| {
            format!(
                "without a scheduler, nr_requests would resize the tags that {path} shares with \
                 the other disks of its controller; set `scheduler`"
            )
        })
    }
}
