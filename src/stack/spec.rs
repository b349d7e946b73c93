//! A configuration in types, and the figures that follow from its stack.

use super::{Stack, filesystems};
use crate::model::{
    ArrayState, Axis, Bitmap, Configuration, Filesystem, InitialSync, Layout, Level, Lvm,
    Precondition, Redundancy, Size, Stride, Zone,
};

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
    pub zone: Zone,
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
            zone: c.typed(&Axis::Zone).unwrap_or(Zone::Any),
        })
    }

    /// The same choices without the conditions of the test: what one would really build.
    pub fn for_production(self) -> Self {
        Self {
            state: ArrayState::Healthy,
            sync: InitialSync::AssumeClean,
            member_size: None,
            precondition: Precondition::None,
            zone: Zone::Any,
            ..self
        }
    }

    /// The stripe that a write must cover whole to need no parity reads.
    pub fn parity_stripe(&self) -> Option<Size> {
        let stripe = Stack::of(self).top.geometry.stripe.filter(|stripe| stripe.has_parity)?;
        Some(Size(stripe.chunk.0 * stripe.width))
    }

    pub fn redundancy(&self) -> Redundancy {
        Stack::of(self).top.geometry.redundancy
    }

    /// What is left of a disk for data, after md's and LVM's own.
    pub fn room_on(&self, disk: Size) -> Size {
        let whole = self.clone().for_production().capacity(disk);
        Size((whole.0 as f64 / self.redundancy().data_members) as u64)
    }

    /// The least that mkfs takes.
    pub fn smallest_device(&self) -> Size {
        let striped = matches!(self.stride, Some(Stride::Aligned | Stride::Blocks(_)));
        filesystems::driver(self.filesystem).map_or(Size(0), |driver| {
            driver.smallest_striped.filter(|_| striped).unwrap_or(driver.smallest)
        })
    }

    /// The size of the top device, on members of these sizes.
    pub fn capacity_on(&self, disks: &[Size]) -> Size {
        Stack::on(self, disks).top.geometry.sizes.first().copied().unwrap_or_default()
    }

    /// The same on members that are all alike.
    pub fn capacity(&self, disk: Size) -> Size {
        self.capacity_on(&vec![disk; self.members.min(256) as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(level: &str, members: &str, layout: &str) -> Spec {
        let values = [(Axis::Level, level), (Axis::Members, members), (Axis::Layout, layout)];
        Spec::of(&values.into_iter().chain([(Axis::Chunk, "512K")]).collect()).unwrap()
    }

    #[test]
    fn raid10_has_the_kernels_stripe_width() {
        let cases = [("n2", "2"), ("n2", "3"), ("n2", "4"), ("n2", "5"), ("f2", "4"), ("o2", "3")];
        let width = |(layout, members)| {
            Stack::of(&spec("raid10", members, layout)).top.geometry.stripe.unwrap().width
        };
        assert_eq!(cases.map(width), [1, 3, 2, 5, 4, 3]);
    }

    #[test]
    fn raid0_uses_all_of_unequal_members_and_the_other_levels_the_smallest() {
        let disks = [100, 180, 300].map(Size::mib);
        let capacity = |level| spec(level, "3", "").capacity_on(&disks);
        assert_eq!([capacity("raid0"), capacity("raid5")], [574, 196].map(Size::mib));
    }

    #[test]
    fn mdadm_keeps_two_chunks_of_headroom_on_a_small_disk_and_128m_on_a_large_one() {
        let wide = Spec { chunk: Some(Size::mib(16)), ..spec("raid5", "3", "") };
        assert_eq!(wide.room_on(Size::mib(512)), Size::mib(464));
        assert_eq!(spec("raid1", "2", "").room_on(Size::mib(1 << 20)), Size::mib((1 << 20) - 129));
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
