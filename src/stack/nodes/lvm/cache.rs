//! dm-cache or dm-writecache on a logical volume.

use anyhow::Result;

use crate::{
    host::tiers::BlockCache,
    model::{Axis, Size, TierKind, TierMode},
    stack::{Arg, Check, Mismatch, Output, Port, ReadBack, Step, Tiering, Tool},
};

/// Without it LVM activates a cache pool unchecked.
pub const CACHE_CHECK: Tool = Tool {
    program: "cache_check",
    package: "thin-provisioning-tools",
    used_by: &[(Axis::Tier, "lvmcache")],
};
/// Of dm-writecache. The volume's sectors are then as large.
pub const WRITECACHE_BLOCK: Size = Size::kib(4);
/// With its own limit of a million chunks, LVM would refuse an SSD of over 256G.
const MANY_CHUNKS: &str = "--config=allocation{cache_pool_max_chunks=268435456}";

pub struct Cache {
    pub kind: TierKind,
    pub on: Output,
    pub tiering: Tiering,
}

impl Cache {
    /// For the `lvcreate` that makes the volume. dm-writecache comes with it.
    pub(super) fn with_the_volume(&self) -> Vec<Arg> {
        let block = format!("--cachesettings=block_size={}", WRITECACHE_BLOCK.0);
        let device = Arg::Each("--cachedevice=".into(), self.on.port);
        let args = ["--type=writecache".into(), block.into(), device];
        args.into_iter().filter(|_| self.kind == TierKind::Writecache).collect()
    }

    /// For a second one, which gives dm-cache a cache pool. Unlike a cache volume, that can be
    /// repaired, and takes another policy while it runs.
    pub(super) fn after_the_volume(&self, volume: Arg) -> Option<Vec<Arg>> {
        let mode = format!("--cachemode={}", self.tiering.mode?);
        let chunk = format!("--chunksize={}k", TierKind::LVM_CHUNK.in_kib());
        let words = ["--type=cache", "--name=fast", "--extents=100%FREE", &mode, &chunk];
        let many_chunks = Arg::Either { test: None, production: Some(MANY_CHUNKS.into()) };
        Some(
            words
                .map(Arg::from)
                .into_iter()
                .chain([many_chunks, volume, Arg::InUse(self.on.port)])
                .collect(),
        )
    }

    pub(super) fn check(&self, volume: Port) -> impl Check + use<> {
        IsCached { volume, kind: self.kind, mode: self.tiering.mode }
    }

    /// `lvchange` are the arguments with which that command finds the volume. dm-writecache takes
    /// every write, so it can only be emptied.
    pub(super) fn resting(&self, rests: bool, volume: Port, lvchange: Vec<Arg>) -> Vec<Step> {
        if self.kind == TierKind::Writecache {
            let flush = ["message".into(), Arg::InUse(volume), "0".into(), "flush".into()];
            return Vec::from_iter(rests.then(|| Step::run("dmsetup", flush)));
        }
        let policy = if rests { "--cachepolicy=cleaner" } else { "--cachepolicy=smq" };
        vec![Step::run("lvchange", [policy.into()].into_iter().chain(lvchange))]
    }
}

struct IsCached {
    volume: Port,
    kind: TierKind,
    mode: Option<TierMode>,
}

impl Check for IsCached {
    fn port(&self) -> Port {
        self.volume
    }

    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let Self { volume, kind, mode } = *self;
        let volume = read_back.devices.first(volume)?;
        let status =
            BlockCache::of(volume).filter(|one| one.kind == kind).and_then(|one| one.status());
        let finding = match (status, mode) {
            (None, _) => format!("{volume} has no {kind}"),
            (Some(words), Some(mode)) if !words.contains(&mode.to_string()) => {
                format!("the cache of {volume} is not in the mode {mode}")
            }
            _ => return Ok(Vec::new()),
        };
        Ok(vec![Mismatch::new("the tier", finding)])
    }
}
