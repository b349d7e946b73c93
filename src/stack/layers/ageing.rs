//! Fills the filesystem with files, and ages it. It serves only the test.

use crate::{
    model::{Action, Age, Axis, Filesystem, Phase, Step},
    stack::{
        Spec,
        layer::{Base, Job, Layer},
    },
};

pub struct Ageing;

impl Layer for Ageing {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.filled_percent() > 0 || spec.age == Age::Aged
    }

    fn impossibility(&self, spec: &Spec) -> Option<(Axis, String)> {
        let axis = if spec.fullness > 0 { Axis::Fullness } else { Axis::Age };
        (self.is_in(spec) && spec.filesystem == Filesystem::None)
            .then(|| (axis, "the raw device has no files to fill it or age it with".into()))
    }

    fn build(&self, base: &Base, _: Job) -> Result<Vec<Step>, String> {
        let spec = base.spec;
        let populate = Action::Populate {
            percent: spec.filled_percent(),
            aged: spec.age == Age::Aged,
            solid: spec.fills_by_writing(),
        };
        Ok(vec![Step::new(Phase::Populate, populate).test_only()])
    }
}
