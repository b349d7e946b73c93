//! What the workloads meet: a mounted filesystem, or the raw device.

use strum::VariantNames;

use crate::{
    model::{Action, Arg, Axis, Check, Filesystem, Level, Lvm, Phase, Size, Step, Target, Undo},
    stack::{
        Needs, Spec,
        filesystems::{self, Driver},
        layer::{Base, Job, Layer},
        setting::tune,
    },
};

pub struct Top;

impl Layer for Top {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.filesystem != Filesystem::Zfs
    }

    fn axes(&self, spec: &Spec) -> Vec<(Axis, bool)> {
        let driver = filesystems::driver(spec.filesystem);
        let is_plain = matches!(spec.md_level(), Level::Raid1 | Level::None) && spec.groups == 1;
        let striped = spec.lvm == Lvm::Striped || !is_plain;
        vec![
            (Axis::Stride, striped && driver.is_some_and(|driver| driver.read_stripe.is_some())),
            (Axis::MkfsOptions, driver.is_some()),
            (Axis::MountOptions, driver.is_some()),
            (Axis::ReadAhead, self.is_in(spec)),
            (Axis::Compression, spec.filesystem == Filesystem::Btrfs),
        ]
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        let removed = filesystems::removed_option(spec).map(|reason| (Axis::MountOptions, reason));
        removed.or_else(|| Some((Axis::Compression, filesystems::mount_options(spec).err()?)))
    }

    fn needs(&self, spec: &Spec) -> Needs {
        let needs = |driver: &Driver| Needs::of(spec.filesystem, driver.program, driver.package);
        filesystems::driver(spec.filesystem).map(needs).unwrap_or_default()
    }

    fn programs(&self, wanted: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        let names = Filesystem::VARIANTS.iter().filter(|name| wanted(&Axis::Filesystem, name));
        names.filter_map(|name| Some(filesystems::driver(name.parse().ok()?)?.program)).collect()
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        if let Some(driver) = filesystems::driver(base.spec.filesystem) {
            steps.push(driver.make(base, job.token)?);
            steps.push(mount(driver, base).undo(Undo::Unmount));
        }
        // Last, since a change of queue limits lifts read-ahead to its default again.
        steps.extend(read_ahead(base));
        Ok(steps)
    }

    /// Mounting anew is thorough, and leaves the machine's cache alone.
    fn eviction(&self, base: &Base) -> Vec<Step> {
        let Some(driver) = filesystems::driver(base.spec.filesystem) else { return Vec::new() };
        let mut steps = vec![Step::new(Phase::Mount, Action::Unmount), mount(driver, base)];
        if filesystems::reads_ahead_itself(base.spec.filesystem) {
            steps.extend(read_ahead(base));
        }
        steps
    }
}

pub(super) fn mount(driver: &Driver, base: &Base) -> Step {
    let filesystem = base.spec.filesystem;
    let given = &*filesystems::mount_options(base.spec).unwrap_or_default();
    let options = match driver.quiet_option {
        Some(quiet) => Arg::either(format!("{quiet},{given}"), given),
        None => given.into(),
    };
    let is_checked = |option: &&str| {
        driver.shows(option) || !base.spec.mount_options.split(',').any(|own| own == *option)
    };
    let shown = given.split(',').filter(is_checked).map(str::to_owned).collect();
    let count = u64::from(base.geometry.count);
    let (target, at_most) = (base.target, base.limit().map(|each| Size(each.0 * count)));
    Step::new(Phase::Mount, Action::Mount { device: target, filesystem, options })
        .check(Check::Mounted { target, filesystem, options: shown, at_most })
}

fn read_ahead(base: &Base) -> Vec<Step> {
    let kib = base.spec.read_ahead.map(|size| size.in_kib().to_string());
    if filesystems::reads_ahead_itself(base.spec.filesystem) {
        tune(Target::Filesystem, [("bdi/read_ahead_kb", kib)])
    } else {
        tune(base.target, [("queue/read_ahead_kb", kib)])
    }
}
