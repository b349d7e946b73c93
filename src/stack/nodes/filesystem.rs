//! What the workloads meet: a mounted filesystem, or the raw device.

use anyhow::{Context, Result};

use super::mount::{self, fstab};
use crate::{
    host::{mounts, tiers::Tiers},
    model::{Axis, Filesystem, Level, Site, Size},
    scratch,
    stack::{
        Action, Arg, Check, Flaw, Job, Mismatch, Names, Needs, Node, Output, Port, Production,
        ReadBack, Removal, Review, SlowStep, Standing, Step,
        filesystems::{Driver, ExternalJournal, Mkfs, Options, Request, Stripe},
        tune,
    },
};

const INODE_BYTES: u64 = 256;

#[derive(Clone)]
pub struct Mounted {
    pub on: Output,
    pub options: Options,
    /// The level, where the filesystem itself provides it.
    pub own_raid: Option<Level>,
    /// Its own RAID lacks the last member while the workloads run.
    pub is_degraded: bool,
    /// The device of its journal, if that is external.
    pub journal: Option<Output>,
}

impl Mounted {
    /// The device of its external journal, and how it keeps one.
    fn journal(&self) -> Option<(Port, &'static ExternalJournal)> {
        Some((self.journal.as_ref()?.port, self.options.driver?.external_journal.as_ref()?))
    }

    fn mkfs(&self, driver: &'static Driver, job: Job) -> Result<Vec<Step>, String> {
        let stride = self.options.stride.zip(self.on.stripe);
        let Mkfs { args, stripe } = (driver.mkfs)(Request {
            own_raid: self.own_raid,
            token: job.token,
            device: Arg::Device(self.on.port),
            stride: stride.map(|(stride, stripe)| (stride, stripe.chunk, stripe.width)),
            settings: self.options.settings()?,
            limit: self.on.limit,
        })?;
        let journal = self.journal().map(|(device, journal)| (journal.make)(device, job.token));
        let (first, of_journal) = journal.unwrap_or_default();
        let mut mkfs = Step::run(driver.program, of_journal.into_iter().chain(args));
        if let Some(read) = driver.read_stripe {
            let (on, filesystem) = (self.on.port, self.options.kind);
            mkfs = mkfs.check(HasStripe { on, filesystem, read, expected: stripe });
        }
        Ok(first.into_iter().chain([mkfs]).collect())
    }

    fn mount(&self, driver: &Driver) -> Step {
        // Several devices are all named, so that nothing has to scan for them.
        let others = (self.on.count() > 1).then(|| Arg::Each("-odevice=".into(), self.on.port));
        let journal =
            self.journal().map(|(device, it)| Arg::Each(format!("-o{}", it.mount_option), device));
        let source = others.into_iter().chain(journal).chain([Arg::Device(self.on.part(0))]);
        let step = mount::step(driver, &self.options, &self.on, Vec::new(), source.collect());
        if self.journal.is_some() { step.check(HasExternalJournal) } else { step }
    }

    /// `is_degraded` mounts it without its last device.
    pub fn mount_again(&self, is_degraded: bool) -> Vec<Step> {
        let Some(driver) = self.options.driver else { return Vec::new() };
        let mut steps = vec![if is_degraded { self.mount_degraded() } else { self.mount(driver) }];
        if self.options.reads_ahead_itself() {
            steps.extend(self.read_ahead());
        }
        steps
    }

    fn mount_degraded(&self) -> Step {
        let present =
            (0..self.on.count() - 1).map(|part| Arg::Each("-odevice=".into(), self.on.part(part)));
        let source = present.chain([Arg::Device(self.on.part(0))]).collect();
        let options = format!("{},degraded", self.options.all_mount_options().unwrap_or_default());
        Step::new(Action::Mount { source, filesystem: self.options.kind, options: options.into() })
            .expect(Port::MOUNTED, &format!("devinfo/{}/missing", self.on.count()), 1)
    }

    fn read_ahead(&self) -> Vec<Step> {
        let kib = self.options.read_ahead.map(|size| size.in_kib().to_string());
        if self.options.reads_ahead_itself() {
            tune(Port::MOUNTED, [("bdi/read_ahead_kb", kib)])
        } else {
            tune(self.on.port, [("queue/read_ahead_kb", kib)])
        }
    }
}

impl Node for Mounted {
    fn output(&self) -> Output {
        self.journal
            .as_ref()
            .map_or(self.on.clone(), |journal| self.on.relying_on(&journal.as_mirror()))
    }

    fn words(&self) -> Option<String> {
        Some(mount::words(&self.options))
    }

    fn needs(&self) -> Needs {
        self.options.driver.map(|driver| driver.needs(self.options.kind)).unwrap_or_default()
    }

    fn flaw(&self) -> Option<Flaw> {
        let (kind, removed) = (self.options.kind, self.options.driver?.removed_options);
        let has_modes = matches!(kind, Filesystem::Ext3 | Filesystem::Ext4 | Filesystem::Reiserfs);
        let mode = self.options.given_mount_options().find(|one| one.starts_with("data="));
        if let Some(mode) = mode.filter(|_| !has_modes) {
            let keyed = "`mount_options` can be keyed by filesystem";
            let reason = format!("`{mode}` is for ext3, ext4 and reiserfs, not {kind}; {keyed}");
            return Some((Axis::MountOptions, reason));
        }
        let mut keys = self.options.given_mount_options().filter_map(|one| one.split('=').next());
        match keys.find_map(|key| removed.iter().find(|(name, _)| *name == key)) {
            Some((option, version)) => Some((
                Axis::MountOptions,
                format!("{kind} lost the mount option `{option}` in Linux {version}"),
            )),
            None => Some((Axis::Compression, self.options.all_mount_options().err()?)),
        }
    }

    fn review(&self, review: &mut Review) {
        let ignored = self.options.driver.map_or(&[][..], |driver| driver.ignored_options);
        for option in self.options.given_mount_options().filter(|one| ignored.contains(one)) {
            let kind = self.options.kind;
            review.notes.push(format!("{kind} ignores `{option}`, so sweeping it measures noise"));
        }
    }

    /// Scattered in pieces of 2M, ext's inode tables go at about one disk's pace.
    fn slow_step(&self, _: Size, pace: f64) -> Option<SlowStep> {
        let writes_tables = matches!(self.options.kind, Filesystem::Ext2 | Filesystem::Ext3)
            || self.options.mkfs.contains("lazy_itable_init=0");
        let tables = inode_tables(self.on.sizes.first().copied().unwrap_or_default());
        writes_tables.then_some(SlowStep {
            name: "mkfs, which writes ext's inode tables,",
            seconds: tables / pace,
            written: tables / self.on.data_members.max(1.0),
        })
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        if let Some(driver) = self.options.driver {
            steps.extend(self.mkfs(driver, job)?);
            steps.push(self.mount(driver).undo(Removal::Unmount));
        }
        // This comes last, since a change of queue limits lifts read-ahead to its default again.
        steps.extend(self.read_ahead());
        Ok(steps)
    }

    /// Mounting anew is thorough, and leaves the machine's cache alone.
    fn eviction(&self) -> Vec<Step> {
        let unmount = self.options.driver.map(|_| Step::new(Action::Unmount));
        unmount.into_iter().chain(self.mount_again(self.is_degraded)).collect()
    }

    fn production(&self, _: &Site, names: &Names) -> Production {
        let source = self.options.driver.and(names.devices.of(self.on.port).first());
        let journal = self
            .journal()
            .map(|(device, journal)| (journal.mount_option, names.devices.of(device).join("")));
        let fstab =
            source.and_then(|one| fstab::entry(&self.options, one, &names.mount_point, journal));
        Production { fstab, ..Production::default() }
    }

    fn check_boot(&self, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        vec![fstab::check(&self.options, standing, self.journal().map(|(_, it)| it.mount_option))]
    }
}

/// What mke2fs writes where it cannot leave that to the kernel. It gives a larger filesystem
/// fewer inodes for its size.
fn inode_tables(capacity: Size) -> f64 {
    let bytes_per_inode = match capacity.0 >> 40 {
        ..4 => Size::kib(16),
        4..16 => Size::kib(32),
        _ => Size::kib(64),
    };
    (capacity.0 / bytes_per_inode.0 * INODE_BYTES) as f64
}

struct HasExternalJournal;

impl Check for HasExternalJournal {
    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let mount = mounts::at(read_back.mount_point)?;
        let is_internal = Tiers::under(&[], mount.as_ref(), None).journal.is_none();
        let finding =
            || Mismatch::new("the tier", "the journal is not on a device of its own".into());
        Ok(Vec::from_iter(is_internal.then(finding)))
    }
}

/// The superblock has this stripe unit and width. With no expectation, they are only recorded.
struct HasStripe {
    on: Port,
    filesystem: Filesystem,
    read: fn(&[u8]) -> Option<Stripe>,
    expected: Option<Stripe>,
}

impl Check for HasStripe {
    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let Self { on, filesystem, read, expected } = *self;
        let device = read_back.devices.first(read_back.filesystem_on(on))?;
        let (unit, width) = read(&scratch::start_of(device, Size::kib(4))?)
            .with_context(|| format!("{device} has no superblock of {filesystem}"))?;
        read_back.effective.insert("stripe_unit".into(), unit.to_string());
        read_back.effective.insert("stripe_width".into(), width.to_string());
        let mismatch = expected.filter(|wanted| *wanted != (unit, width)).map(|wanted| {
            let found = format!("unit {unit} and width {width}");
            let finding = format!("{filesystem} has {found}, not {} and {}", wanted.0, wanted.1);
            Mismatch::new("the stripe", finding)
        });
        Ok(mismatch.into_iter().collect())
    }
}
