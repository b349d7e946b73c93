//! A ZFS pool with its one dataset: making it, emptying its cache, and breaking it on purpose.

use itertools::Itertools;

use super::filesystem::mount;
use crate::{
    host::{self, BlockDevice},
    model::{
        Action, Arg, ArrayState, Axis, Check, Filesystem, Level, Phase, Redundancy, Size, Step,
        Target, Undo, Vdev,
    },
    stack::{
        Ailment, Names, Needs, Production, Roles, Spec,
        filesystems::zfs::{self, ZFS},
        geometry::Geometry,
        layer::{Base, Job, Layer},
    },
};

/// The partition table and the ninth partition that zpool puts on a whole disk.
const PARTITIONING: Size = Size::mib(10);

pub struct Pool;

/// All of a pool's are alike.
fn vdev(spec: &Spec) -> Vdev {
    let (kind, width) = match spec.level {
        _ if !spec.has_own_raid() => (String::new(), 1),
        Level::Raid1 => ("mirror".into(), spec.width()),
        Level::Raid10 => ("mirror".into(), 2),
        level if level.has_parity() => (format!("raidz{}", level.parity_disks()), spec.width()),
        _ => (String::new(), 1),
    };
    Vdev { kind, width: width.max(1) }
}

fn zpool(phase: Phase, words: &[&str], rest: impl IntoIterator<Item = Arg>) -> Step {
    Step::run(phase, "zpool", words.iter().copied().map(Arg::from).chain(rest))
}

impl Layer for Pool {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.filesystem == Filesystem::Zfs
    }

    fn axes(&self, spec: &Spec) -> Vec<(Axis, bool)> {
        [Axis::Recordsize, Axis::Ashift, Axis::Compression]
            .map(|axis| (axis, self.is_in(spec)))
            .into()
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        let (members, paired) = (spec.members, spec.has_own_raid() && spec.level == Level::Raid10);
        if !self.is_in(spec) {
            None
        } else if paired && members % 2 == 1 {
            Some((
                Axis::Level,
                format!("striped mirrors take disks in pairs, and there are {members}"),
            ))
        } else {
            let lzo = spec.compression.filter(|compression| compression.algorithm == "lzo");
            lzo.map(|_| (Axis::Compression, "zfs has no lzo; the nearest is lz4".into()))
        }
    }

    fn needs(&self, _: &Spec) -> Needs {
        Needs::of("zfs", ZFS.program, ZFS.package)
    }

    fn smallest(&self) -> Size {
        Size::mib(64)
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let (spec, vdev) = (base.spec, vdev(base.spec));
        let table =
            if matches!(base.target, Target::Members | Target::Array) { PARTITIONING.0 } else { 0 };
        let devices = base.sizes(|size| Size(size.0.saturating_sub(table))).collect_vec();
        let size = (!devices.is_empty()).then(|| zfs::usable(spec, &vdev, &devices));
        let spare = if vdev.kind == "mirror" { vdev.width - 1 } else { spec.level.parity_disks() };
        let own = Redundancy {
            data_members: (spec.members / vdev.width * vdev.width.saturating_sub(spare)) as f64,
            failures_survived: spare,
        };
        Geometry::of_one(
            size,
            None,
            if spec.has_own_raid() { own } else { base.geometry.redundancy },
        )
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let (spec, vdev) = (base.spec, vdev(base.spec));
        // With a failed disk, the usual `wait` would hang whoever touches the pool.
        let apart = ["-o", "cachefile=none", "-o", "failmode=continue"];
        // Without -f it refuses disks of unequal size. They have been checked for all else.
        let mut args = vec!["-f".into()];
        args.extend(apart.map(Arg::test_only));
        let mounts_itself = !spec.is_trial && spec.mount_options == "defaults";
        args.extend(["-m".into(), if mounts_itself { Arg::MountPoint } else { "legacy".into() }]);
        args.extend(ZFS.arguments(base, job.token)?);
        args.push(Arg::Pool(base.target));
        let parts = base.parts();
        for devices in parts.chunks(vdev.width as usize) {
            args.extend((!vdev.kind.is_empty()).then(|| vdev.kind.as_str().into()));
            args.extend(devices.iter().copied().map(Arg::Device));
        }
        let vdevs = vec![vdev.clone(); parts.len() / vdev.width as usize];
        let mount =
            mount(&ZFS, base).check(Check::Pool { vdevs, properties: zfs::properties(spec) });
        Ok(vec![
            Step::run(Phase::Mkfs, "modprobe", ["zfs".into()]),
            zpool(Phase::Mkfs, &["create"], args).undo(Undo::DestroyPool),
            Step { test_only: mounts_itself, ..mount.undo(Undo::Unmount) },
        ])
    }

    fn condition(&self, base: &Base) -> Vec<Step> {
        let (spec, pool) = (base.spec, Arg::Pool(base.target));
        let member = base.target.part(base.geometry.count.saturating_sub(1));
        let manage = |phase, verb| zpool(phase, &[verb], [pool.clone(), Arg::InUse(member)]);
        let steps = match spec.state {
            _ if !spec.has_own_raid() => Vec::new(),
            ArrayState::Healthy => Vec::new(),
            ArrayState::Degraded => vec![manage(Phase::Degrade, "offline")],
            // A disk that is still being resilvered cannot be replaced in its turn.
            ArrayState::Rebuilding => vec![
                Step::new(Phase::Workload, Action::AwaitSync),
                zpool(Phase::Workload, &["wait", "-t", "resilver,replace"], [pool.clone()]),
                manage(Phase::Workload, "offline"),
                Step::new(Phase::Workload, Action::EraseEnds(member)),
                manage(Phase::Workload, "replace"),
            ],
        };
        steps.into_iter().map(Step::test_only).collect()
    }

    /// Nothing less empties the ARC. The import is told its devices, and looks at no others.
    fn eviction(&self, base: &Base) -> Vec<Step> {
        let pool = || Arg::Pool(base.target);
        let import = ["import", "-N", "-o", "cachefile=none"];
        vec![
            zpool(Phase::Mount, &["export"], [pool()]),
            zpool(Phase::Mount, &import, [Arg::Each("-d".into(), base.target), pool()]),
            mount(&ZFS, base),
        ]
    }

    fn caching(&self, base: &Base, is_off: bool) -> Vec<Step> {
        let words =
            if is_off { ["set", "primarycache=metadata"] } else { ["inherit", "primarycache"] };
        let args = words.map(Arg::from).into_iter().chain([Arg::Pool(base.target)]);
        let is_ours_to_set = !base.spec.mkfs_options.contains("primarycache");
        is_ours_to_set.then(|| Step::run(Phase::Workload, "zfs", args)).into_iter().collect()
    }

    fn ailment(&self, base: &Base, all: &Roles<BlockDevice>, is_built: bool) -> Option<Ailment> {
        let devices = all.of(base.target);
        let is_given = |device: &BlockDevice| {
            devices.contains(device) || devices.contains(&device.whole_disk())
        };
        let pool =
            host::zfs::pools().into_iter().find(|pool| pool.devices().iter().any(is_given))?;
        if let Some(device) = pool.erring_device() {
            return Some(Ailment { device, how: "ZFS has counted errors on it" });
        }
        let may_lack = base.spec.state != ArrayState::Healthy;
        let device = pool.absent_device().or(devices.first().cloned())?;
        (is_built && pool.is_degraded && !may_lack)
            .then_some(Ailment { device, how: "the pool has lost a member" })
    }

    fn production(&self, base: &Base, names: &Names) -> Production {
        let (pool, devices) = (&names.pool, names.devices.of(base.target).join(" "));
        let find_devices = match base.target {
            Target::Members => format!("name_disks_by_id {pool}"),
            _ => format!("import_after {devices}"),
        };
        let risks = [
            (
                "sync=disabled",
                "`sync=disabled` trades safety for speed: a crash loses synced data.",
            ),
            ("checksum=off", "`checksum=off` trades safety for speed: damage goes unnoticed."),
        ];
        let risks = risks.iter().filter(|(option, _)| base.spec.mkfs_options.contains(option));
        Production {
            functions: vec![include_str!("pool.sh")],
            checks: vec![format!("check_pool_name {pool}")],
            persistence: vec![find_devices, "import_at_boot".into()],
            undo: vec![format!("zpool destroy -f {pool}")],
            upkeep: vec![format!("look_after_pool {pool}")],
            warnings: risks.map(|(_, risk)| (*risk).into()).collect(),
            ..Production::default()
        }
    }
}
