//! `devices: {vm: ...}`: the disks of a guest.

use std::time::Duration;

use anyhow::Result;

use super::{Fields, Node};
use crate::model::{Size, spelling};

#[derive(Debug, Clone, Copy)]
pub struct VirtualDisks {
    pub count: u64,
    pub size: Size,
    pub pace: Pace,
    /// The guest's.
    pub memory: Size,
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
        Self { count, size, pace, memory: Size::mib(512) }
    }

    pub fn bandwidth(text: &str) -> Result<Size, String> {
        size_from(Size::kib(64))(text.trim_end_matches("/s"))
    }

    pub(super) fn parse(node: &Node) -> Result<Self> {
        let fields =
            node.fields(&["count", "size", "iops", "bandwidth", "memory", "model", "rpm", "seek"])?;
        let pace = Pace::parse(&fields)?;
        let (count, size) = match pace {
            Pace::Throttled { .. } => count_and_size(&fields, Self::MOST)?,
            Pace::HardDisk(_) => (
                fields.parse("count", |text| spelling::count(text, 1..=Self::MOST))?.unwrap_or(6),
                fields.parse("size", disk_size)?.unwrap_or(Size::mib(4096)),
            ),
        };
        let plain = Self::new(count, size);
        let memory = fields.parse("memory", size_from(Size::mib(256)))?;
        Ok(Self { pace, memory: memory.unwrap_or(plain.memory), ..plain })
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

pub(super) fn disk_size(text: &str) -> Result<Size, String> {
    Ok(size_from(Size::mib(16))(text)?.round_down(Size::mib(1)))
}

pub(super) fn count_and_size(fields: &Fields, most: u64) -> Result<(u64, Size)> {
    let count = fields.require("count")?.parse(|text| spelling::count(text, 1..=most))?;
    Ok((count, fields.require("size")?.parse(disk_size)?))
}
