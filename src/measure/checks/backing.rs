//! What the measured folder or device stands on, and what about that spoils a figure.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    bench::BenchTarget,
    host::{
        BlockDevice, Traffic, md,
        mounts::{self, Mount},
        processes,
        tiers::{CacheCounters, Tiers},
        zfs::{self, Pool},
    },
    model::{Level, Role, Size},
};

pub struct Backing {
    mount: Option<Mount>,
    /// Empty for tmpfs, NFS and their kind.
    pub top: Vec<BlockDevice>,
    /// Those of the members.
    pub arrays: Vec<BlockDevice>,
    pub tiers: Tiers,
    /// The fast devices, and all that is made of them alone.
    fast: Vec<BlockDevice>,
    /// If it is ZFS.
    pub record_size: Option<Size>,
    /// Whether ext4 may still be zeroing its inode tables. One thread does that for all mounts,
    /// and ends with the last.
    pub is_initialising: bool,
}

impl Backing {
    pub fn of(target: &BenchTarget) -> Result<Self> {
        let (top, mount): (Vec<_>, _) = match target {
            BenchTarget::Folder(folder) => {
                let mount = mounts::containing(folder)?;
                (mount.iter().flat_map(Mount::backing).collect(), mount)
            }
            BenchTarget::Device { path, .. } => match mounts::at(path)? {
                Some(volume) => (volume.backing(), Some(volume)),
                None => (vec![BlockDevice::at(path)?], None),
            },
        };
        let tiers =
            Tiers::under(&top, mount.as_ref(), mount.as_ref().and_then(Mount::pool).as_ref());
        let fast = tiers.devices();
        let all = top.iter().flat_map(BlockDevice::with_lower_layers);
        let all = all.filter(|device| !fast.contains(device)).map(|device| device.whole_disk());
        let mut options = top.iter().flat_map(mounts::ext4_options);
        let is_initialising = mount.as_ref().is_some_and(|mount| mount.filesystem == "ext4")
            && options.any(|option| option.starts_with("init_itable"))
            && processes::is_running("ext4lazyinit");
        Ok(Self {
            record_size: mount.as_ref().and_then(Mount::record_size),
            arrays: all.filter(md::is_array).unique().collect(),
            top,
            tiers,
            fast,
            mount,
            is_initialising,
        })
    }

    /// Every device from the top down. Looked up each time, since a rebuild adds one.
    pub fn layers(&self) -> Vec<BlockDevice> {
        self.written_by_filesystem()
            .iter()
            .flat_map(BlockDevice::with_lower_layers)
            .unique()
            .collect()
    }

    /// The top devices, and any external journal.
    pub fn written_by_filesystem(&self) -> Vec<BlockDevice> {
        self.top.iter().chain(&self.tiers.journal).cloned().collect()
    }

    pub fn role(&self, device: &BlockDevice) -> Role {
        if self.fast.contains(device) { Role::Fast } else { Role::Member }
    }

    pub fn is_tiered(&self) -> bool {
        !self.fast.is_empty()
    }

    /// The lowest layer.
    pub fn drives(&self) -> Vec<BlockDevice> {
        self.layers().into_iter().filter(|device| device.slaves().is_empty()).collect()
    }

    pub fn drives_as(&self, role: Role) -> Vec<BlockDevice> {
        self.drives().into_iter().filter(|device| self.role(device) == role).collect()
    }

    /// The whole disks that the drives are, or are parts of.
    pub fn disks(&self) -> Vec<BlockDevice> {
        self.drives().iter().map(BlockDevice::whole_disk).unique().collect()
    }

    /// Of a block cache, or else of the L2ARC, which all pools share and which is never dirty.
    pub fn cache_counters(&self) -> Option<CacheCounters> {
        match &self.tiers.cache {
            Some(cache) => cache.counters(),
            None => Some(CacheCounters {
                held: Size(zfs::arc_counters(&["l2_asize"])?),
                ..Default::default()
            }),
        }
    }

    pub fn is_on_loops(&self) -> bool {
        self.disks().iter().any(BlockDevice::is_attached_loop)
    }

    pub fn is_degraded(&self) -> bool {
        self.arrays.iter().any(|array| md::missing_members(array) > 0)
    }

    /// As it is now.
    pub fn pool(&self) -> Option<Pool> {
        self.mount.as_ref()?.pool()
    }

    pub fn pool_name(&self) -> Option<&str> {
        self.mount.as_ref()?.pool_name()
    }

    pub fn network_traffic(&self) -> Option<Traffic> {
        self.mount.as_ref()?.network_traffic()
    }

    pub fn may_compress(&self) -> bool {
        self.mount.as_ref().is_some_and(Mount::may_compress)
    }

    /// For an array that someone else made.
    pub fn parity_stripe(&self) -> Option<Size> {
        self.arrays.iter().find_map(|array| {
            let level = array.text("md/level")?.parse::<Level>().ok()?;
            let parity = level.has_parity().then(|| level.parity_disks())?;
            let data = array.count("md/raid_disks")?.checked_sub(parity)?;
            Some(Size(array.count("md/chunk_size")? * data))
        })
    }

    /// What no counter shows of a figure that was measured here.
    pub fn notes(&self, direct_writes: bool) -> Vec<String> {
        let buffered = |disk: &BlockDevice| disk.count("loop/dio") == Some(0);
        let loops = self.disks().into_iter().filter(buffered);
        let loops = loops.map(|device| {
            format!("{device} goes through the page cache, so its reads and writes may be RAM's")
        });
        let sums = |mount: &Mount| {
            mount.filesystem == "btrfs" && !mount.options.iter().any(|one| one == "nodatasum")
        };
        let btrfs = (direct_writes && self.mount.as_ref().is_some_and(sums)).then(|| {
            "btrfs buffers direct writes to take their checksums, from Linux 6.15 on and in older \
             kernels that have that fix; they still reach the disk"
                .into()
        });
        loops.chain(btrfs).collect()
    }

    /// Like `xfs at /srv, on /dev/md0 (raid5, chunk 64K) of /dev/sda, /dev/sdb`.
    pub fn describe(&self) -> Option<String> {
        let Mount { filesystem, point, .. } = self.mount.as_ref()?;
        let devices = match &self.top[..] {
            [] => "no disk of this machine".into(),
            top => top.iter().map(describe).join(", "),
        };
        let initialising = if self.is_initialising { ", perhaps still initialising" } else { "" };
        Some(format!("{filesystem} at {}{initialising}, on {devices}", point.display()))
    }
}

fn describe(device: &BlockDevice) -> String {
    let disk = device.whole_disk();
    let chunk = disk.count("md/chunk_size").filter(|chunk| *chunk > 0);
    let traits = [
        disk.text("md/level"),
        chunk.map(|chunk| format!("chunk {}", Size(chunk))),
        (md::missing_members(&disk) > 0).then(|| "degraded".into()),
        md::is_syncing(&disk).then(|| "syncing".into()),
        disk.text("dm/name"),
        disk.text("loop/backing_file").map(|file| format!("the file {file}")),
        disk.text("device/model"),
        Some(device.size().rounded()),
    ];
    let this = format!("{device} ({})", traits.into_iter().flatten().join(", "));
    match &device.slaves()[..] {
        [] => this,
        below => format!("{this} on {}", below.iter().map(describe).join(", ")),
    }
}
