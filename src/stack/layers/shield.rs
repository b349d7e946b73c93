//! A linear mapping under a pool. zpool would partition a disk or an array and wait for udev; on
//! a mapping it does neither, and the members keep their marks. It serves only the test.

use super::zone::{self, MARGIN};
use crate::{
    model::{Axis, Filesystem, Size, Step, Target, Tracks},
    stack::{
        Needs, Spec,
        geometry::Geometry,
        layer::{Base, Job, Layer},
    },
};

pub struct Shield;

fn is_needed(base: &Base) -> bool {
    matches!(base.target, Target::Members | Target::Array) || base.limit().is_some()
}

impl Layer for Shield {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.filesystem == Filesystem::Zfs && spec.is_trial
    }

    fn needs(&self, _: &Spec) -> Needs {
        Needs::of("dm-mod", "dmsetup", "dmsetup")
    }

    fn programs(&self, wanted: &dyn Fn(&Axis, &str) -> bool) -> Vec<&'static str> {
        wanted(&Axis::Filesystem, "zfs").then_some("dmsetup").into_iter().collect()
    }

    fn gives(&self, base: &Base) -> Target {
        if is_needed(base) { Target::Mappings(base.place) } else { base.target }
    }

    fn geometry(&self, base: &Base) -> Geometry {
        let margins = if is_needed(base) { 2 * MARGIN.0 } else { 0 };
        let sizes = base.sizes(|size| Size(size.0.saturating_sub(margins)).round_down(MARGIN));
        Geometry { sizes: sizes.collect(), limit: None, ..base.geometry.clone() }
    }

    fn build(&self, base: &Base, _: Job) -> Result<Vec<Step>, String> {
        let tracks = base.limit().map_or(Tracks::WHOLE, |size| Tracks::Outer(Some(size)));
        Ok(if is_needed(base) { zone::map(base, tracks) } else { Vec::new() })
    }
}
