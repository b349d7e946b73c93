//! The `devices:` section.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Node, VirtualDisks, virtual_disks::count_and_size};
use crate::model::{Axis, DeviceKind, Size};

#[derive(Debug, Clone)]
pub enum Devices {
    Disks(Vec<PathBuf>),
    DisksByHost(IndexMap<String, Vec<PathBuf>>),
    Vm(VirtualDisks),
    Loop { count: u64, size: Size },
    Directory(Vec<String>),
}

impl Devices {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        match node.fields(&["disks", "vm", "loop", "directory"])?.only()? {
            ("disks", disks) if disks.is_map() => {
                let of_host = |(host, list): (&str, Node)| Ok((host.to_owned(), paths(&list)?));
                disks.entries()?.into_iter().map(of_host).try_collect().map(Self::DisksByHost)
            }
            ("disks", disks) => paths(disks).map(Self::Disks),
            ("vm", vm) => VirtualDisks::parse(vm).map(Self::Vm),
            ("loop", node) => {
                let (count, size) = count_and_size(&node.fields(&["count", "size"])?, 64)?;
                Ok(Self::Loop { count, size })
            }
            (_, directories) => {
                let directory = |item: &Node| item.parse(|text| Axis::Directory.parse(text));
                let listed: Vec<String> =
                    directories.items()?.iter().map(directory).try_collect()?;
                Ok(Self::Directory(listed.into_iter().unique().collect()))
            }
        }
    }

    pub fn kind(&self) -> DeviceKind {
        match self {
            Self::Disks(_) | Self::DisksByHost(_) => DeviceKind::Disks,
            Self::Vm(_) => DeviceKind::Vm,
            Self::Loop { .. } => DeviceKind::Loop,
            Self::Directory(_) => DeviceKind::Directory,
        }
    }

    /// The disks named for a host, by its full or its short name.
    pub fn disks_of(&self, host: &str) -> Option<&[PathBuf]> {
        let by_host = match self {
            Self::Disks(paths) => return Some(paths),
            Self::DisksByHost(by_host) => by_host,
            _ => return None,
        };
        let named = |wanted: &str| by_host.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted));
        let (_, paths) = named(host).or_else(|| named(host.split_once('.')?.0))?;
        Some(paths)
    }

    /// Where hosts differ, the first one's.
    pub fn count(&self) -> usize {
        match self {
            Self::Disks(paths) => paths.len(),
            Self::DisksByHost(by_host) => by_host.first().map_or(0, |(_, paths)| paths.len()),
            Self::Vm(VirtualDisks { count, .. }) | Self::Loop { count, .. } => *count as usize,
            Self::Directory(directories) => directories.len(),
        }
    }
}

fn paths(node: &Node) -> Result<Vec<PathBuf>> {
    let path = |text: &str| {
        if text.contains([',', ' ']) && text.matches("/dev/").count() > 1 {
            Err("write several disks as a list: [/dev/disk/by-id/A, /dev/disk/by-id/B]".into())
        } else if text.starts_with('/') {
            Ok(PathBuf::from(text))
        } else {
            Err(format!("`{text}` should be a whole path; `raidsweep disks` lists them"))
        }
    };
    node.items()?.iter().map(|item| item.parse(path)).collect()
}
