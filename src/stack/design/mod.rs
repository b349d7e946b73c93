//! From a configuration to its graph. This is the only code that turns axes into devices.

mod settings;

use std::{collections::BTreeMap, path::PathBuf};

use settings::{conditions, filesystem, md, raid, tiering};

use super::{
    Class, Node, NodeId, Output, Stack,
    axes::Axes,
    nodes::{
        ageing::Ageing,
        bcache::Bcache,
        btrfs_raid::BtrfsRaid,
        disks::Disks,
        fast::{FastDisks, Slices},
        filesystem::Mounted,
        luks::Luks,
        lvm::{Cache, Thin, Volume},
        mapping::{Mapping, Reason},
        md::{Arrays, Md},
        pool::{FastVdev, Pool, Properties, Zvol},
        precondition::Preconditioning,
    },
};
use crate::model::{
    Age, ArrayState, Axis, Configuration, Disk, Encryption, Filesystem, Level, Lvm, Method,
    Precondition, RaidBy, Role, Size, TierKind, Zone,
};

/// What a trial measures.
pub enum Subject {
    Directory(PathBuf),
    Stack(Box<Stack>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Trial(Method),
    /// The same choices without the conditions of the test: what one would really build.
    Production,
}

impl Usage {
    pub const TRIAL: Self = Self::Trial(Method::Current);
}

/// `disks` are the machine's, as far as they are known. A stack that could not be built still has a
/// graph, whose [`Stack::flaw`] says why. The error is for a value that is missing or does not parse.
pub fn design(
    configuration: &Configuration,
    disks: &[Disk],
    usage: Usage,
) -> Result<Subject, String> {
    let axes = &mut Axes::of(configuration);
    Ok(match axes.optional(Axis::Directory)? {
        Some(directory) => Subject::Directory(directory),
        None => Subject::Stack(stack(axes, disks, usage)?.into()),
    })
}

impl Stack {
    /// `None` for a directory, and for imported results that name no whole stack.
    pub fn of(configuration: &Configuration, disks: &[Disk], usage: Usage) -> Option<Self> {
        stack(&mut Axes::of(configuration), disks, usage).ok()
    }
}

#[derive(Default)]
struct Graph(Vec<(Box<dyn Node>, Output)>);

impl Graph {
    fn next_id(&self) -> NodeId {
        self.0.len() as NodeId
    }

    fn add(&mut self, node: impl Node + 'static) -> Output {
        let output = node.output();
        self.0.push((Box::new(node), output.clone()));
        output
    }

    fn map(&mut self, on: Output, reason: Reason, kind: Filesystem) -> Output {
        self.add(Mapping { id: self.next_id(), on, reason, holds_pool: kind.is_zfs() })
    }

    /// Adds the fast devices, and returns those that each kind of the tier is given. ZFS mirrors
    /// its own, and all else gets one device.
    fn add_fast(&mut self, disks: FastDisks, usage: Usage) -> BTreeMap<TierKind, Output> {
        let (tiering, is_sound) = (disks.tiering.clone(), disks.flaw.is_none());
        let whole = self.add(disks);
        let given = |kind| {
            let mut on = whole.clone();
            if usage != Usage::Production || tiering.tier.kinds().len() > 1 {
                on = self.add(Slices { id: self.next_id(), on, tiering: tiering.clone(), kind });
            }
            if on.count() > 1 && !tiering.is_on_zfs {
                let md = Md::mirror(on.count());
                on = self.add(Arrays { id: self.next_id(), on, md, journal: None });
            }
            (kind, on)
        };
        tiering.tier.kinds().filter(|_| is_sound).map(given).collect()
    }
}

fn stack(axes: &mut Axes, inventory: &[Disk], usage: Usage) -> Result<Stack, String> {
    let kind = axes.get(Axis::Filesystem)?;
    let (raid, lvm) = raid(axes, kind)?;
    let conditions = match usage {
        Usage::Trial(_) => conditions(axes, raid)?,
        Usage::Production => conditions(&mut Axes::of(&Configuration::default()), raid)?,
    };
    let mut filesystem = filesystem(axes, kind)?;
    let write_cache = axes.optional::<String>(Axis::WriteCache)?.map(|cache| cache == "on");
    let disks = Role::Member.take(raid.members as usize, inventory);

    let mut graph = Graph::default();
    let mut on = graph.add(Disks {
        output: Disks::output_of(Role::Member, &disks, inventory, conditions.member_size),
        scheduler: axes.optional(Axis::Scheduler)?,
        nr_requests: axes.optional(Axis::NrRequests)?,
        write_cache,
    });
    let is_encrypted = axes.get::<Encryption>(Axis::Encryption)? == Encryption::Luks;
    let tiering = tiering(axes, kind, inventory)?;
    let mut fast = BTreeMap::new();
    if let Some(tiering) = tiering.clone() {
        let output = Disks::output_of(Role::Fast, &tiering.places, inventory, None);
        let flaw = tiering.flaw(raid, kind, is_encrypted);
        fast = graph.add_fast(FastDisks { output, tiering, flaw }, usage);
    }
    if conditions.zone != Zone::Any {
        on = graph.map(on, Reason::Zone(conditions.zone), kind);
    }
    if conditions.zone == Zone::All && usage == Usage::TRIAL {
        on = graph.map(on, Reason::FlushBypass, kind);
    }
    if conditions.precondition != Precondition::None {
        on = graph.add(Preconditioning { on, treatment: conditions.precondition });
    }
    if raid.level != Level::None && raid.by.is_none() {
        let journal =
            fast.remove(&TierKind::MdJournal).zip(tiering.as_ref().and_then(|it| it.mode));
        let md = md(axes, raid, conditions, usage, journal.is_some())?;
        on = graph.add(Arrays { id: graph.next_id(), on, md, journal });
        if raid.groups > 1 {
            let md = md.over_groups(&on);
            on = graph.add(Arrays { id: graph.next_id(), on, md, journal: None });
        }
    }
    if let Some((cache, tiering)) = fast.remove(&TierKind::Bcache).zip(tiering.clone()) {
        // Teardown wipes bcache's superblock, which would leave a bare member with no proof.
        if on.port.class == Class::Disk && usage != Usage::Production {
            on = graph.map(on, Reason::KeepMarks, kind);
        }
        let is_virtual = Role::Fast.among(inventory).any(|disk| disk.is_virtual);
        on = graph.add(Bcache { id: graph.next_id(), on, cache, tiering, is_virtual });
    }
    let volume = |id, on: Output, cache| Volume {
        id,
        thin: (lvm == Lvm::Thin).then(|| Thin::on(&on)),
        on,
        stripe_size: raid.chunk.filter(|_| lvm == Lvm::Striped),
        read_ahead: filesystem.read_ahead.filter(|_| !filesystem.reads_ahead_itself()),
        needs_flushes: write_cache == Some(true),
        cache,
    };
    // A cache goes under the encryption, so that the fast devices hold nothing in the clear.
    let cached = fast.extract_if(.., |kind, _| kind.is_by_lvm()).next().zip(tiering.clone());
    let has_volume = cached.is_some();
    if let Some(((kind, fast), tiering)) = cached {
        on = graph.add(volume(graph.next_id(), on, Some(Cache { kind, on: fast, tiering })));
    }
    if is_encrypted {
        on = graph.add(Luks { id: graph.next_id(), on });
    }
    if lvm != Lvm::None && !has_volume {
        on = graph.add(volume(graph.next_id(), on, None));
    }
    let is_bare = matches!(on.port.class, Class::Disk | Class::Array) || on.limit.is_some();
    let is_btrfs_raid = raid.by == Some(Filesystem::Btrfs);
    if is_bare && usage != Usage::Production && (kind.is_zfs() || is_btrfs_raid) {
        on = graph.map(on, Reason::KeepMarks, kind);
    }
    if kind.is_zfs() {
        let block = axes.optional(Axis::Recordsize)?;
        let zvol = Zvol { id: graph.next_id(), block: block.unwrap_or(Zvol::USUAL_BLOCK) };
        let zvol = kind.is_raw().then_some(zvol);
        // Before OpenZFS 2.4, no block of a volume goes to a special vdev.
        let has_small_blocks = fast.contains_key(&TierKind::Special) && zvol.is_none();
        let properties = Properties {
            ashift: axes.optional(Axis::Ashift)?,
            recordsize: block.filter(|_| zvol.is_none()),
            compression: filesystem.compression,
            small_blocks: axes.when(has_small_blocks, Axis::SpecialSmallBlocks)?,
        };
        let options = filesystem.clone();
        let fast = fast.into_iter().map(|(kind, on)| FastVdev { kind, on }).collect();
        on = graph.add(Pool { on, raid, state: conditions.state, properties, options, fast, zvol });
    } else {
        let knows_stripes = filesystem.driver.is_some_and(|driver| driver.read_stripe.is_some());
        filesystem.stride = axes.when(knows_stripes && on.stripe.is_some(), Axis::Stride)?;
        let own_raid = raid.by.map(|_| raid.level);
        let is_degraded = is_btrfs_raid && conditions.state == ArrayState::Degraded;
        let journal = fast.remove(&TierKind::Log);
        let mounted = Mounted { on, options: filesystem.clone(), own_raid, is_degraded, journal };
        on = graph.add(mounted.clone());
        if is_btrfs_raid {
            on = graph.add(BtrfsRaid::new(mounted, raid, conditions.state));
        }
    }
    if conditions.fullness > 0 || conditions.age == Age::Aged {
        let is_current = usage == Usage::TRIAL;
        on = graph.add(Ageing { on, conditions, filesystem: kind, is_current });
    }
    Ok(Stack { raid, filesystem, conditions, tiering, write_cache, disks, nodes: graph.0, top: on })
}

/// Fills in the defaults that depend on the devices and the level.
pub fn fill_defaults(configuration: &mut Configuration, devices: usize) {
    let Some(level) = configuration.typed::<Level>(&Axis::Level) else { return };
    if configuration.get(&Axis::Members).is_empty() {
        configuration.set(Axis::Members, devices.to_string());
    }
    if configuration.get(&Axis::RaidBy).is_empty() {
        configuration.set(Axis::RaidBy, configuration.default_of(&Axis::RaidBy));
    }
    if let Some(layout) =
        level.default_layout().filter(|_| configuration.get(&Axis::Layout).is_empty())
    {
        configuration.set(Axis::Layout, layout.to_string());
    }
}

/// The one spelling of a configuration, in which those that build the same stack are equal.
pub fn normalise(mut given: Configuration, devices: usize) -> Result<Configuration, String> {
    if given.get(&Axis::Level).is_empty() {
        return Ok(given);
    }
    fill_defaults(&mut given, devices);
    let mut axes = Axes::of(&given);
    let Stack { raid, conditions, .. } = stack(&mut axes, &[], Usage::TRIAL)?;
    let mut kept = given.only(|axis| axes.asked.contains(axis) || matches!(axis, Axis::Param(_)));
    kept.set(Axis::Members, raid.members.to_string());
    kept.set(Axis::Groups, raid.groups.to_string());
    kept.set(Axis::Sync, conditions.sync.to_string());
    if raid.level == Level::None {
        kept.set(Axis::RaidBy, kept.default_of(&Axis::RaidBy));
    }
    Ok(kept.normalised())
}

/// What is left of a disk for data, after md's and LVM's own metadata. Other RAID gets as much.
pub fn room_on(configuration: &Configuration, disk: Size) -> Option<Size> {
    let mut raw = configuration.clone();
    raw.set(Axis::RaidBy, RaidBy::Md.to_string());
    raw.set(Axis::Filesystem, Filesystem::None.to_string());
    let disks = Disk::alike(raw.typed(&Axis::Members)?, disk);
    let stack = Stack::of(&raw, &disks, Usage::Production)?;
    Some(Size((stack.capacity().0 as f64 / stack.top.data_members) as u64))
}
