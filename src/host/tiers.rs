//! The fast devices under a live filesystem or device, and the counters of a cache on them.
//! Everything here only reads.

use std::{fs, path::Path};

use itertools::Itertools;

use super::{BlockDevice, Program, mounts::Mount, zfs};
use crate::model::{Size, TierKind};

#[derive(Default)]
pub struct Tiers {
    /// The devices that a cache, a journal or a pool was given to speed the others up.
    given: Vec<BlockDevice>,
    /// A filesystem's external journal, which is among them.
    pub journal: Option<BlockDevice>,
    pub cache: Option<BlockCache>,
}

/// A device that puts a cache in front of another.
#[derive(Clone)]
pub struct BlockCache {
    pub kind: TierKind,
    pub device: BlockDevice,
    /// What the cache is in front of.
    origin: BlockDevice,
}

#[derive(Default, Clone, Copy)]
pub struct CacheCounters {
    /// The reads so far, and those of them that the members served, in any one unit.
    pub reads: u64,
    pub misses: u64,
    pub dirty: Size,
    /// What it holds, where it says.
    pub held: Size,
}

impl Tiers {
    /// `top` are the devices that are measured, or that the filesystem or the pool stands on.
    pub fn under(top: &[BlockDevice], mount: Option<&Mount>, pool: Option<&zfs::Pool>) -> Self {
        let layers = top.iter().flat_map(BlockDevice::with_lower_layers).unique().collect_vec();
        let cache = layers.iter().find_map(BlockCache::of);
        let journal = mount.and_then(external_journal);
        let mut given = pool.map(zfs::Pool::fast_devices).unwrap_or_default();
        given.extend(layers.iter().flat_map(md_journal).chain(journal.clone()));
        if let Some(BlockCache { device, origin, .. }) = &cache {
            given.extend(device.slaves().into_iter().filter(|slave| slave != origin));
        }
        Self { given, journal, cache }
    }

    /// With all that they are made of.
    pub fn devices(&self) -> Vec<BlockDevice> {
        self.given.iter().flat_map(BlockDevice::with_lower_layers).unique().collect()
    }
}

fn md_journal(array: &BlockDevice) -> Option<BlockDevice> {
    let state = |member: &BlockDevice| array.text(&format!("md/dev-{}/state", member.name()));
    array.slaves().into_iter().find(|one| state(one).is_some_and(|state| state.contains("journal")))
}

fn external_journal(mount: &Mount) -> Option<BlockDevice> {
    if let Some(path) = mount.options.iter().find_map(|option| option.strip_prefix("logdev=")) {
        return BlockDevice::at(Path::new(path)).ok();
    }
    // ext names its journal's thread after the journal's device, with a suffix if it is internal.
    let name = mount.devices.first()?.name();
    let thread = fs::read_to_string(format!("/sys/fs/ext4/{name}/journal_task")).ok()?;
    let title = fs::read_to_string(format!("/proc/{}/comm", thread.trim())).ok()?;
    let device = title.trim().strip_prefix("jbd2/")?;
    BlockDevice::all().into_iter().find(|one| one.name() == device && device != name)
}

/// The backing device of a bcache device, whose folder in sysfs the two share.
fn backing_of(bcache: &BlockDevice) -> Option<BlockDevice> {
    let folder = |device: &BlockDevice| device.sysfs().join("bcache").canonicalize().ok();
    bcache.slaves().into_iter().find(|slave| folder(slave) == folder(bcache))
}

impl BlockCache {
    pub fn of(device: &BlockDevice) -> Option<Self> {
        let by_lvm = |kind, suffix| {
            let is_it =
                |one: &BlockDevice| one.text("dm/name").is_some_and(|it| it.ends_with(suffix));
            Some((kind, device.slaves().into_iter().find(is_it)?))
        };
        let (kind, origin) = match device.is_bcache() {
            true => (TierKind::Bcache, backing_of(device)?),
            false => by_lvm(TierKind::Lvmcache, "_corig")
                .or_else(|| by_lvm(TierKind::Writecache, "_wcorig"))?,
        };
        Some(Self { kind, device: device.clone(), origin })
    }

    /// The words of device-mapper's status that follow the target's name.
    pub fn status(&self) -> Option<Vec<String>> {
        let args = ["status", "--noflush", &self.device.text("dm/name")?];
        let line = Program::new("dmsetup", args).run().ok()?;
        Some(line.split_whitespace().skip(3).map(str::to_owned).collect())
    }

    pub fn counters(&self) -> Option<CacheCounters> {
        // bcache brings its own counts of hits up to date only four times a minute.
        let (reads, misses) = (self.device.traffic()?.read, self.origin.traffic()?.read);
        if self.kind == TierKind::Bcache {
            let dirty = self.device.text("bcache/dirty_data")?.parse().ok()?;
            return Some(CacheCounters { reads, misses, dirty, held: Size(0) });
        }
        let status = self.status()?;
        let field = |place: usize| status.get(place)?.split('/').next()?.parse::<u64>().ok();
        if self.kind == TierKind::Writecache {
            let block = self.device.count("queue/logical_block_size")?;
            let held = Size(field(1)?.saturating_sub(field(2)?) * block);
            return Some(CacheCounters { reads, misses, dirty: held, held });
        }
        // dm-cache also reads its origin to promote chunks, so only its own counts will do.
        let (chunk, hits, misses) = (field(2)? * Size::SECTOR, field(4)?, field(5)?);
        let (held, dirty) = (Size(field(3)? * chunk), Size(field(10)? * chunk));
        Some(CacheCounters { reads: hits + misses, misses, dirty, held })
    }
}
