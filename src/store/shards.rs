//! Finds the folders of a sweep that was split into shards.

use std::{
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::Manifest;
use crate::model::Shard;

pub struct ShardFolder {
    pub path: PathBuf,
    pub shard: Shard,
    pub hosts: Vec<String>,
}

impl ShardFolder {
    pub fn at(path: &Path, name: &str) -> Option<Self> {
        let manifest = Manifest::read(path).ok().filter(|manifest| manifest.name == name)?;
        let hosts = manifest.machines.into_iter().map(|machine| machine.host).collect();
        Some(Self { path: path.into(), shard: manifest.sweep?.shard?, hosts })
    }

    /// Those of the sweep `name` that lie directly in `parent`, by their numbers.
    pub fn inside(parent: &Path, name: &str) -> Vec<Self> {
        let entries = fs::read_dir(Path::new(".").join(parent)).into_iter().flatten().flatten();
        let folders = entries.filter_map(|entry| Self::at(&parent.join(entry.file_name()), name));
        folders.sorted_by_key(|one| (one.shard.count, one.shard.number, one.path.clone())).collect()
    }
}
