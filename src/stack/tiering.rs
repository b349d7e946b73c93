//! What a stack does with its fast devices, whatever provides that, and how much of them it takes.

use itertools::Itertools;

use super::{Flaw, Raid};
use crate::model::{
    Axis, Disk, Filesystem, Level, Load, Size, Tier, TierKind, TierMode, Tracks, Workload, counted,
};

/// The least that bcache, ZFS and the filesystems' journals take.
const SMALLEST: Size = Size::mib(64);
/// What ext4 gives a large filesystem. xfs takes twice that at most.
const JOURNAL: Size = Size::mib(1024);
/// What md and LVM take of a slice. dm-cache has 8M of metadata besides, and a spare as large.
const OVERHEAD: Size = Size::mib(3);
const CACHE_METADATA: Size = Size::mib(16);

#[derive(Clone)]
pub struct Tiering {
    pub tier: Tier,
    pub mode: Option<TierMode>,
    /// A cache's size in a trial, over that of the data.
    pub share: f64,
    pub is_on_zfs: bool,
    /// The places of its fast devices among the machine's disks.
    pub(super) places: Vec<usize>,
}

impl Tiering {
    pub fn count(&self) -> u64 {
        self.places.len() as u64
    }

    pub fn cache(&self) -> Option<TierKind> {
        self.tier.kinds().find(|kind| kind.is_cache())
    }

    /// Whether losing all of its fast devices loses data. ZFS's log is read only after a crash.
    pub(super) fn holds_only_copy(&self, kind: TierKind) -> bool {
        match kind {
            TierKind::Writecache | TierKind::Special => true,
            TierKind::Log => !self.is_on_zfs,
            _ => self.mode == Some(TierMode::Writeback),
        }
    }

    /// How much of so much `data` a trial's cache has room for.
    pub fn cache_size(&self, data: Size) -> Size {
        Size((self.share * data.0 as f64) as u64)
    }

    /// The size of the cache that these workloads test. One with no data behind it is not tested.
    pub fn tested_cache(&self, workloads: &[Workload]) -> Option<Size> {
        let data = Workload::space_behind_tier(workloads);
        (self.cache().is_some() && data > Size(0)).then(|| self.cache_size(data))
    }

    /// What a miss brings into the cache, if that is more than the request.
    pub fn granule(&self) -> Size {
        if self.tier.has(TierKind::Lvmcache) { TierKind::LVM_CHUNK } else { Size(0) }
    }

    /// The part of each fast device that a trial gives to one kind. ZFS does not mirror its cache.
    pub(super) fn tracks(&self, kind: TierKind, data: Size) -> Tracks {
        let scaled = self.cache_size(data).0;
        let size = match kind {
            TierKind::L2arc => Size(scaled / self.count()).max(SMALLEST),
            TierKind::Special => Size(scaled).max(SMALLEST),
            TierKind::Bcache => Size(scaled.max(SMALLEST.0) + OVERHEAD.0),
            TierKind::Lvmcache => Size(scaled.max(SMALLEST.0 / 4) + OVERHEAD.0 + CACHE_METADATA.0),
            TierKind::Writecache => Size(scaled.max(SMALLEST.0 / 4) + OVERHEAD.0),
            TierKind::Log if !self.is_on_zfs => JOURNAL,
            TierKind::Log | TierKind::MdJournal => Size(u64::MAX),
        };
        let index = self.tier.kinds().position(|own| own == kind).unwrap_or(0) as u64;
        Tracks::Part { index, of: self.tier.kinds().len() as u64, size }
    }

    /// Why no machine could build it.
    pub(super) fn flaw(
        &self,
        raid: Raid,
        filesystem: Filesystem,
        is_encrypted: bool,
    ) -> Option<Flaw> {
        let (tier, keyed) = (&self.tier, "`tier` can be keyed by filesystem");
        let has_journal =
            matches!(filesystem, Filesystem::Ext3 | Filesystem::Ext4 | Filesystem::Xfs);
        let is_md_parity = raid.by.is_none() && raid.level.has_parity() && raid.groups == 1;
        let is_striped_lvm = raid.level == Level::None && raid.members > 1;
        let reason = match tier.kinds().last()? {
            kind if kind.suits_zfs() && is_encrypted => {
                format!("`{tier}` would keep data on the fast devices outside the encryption")
            }
            kind if self.is_on_zfs && !kind.suits_zfs() => {
                format!("ZFS has log, special and l2arc, and no `{tier}`; {keyed}")
            }
            _ if self.is_on_zfs => return None,
            TierKind::Special | TierKind::L2arc => format!("`{tier}` is for ZFS alone; {keyed}"),
            TierKind::Log if !has_journal => {
                format!("only ext3, ext4, xfs and ZFS can keep their log elsewhere; {keyed}")
            }
            TierKind::MdJournal if !is_md_parity => {
                "`md_journal` is for one array of RAID4, 5 or 6; `tier` can be keyed by level"
                    .into()
            }
            _ if raid.by.is_some() => {
                format!("`{tier}` needs md or LVM under the filesystem; {keyed}")
            }
            TierKind::Bcache if is_striped_lvm => {
                "bcache caches one device; for striped LVM there is `lvmcache`".into()
            }
            _ => return None,
        };
        Some((Axis::Tier, reason))
    }

    /// Why these workloads cannot test it on these disks.
    pub fn misfit(&self, workloads: &[Workload], inventory: &[Disk]) -> Option<String> {
        let (tier, data) = (&self.tier, Workload::space_behind_tier(workloads));
        let fast = self.places.iter().filter_map(|place| inventory.get(*place)).collect_vec();
        let interior = Tracks::interior(Disk::smallest(&fast)?);
        let room = Size((interior.end - interior.start) / tier.kinds().len() as u64);
        if room < Size(SMALLEST.0 + OVERHEAD.0) {
            let room = room.rounded();
            return Some(format!(
                "`{tier}` needs over {SMALLEST} of each fast device for each use, and has {room}"
            ));
        }
        let (kind, cache) = (self.cache()?, self.tested_cache(workloads)?);
        let Tracks::Part { size: slice, .. } = self.tracks(kind, data) else { return None };
        let least = match kind {
            TierKind::L2arc => Size(SMALLEST.0 * self.count()),
            TierKind::Bcache => SMALLEST,
            _ => Size(SMALLEST.0 / 4),
        };
        let lead = format!(
            "`tier_share` makes a cache of {} for {} of data",
            cache.rounded(),
            data.rounded()
        );
        let is_uncached = |one: &&Workload| {
            one.is_direct() && (one.beside.is_some() || matches!(one.load, Load::Fio(_)))
        };
        if cache < least {
            Some(format!("{lead}, and {kind} needs {least}; raise `size` or `tier_share`"))
        } else if slice > room {
            Some(format!(
                "{lead}, which the fast devices have no room for; lower `size` or `tier_share`"
            ))
        } else {
            let workload =
                workloads.iter().find(is_uncached).filter(|_| kind == TierKind::L2arc)?;
            Some(Self::starves_l2arc(workload))
        }
    }

    pub fn starves_l2arc(workload: &Workload) -> String {
        format!(
            "`{}` can be kept out of ZFS's memory only by switching that cache off, which would \
             leave an L2ARC empty",
            workload.name
        )
    }

    /// For people, such as `write-back bcache on 2 mirrored SSDs`.
    pub(super) fn in_words(&self) -> String {
        let name = |kind| match kind {
            TierKind::Bcache => "bcache",
            TierKind::Lvmcache => "LVM cache",
            TierKind::Writecache => "LVM write cache",
            TierKind::MdJournal => "md journal",
            TierKind::Log if self.is_on_zfs => "log",
            TierKind::Log => "journal",
            TierKind::Special => "special vdev",
            TierKind::L2arc => "L2ARC",
        };
        let mode = self.mode.map_or("", |mode| match mode {
            TierMode::Writethrough => "write-through ",
            TierMode::Writeback => "write-back ",
        });
        let is_mirrored = self.count() > 1 && !self.tier.has(TierKind::L2arc);
        let devices = counted(self.places.len(), if is_mirrored { "mirrored SSD" } else { "SSD" });
        format!("{mode}{} on {devices}", self.tier.kinds().map(name).join(" and "))
    }

    /// A sentence for each danger, and for what cannot be undone.
    pub fn cautions(&self, raid: Raid) -> Vec<String> {
        let is_lone = self.count() == 1 && self.tier.kinds().any(|kind| self.holds_only_copy(kind));
        let cautions = [
            (
                is_lone,
                "Its one SSD holds the only copy of some data, so if that fails all is lost.",
            ),
            (
                self.tier.has(TierKind::Special) && raid.level.has_parity(),
                "A special vdev can never be removed from a pool with raidz.",
            ),
            (
                self.tier.has(TierKind::Bcache),
                "bcache's cache can be detached later, but its header stays on the array for good.",
            ),
            (
                self.tier.has(TierKind::Log) && !self.is_on_zfs,
                "The filesystem cannot be mounted without its journal's SSD, and xfs can never take \
                 its journal back in.",
            ),
        ];
        cautions.into_iter().filter(|one| one.0).map(|one| one.1.into()).collect()
    }
}
