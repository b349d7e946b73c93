//! The result folder that a run writes to, and the shards that it is pooled with to settle.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use crate::{
    model::{Shard, bad_input},
    store::{Manifest, ShardFolder},
};

pub struct Destination {
    pub folder: PathBuf,
    pub shard: Option<Shard>,
    /// The other shards, whose trials count too. They are only read.
    pub peers: Vec<PathBuf>,
}

impl Destination {
    pub fn new(name: &str, out: Option<&Path>, shard: Option<Shard>) -> Self {
        let share = shard.map(|Shard { number, count }| format!("-shard-{number}-of-{count}"));
        let usual = || format!("results/{name}{}", share.unwrap_or_default()).into();
        Self { folder: out.map_or_else(usual, PathBuf::from), shard, peers: Vec::new() }
    }

    /// The folder may be one shard's, or hold the shards, or be the usual one with the shards
    /// beside it. New trials then go to a shard that `host` has run.
    pub fn pooled(self, name: &str, host: &str, is_usual: bool) -> Result<Self> {
        let parent = self.folder.parent().unwrap_or(Path::new(""));
        let own = ShardFolder::at(&self.folder, name);
        let shards = match &own {
            Some(_) => ShardFolder::inside(parent, name),
            None if Manifest::exists_in(&self.folder) || self.shard.is_some() => return Ok(self),
            None => ShardFolder::inside(if is_usual { parent } else { &self.folder }, name),
        };
        let ours = shards.iter().find(|one| one.hosts.iter().any(|known| known == host));
        let Some(own) = own.as_ref().or(ours).or(shards.first()) else { return Ok(self) };
        let set = shards.iter().filter(|one| one.shard.count == own.shard.count).collect_vec();
        if let Some((one, other)) = set.iter().tuple_windows().find(|(a, b)| a.shard == b.shard) {
            return Err(bad_input!(
                "{} and {} are both shard {}; keep each set of shards in a folder of its own",
                one.path.display(),
                other.path.display(),
                one.shard
            ));
        }
        let peers = set.iter().filter(|one| one.shard != own.shard).map(|one| one.path.clone());
        Ok(Self {
            folder: own.path.clone(),
            shard: self.shard.or(Some(own.shard)),
            peers: peers.collect(),
        })
    }

    pub fn all(&self) -> Vec<PathBuf> {
        [std::slice::from_ref(&self.folder), &self.peers].concat()
    }
}
