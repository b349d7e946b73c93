//! The disks, levels, filesystems and schedulers that this machine has to offer.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::{
    cli::survey::Survey,
    host::machine,
    model::{Disk, Filesystem, Machine, Size},
    scratch::inventory::{self, Standing},
    stack::{self, filesystems},
    sweep::VirtualDisks,
};

const VIRTUAL_DISKS: u64 = 4;

#[derive(Serialize)]
pub struct Candidates {
    /// Quoted for YAML. Without any, the sweep is on virtual disks.
    pub disks: Vec<String>,
    claimed: bool,
    free: Vec<String>,
    level: &'static str,
    striped: bool,
    filesystems: String,
    schedulers: String,
    large: bool,
    rotating: bool,
}

impl Candidates {
    /// A general starter takes only claimed disks, and one level. One with a purpose takes free
    /// disks where none is claimed, and every redundant level that they allow.
    pub fn here(has_purpose: bool) -> Result<Self> {
        let entries = inventory::list()?;
        let with = |standing| {
            let entries = entries.iter().filter(|entry| entry.standing == standing);
            entries.map(|entry| &entry.disk).collect_vec()
        };
        let (claimed, free) = (with(Standing::Claimed), with(Standing::Free));
        let disks = if has_purpose && claimed.is_empty() { alike(&free) } else { claimed.clone() };
        let (count, machine) = match disks.len() {
            0 => {
                let shape = VirtualDisks::new(VIRTUAL_DISKS, Size::mib(1024));
                (VIRTUAL_DISKS as usize, Survey::of_guest(shape, stack::programs())?.machine)
            }
            count => {
                let tools = machine::tool_versions(stack::programs());
                (count, Machine { tools, ..machine::describe()? })
            }
        };
        let schedulers = ["mq-deadline", "bfq", "kyber"].iter();
        let schedulers = schedulers.filter(|one| machine.drivers.contains(**one));
        Ok(Self {
            disks: disks.iter().map(|disk| json!(disk.path).to_string()).collect(),
            claimed: !claimed.is_empty(),
            free: free.iter().map(|disk| disk.path.clone()).collect(),
            level: levels(count, has_purpose),
            striped: count > 1,
            filesystems: usable_filesystems(&machine),
            schedulers: schedulers.chain(&["none"]).join(", "),
            large: disks.iter().any(|disk| disk.size > Size::mib(100 << 10)),
            rotating: disks.iter().any(|disk| disk.rotates),
        })
    }
}

/// The most drives of one size: what was bought for the array, and not a stray stick or volume.
fn alike<'a>(free: &[&'a Disk]) -> Vec<&'a Disk> {
    let drives = free.iter().copied().filter(|disk| disk.has_queue && !disk.is_partition);
    let by_size = drives.into_group_map_by(|disk| disk.size).into_values();
    by_size.max_by_key(|disks| (disks.len(), disks[0].size)).unwrap_or_default()
}

/// The safest comes first, which makes it the baseline.
fn levels(disks: usize, several: bool) -> &'static str {
    match (disks, several) {
        (1, _) => "none",
        (2, false) => "raid10",
        (2, true) => "[raid1, raid10]",
        (3, false) => "raid5",
        (3, true) => "[raid5, raid10]",
        (_, false) => "raid6",
        (_, true) => "[raid6, raid10, raid5]",
    }
}

fn usable_filesystems(machine: &Machine) -> String {
    let is_usable = |filesystem: &Filesystem| {
        let installed = filesystems::driver(*filesystem)
            .is_some_and(|driver| machine.tools.contains_key(driver.program));
        installed && machine.drivers.contains(&filesystem.to_string())
    };
    let common = [Filesystem::Ext4, Filesystem::Xfs, Filesystem::Btrfs];
    let usable = common.into_iter().filter(is_usable).take(2).join(", ");
    if usable.is_empty() { Filesystem::Ext4.to_string() } else { usable }
}
