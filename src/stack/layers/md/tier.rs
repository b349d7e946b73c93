//! One md array, and its shape.

use itertools::Itertools;

use crate::{
    model::{Arg, Bitmap, Layout, Level, Redundancy, Size, Target},
    stack::{
        Spec,
        geometry::{Geometry, Stripe},
    },
};

pub(in crate::stack) struct Tier {
    /// With the level and the members of this array alone.
    pub spec: Spec,
    pub array: Target,
    pub name: Arg,
    /// Its members: all as one role, or each alone.
    pub devices: Vec<Target>,
    pub below: Geometry,
}

impl Tier {
    pub(super) fn copies(&self) -> u64 {
        match self.spec.level {
            Level::Raid1 => self.spec.members.max(1),
            Level::Raid10 => self.spec.layout.map_or(2, Layout::copies),
            _ => 1,
        }
    }

    pub(super) fn chunk(&self) -> Option<Size> {
        self.spec.chunk.filter(|_| self.spec.level != Level::Raid1)
    }

    pub fn geometry(&self) -> Geometry {
        let Spec { level, members, layout, .. } = self.spec;
        let (copies, data_disks) = (self.copies(), members.saturating_sub(level.parity_disks()));
        let width = match layout {
            Some(Layout::Near(copies)) if members.is_multiple_of(copies) => members / copies,
            _ => data_disks,
        };
        let unit = self.chunk().unwrap_or(Size::kib(64)).0.max(1);
        let Geometry { sizes, limit, .. } = &self.below;
        let offset = sizes.first().map_or(0, |first| self.data_offset(*first));
        let used = |size: &Size| limit.map_or(size.0.saturating_sub(offset), |limit| limit.0);
        let units = sizes.iter().map(|size| used(size) / unit);
        let units = match (level, layout) {
            // Past the end of a small member, RAID0 goes on with the others.
            (Level::Raid0, _) => units.sum1(),
            (_, Some(Layout::Far(_) | Layout::Offset(_))) => {
                units.min().map(|least| least / copies * members)
            }
            _ => units.min().map(|least| least * data_disks / copies),
        };
        let parity_row = level.has_parity().then_some(Size(unit * width));
        let redundancy = Redundancy {
            data_members: data_disks as f64 / copies as f64,
            failures_survived: level.parity_disks() + copies - 1,
        };
        let stripe = self.chunk().map(|chunk| Stripe { chunk, width, parity_row });
        Geometry::of_one(units.map(|units: u64| Size(units * unit)), stripe, redundancy)
    }

    /// mdadm's rule: headroom of 128M, halved down to a thousandth of the disk or to two chunks,
    /// and then the superblock with its bitmap or log.
    fn data_offset(&self, disk: Size) -> u64 {
        let chunk = self.chunk().unwrap_or_default().0;
        let mut headroom = Size::mib(128).0;
        while headroom > disk.0 >> 10 && headroom / 2 >= 2 * chunk {
            headroom /= 2;
        }
        let log = if self.spec.bitmap == Some(Bitmap::Ppl) { Size::mib(1) } else { Size::kib(128) };
        (Size::kib(12).0 + log.0 + headroom).next_multiple_of(Size::mib(1).0)
    }
}
