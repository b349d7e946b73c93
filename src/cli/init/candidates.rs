//! The disks, levels, filesystems and schedulers that this machine has to offer.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::{
    cli::survey::Survey,
    host::machine,
    model::{Assumptions, Axis, Disk, Filesystem, Machine, Size},
    outlook::Grounds,
    page::odds,
    scratch::inventory::{self, Standing},
    stack::{self, filesystems},
    sweep::VirtualDisks,
};

const VIRTUAL_DISKS: u64 = 4;

#[derive(Serialize)]
pub struct Candidates {
    /// Quoted for YAML. Without any, the sweep is on virtual disks.
    pub disks: Vec<String>,
    /// The same for the claimed SSDs beside hard disks.
    pub fast: Vec<String>,
    /// What to try them as, keyed by filesystem.
    tiers: String,
    /// Whether they can be mirrored, and so may hold the only copy of something.
    mirrored: bool,
    has_zvol: bool,
    has_thin: bool,
    claimed: bool,
    free: Vec<String>,
    /// Claimed disks that are unlike the members.
    pub unlike: Vec<String>,
    /// Claimed disks that something is using, each with what that is.
    pub in_use: Vec<String>,
    level: &'static str,
    /// Why RAID5 is not among the levels, where it could have been.
    raid5_risk: Option<String>,
    redundant: bool,
    filesystems: String,
    schedulers: String,
    large: bool,
    rotating: bool,
}

impl Candidates {
    /// A general starter takes only claimed disks. One with a purpose takes free disks where none is
    /// claimed. A host of virtual machines `takes_volumes` as well as files.
    pub fn here(has_purpose: bool, takes_volumes: bool) -> Result<Self> {
        let entries = inventory::list()?;
        let with = |standing| {
            let entries = entries.iter().filter(|entry| entry.standing == standing);
            entries.map(|entry| &entry.disk).collect_vec()
        };
        let (claimed, free) = (with(Standing::Claimed), with(Standing::Free));
        // What was bought for the array is no stray volume or partition.
        let drives = free.iter().copied().filter(|disk| disk.has_queue && !disk.is_partition);
        let disks = alike(&if has_purpose && claimed.is_empty() {
            drives.collect()
        } else {
            claimed.clone()
        });
        let is_fast = |disk: &&Disk| disk.is_ssd() && disks.iter().all(|member| member.rotates);
        let fast = alike(&claimed.iter().copied().filter(is_fast).collect_vec());
        let unlike = claimed.iter().filter(|disk| !disks.contains(disk) && !fast.contains(disk));
        let in_use =
            entries.iter().filter(|one| one.was_claimed && one.standing == Standing::InUse);
        let raid5_risk = raid5_risk(&disks);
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
        let quoted =
            |disks: &[&Disk]| disks.iter().map(|disk| json!(disk.path).to_string()).collect();
        let mut filesystems = usable_filesystems(&machine, !disks.is_empty());
        let tiers = tiers(&filesystems, &machine, fast.len() > 1);
        let has_zvol = takes_volumes && filesystems.contains(&Filesystem::Zfs);
        let has_thin = takes_volumes && machine.tools.contains_key("thin_check");
        filesystems.extend(has_zvol.then_some(Filesystem::Zvol));
        filesystems.extend(has_thin.then_some(Filesystem::None));
        Ok(Self {
            disks: quoted(&disks),
            fast: quoted(&fast),
            tiers,
            has_zvol,
            has_thin,
            mirrored: fast.len() > 1,
            claimed: !claimed.is_empty(),
            free: free.iter().map(|disk| disk.path.clone()).collect(),
            unlike: unlike
                .map(|disk| format!("{} ({})", disk.path, disk.size.as_capacity()))
                .collect(),
            in_use: in_use.map(|one| format!("{} ({})", one.disk.path, one.detail)).collect(),
            level: levels(count, raid5_risk.is_none() && !disks.is_empty()),
            raid5_risk: raid5_risk.map(odds),
            redundant: count > 1,
            filesystems: filesystems.iter().join(", "),
            schedulers: schedulers.chain(&["none"]).join(", "),
            large: disks.iter().any(|disk| disk.size > Size::mib(100 << 10)),
            rotating: disks.iter().any(|disk| disk.rotates),
        })
    }

    pub fn has_zfs(&self) -> bool {
        self.filesystems.contains(&Filesystem::Zfs.to_string())
    }
}

/// The disks of one size and kind that hold the most together.
fn alike<'a>(disks: &[&'a Disk]) -> Vec<&'a Disk> {
    let like = |one: &&Disk| {
        let is_like = |other: &&Disk| other.rotates == one.rotates && other.is_as_large_as(one);
        disks.iter().copied().filter(is_like).collect_vec()
    };
    let merit =
        |group: &Vec<&Disk>| (group.len() > 1, group.iter().map(|disk| disk.size.0).sum::<u64>());
    disks.iter().map(like).max_by_key(merit).unwrap_or_default()
}

/// The yearly chance that a RAID5 of these disks loses data, if that is over the usual limit.
fn raid5_risk(disks: &[&Disk]) -> Option<f64> {
    let machine = Machine { disks: disks.iter().copied().cloned().collect(), ..Machine::default() };
    let raid5 = [(Axis::Level, "raid5".into()), (Axis::Members, disks.len().to_string())];
    let grounds =
        Grounds { machine: Some(&machine), assumed: &Assumptions::default(), workloads: &[] };
    let outlook = grounds.outlook(&raid5.into_iter().collect(), &[]);
    outlook.data_loss.filter(|_| outlook.is_over_the_usual_limit())
}

/// The safest comes first, which makes it the baseline.
fn levels(disks: usize, with_raid5: bool) -> &'static str {
    match (disks, with_raid5) {
        (1, _) => "none",
        (2, _) => "[raid1, raid10]",
        (3, true) => "[raid5, raid10]",
        (3, false) => "[raid1, raid10]",
        (_, true) => "[raid6, raid10, raid5]",
        (_, false) => "[raid6, raid10]",
    }
}

/// A small guest has too little memory to show what ZFS does.
fn usable_filesystems(machine: &Machine, on_real_disks: bool) -> Vec<Filesystem> {
    let is_usable = |filesystem: &Filesystem| {
        let installed = filesystems::driver(*filesystem)
            .is_some_and(|driver| machine.tools.contains_key(driver.program));
        installed && machine.drivers.contains(&filesystem.to_string())
    };
    let common = [Filesystem::Ext4, Filesystem::Xfs, Filesystem::Btrfs];
    let zfs = Some(Filesystem::Zfs).filter(|zfs| on_real_disks && is_usable(zfs));
    let usable = common.into_iter().filter(is_usable).take(2).chain(zfs).collect_vec();
    if usable.is_empty() { vec![Filesystem::Ext4] } else { usable }
}

/// The block caches are tried under one filesystem, since they do the same under any.
fn tiers(filesystems: &[Filesystem], machine: &Machine, are_mirrored: bool) -> String {
    let is_installed = |(_, program): &(&str, &str)| machine.tools.contains_key(*program);
    let caches =
        [("bcache", "make-bcache"), ("lvmcache", "cache_check")].into_iter().filter(is_installed);
    let caches = ["none"].into_iter().chain(caches.map(|(tier, _)| tier)).join(", ");
    let on_md = filesystems.iter().rfind(|one| **one != Filesystem::Zfs);
    let on_md = on_md.map(|filesystem| format!("{filesystem}: [{caches}]"));
    let vdevs = if are_mirrored { "log, special, l2arc, log+special" } else { "log, l2arc" };
    let on_zfs = filesystems.contains(&Filesystem::Zfs).then(|| format!("zfs: [none, {vdevs}]"));
    on_md.into_iter().chain(on_zfs).join(", ")
}
