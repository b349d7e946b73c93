//! What is mounted where, and on which devices.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use nix::sys::{stat::makedev, statvfs::statvfs};
use procfs::{
    FromBufRead,
    process::{MountInfo, MountInfos, Process},
};

use super::{BlockDevice, Traffic, files, zfs::Pool};
use crate::model::Size;

pub struct Mount {
    pub point: PathBuf,
    pub filesystem: String,
    /// What was mounted, as the kernel names it.
    pub source: String,
    /// Empty for tmpfs, NFS, ZFS and their kind.
    pub devices: Vec<BlockDevice>,
    pub options: Vec<String>,
    /// If it is ZFS.
    pub dataset: Option<String>,
}

impl Mount {
    pub fn pool(&self) -> Option<Pool> {
        Pool::named(self.pool_name()?).ok()
    }

    pub fn pool_name(&self) -> Option<&str> {
        self.dataset.as_ref()?.split(['/', '@']).next()
    }

    /// Its devices, or those of its pool.
    pub fn backing(&self) -> Vec<BlockDevice> {
        self.pool().map_or_else(|| self.devices.clone(), |pool| pool.devices())
    }

    /// What an NFS client has read from its server, and written to it.
    pub fn network_traffic(&self) -> Option<Traffic> {
        let all = self.filesystem.starts_with("nfs").then(|| Process::myself()?.mountstats())?;
        let is_it = |point: &Path| unescaped(point) == self.point;
        let bytes = all.ok()?.into_iter().rfind(|one| is_it(&one.mount_point))?.statistics?.bytes;
        Some(Traffic { read: bytes.server_read, written: bytes.server_write })
    }

    /// If it is ZFS.
    pub fn record_size(&self) -> Option<Size> {
        self.dataset.as_ref()?;
        match BlockDevice::at(&self.point) {
            Ok(volume) => volume.count("queue/physical_block_size").map(Size),
            Err(_) => Some(Size(statvfs(&self.point).ok()?.block_size().max(1))),
        }
    }

    pub fn may_compress(&self) -> bool {
        self.dataset.is_some() || self.options.iter().any(|option| option.starts_with("compress"))
    }
}

fn unescaped(point: &Path) -> PathBuf {
    let point = point.to_string_lossy();
    point.replace("\\040", " ").replace("\\011", "\t").replace("\\134", "\\").into()
}

pub fn all() -> Result<Vec<Mount>> {
    // Others' mount points need not be UTF-8.
    let table = fs::read("/proc/self/mountinfo").context("cannot list the mounts")?;
    let table = MountInfos::from_buf_read(String::from_utf8_lossy(&table).as_bytes())?;
    Ok(table.into_iter().map(Mount::from).collect())
}

/// The mount that `path` lies on.
pub fn containing(path: &Path) -> Result<Option<Mount>> {
    let path = path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
    let above = all()?.into_iter().filter(|mount| path.starts_with(&mount.point));
    Ok(above.max_by_key(|mount| mount.point.as_os_str().len()))
}

/// A path to a ZFS volume counts as a mount point too, since its dataset is reached there.
pub fn at(point: &Path) -> Result<Option<Mount>> {
    let volume = || {
        let name = BlockDevice::at(point).ok()?.zvol_name()?;
        let (point, filesystem, devices, options) = (point.into(), "zvol".into(), vec![], vec![]);
        Some(Mount {
            point,
            filesystem,
            source: name.clone(),
            devices,
            options,
            dataset: Some(name),
        })
    };
    Ok(all()?.into_iter().rfind(|mount| mount.point == point).or_else(volume))
}

pub fn swap_devices() -> Vec<BlockDevice> {
    let table = fs::read_to_string("/proc/swaps").unwrap_or_default();
    let paths = table.lines().skip(1).filter_map(|line| line.split_whitespace().next());
    paths.filter_map(|path| BlockDevice::at(Path::new(path)).ok()).collect()
}

/// The folder in sysfs of the mounted btrfs that has this device as a member.
pub fn btrfs_folder(device: &BlockDevice) -> Option<PathBuf> {
    let mut folders = files::paths_in(Path::new("/sys/fs/btrfs"));
    folders.find(|folder| folder.join("devices").join(device.name()).exists())
}

pub fn btrfs_attribute(device: &BlockDevice, attribute: &str) -> Result<PathBuf> {
    Ok(btrfs_folder(device).context("no btrfs is mounted there")?.join(attribute))
}

/// The mount table leaves out whatever ext4 takes for a default; this list has it all.
pub fn ext4_options(device: &BlockDevice) -> Vec<String> {
    let list = fs::read_to_string(format!("/proc/fs/ext4/{}/options", device.name()));
    list.unwrap_or_default().lines().map(str::to_owned).collect()
}

/// Asks the kernel to forget clean pages, dentries and inodes. Only root may.
pub fn drop_caches() -> std::io::Result<()> {
    fs::write("/proc/sys/vm/drop_caches", "3")
}

impl From<MountInfo> for Mount {
    fn from(info: MountInfo) -> Self {
        let numbered = info.majmin.split_once(':').and_then(|(major, minor)| {
            BlockDevice::numbered(makedev(major.parse().ok()?, minor.parse().ok()?))
        });
        // btrfs hides behind an anonymous number, and names only one of its members.
        let btrfs = || {
            let source = info.mount_source.as_ref().filter(|_| info.fs_type == "btrfs")?;
            let member = BlockDevice::numbered(fs::metadata(source).ok()?.rdev())?;
            Some(BlockDevice::listed_in(&btrfs_folder(&member)?.join("devices")))
        };
        let devices = numbered.map(|device| vec![device]).or_else(btrfs).unwrap_or_default();
        let options = info.mount_options.into_iter().chain(info.super_options);
        let mut options: Vec<_> = options
            .map(|(key, value)| value.map_or(key.clone(), |value| format!("{key}={value}")))
            .collect();
        options.sort();
        options.dedup();
        let (point, filesystem) = (unescaped(&info.mount_point), info.fs_type);
        let source = info.mount_source.clone().unwrap_or_default();
        let dataset = info.mount_source.filter(|_| filesystem == "zfs");
        let dataset = dataset.map(|name| name.replace("\\040", " "));
        Self { point, filesystem, source, devices, options, dataset }
    }
}
