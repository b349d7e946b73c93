//! The md array: on the members, or as a RAID0 over groups of them.

mod create;
mod degrade;
mod tier;

pub(super) use create::prepare;
use itertools::Itertools;
pub(super) use tier::Tier;

use crate::{
    host::BlockDevice,
    model::{Arg, ArrayState, Axis, Bitmap, Level, Size, Step, Target},
    stack::{
        Ailment, Names, Needs, Production, Roles, Spec,
        geometry::{Geometry, Stripe},
        layer::{Base, Job, Layer},
        rules::too_few,
    },
};

/// The largest data offset that mdadm picks.
pub(super) const MOST_METADATA: Size = Size::mib(130);

pub struct Array;

pub(super) fn needs(level: Level) -> Needs {
    level.driver().map(|driver| Needs::of(driver, "mdadm", "mdadm")).unwrap_or_default()
}

fn tier(base: &Base) -> Tier {
    let spec = match base.spec.groups {
        1 => base.spec.clone(),
        // Each chunk is a whole stripe of a group, so the groups' stripes follow each other.
        groups => Spec {
            level: Level::Raid0,
            members: groups,
            chunk: base.geometry.stripe.and_then(|stripe| stripe.parity_row).or(base.spec.chunk),
            layout: None,
            bitmap: None,
            bitmap_chunk: None,
            state: ArrayState::Healthy,
            ..base.spec.clone()
        },
    };
    let (array, name, below) = (Target::Array, Arg::NewArray, base.geometry.clone());
    Tier { spec, array, name, devices: vec![base.target], below }
}

impl Layer for Array {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.md_level() != Level::None
    }

    fn axes(&self, spec: &Spec) -> Vec<(Axis, bool)> {
        let level = spec.md_level();
        vec![
            (Axis::Chunk, self.is_in(spec) && (level != Level::Raid1 || spec.groups > 1)),
            (Axis::Layout, level.default_layout().is_some()),
            (Axis::Bitmap, level.is_redundant()),
            (Axis::BitmapChunk, level.is_redundant() && spec.bitmap == Some(Bitmap::Internal)),
            (Axis::StripeCacheSize, level.has_parity()),
            (Axis::GroupThreadCnt, level.has_parity()),
            (Axis::SyncSpeedMin, self.is_in(spec) && spec.state == ArrayState::Rebuilding),
        ]
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        let level = spec.md_level();
        if let Some(layout) = spec.layout.filter(|layout| !layout.suits(level)) {
            let name = level.to_string().to_uppercase();
            let reason = format!("{name} has no layout {layout}; `layout` can be keyed by level");
            Some((Axis::Layout, reason))
        } else if spec.bitmap == Some(Bitmap::Ppl) && (level != Level::Raid5 || spec.width() > 64) {
            Some((Axis::Bitmap, "ppl is for RAID5 of up to 64 members only".into()))
        } else {
            too_few(spec, spec.layout?.copies())
        }
    }

    fn needs(&self, spec: &Spec) -> Needs {
        needs(if spec.groups > 1 { Level::Raid0 } else { spec.level })
    }

    fn programs(&self, _: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        vec!["mdadm"]
    }

    fn gives(&self, _: &Base) -> Target {
        Target::Array
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let (own, below) = (tier(base).geometry(), &base.geometry);
        if base.spec.groups == 1 {
            return own;
        }
        let across = |one: Stripe| Stripe { width: one.width * base.spec.groups, ..one };
        Geometry {
            stripe: below.stripe.map(across).or(own.stripe),
            redundancy: below.redundancy,
            ..own
        }
    }

    fn build(&self, base: &Base, job: Job) -> Result<Vec<Step>, String> {
        let tier = tier(base);
        Ok([tier.create(job.token.0), prepare(&tier.spec, Target::Array)].concat())
    }

    fn condition(&self, base: &Base) -> Vec<Step> {
        tier(base).condition(Target::Array)
    }

    fn ailment(&self, base: &Base, all: &Roles<BlockDevice>, is_built: bool) -> Option<Ailment> {
        tier(base).ailment(all, is_built, true)
    }

    fn cautions(&self, base: &Base) -> Vec<String> {
        let (spec, sizes) = (base.spec, &base.geometry.sizes);
        let unequal = (sizes.iter().minmax().into_option())
            .is_some_and(|(least, most)| most.0 - least.0 > most.0 / 100);
        let cautions = [
            (
                spec.level == Level::Raid0 && unequal && base.limit().is_none(),
                "the members differ in size, so the end of a RAID0 is striped over fewer disks \
                 than its start; `member_size` keeps a trial to the part that has them all",
            ),
            (
                spec.state != ArrayState::Healthy,
                "degraded trials fail a member on purpose, and mdmonitor may mail the \
                 administrator about each one",
            ),
        ];
        cautions.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into()).collect()
    }

    fn production(&self, base: &Base, names: &Names) -> Production {
        let arrays = [Target::Groups, Target::Array].map(|role| names.devices.of(role)).concat();
        let all = arrays.join(" ");
        let mut checks = arrays.iter().map(|one| format!("check_array_name {one}")).collect_vec();
        checks.push("check_md_at_boot".into());
        let mut production = Production {
            functions: vec![include_str!("production.sh")],
            checks,
            persistence: vec![format!("add_to_mdadm_conf {all}"), "refresh_initramfs".into()],
            undo: arrays.iter().rev().map(|one| format!("stop_array {one}")).collect(),
            ..Production::default()
        };
        if base.spec.level.is_redundant() {
            production.upkeep.push(format!("look_after_arrays {all}"));
        }
        if base.spec.bitmap == Some(Bitmap::None) {
            production.warnings.push(
                "With no bitmap, every crash means a resync of the whole array. On disks over \
                 100G, measure and build it with `bitmap: internal`."
                    .into(),
            );
        }
        production
    }
}
