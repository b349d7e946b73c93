//! The `devices:` section.

use std::path::PathBuf;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Batch, Node, VirtualDisks};
use crate::model::{Axis, DeviceKind, Role};

const MOST_LOOPS: u64 = 64;

#[derive(Debug, Clone)]
pub enum Devices {
    Disks { members: Paths, fast: Paths },
    Vm(VirtualDisks),
    Loop { members: Batch, fast: Option<Batch> },
    Directory(Vec<String>),
}

#[derive(Debug, Clone)]
pub enum Paths {
    Same(Vec<PathBuf>),
    ByHost(IndexMap<String, Vec<PathBuf>>),
}

impl Devices {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        let fields = node.fields(&["disks", "fast", "vm", "loop", "directory"])?;
        let fast = fields.get("fast");
        match (fields.only_but("fast")?, fast) {
            (("disks", disks), _) => Ok(Self::Disks {
                members: Paths::parse(disks)?,
                fast: fast.map_or(Ok(Paths::Same(Vec::new())), Paths::parse)?,
            }),
            (_, Some(fast)) => Err(fast.error(
                "this goes with `disks:`; `vm:` and `loop:` take a `fast: {count: 1, size: 1G}` of \
                 their own",
            )),
            (("vm", vm), _) => VirtualDisks::parse(vm).map(Self::Vm),
            (("loop", node), _) => {
                let fields = node.fields(&["count", "size", "fast"])?;
                let fast =
                    |node: &Node| Batch::parse(&node.fields(&["count", "size"])?, MOST_LOOPS);
                let members = Batch::parse(&fields, MOST_LOOPS)?;
                Ok(Self::Loop { members, fast: fields.read("fast", fast)? })
            }
            ((_, directories), _) => {
                let directory = |item: &Node| item.parse(|text| Axis::Directory.parse(text));
                let listed: Vec<String> =
                    directories.items()?.iter().map(directory).try_collect()?;
                Ok(Self::Directory(listed.into_iter().unique().collect()))
            }
        }
    }

    pub fn kind(&self) -> DeviceKind {
        match self {
            Self::Disks { .. } => DeviceKind::Disks,
            Self::Vm(_) => DeviceKind::Vm,
            Self::Loop { .. } => DeviceKind::Loop,
            Self::Directory(_) => DeviceKind::Directory,
        }
    }

    /// The disks named for a host in one role.
    pub fn disks_of(&self, host: &str, role: Role) -> Option<&[PathBuf]> {
        let Self::Disks { members, fast } = self else { return None };
        if role == Role::Fast { fast.of(host) } else { members.of(host) }
    }

    /// Where hosts differ, the first one's.
    pub fn count(&self, role: Role) -> usize {
        let count = |batch: &Batch| batch.count as usize;
        match (self, role) {
            (Self::Disks { members: paths, .. }, Role::Member)
            | (Self::Disks { fast: paths, .. }, Role::Fast) => paths.count(),
            (Self::Vm(shape), _) => {
                shape.batches().filter(|one| one.0 == role).map(|one| count(&one.1)).sum()
            }
            (Self::Loop { members, .. }, Role::Member) => count(members),
            (Self::Loop { fast, .. }, Role::Fast) => fast.as_ref().map_or(0, count),
            (Self::Directory(directories), Role::Member) => directories.len(),
            (Self::Directory(_), Role::Fast) => 0,
        }
    }
}

impl Paths {
    fn parse(node: &Node) -> Result<Self> {
        if !node.is_map() {
            return paths(node).map(Self::Same);
        }
        let of_host = |(host, list): (&str, Node)| Ok((host.to_owned(), paths(&list)?));
        node.entries()?.into_iter().map(of_host).try_collect().map(Self::ByHost)
    }

    /// A host goes by its full or its short name.
    fn of(&self, host: &str) -> Option<&[PathBuf]> {
        let by_host = match self {
            Self::Same(paths) => return Some(paths),
            Self::ByHost(by_host) => by_host,
        };
        let named = |wanted: &str| by_host.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted));
        let (_, paths) = named(host).or_else(|| named(host.split_once('.')?.0))?;
        Some(paths)
    }

    fn count(&self) -> usize {
        match self {
            Self::Same(paths) => paths.len(),
            Self::ByHost(by_host) => by_host.first().map_or(0, |(_, paths)| paths.len()),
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
