//! A block device, seen through sysfs. Nothing here writes to a device's contents.

use std::{
    fs::{self, File},
    os::unix::fs::{FileTypeExt, MetadataExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use derive_more::Display;
use itertools::Itertools;
use nix::sys::stat::{major, makedev, minor};

use super::syscalls::{self, LoopBacking};
use crate::model::{Size, bad_input, spelling};

const CLASS: &str = "/sys/class/block";

/// By the kernel's name for it, which holds until the device goes away.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{}", self.node().display())]
pub struct BlockDevice(String);

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    names
}

impl BlockDevice {
    pub fn all() -> Vec<Self> {
        Self::listed_in(Path::new(CLASS))
    }

    pub fn listed_in(folder: &Path) -> Vec<Self> {
        names_in(folder).into_iter().map(Self).collect()
    }

    pub fn at(path: &Path) -> Result<Self> {
        let shown = path.display();
        let node = fs::metadata(path)
            .map_err(|error| bad_input!("{shown}: {error}; `raidsweep disks` lists the devices"))?;
        if !node.file_type().is_block_device() {
            return Err(bad_input!("{shown} is not a block device"));
        }
        Self::numbered(node.rdev()).ok_or_else(|| bad_input!("{shown}: no device is behind it"))
    }

    /// The one device that a user can mean by this path.
    pub fn meant_by(path: &Path) -> Result<Self> {
        let (device, shown) = (Self::at(path)?, path.display());
        if device.shares_link(path) {
            return Err(bad_input!(
                "several devices share the link {shown}, and it may lead to another at any time; \
                 `raidsweep disks` lists a name for each"
            ));
        }
        Ok(device)
    }

    pub fn numbered(number: u64) -> Option<Self> {
        let link = fs::read_link(format!("/sys/dev/block/{}:{}", major(number), minor(number)));
        Some(Self(link.ok()?.file_name()?.to_str()?.into()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn node(&self) -> PathBuf {
        Path::new("/dev").join(self.0.replace('!', "/"))
    }

    pub fn sysfs(&self) -> PathBuf {
        Path::new(CLASS).join(&self.0)
    }

    /// Opens the node, and makes sure that it is this device.
    pub fn open(&self, options: &fs::OpenOptions) -> Result<File> {
        let file = options.open(self.node()).with_context(|| format!("cannot open {self}"))?;
        ensure!(file.metadata()?.rdev() == self.number()?, "{self} is another device's node");
        Ok(file)
    }

    pub fn read(&self, attribute: &str) -> Result<String> {
        read_attribute(&self.sysfs().join(attribute))
    }

    /// `None` if the file is missing or empty.
    pub fn text(&self, attribute: &str) -> Option<String> {
        self.read(attribute).ok().filter(|text| !text.is_empty())
    }

    pub fn count(&self, attribute: &str) -> Option<u64> {
        self.read(attribute).ok()?.parse().ok()
    }

    pub fn number(&self) -> Result<u64> {
        let text = self.read("dev")?;
        let (major, minor) = text.split_once(':').context("a device number has no colon")?;
        Ok(makedev(major.parse()?, minor.parse()?))
    }

    pub fn size(&self) -> Size {
        Size(self.count("size").unwrap_or(0) * Size::SECTOR)
    }

    pub fn partition_number(&self) -> Option<u64> {
        self.count("partition")
    }

    /// Itself, or the disk that it is a partition of.
    pub fn whole_disk(&self) -> Self {
        let parent = self.partition_number().and_then(|_| {
            let folder = self.sysfs().canonicalize().ok()?;
            Some(Self(folder.parent()?.file_name()?.to_str()?.into()))
        });
        parent.unwrap_or_else(|| self.clone())
    }

    /// `host-managed` or `host-aware`, if it is zoned.
    pub fn zoned_model(&self) -> Option<String> {
        self.whole_disk().text("queue/zoned").filter(|model| model != "none")
    }

    pub fn partitions(&self) -> Vec<Self> {
        let mut children = Self::listed_in(&self.sysfs());
        children.retain(|child| child.0.starts_with(&self.0) && child.partition_number().is_some());
        children
    }

    pub fn holders(&self) -> Vec<Self> {
        Self::listed_in(&self.sysfs().join("holders"))
    }

    pub fn slaves(&self) -> Vec<Self> {
        Self::listed_in(&self.whole_disk().sysfs().join("slaves"))
    }

    /// Itself and everything that it is built on.
    pub fn with_lower_layers(&self) -> Vec<Self> {
        let below = self.slaves().into_iter().flat_map(|slave| slave.with_lower_layers());
        std::iter::once(self.clone()).chain(below).unique().collect()
    }

    /// Whether LVM builds a volume from it. Such a device has a suffix after its two UUIDs.
    pub fn is_part_of_a_volume(&self) -> bool {
        self.text("dm/uuid")
            .is_some_and(|uuid| uuid.starts_with("LVM-") && uuid.matches('-').count() > 1)
    }

    /// Such as `tank/volume`, if it is a ZFS volume.
    pub fn zvol_name(&self) -> Option<String> {
        let is_zvol = self.0.starts_with("zd") && self.partition_number().is_none();
        syscalls::zvol_name(&is_zvol.then(|| self.open(File::options().read(true)))?.ok()?)
    }

    pub fn is_bcache(&self) -> bool {
        self.0.starts_with("bcache")
    }

    pub fn is_attached_loop(&self) -> bool {
        self.sysfs().join("loop").exists()
    }

    pub fn loop_backing(&self) -> Result<LoopBacking> {
        Ok(syscalls::loop_backing(&self.open(File::options().read(true))?)?)
    }

    /// The hidden devices through which an NVMe namespace is reached: nvme0c1n2 leads to nvme0n2.
    pub fn paths(&self) -> Vec<Self> {
        let Some((subsystem, namespace)) =
            self.0.strip_prefix("nvme").and_then(|numbers| numbers.split_once('n'))
        else {
            return Vec::new();
        };
        let (start, end) = (format!("nvme{subsystem}c"), format!("n{namespace}"));
        let mut paths = Self::all();
        paths.retain(|path| path.0.starts_with(&start) && path.0.ends_with(&end));
        paths
    }

    /// Whether several disks ask for this link, as the namespaces of one NVMe controller do. It then
    /// leads to whichever udev saw last.
    pub fn shares_link(&self, link: &Path) -> bool {
        let Ok(name) = link.strip_prefix("/dev") else { return false };
        let name = name.to_string_lossy().replace('\\', r"\x5c").replace('/', r"\x2f");
        let askers = fs::read_dir(Path::new("/run/udev/links").join(name)).into_iter().flatten();
        let is_disk = |asker: &fs::DirEntry| asker.file_name().as_encoded_bytes().starts_with(b"b");
        // A multipath volume always wins the links of its paths.
        askers.flatten().filter(is_disk).count() > 1 && self.slaves().is_empty()
    }

    /// The drive's own word comes first: `queue/write_cache` can be set to deny a cache that is on.
    pub fn has_volatile_cache(&self) -> bool {
        let disk = self.whole_disk();
        let own = disk.cache_attribute().and_then(|attribute| disk.text(&attribute));
        own.or_else(|| disk.text("queue/write_cache"))
            .is_some_and(|mode| mode.starts_with("write back"))
    }

    /// The file that switches the drive's own cache. `queue/write_cache` only stops flushes.
    pub fn cache_attribute(&self) -> Option<String> {
        let disk = self.whole_disk().sysfs();
        let scsi = names_in(&disk.join("device/scsi_disk")).into_iter();
        let scsi = scsi.map(|address| format!("device/scsi_disk/{address}/cache_type"));
        scsi.chain(["cache_type".into()]).find(|attribute| {
            fs::metadata(disk.join(attribute)).is_ok_and(|file| !file.permissions().readonly())
        })
    }
}

pub fn read_attribute(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(spelling::printable(&String::from_utf8_lossy(&bytes)).trim().to_owned())
}
