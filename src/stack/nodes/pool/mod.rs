//! A ZFS pool with its one dataset or volume: making it, and emptying its cache.

mod boot;
mod fast;
mod properties;
mod repair;
mod space;
mod zvol;

use std::{fs, path::Path};

use anyhow::Result;
pub use fast::FastVdev;
use itertools::Itertools;
pub use properties::{Properties, changed_properties};
pub use zvol::Zvol;

use super::mount::{self, fstab};
use crate::{
    host::{
        BlockDevice,
        zfs::{self, Vdev, VdevKind},
    },
    model::{ArrayState, Axis, Filesystem, Level, Site, Size, TierKind, Token, refuse},
    scratch::Thing,
    stack::{
        Arg, Class, Devices, Draid, Failure, Flaw, Job, Mismatch, Name, Names, Needs, Node,
        OnFailure, Output, Port, Production, Raid, Reliance, Removal, Repair, Review, Standing,
        Step, Teardown,
        filesystems::{Options, zfs::ZFS},
    },
};

/// The partition table and the ninth partition that zpool puts on a whole disk.
const PARTITIONING: Size = Size::mib(10);
const SMALLEST: Size = Size::mib(64);

pub struct Pool {
    pub on: Output,
    pub raid: Raid,
    pub state: ArrayState,
    pub properties: Properties,
    pub options: Options,
    pub fast: Vec<FastVdev>,
    pub zvol: Option<Zvol>,
}

fn zpool(words: &[&str], rest: impl IntoIterator<Item = Arg>) -> Step {
    Step::run("zpool", words.iter().copied().map(Arg::from).chain(rest))
}

impl Pool {
    /// All the vdevs of a pool are alike.
    fn vdev(&self) -> Vdev {
        let (kind, width) = match self.raid.level {
            _ if self.raid.by.is_none() => (VdevKind::Disk, 1),
            Level::Raid1 => (VdevKind::Mirror, self.raid.width()),
            Level::Raid10 => (VdevKind::Mirror, 2),
            level if let Some(Draid { data_disks: data, spares }) = self.raid.draid => {
                let (parity, children) = (level.parity_disks(), self.raid.width());
                (VdevKind::Draid { parity, data, children, spares }, children)
            }
            level if level.has_parity() => {
                (VdevKind::Raidz(level.parity_disks()), self.raid.width())
            }
            _ => (VdevKind::Disk, 1),
        };
        Vdev { kind, width: width.max(1) }
    }

    fn name(&self) -> Arg {
        Arg::Pool(self.on.port)
    }

    /// The step that lets the workloads at the dataset or the volume.
    fn open(&self) -> Step {
        let fast = self.fast_ports().collect();
        let mount = || mount::step(&ZFS, &self.options, &self.on, fast, vec![self.name()]);
        self.zvol.map_or_else(mount, Zvol::link)
    }

    /// The size of the blocks that the data is kept in.
    fn block(&self) -> Size {
        self.zvol.map_or(self.properties.record(), |zvol| zvol.block)
    }

    fn fast_ports(&self) -> impl Iterator<Item = Port> {
        self.fast.iter().map(|vdev| vdev.on.port)
    }

    fn fast_vdev(&self, kind: TierKind) -> Option<&FastVdev> {
        self.fast.iter().find(|vdev| vdev.kind == kind)
    }

    /// Sets one of the dataset's caches, or with `None` puts it back. The user's own setting stays.
    fn set_cache(&self, property: &str, value: Option<&str>) -> Vec<Step> {
        let words = value.map_or(["inherit".into(), property.to_owned()], |value| {
            ["set".into(), format!("{property}={value}")]
        });
        let step = Step::run("zfs", words.map(Arg::from).into_iter().chain([self.name()]));
        Vec::from_iter((!self.options.mkfs.contains(property)).then_some(step))
    }

    /// In production ZFS mounts the dataset itself, unless that would leave out mount options.
    fn mounts_itself(&self) -> bool {
        self.options.mount == "defaults"
    }
}

impl Node for Pool {
    fn output(&self) -> Output {
        let (on, vdev) = (&self.on, self.vdev());
        let is_partitioned = matches!(on.port.class, Class::Disk | Class::Array);
        let table = if is_partitioned { PARTITIONING.0 } else { 0 };
        let devices = on.used(|size| Size(size.0.saturating_sub(table))).collect_vec();
        let size = (!devices.is_empty())
            .then(|| space::usable(self.properties, self.block(), &vdev, &devices));
        let may_lose = match vdev.kind {
            VdevKind::Mirror => vdev.width - 1,
            VdevKind::Raidz(parity) | VdevKind::Draid { parity, .. } => parity,
            _ => 0,
        };
        // dRAID's stripes lie on every choice of its disks, so any one more than its parity is fatal.
        let (stripe, spares) =
            self.raid.draid.map_or((vdev.width, 0), |it| (it.data_disks + may_lose, it.spares));
        let data_disks = stripe.saturating_sub(may_lose);
        let vdevs = on.reliances.chunks(vdev.width as usize).map(|members| {
            let reliance = Reliance::on_all_but(may_lose, members);
            if self.raid.draid.is_some() { reliance.reading(data_disks as usize) } else { reliance }
        });
        let mut vdevs = vdevs.collect_vec();
        vdevs.extend(self.fast_vdev(TierKind::Special).map(|special| special.on.as_mirror()));
        let data = on.count() / vdev.width * vdev.width.saturating_sub(spares) * data_disks;
        let port = self.zvol.map_or(on.port, Zvol::port);
        Output {
            port,
            stripe: None,
            ..on.joined(size, data as f64 / stripe as f64, Reliance::on_all(&vdevs))
        }
    }

    fn words(&self) -> Option<String> {
        let zvol = self.zvol.map(|zvol| format!("zvol with volblocksize {}", zvol.block));
        zvol.or_else(|| Some(mount::words(&self.options)))
    }

    fn needs(&self) -> Needs {
        Needs { space: SMALLEST, ..ZFS.needs(Filesystem::Zfs) }
    }

    fn flaw(&self) -> Option<Flaw> {
        let Raid { members, level, by, .. } = self.raid;
        if by.is_some() && level == Level::Raid10 && members % 2 == 1 {
            let reason = format!("striped mirrors take disks in pairs, and there are {members}");
            return Some((Axis::Level, reason));
        }
        if self.properties.small_blocks >= Some(self.properties.record()) {
            let reason = "from the record size on, all data would go to the special vdev; lower it";
            return Some((Axis::SpecialSmallBlocks, reason.into()));
        }
        let lzo = self.properties.compression.filter(|compression| compression.algorithm == "lzo");
        lzo.map(|_| (Axis::Compression, "zfs has no lzo; the nearest is lz4".into()))
    }

    fn review(&self, review: &mut Review) {
        review.require_size(&self.on, SMALLEST);
        let is_older = |version: &String| {
            ["0.", "2.0.", "2.1.", "2.2."].iter().any(|old| version.starts_with(old))
        };
        if !review.machine.tools.get("zpool").is_some_and(is_older) {
            let cause = "from 2.3 on, OpenZFS takes only whole pages of";
            review.sectors.insert(0, (review.machine.page_size, cause.into()));
        }
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        // Without -f it refuses disks of unequal size. They have been checked for all else.
        let mut args = vec!["-f".into()];
        // With a failed disk, the usual `wait` would hang whoever touches the pool.
        args.extend(["-o", "cachefile=none", "-o", "failmode=continue"].map(Arg::test_only));
        let point = if self.mounts_itself() { job.site.mount.to_string() } else { "legacy".into() };
        let point = if self.zvol.is_some() { "none".into() } else { Arg::either("legacy", point) };
        args.extend(["-m".into(), point]);
        args.extend(self.properties.arguments(&self.options)?);
        args.push(self.name());
        let (vdev, parts) = (self.vdev(), self.on.parts());
        for devices in parts.chunks(vdev.width as usize) {
            args.extend((vdev.kind != VdevKind::Disk).then(|| vdev.kind.to_string().into()));
            args.extend(devices.iter().copied().map(Arg::Device));
        }
        args.extend(self.fast.iter().flat_map(FastVdev::arguments));
        let mut vdevs = vec![vdev.clone(); parts.len() / vdev.width as usize];
        vdevs.extend(self.fast.iter().flat_map(FastVdev::vdevs));
        let mut properties = self.properties.listed();
        properties.extend(self.zvol.map(|zvol| ("volblocksize".into(), zvol.block.0.to_string())));
        let open = self.open().check(properties::IsPool { vdevs, properties });
        let mut steps = vec![Step::run("modprobe", ["zfs".into()])];
        steps.extend(self.fast.iter().filter_map(FastVdev::before));
        steps.push(zpool(&["create"], args).undo(Removal::DestroyPool));
        steps.extend(self.fast.iter().filter_map(|vdev| vdev.after(self.name())));
        match self.zvol {
            Some(zvol) => {
                let fit = space::fit(self.properties, zvol.block, &vdev);
                steps.extend(zvol.create(self.on.port, fit, job).into_iter().chain([open]));
            }
            None => {
                steps.push(Step { test_only: self.mounts_itself(), ..open.undo(Removal::Unmount) })
            }
        }
        Ok(steps)
    }

    fn condition(&self, _: Job) -> Vec<Step> {
        self.steps_to_its_state()
    }

    fn repair(&self) -> Option<Repair> {
        Some(self.procedures())
    }

    /// Nothing less empties the ARC. The import is told its devices, and looks at no others.
    fn eviction(&self) -> Vec<Step> {
        let import = ["import", "-N", "-o", "cachefile=none"];
        let ports = [self.on.port].into_iter().chain(self.fast_ports());
        vec![
            // udev probes a volume whenever it has been written.
            zpool(&["export"], [self.name()]).on_failure(OnFailure::Retry),
            zpool(&import, ports.map(|port| Arg::Each("-d".into(), port)).chain([self.name()])),
            self.open(),
        ]
    }

    fn caching(&self, is_off: bool) -> Vec<Step> {
        self.set_cache("primarycache", is_off.then_some("metadata"))
    }

    fn resting(&self, rests: bool, _: Job) -> Vec<Step> {
        let steps = |_| self.set_cache("secondarycache", rests.then_some("none"));
        self.fast_vdev(TierKind::L2arc).map(steps).unwrap_or_default()
    }

    fn path(&self, _: u16, job: Job) -> Option<Name> {
        self.zvol.map(|_| Zvol::path(job))
    }

    fn recognise(&self, device: &BlockDevice, _: Option<Token>) -> Option<u16> {
        self.zvol.and_then(|_| device.zvol_name()).map(|_| 0)
    }

    fn failure(&self, all: &Devices<BlockDevice>, is_built: bool) -> Option<Failure> {
        let devices = all.of(self.on.port);
        let is_given = |device: &BlockDevice| {
            devices.contains(device) || devices.contains(&device.whole_disk())
        };
        let pool = zfs::pools().into_iter().find(|pool| pool.devices().iter().any(is_given))?;
        if let Some(device) = pool.erring_device() {
            return Some(Failure { device, how: "ZFS has counted errors on it" });
        }
        let may_lack = self.state != ArrayState::Healthy;
        let device = pool.absent_device().or(devices.first().cloned())?;
        (is_built && pool.is_degraded && !may_lack)
            .then_some(Failure { device, how: "the pool has lost a member" })
    }

    fn production(&self, _: &Site, names: &Names) -> Production {
        let (pool, devices) = (&names.pool, names.devices.of(self.on.port).join(" "));
        let find_devices = match self.on.port.class {
            Class::Disk => format!("name_disks_by_id {pool}"),
            _ => format!("import_after {devices}"),
        };
        let volume = self.zvol.map(|zvol| names.devices.of(zvol.port()).join(""));
        let risks = [
            (
                "sync=disabled",
                "`sync=disabled` trades safety for speed: a crash loses synced data.",
            ),
            ("checksum=off", "`checksum=off` trades safety for speed: damage goes unnoticed."),
        ];
        let risks = risks.iter().filter(|(option, _)| self.options.mkfs.contains(option));
        Production {
            functions: vec![include_str!("production.sh")],
            checks: vec![format!("check_pool_name {pool}")],
            fstab: fstab::entry(&self.options, pool, &names.mount_point, None)
                .filter(|_| !self.mounts_itself() && self.zvol.is_none()),
            persistence: [find_devices, "import_at_boot".into()]
                .into_iter()
                .chain(volume.map(|path| format!("await_volume {path}")))
                .collect(),
            undo: vec![format!("zpool destroy -f {pool}")],
            upkeep: vec![format!("look_after_pool {pool}")],
            warnings: risks.map(|(_, risk)| (*risk).into()).collect(),
            ..Production::default()
        }
    }

    fn check_boot(&self, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        boot::check(&self.options, standing)
    }
}

/// The pool's name bears the token. Someone may still have added a disk to it, or mounted it.
pub fn destroy(teardown: &Teardown) -> Result<()> {
    let (name, link) = (teardown.token.name(), teardown.token.mount_point());
    teardown.require_unused(&teardown.made(|device| device.zvol_name().is_some()))?;
    if Path::new(&link).is_symlink() {
        fs::remove_file(link)?;
    }
    teardown.patience.retry(|| {
        if !zfs::is_imported(&name) {
            return Ok(());
        }
        let (pool, ownership) = (zfs::Pool::named(&name)?, teardown.ownership);
        let is_ours = |device| ownership.prove(Thing::Assembly(device)).is_ok();
        if pool.has_files() || !pool.devices().iter().all(is_ours) {
            return Err(refuse!(
                "the pool {name} was left as it is: it has a device that the trial did not \
                     give it. If it is not needed, run `zpool destroy {name}` and then `raidsweep \
                     clean`"
            ));
        }
        teardown.run("zpool", &["destroy", &name])
    })
}
