//! A pool's log, special and cache vdevs.

use crate::{
    host::zfs::{Vdev, VdevKind},
    model::TierKind,
    stack::{Arg, Output, Step},
};

/// The vdev of one kind, over its slice of each fast device.
pub struct FastVdev {
    pub kind: TierKind,
    pub on: Output,
}

impl FastVdev {
    fn is_mirrored(&self) -> bool {
        self.on.count() > 1 && self.kind != TierKind::L2arc
    }

    /// As `zpool create` calls its class, and as `zpool status` does.
    fn class(&self) -> (&'static str, &'static str) {
        match self.kind {
            TierKind::Log => ("log", "logs"),
            TierKind::Special => ("special", "special"),
            _ => ("cache", "cache"),
        }
    }

    /// For `zpool create`.
    pub(super) fn arguments(&self) -> impl Iterator<Item = Arg> {
        let words = [self.class().0].into_iter().chain(self.is_mirrored().then_some("mirror"));
        words.map(Arg::from).chain([Arg::Device(self.on.port)])
    }

    /// As the pool lists it.
    pub(super) fn vdevs(&self) -> Vec<Vdev> {
        let (class, count) = (self.class().1, self.on.count());
        match self.is_mirrored() {
            true => vec![Vdev { kind: VdevKind::Other(format!("{class} mirror")), width: count }],
            false => vec![Vdev { kind: VdevKind::Other(class.into()), width: 1 }; count as usize],
        }
    }

    /// The steps before the pool is made. ZFS keeps an L2ARC of under 1G only until the next export,
    /// which is how a trial empties the ARC.
    pub(super) fn before(&self) -> Option<Step> {
        let keep = || Step::set_parameter("zfs.l2arc_rebuild_blocks_min_l2size", "0");
        (self.kind == TierKind::L2arc).then(keep)
    }

    /// Those after it. From OpenZFS 2.3 on, direct reads would go past the L2ARC.
    pub(super) fn after(&self, pool: Arg) -> Option<Step> {
        let set = Step::run("zfs", ["set".into(), "direct=disabled".into(), pool]);
        let needs_parameter = Some("zfs.zfs_dio_enabled");
        (self.kind == TierKind::L2arc).then_some(Step { needs_parameter, ..set })
    }
}
