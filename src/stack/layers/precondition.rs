//! What is done to the members before anything is made of them.

use super::md::MOST_METADATA;
use crate::{
    model::{Action, Phase, Precondition, Size, Step},
    stack::{
        Spec,
        layer::{Base, Job, Layer},
    },
};

pub struct Preconditioning;

impl Layer for Preconditioning {
    fn is_in(&self, spec: &Spec) -> bool {
        spec.precondition != Precondition::None
    }

    fn build(&self, base: &Base, _: Job) -> Result<Vec<Step>, String> {
        let reach = base.limit().map_or(Size(u64::MAX), |size| Size(size.0 + MOST_METADATA.0));
        let action = match base.spec.precondition {
            Precondition::None => None,
            Precondition::Discard => Some(Action::Discard(base.target, reach)),
            Precondition::Fill => Some(Action::Fill(base.target, reach)),
        };
        let step = |action| Step::new(Phase::Precondition, action).test_only();
        Ok(action.map(step).into_iter().collect())
    }
}
