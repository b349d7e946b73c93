//! A configuration in types, and the geometry that follows from it.

use crate::model::{
    ArrayState, Axis, Bitmap, Configuration, Filesystem, InitialSync, Layout, Level, Lvm,
    Precondition, Redundancy, Size, Stride, Target,
};

use super::{filesystems, md};

/// `None` means that a setting does not apply, or is left as it is.
#[derive(Debug, Clone)]
pub struct Spec {
    pub level: Level,
    pub members: u64,
    pub lvm: Lvm,
    pub chunk: Option<Size>,
    pub layout: Option<Layout>,
    pub bitmap: Option<Bitmap>,
    pub stripe_cache_size: Option<u64>,
    pub group_thread_cnt: Option<u64>,
    pub sync_speed_min: Option<u64>,
    pub read_ahead: Option<Size>,
    pub nr_requests: Option<u64>,
    pub scheduler: Option<String>,
    pub write_cache: Option<bool>,
    pub filesystem: Filesystem,
    pub stride: Option<Stride>,
    pub mkfs_options: String,
    pub mount_options: String,
    pub state: ArrayState,
    pub sync: InitialSync,
    pub member_size: Option<Size>,
    pub precondition: Precondition,
}

impl Spec {
    /// `None` for a configuration that builds nothing, such as a directory's.
    pub fn of(configuration: &Configuration) -> Option<Self> {
        let c = configuration;
        Some(Self {
            level: c.typed(&Axis::Level)?,
            members: c.typed(&Axis::Members)?,
            lvm: c.typed(&Axis::Lvm).unwrap_or(Lvm::None),
            chunk: c.typed(&Axis::Chunk),
            layout: c.typed(&Axis::Layout),
            bitmap: c.typed(&Axis::Bitmap),
            stripe_cache_size: c.typed(&Axis::StripeCacheSize),
            group_thread_cnt: c.typed(&Axis::GroupThreadCnt),
            sync_speed_min: c.typed(&Axis::SyncSpeedMin),
            read_ahead: c.typed(&Axis::ReadAhead),
            nr_requests: c.typed(&Axis::NrRequests),
            scheduler: c.typed(&Axis::Scheduler),
            write_cache: c.typed::<String>(&Axis::WriteCache).map(|cache| cache == "on"),
            filesystem: c.typed(&Axis::Filesystem).unwrap_or(Filesystem::None),
            stride: c.typed(&Axis::Stride),
            mkfs_options: c.get(&Axis::MkfsOptions).into(),
            mount_options: c.get(&Axis::MountOptions).into(),
            state: c.typed(&Axis::State).unwrap_or(ArrayState::Healthy),
            sync: c.typed(&Axis::Sync).unwrap_or(InitialSync::AssumeClean),
            member_size: c.typed(&Axis::MemberSize),
            precondition: c.typed(&Axis::Precondition).unwrap_or(Precondition::None),
        })
    }

    /// The device that is measured, or that holds the filesystem.
    pub fn top(&self) -> Target {
        if self.lvm == Lvm::None { self.below_lvm() } else { Target::Volume }
    }

    pub(super) fn below_lvm(&self) -> Target {
        if self.level == Level::None { Target::Members } else { Target::Array }
    }

    pub(super) fn copies(&self) -> u64 {
        match self.level {
            Level::Raid1 => self.members,
            Level::Raid10 => self.layout.map_or(2, Layout::copies),
            _ => 1,
        }
    }

    /// Chunks in a stripe, as the kernel counts them. For RAID10 that is not the capacity.
    pub fn stripe_width(&self) -> u64 {
        match self.layout {
            Some(Layout::Near(copies)) if self.members.is_multiple_of(copies) => {
                self.members / copies
            }
            _ => self.members.saturating_sub(self.level.parity_disks()),
        }
    }

    /// The stripe that a write must cover whole to need no parity reads.
    pub fn parity_stripe(&self) -> Option<Size> {
        let chunk = self.chunk.filter(|_| self.level.has_parity())?;
        Some(Size(chunk.0 * self.stripe_width()))
    }

    pub fn redundancy(&self) -> Redundancy {
        let data_disks = self.members.saturating_sub(self.level.parity_disks());
        Redundancy {
            data_members: data_disks as f64 / self.copies() as f64,
            failures_survived: self.level.parity_disks() + self.copies().saturating_sub(1),
        }
    }

    /// What is left of a disk for data, after md's and LVM's own.
    pub fn room_on(&self, disk: Size) -> Size {
        let md = match self.level {
            Level::None => 0,
            _ => md::metadata(disk).0 + self.chunk.unwrap_or_default().0,
        };
        let lvm = if self.lvm == Lvm::None { 0 } else { Size::mib(4).0 };
        Size(disk.0.saturating_sub(md + lvm))
    }

    /// The least that mkfs takes.
    pub fn smallest_device(&self) -> Size {
        let striped = matches!(self.stride, Some(Stride::Aligned | Stride::Blocks(_)));
        filesystems::driver(self.filesystem).map_or(Size(0), |driver| {
            driver.smallest_striped.filter(|_| striped).unwrap_or(driver.smallest)
        })
    }

    /// The size of the top device, a little on the low side.
    pub fn capacity(&self, smallest_disk: Size) -> Size {
        let member = self.member_size.unwrap_or(self.room_on(smallest_disk));
        Size((member.0 as f64 * self.redundancy().data_members) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(level: &str, members: &str, layout: &str) -> Spec {
        let values = [(Axis::Level, level), (Axis::Members, members), (Axis::Layout, layout)];
        Spec::of(&values.into_iter().collect()).unwrap()
    }

    #[test]
    fn raid10_has_the_kernels_stripe_width() {
        let cases = [("n2", "2"), ("n2", "3"), ("n2", "4"), ("n2", "5"), ("f2", "4"), ("o2", "3")];
        let widths = cases.map(|(layout, members)| spec("raid10", members, layout).stripe_width());
        assert_eq!(widths, [1, 3, 2, 5, 4, 3]);
    }

    #[test]
    fn levels_trade_space_for_failures() {
        let trade = |level, layout| {
            let Redundancy { data_members, failures_survived } =
                spec(level, "5", layout).redundancy();
            (data_members, failures_survived)
        };
        assert_eq!(trade("raid0", ""), (5.0, 0));
        assert_eq!(trade("raid1", ""), (1.0, 4));
        assert_eq!(trade("raid6", ""), (3.0, 2));
        assert_eq!(trade("raid10", "f2"), (2.5, 1));
    }
}
