//! What is done to the members before anything is made of them.

use super::md::MOST_METADATA;
use crate::{
    model::{Precondition, Size},
    stack::{Action, Job, Node, Output, Review, SlowStep, Step},
};

pub struct Preconditioning {
    pub on: Output,
    pub treatment: Precondition,
}

impl Node for Preconditioning {
    fn output(&self) -> Output {
        self.on.clone()
    }

    fn review(&self, review: &mut Review) {
        if self.treatment == Precondition::Discard {
            review.require_of_disks(|disk| disk.discards, "does not support discard");
        }
    }

    fn slow_step(&self, member: Size, pace: f64) -> Option<SlowStep> {
        let written = member.0 as f64;
        let fill = SlowStep { name: "filling the members", seconds: written / pace, written };
        (self.treatment == Precondition::Fill).then_some(fill)
    }

    fn build(&self, _: Job) -> Result<Vec<Step>, String> {
        let reach = self.on.limit.map_or(Size(u64::MAX), |size| Size(size.0 + MOST_METADATA.0));
        let action = match self.treatment {
            Precondition::None => return Ok(Vec::new()),
            Precondition::Discard => Action::Discard(self.on.port, reach),
            Precondition::Fill => Action::Fill(self.on.port, reach),
        };
        Ok(vec![Step::new(action).test_only()])
    }
}
