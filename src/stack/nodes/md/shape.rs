//! The settings of md arrays, and the geometry that follows from them.

use itertools::Itertools;

use crate::{
    model::{ArrayState, Bitmap, InitialSync, Layout, Level, Role, Size, TierMode},
    stack::{Class, NodeId, Output, Port, Raid, Reliance, Stripe},
};

/// The fast devices' mirror goes by the number of a group that no stack has.
pub const FAST_MIRROR: u16 = 0x7ffe;

/// `None` means that a setting does not apply, or is left as it is.
#[derive(Clone, Copy)]
pub struct Md {
    pub raid: Raid,
    pub layout: Option<Layout>,
    pub bitmap: Option<Bitmap>,
    pub bitmap_chunk: Option<Size>,
    pub stripe_cache_size: Option<u64>,
    pub group_thread_cnt: Option<u64>,
    pub sync_speed_min: Option<u64>,
    pub state: ArrayState,
    pub sync: InitialSync,
}

/// One array for each group of the devices below. RAID60 is two such nodes, one on the other.
pub struct Arrays {
    pub id: NodeId,
    pub on: Output,
    pub md: Md,
    pub journal: Option<(Output, TierMode)>,
}

impl Md {
    /// Of so many fast devices. They resync in minutes, so they need no bitmap.
    pub fn mirror(members: u64) -> Self {
        Self {
            raid: Raid {
                level: Level::Raid1,
                members,
                groups: 1,
                by: None,
                chunk: None,
                draid: None,
            },
            layout: None,
            bitmap: Some(Bitmap::None),
            bitmap_chunk: None,
            stripe_cache_size: None,
            group_thread_cnt: None,
            sync_speed_min: None,
            state: ArrayState::Healthy,
            sync: InitialSync::AssumeClean,
        }
    }

    /// The RAID0 over these groups. Each of its chunks is a whole stripe of a group, so that the
    /// groups' stripes follow each other.
    pub fn over_groups(self, groups: &Output) -> Self {
        let chunk = groups.stripe.and_then(|stripe| stripe.parity_row).or(self.raid.chunk);
        let members = self.raid.groups;
        Self {
            raid: Raid { level: Level::Raid0, members, groups: 1, chunk, ..self.raid },
            layout: None,
            bitmap: None,
            bitmap_chunk: None,
            stripe_cache_size: None,
            state: ArrayState::Healthy,
            ..self
        }
    }

    pub(super) fn copies(self) -> u64 {
        match self.raid.level {
            Level::Raid1 => self.raid.width().max(1),
            Level::Raid10 => self.layout.map_or(1, Layout::copies),
            _ => 1,
        }
    }

    pub(super) fn chunk(self) -> Option<Size> {
        self.raid.chunk.filter(|_| self.raid.level != Level::Raid1)
    }

    fn data_disks(self) -> u64 {
        self.raid.width().saturating_sub(self.raid.level.parity_disks())
    }

    fn stripe(self) -> Option<Stripe> {
        let (chunk, members) = (self.chunk()?, self.raid.width());
        let width = match self.layout {
            Some(Layout::Near(copies)) if members.is_multiple_of(copies) => members / copies,
            _ => self.data_disks(),
        };
        let parity_row = self.raid.level.has_parity().then_some(Size(chunk.0 * width));
        Some(Stripe { chunk, width, parity_row })
    }

    fn size_on(self, members: &[Size], limit: Option<Size>) -> Option<Size> {
        let (unit, copies) = (self.chunk().unwrap_or(Size::kib(64)).0.max(1), self.copies());
        let offset = self.data_offset(*members.first()?);
        let used = |size: &Size| limit.map_or(size.0.saturating_sub(offset), |limit| limit.0);
        let units = members.iter().map(|size| used(size) / unit);
        let units = match (self.raid.level, self.layout) {
            // Past the end of a small member, RAID0 goes on with the others.
            (Level::Raid0, _) => units.sum(),
            (_, Some(Layout::Far(_) | Layout::Offset(_))) => {
                units.min()? / copies * self.raid.width()
            }
            _ => units.min()? * self.data_disks() / copies,
        };
        Some(Size(units * unit))
    }

    /// mdadm's rule: headroom of 128M, halved down to a thousandth of the disk or to two chunks,
    /// and then the superblock with its bitmap or log.
    fn data_offset(self, disk: Size) -> u64 {
        let chunk = self.chunk().unwrap_or_default().0;
        let mut headroom = Size::mib(128).0;
        while headroom > disk.0 >> 10 && headroom / 2 >= 2 * chunk {
            headroom /= 2;
        }
        let log = if self.bitmap == Some(Bitmap::Ppl) { Size::mib(1) } else { Size::kib(128) };
        (Size::kib(12).0 + log.0 + headroom).next_multiple_of(Size::mib(1).0)
    }

    /// RAID10 keeps the copies of a block on neighbouring members, going round from the last to the
    /// first. The near layouts start a set of copies only where the one before has ended.
    fn reliance(self, members: &[Reliance]) -> Reliance {
        let (copies, count) = (self.copies(), members.len());
        if self.raid.level != Level::Raid10 {
            return Reliance::on_all_but(self.raid.level.parity_disks() + copies - 1, members);
        }
        let step = if let Some(Layout::Near(copies)) = self.layout { copies as usize } else { 1 };
        let neighbours = |first| members.iter().cycle().skip(first).take(copies as usize);
        let firsts = (0..count).map(|set| set * step % count).unique();
        let sets = firsts.map(|first| Reliance::on_all_but(copies - 1, neighbours(first)));
        Reliance::on_all(&sets.collect_vec())
    }
}

impl Arrays {
    pub(super) fn port(&self) -> Port {
        Port::new(Class::Array, self.id)
    }

    /// Whether these are the groups that another array stripes over.
    pub(super) fn are_groups(&self) -> bool {
        self.md.raid.groups > 1
    }

    /// Whether it mirrors the fast devices.
    pub(super) fn is_fast(&self) -> bool {
        self.on.role == Role::Fast
    }

    /// What tells the array at this port from the others of the stack; `None` for the one on top.
    pub(super) fn number(&self, array: Port) -> Option<u16> {
        if self.is_fast() { Some(FAST_MIRROR) } else { array.part }
    }

    /// The port of each array, with those of its members.
    pub(super) fn each(&self) -> Vec<(Port, Vec<Port>)> {
        let array = |group| Port { part: self.are_groups().then_some(group), ..self.port() };
        let members = self.on.parts();
        let groups = members.chunks(self.md.raid.width().max(1) as usize);
        (0..).zip(groups).map(|(group, members)| (array(group), members.to_vec())).collect()
    }

    pub(super) fn geometry(&self) -> Output {
        let (md, on, width) = (self.md, &self.on, self.md.raid.width().max(1));
        let across = |group: Stripe| Stripe { width: group.width * width, ..group };
        let sizes = on.sizes.chunks(width as usize).filter_map(|group| md.size_on(group, on.limit));
        let output = Output {
            port: self.port(),
            role: on.role,
            reliances: on.reliances.chunks(width as usize).map(|one| md.reliance(one)).collect(),
            sizes: sizes.collect(),
            limit: None,
            stripe: on.stripe.map(across).or(md.stripe()),
            data_members: on.data_members * md.data_disks() as f64 / md.copies() as f64,
        };
        match &self.journal {
            Some((journal, TierMode::Writeback)) => output.relying_on(&journal.as_mirror()),
            _ => output,
        }
    }
}
