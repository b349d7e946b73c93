//! One logical volume, on the array or on the disks themselves.

mod cache;
mod checks;
mod create;
mod thin;

use std::{fs, path::Path};

use anyhow::Result;
pub use cache::{CACHE_CHECK, Cache};
use itertools::Itertools;
pub use thin::{THIN_CHECK, Thin};

use super::mapping;
use crate::{
    host::{BlockDevice, files::ignore_missing},
    model::{Axis, Site, Size, TierKind, Token},
    stack::{
        Arg, Class, Flaw, Job, Mismatch, Name, Names, Needs, Node, NodeId, Output, Port,
        Production, Reliance, Review, Standing, Step, Stripe, Teardown, Tool,
    },
};

pub const LVCREATE: Tool = Tool {
    program: "lvcreate",
    package: "lvm2",
    used_by: &[
        (Axis::Lvm, "linear"),
        (Axis::Lvm, "striped"),
        (Axis::Lvm, "thin"),
        (Axis::Tier, "lvmcache"),
        (Axis::Tier, "writecache"),
    ],
};
const DEFAULT_EXTENT: Size = Size::mib(4);
/// The space before the first extent, unless a wider stripe below moves that.
const METADATA: Size = Size::mib(1);

pub struct Volume {
    pub id: NodeId,
    pub on: Output,
    /// `None` for a linear volume.
    pub stripe_size: Option<Size>,
    pub read_ahead: Option<Size>,
    /// Whether the sweep has switched the drives' write cache on.
    pub needs_flushes: bool,
    pub cache: Option<Cache>,
    pub thin: Option<Thin>,
}

impl Volume {
    /// A driver that the volume needs, and that no package puts in the initramfs.
    fn early_driver(&self) -> Option<&'static str> {
        self.cache.as_ref().filter(|it| it.kind == TierKind::Writecache).map(|_| "dm-writecache")
    }

    fn port(&self) -> Port {
        Port::new(Class::Volume, self.id)
    }

    /// Its physical volumes.
    fn below(&self) -> impl Iterator<Item = Port> {
        [self.on.port].into_iter().chain(self.cache.as_ref().map(|cache| cache.on.port))
    }

    /// What each of LVM's commands is told. A trial leaves no trace in /etc/lvm.
    fn common(&self, confine: fn(Port) -> Arg) -> Vec<Arg> {
        let no_backups = Arg::test_only("--config=backup{backup=0 archive=0}");
        self.below().map(confine).chain(["--yes".into(), no_backups]).collect()
    }

    /// LVM would cut the stripe size down to the extent's, with only a notice.
    fn extent(&self) -> Size {
        let least = self.stripe_size.unwrap_or_default().max(DEFAULT_EXTENT);
        self.thin.map_or(least, |thin| thin.extent(least))
    }
}

impl Node for Volume {
    fn output(&self) -> Output {
        let (on, start, width) = (&self.on, self.on.aligned(METADATA), self.on.count());
        let least = on.used(|size| Size(size.0.saturating_sub(start))).min();
        let size = least.map(|size| Size(size.round_down(self.extent()).0 * width));
        let has_metadata = self.thin.is_some() && on.limit.is_none();
        let size =
            size.map(|size| if has_metadata { Thin::room(size, self.extent()) } else { size });
        let stripe = self.stripe_size.map(|chunk| Stripe { chunk, width, parity_row: None });
        let whole = on.joined(size, width as f64, Reliance::on_all(&*on.reliances));
        let output = Output { port: self.port(), stripe: stripe.or(on.stripe), ..whole };
        match self.cache.as_ref().filter(|cache| cache.tiering.holds_only_copy(cache.kind)) {
            Some(cache) => output.relying_on(&cache.on.as_mirror()),
            None => output,
        }
    }

    fn words(&self) -> Option<String> {
        match self.stripe_size {
            Some(_) => Some("striped LVM".into()),
            None if self.thin.is_some() => Some("thin LVM".into()),
            // The tier's own words say that there is a volume.
            None => self.cache.is_none().then(|| "linear LVM".into()),
        }
    }

    fn needs(&self) -> Needs {
        match self.cache.as_ref().map(|cache| cache.kind) {
            _ if self.thin.is_some() => Needs::of("dm-thin-pool", &[LVCREATE, THIN_CHECK]),
            Some(TierKind::Writecache) => Needs::of("dm-writecache", &[LVCREATE]),
            Some(_) => Needs::of("dm-cache", &[LVCREATE, CACHE_CHECK]),
            None => Needs::of("dm-mod", &[LVCREATE]),
        }
    }

    fn flaw(&self) -> Option<Flaw> {
        if let Some(cache) = self.thin.and(self.cache.as_ref()) {
            return Some((
                Axis::Tier,
                format!("a thin volume takes bcache, and no `{}`", cache.kind),
            ));
        }
        (self.stripe_size.is_some() && self.on.count() < 2)
            .then(|| (Axis::Lvm, "striped LVM needs `level: none` and two members or more".into()))
    }

    /// md evens its members' sectors out, and LVM does not.
    fn review(&self, review: &mut Review) {
        let coarsest = review.disks.iter().max_by_key(|disk| disk.sector);
        let each = review.disks.iter().filter(|_| self.on.count() > 1).chain(coarsest);
        let fast =
            review.fast.iter().max_by_key(|disk| disk.sector).filter(|_| self.cache.is_some());
        if self.cache.as_ref().is_some_and(|cache| cache.kind == TierKind::Writecache) {
            review.sectors.push((cache::WRITECACHE_BLOCK, "dm-writecache has blocks of".into()));
        }
        if let Some((fine, coarse)) =
            each.chain(fast).minmax_by_key(|disk| disk.sector).into_option()
            && fine.sector != coarse.sector
        {
            review.limits.push(format!(
                "LVM cannot mix sector sizes, and {} has {} while {} has {}",
                fine.path, fine.sector, coarse.path, coarse.sector
            ));
        }
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        Ok(create::steps(self, job))
    }

    fn resting(&self, rests: bool, job: Job) -> Vec<Step> {
        let lvchange = [self.common(Arg::Among), vec![create::volume_name(job)]].concat();
        self.cache.as_ref().map_or(Vec::new(), |cache| cache.resting(rests, self.port(), lvchange))
    }

    fn path(&self, _: u16, job: Job) -> Option<Name> {
        let test = format!("/dev/mapper/{}", job.token.volume_name());
        Some(Name { test, production: format!("/dev/{0}/{0}", job.site.name) })
    }

    fn recognise(&self, device: &BlockDevice, token: Option<Token>) -> Option<u16> {
        match token {
            Some(token) => device.text("dm/name")? == token.volume_name(),
            None => device.text("dm/uuid")?.starts_with("LVM-"),
        }
        .then_some(0)
    }

    fn production(&self, Site { name, .. }: &Site, _: &Names) -> Production {
        Production {
            functions: vec![include_str!("production.sh")],
            checks: vec![format!("check_volume_group {name}")],
            persistence: Vec::from_iter(
                self.early_driver().map(|it| format!("add_to_initramfs {it}")),
            ),
            undo: vec![format!("settle_udev; vgremove --force {name}")],
            ..Production::default()
        }
    }

    fn check_boot(&self, standing: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        let volumes = standing.devices.of(self.port()).iter().map(checks::activation);
        volumes.chain(self.early_driver().map(checks::in_initramfs)).collect()
    }
}

/// Among a trial's device-mapper devices, LVM's are those that raidsweep did not name itself.
fn is_trials_volume(device: &BlockDevice) -> bool {
    device.text("dm/name").is_some() && mapping::origin(device).is_none()
}

pub fn remove(teardown: &Teardown) -> Result<()> {
    // What LVM builds a volume from holds pieces of that volume's data, in any order.
    let is_whole = |one: &BlockDevice| is_trials_volume(one) && !one.is_part_of_a_volume();
    teardown.require_unused(&teardown.made(is_whole))?;
    teardown.remove_mapped(is_trials_volume)?;
    // Without udev, LVM made these links itself.
    let links = Path::new("/dev").join(teardown.token.name());
    ignore_missing(fs::remove_dir_all(&links), &links)
}
