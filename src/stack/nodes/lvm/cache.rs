//! dm-cache or dm-writecache on a logical volume.

use anyhow::Result;

use crate::{
    host::tiers::BlockCache,
    model::{Size, TierKind, TierMode},
    stack::{Arg, Check, Mismatch, Output, Port, ReadBack, Step, Tiering},
};

/// Of dm-writecache. The volume's sectors are then as large.
pub const WRITECACHE_BLOCK: Size = Size::kib(4);
/// With its own limit of a million chunks, LVM would refuse an SSD of over 256G.
pub const MANY_CHUNKS: &str = "--config=allocation{cache_pool_max_chunks=268435456}";

pub struct Cache {
    pub kind: TierKind,
    pub on: Output,
    pub tiering: Tiering,
}

impl Cache {
    pub(super) fn driver(&self) -> &'static str {
        if self.kind == TierKind::Writecache { "dm-writecache" } else { "dm-cache" }
    }

    /// For `lvcreate`.
    pub(super) fn arguments(&self) -> Vec<Arg> {
        let own = match self.tiering.mode {
            Some(mode) => vec![
                "--type=cache".to_owned(),
                format!("--cachemode={mode}"),
                format!("--chunksize={}k", Tiering::CHUNK.in_kib()),
            ],
            None => vec![
                "--type=writecache".into(),
                format!("--cachesettings=block_size={}", WRITECACHE_BLOCK.0),
            ],
        };
        let device = Arg::Each("--cachedevice=".into(), self.on.port);
        own.into_iter().map(Arg::from).chain([device]).collect()
    }

    pub(super) fn check(&self, volume: Port) -> impl Check + use<> {
        IsCached { volume, kind: self.kind, mode: self.tiering.mode }
    }

    /// `lvm` are the arguments that any of LVM's commands needs, and `name` is LVM's for the volume.
    /// dm-writecache takes every write, so it can only be emptied.
    pub(super) fn resting(
        &self,
        rests: bool,
        volume: Port,
        lvm: Vec<Arg>,
        name: String,
    ) -> Vec<Step> {
        if self.kind == TierKind::Writecache {
            let flush = ["message".into(), Arg::InUse(volume), "0".into(), "flush".into()];
            return Vec::from_iter(rests.then(|| Step::run("dmsetup", flush)));
        }
        let policy = if rests { "--cachepolicy=cleaner" } else { "--cachepolicy=smq" };
        vec![Step::run("lvchange", lvm.into_iter().chain([policy.into(), name.into()]))]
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
