//! bcache: one device in front of another, with its cache on the fast devices.

mod stop;

use anyhow::Result;
pub use stop::stop;

use crate::{
    host::{BlockDevice, boot},
    model::{Axis, Site, Size, TierKind, TierMode, Token},
    stack::{
        Action, Arg, Class, Devices, Failure, Job, Mismatch, Name, Names, Needs, Node, NodeId,
        Output, Port, Production, Removal, Standing, Step, Tiering, Tool,
    },
};

pub const MAKE_BCACHE: Tool =
    Tool { program: "make-bcache", package: "bcache-tools", used_by: &[(Axis::Tier, "bcache")] };
const HEADER: Size = Size::kib(8);
/// The kernel wants over 512 buckets, which are usually of 512K.
const FEWEST_BUCKETS: Size = Size::mib(256);
const MODE: &str = "bcache/cache_mode";

pub struct Bcache {
    pub id: NodeId,
    pub on: Output,
    pub cache: Output,
    pub tiering: Tiering,
    /// bcache goes past a cache that is slow to answer, as an emulated one always is.
    pub is_virtual: bool,
}

impl Bcache {
    fn port(&self) -> Port {
        Port::new(Class::Bcache, self.id)
    }

    fn mode(&self) -> TierMode {
        self.tiering.mode.unwrap_or(TierMode::Writethrough)
    }
}

impl Node for Bcache {
    fn output(&self) -> Output {
        let left = |size: &Size| Size(size.0.saturating_sub(self.on.aligned(HEADER)));
        let sizes = self.on.sizes.iter().map(left).collect();
        let output = Output { port: self.port(), sizes, ..self.on.clone() };
        match self.tiering.holds_only_copy(TierKind::Bcache) {
            true => output.relying_on(&self.cache.as_mirror()),
            false => output,
        }
    }

    fn needs(&self) -> Needs {
        Needs::of("bcache", &[MAKE_BCACHE])
    }

    fn build(&self, job: Job) -> Result<Vec<Step>, String> {
        let (backing, cache) = (self.on.port, self.cache.port);
        let mut args = vec![
            Arg::test_only(format!("--cset-uuid={}", job.token.0)),
            // With the usual 8K, no write would be in step with the stripes.
            format!("--data-offset={}", self.on.aligned(HEADER) / Size::SECTOR).into(),
        ];
        if self.tiering.cache_size(job.behind_tier) <= FEWEST_BUCKETS {
            args.push(Arg::test_only("--bucket=64k"));
        }
        args.extend((self.mode() == TierMode::Writeback).then(|| "--writeback".into()));
        args.extend(["-C".into(), Arg::Device(cache), "-B".into(), Arg::Device(backing)]);
        let mut steps = vec![
            Step::run("modprobe", ["bcache".into()]),
            Step::run("make-bcache", args).undo(Removal::StopBcache),
            Step::new(Action::Attach { backing, cache }).expect(self.port(), MODE, self.mode()),
            Step::new(Action::Wipe(self.port())),
        ];
        let thresholds = ["read", "write"].into_iter().filter(|_| self.is_virtual);
        steps.extend(thresholds.map(|way| {
            let threshold = format!("bcache/cache/congested_{way}_threshold_us");
            Step::set(self.port(), &threshold, 0).test_only()
        }));
        Ok(steps)
    }

    /// It usually waits half a minute before it writes back, and leaves a tenth of the cache dirty.
    fn resting(&self, rests: bool, _: Job) -> Vec<Step> {
        let (mode, delay, percent) =
            if rests { ("none".into(), 0, 0) } else { (self.mode().to_string(), 30, 10) };
        vec![
            Step::set(self.port(), "bcache/writeback_delay", delay),
            Step::set(self.port(), "bcache/writeback_percent", percent),
            Step::set(self.port(), MODE, mode),
        ]
    }

    fn path(&self, _: u16, _: Job) -> Option<Name> {
        Some(Name { test: "/dev/bcacheN".into(), production: "\"$(bcache_device)\"".into() })
    }

    fn recognise(&self, device: &BlockDevice, _: Option<Token>) -> Option<u16> {
        device.is_bcache().then_some(0)
    }

    fn failure(&self, all: &Devices<BlockDevice>, is_built: bool) -> Option<Failure> {
        let device = all.of(self.port()).first()?.clone();
        let has_cache = device.sysfs().join("bcache/cache").exists();
        (is_built && !has_cache).then_some(Failure { device, how: "bcache has lost its cache" })
    }

    fn production(&self, _: &Site, names: &Names) -> Production {
        let parts = [self.on.port, self.cache.port].map(|port| names.devices.of(port).join(" "));
        Production {
            functions: vec![include_str!("production.sh")],
            checks: vec!["check_bcache".into()],
            undo: vec![format!("stop_bcache {}", parts.join(" "))],
            ..Production::default()
        }
    }

    fn check_boot(&self, _: &Standing) -> Vec<Result<Vec<Mismatch>>> {
        let finding =
            "no udev rule registers its devices at boot; install the package bcache-tools";
        let missing =
            (!boot::has_packaged_rule("bcache")).then(|| Mismatch::new("bcache", finding.into()));
        vec![Ok(Vec::from_iter(missing))]
    }
}
