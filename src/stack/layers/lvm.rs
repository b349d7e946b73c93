//! One logical volume, on the array or on the disks themselves.

use crate::{
    model::{Arg, Axis, Check, Level, Lvm, Phase, Redundancy, Size, Step, Target, Undo},
    stack::{
        Names, Needs, Production, Spec, filesystems,
        geometry::{Geometry, Stripe},
        layer::{Base, Job, Layer},
    },
};

const DEFAULT_EXTENT: Size = Size::mib(4);
/// Before the first extent, unless a wider stripe below moves that.
const METADATA: Size = Size::mib(1);

pub struct Volume;

fn stripe_size(spec: &Spec) -> Option<Size> {
    spec.chunk.filter(|_| spec.lvm == Lvm::Striped)
}

/// LVM would cut the stripe size down to the extent's, with only a notice.
fn extent(spec: &Spec) -> Size {
    stripe_size(spec).unwrap_or_default().max(DEFAULT_EXTENT)
}

impl Layer for Volume {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.lvm != Lvm::None
    }

    fn axes(&self, spec: &Spec) -> Vec<(Axis, bool)> {
        vec![(Axis::Chunk, spec.lvm == Lvm::Striped), (Axis::Lvm, !spec.has_own_raid())]
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        (spec.lvm == Lvm::Striped && (spec.level != Level::None || spec.members < 2))
            .then(|| (Axis::Lvm, "striped LVM needs `level: none` and two members or more".into()))
    }

    fn needs(&self, _: &Spec) -> Needs {
        Needs::of("dm-mod", "lvcreate", "lvm2")
    }

    fn programs(&self, wanted: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        let used = ["linear", "striped"].iter().any(|kind| wanted(&Axis::Lvm, kind));
        used.then_some("lvcreate").into_iter().collect()
    }

    fn gives(&self, _: &Base) -> Target {
        Target::Volume
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let (spec, below) = (base.spec, &base.geometry);
        let start = below.aligned(METADATA);
        let least = base.sizes(|size| Size(size.0.saturating_sub(start))).min();
        let size = least.map(|size| Size(size.round_down(extent(spec)).0 * u64::from(below.count)));
        let Some(chunk) = stripe_size(spec) else {
            return Geometry::of_one(size, below.stripe, below.redundancy);
        };
        let stripe = Stripe { chunk, width: spec.members, parity_row: None };
        let redundancy = Redundancy { data_members: spec.members as f64, failures_survived: 0 };
        Geometry::of_one(size, Some(stripe), redundancy)
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let spec = base.spec;
        let group = || Arg::either(job.token.name(), spec.name.to_string());
        // No trace in /etc/lvm, and no activation by udev behind our back.
        let apart = ["--setautoactivation=n", "--config=backup{backup=0 archive=0}"];
        let mut common = vec![Arg::Confine(base.target), "--yes".into()];
        common.extend(apart.map(Arg::test_only));

        let mut vgcreate = common.clone();
        let extent = extent(spec);
        if extent > DEFAULT_EXTENT {
            vgcreate.push(format!("--physicalextentsize={extent}").into());
        }
        vgcreate.extend([group(), Arg::Device(base.target)]);

        let mut args = common;
        args.extend([
            "--wipesignatures=y".into(),
            Arg::either("--name=bench", format!("--name={}", spec.name)),
        ]);
        args.push(match base.limit() {
            Some(size) => {
                format!("--size={}k", size.round_down(extent).in_kib() * spec.members).into()
            }
            None => "--extents=100%FREE".into(),
        });
        if let Some(size) = stripe_size(spec) {
            args.push(format!("--stripes={}", spec.members).into());
            args.push(format!("--stripesize={}k", size.in_kib()).into());
        }
        // At each activation LVM sets the read-ahead that it has on record, after udev's rules.
        let own = filesystems::reads_ahead_itself(spec.filesystem);
        args.extend(spec.read_ahead.filter(|_| !own).map(|size| match size.in_kib() {
            0 => "--readahead=none".into(),
            kib => format!("--readahead={kib}k").into(),
        }));
        args.push(group());
        let mut lvcreate = Step::run(Phase::Volume, "lvcreate", args);
        let striped = |size| Check::Striped { stripes: spec.members, size };
        lvcreate.checks.extend(stripe_size(spec).map(striped));
        if spec.write_cache == Some(true) {
            // The volume passes flushes on only if it found a cache when its table was loaded.
            lvcreate = lvcreate.expect(Target::Volume, "queue/write_cache", "write back");
        }
        Ok(vec![Step::run(Phase::Volume, "vgcreate", vgcreate).undo(Undo::RemoveVolume), lvcreate])
    }

    fn production(&self, base: &Base, _: &Names) -> Production {
        let name = &base.spec.name;
        Production {
            functions: vec![include_str!("lvm.sh")],
            checks: vec![format!("check_volume_group {name}")],
            undo: vec![format!("settle_udev; vgremove --force {name}")],
            ..Production::default()
        }
    }
}
