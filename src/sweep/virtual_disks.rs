//! `devices: {vm: ...}`: the disks of a guest.

use std::time::Duration;

use anyhow::Result;

use super::{Fields, Node};
use crate::model::{Role, Size, spelling};

#[derive(Debug, Clone, Copy)]
pub struct VirtualDisks {
    pub count: u64,
    pub size: Size,
    pub pace: Pace,
    /// The guest's.
    pub memory: Size,
    pub fast: Option<(Batch, Pace)>,
}

/// So many blank devices of one size.
#[derive(Debug, Clone, Copy)]
pub struct Batch {
    pub count: u64,
    pub size: Size,
}

impl Batch {
    pub(super) fn parse(fields: &Fields, most: u64) -> Result<Self> {
        let count = fields.require("count")?.parse(|text| spelling::count(text, 1..=most))?;
        Ok(Self { count, size: fields.require("size")?.parse(disk_size)? })
    }
}

/// What limits each disk's speed.
#[derive(Debug, Clone, Copy)]
pub enum Pace {
    Throttled { iops: Option<u64>, bandwidth: Option<Size> },
    HardDisk(HardDisk),
}

#[derive(Debug, Clone, Copy)]
pub struct HardDisk {
    pub rpm: u64,
    /// The mean between random places.
    pub seek: Duration,
    /// Each second, at the outer edge.
    pub bandwidth: Size,
}

impl HardDisk {
    /// The bandwidth's default is a tenth of a real drive's, which an emulated processor can feed.
    pub fn new(rpm: Option<u64>, seek: Option<Duration>, bandwidth: Option<Size>) -> Self {
        Self {
            rpm: rpm.unwrap_or(7200),
            seek: seek.unwrap_or(Duration::from_millis(8)),
            bandwidth: bandwidth.unwrap_or(Size::mib(20)),
        }
    }

    pub fn rpm(text: &str) -> Result<u64, String> {
        spelling::count(text.trim_end_matches("rpm").trim(), 600..=100_000)
    }

    pub fn seek(text: &str) -> Result<Duration, String> {
        match spelling::duration(text)? {
            seek if seek <= Duration::from_millis(100) => Ok(seek),
            _ => Err(format!("`{text}` is too long for a seek; give 100ms or less")),
        }
    }
}

impl VirtualDisks {
    /// What fits on the guest's PCI bus.
    pub const MOST: u64 = 24;

    /// As fast as the host makes them.
    pub fn new(count: u64, size: Size) -> Self {
        let pace = Pace::Throttled { iops: None, bandwidth: None };
        Self { count, size, pace, memory: Size::mib(512), fast: None }
    }

    /// The members, and then any fast devices.
    pub fn batches(self) -> impl Iterator<Item = (Role, Batch, Pace)> {
        let members = (Role::Member, Batch { count: self.count, size: self.size }, self.pace);
        [members].into_iter().chain(self.fast.map(|(batch, pace)| (Role::Fast, batch, pace)))
    }

    /// The role, size and pace of each disk, in the order in which the guest has them.
    pub fn each(self) -> impl Iterator<Item = (Role, Size, Pace)> {
        self.batches().flat_map(|(role, Batch { count, size }, pace)| {
            std::iter::repeat_n((role, size, pace), count as usize)
        })
    }

    pub fn bandwidth(text: &str) -> Result<Size, String> {
        size_from(Size::kib(64))(text.trim_end_matches("/s"))
    }

    pub(super) fn parse(node: &Node) -> Result<Self> {
        let fields = node.fields(&[
            "count",
            "size",
            "iops",
            "bandwidth",
            "memory",
            "model",
            "rpm",
            "seek",
            "fast",
        ])?;
        let pace = Pace::parse(&fields)?;
        let Batch { count, size } = match pace {
            Pace::Throttled { .. } => Batch::parse(&fields, Self::MOST)?,
            Pace::HardDisk(_) => Batch {
                count: fields
                    .parse("count", |text| spelling::count(text, 1..=Self::MOST))?
                    .unwrap_or(6),
                size: fields.parse("size", disk_size)?.unwrap_or(Size::mib(4096)),
            },
        };
        let fast = fields.read("fast", |node| {
            let fields = node.fields(&["count", "size", "iops", "bandwidth"])?;
            match Batch::parse(&fields, Self::MOST)? {
                fast if count + fast.count <= Self::MOST => Ok((fast, Pace::parse(&fields)?)),
                _ => Err(node.error(format!("a guest has {} disks at most in all", Self::MOST))),
            }
        })?;
        let plain = Self::new(count, size);
        let memory = fields.parse("memory", size_from(Size::mib(256)))?;
        Ok(Self { pace, fast, memory: memory.unwrap_or(plain.memory), ..plain })
    }
}

impl Pace {
    fn parse(fields: &Fields) -> Result<Self> {
        let refuse = |key, why: &str| fields.parse(key, |_| Err::<(), String>(why.into()));
        let bandwidth = fields.parse("bandwidth", VirtualDisks::bandwidth)?;
        if fields.parse("model", |text| spelling::word(text, &["hdd"]).map(drop))?.is_none() {
            for key in ["rpm", "seek"] {
                refuse(key, "only a hard disk has this; add `model: hdd`")?;
            }
            let iops = fields.parse("iops", |text| spelling::count(text, 1..=10_000_000))?;
            return Ok(Self::Throttled { iops, bandwidth });
        }
        refuse("iops", "a hard disk's requests are paced by `rpm` and `seek`; remove this")?;
        let (rpm, seek) =
            (fields.parse("rpm", HardDisk::rpm)?, fields.parse("seek", HardDisk::seek)?);
        Ok(Self::HardDisk(HardDisk::new(rpm, seek, bandwidth)))
    }
}

pub(super) fn size_from(least: Size) -> impl Fn(&str) -> Result<Size, String> {
    move |text| match text.parse()? {
        size if size >= least => Ok(size),
        _ => Err(format!("`{text}` is too little; give {least} or more")),
    }
}

fn disk_size(text: &str) -> Result<Size, String> {
    Ok(size_from(Size::mib(16))(text)?.round_down(Size::mib(1)))
}
