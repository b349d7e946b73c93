//! The machine that a sweep runs on, as far as planning and comparing need it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Engine, Size, words};

words! {
    "snake_case";
    DeviceKind {
        Disks,
        Vm,
        Loop,
        Directory,
    }
}

impl DeviceKind {
    pub fn is_emulated(self) -> bool {
        matches!(self, Self::Vm | Self::Loop)
    }
}

/// What a disk is there for.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It holds the data, as a member of the array or the pool.
    #[default]
    Member,
    /// It is set aside to speed the members up, and is never taken as one.
    Fast,
}

impl Role {
    /// The places of the first `count` disks that have this role. Where the inventory has too few,
    /// places past its end stand in for the rest, and no two roles share one.
    pub fn take(self, count: usize, inventory: &[Disk]) -> Vec<usize> {
        const APART: usize = 1 << 16;
        let places = (0..inventory.len()).filter(|place| inventory[*place].role == self);
        places.chain(inventory.len() + self as usize * APART..).take(count).collect()
    }

    pub fn among(self, inventory: &[Disk]) -> impl Iterator<Item = &Disk> + Clone {
        inventory.iter().filter(move |disk| disk.role == self)
    }
}

/// A scratch device, or a directory to measure in.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Disk {
    /// The most lasting path to it.
    pub path: String,
    /// What stays the same through renames and reboots.
    pub id: String,
    pub role: Role,
    /// For a directory, its free space.
    pub size: Size,
    pub model: Option<String>,
    pub firmware: Option<String>,
    pub is_partition: bool,
    /// False for md and device-mapper volumes, which have no scheduler.
    pub has_queue: bool,
    /// The sysfs file that switches the drive's write cache, if there is one.
    pub cache_attribute: Option<String>,
    pub discards: bool,
    pub rotates: bool,
    /// The least that it can read or write; 0 if that is not known.
    pub sector: Size,
    /// The least that it can write without reading first; 0 if that is not known.
    pub physical_sector: Size,
    /// Whether it is known to keep no writes in a volatile cache.
    pub writes_through: bool,
    /// For a directory: its filesystem, and the devices or the server under that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mounted_from: Option<String>,
    /// The `id` of the disk that it is a partition of.
    pub part_of: Option<String>,
    pub queue: Option<Queue>,
    /// Whether it is a guest's, made for the sweep.
    pub is_virtual: bool,
    /// What a virtual disk may stream each second.
    pub bandwidth: Option<Size>,
}

impl Disk {
    /// So many members of which only the size is known.
    pub fn alike(count: usize, size: Size) -> Vec<Self> {
        vec![Self { size, ..Self::default() }; count]
    }

    /// `None` where the sizes are not known.
    pub fn smallest(disks: &[&Self]) -> Option<Size> {
        disks.iter().map(|disk| disk.size).min().filter(|size| size.0 > 0)
    }

    /// A virtual disk does not count as an SSD, and neither does one of which nothing is known.
    pub fn is_ssd(&self) -> bool {
        !self.rotates && self.sector > Size(0) && !self.is_virtual
    }

    /// Drives that are sold as one size differ a little.
    pub fn is_as_large_as(&self, other: &Self) -> bool {
        self.size.0.abs_diff(other.size.0) <= self.size.max(other.size).0 / 100
    }

    /// What one such disk streams in a second, on average over its surface, as a guess.
    pub fn usual_bytes_per_s(&self) -> f64 {
        if self.is_ssd() { 500e6 } else { 150e6 }
    }

    /// Whether it is a directory on ZFS.
    pub fn is_zfs(&self) -> bool {
        self.mounted_from.as_ref().is_some_and(|mount| mount.starts_with("zfs "))
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    /// How many requests the driver takes at once.
    pub tags: u64,
    /// Whether other disks of the same controller draw on them.
    pub shares_tags: bool,
    /// Whether it had a scheduler other than `none` before the sweep.
    pub is_scheduled: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub host: String,
    pub kernel: String,
    pub cpu: String,
    pub cores: usize,
    pub memory: Size,
    /// What a cgroup leaves of it, page cache included, where that is less.
    pub memory_limit: Option<Size>,
    pub page_size: Size,
    pub engine: Option<Engine>,
    /// The md levels, filesystems and schedulers that the kernel has or can load.
    pub drivers: BTreeSet<String>,
    /// The installed storage programs, with their versions.
    pub tools: BTreeMap<String, String>,
    /// The members, and then the fast devices.
    pub disks: Vec<Disk>,
}

impl Machine {
    /// What a number depends on, by name, for showing and comparing.
    pub fn facts(&self) -> Vec<(String, String)> {
        let mut facts: Vec<(String, String)> = vec![
            ("host".into(), self.host.clone()),
            ("kernel".into(), self.kernel.clone()),
            ("processor".into(), format!("{} x {}", self.cores, self.cpu)),
            ("memory".into(), self.memory.rounded()),
        ];
        let limit = self.memory_limit.filter(|limit| *limit < self.memory);
        facts.extend(limit.map(|limit| ("memory limit".into(), limit.rounded())));
        facts.extend(self.engine.map(|engine| ("engine".into(), engine.to_string())));
        facts.extend(self.tools.clone());
        for (index, disk) in self.disks.iter().enumerate() {
            let mut words = vec![disk.id.clone(), disk.size.rounded()];
            words.extend(disk.model.iter().chain(&disk.mounted_from).cloned());
            words.extend(disk.firmware.iter().map(|version| format!("firmware {version}")));
            words.extend((disk.role == Role::Fast).then(|| "fast".into()));
            facts.push((format!("disk {}", index + 1), words.join(", ")));
        }
        facts
    }
}
