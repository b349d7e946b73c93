//! Takes flushes past the many pieces of `zone: all`. It serves only the test.
//!
//! Before Linux 6.11, device-mapper sends a flush to the disk once for each piece of a mapping.

use crate::{
    model::{Action, Method, Phase, Step, Target, Undo, Zone},
    stack::{
        Needs, Spec,
        layer::{Base, Job, Layer},
    },
};

pub struct Bypass;

impl Layer for Bypass {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.zone == Zone::All && spec.method == Method::Current
    }

    fn needs(&self, _: &Spec) -> Needs {
        Needs::of("dm-delay", "dmsetup", "dmsetup")
    }

    fn gives(&self, base: &Base) -> Target {
        Target::Mappings(base.place)
    }

    fn build(&self, base: &Base, _: Job) -> Result<Vec<Step>, String> {
        let bypass = Step::new(Phase::Zone, Action::Bypass { on: base.target, layer: base.place });
        Ok(vec![bypass.undo(Undo::RemoveMappings(base.place)).test_only()])
    }
}
