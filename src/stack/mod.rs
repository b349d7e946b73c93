//! From a configuration to the steps that build it.

pub mod filesystems;
mod lvm;
mod md;
mod render;
mod rules;
mod spec;
mod tunables;

pub use render::{Names, Purpose, shell_word};
pub use rules::{drop_meaningless, fill_defaults, impossibility, needs, programs, programs_for};
pub use spec::Spec;
pub use tunables::CACHE_TYPE;

use crate::model::{Action, Phase, Precondition, Size, Step, Token, Undo};

/// Everything between marked, blank members and a stack that is ready to measure.
pub fn steps(spec: &Spec, token: Token) -> Result<Vec<Step>, String> {
    let reach = spec.member_size.map_or(Size(u64::MAX), |size| Size(size.0 + md::MOST_METADATA.0));
    let precondition = match spec.precondition {
        Precondition::None => None,
        Precondition::Discard => Some(Action::Discard(reach)),
        Precondition::Fill => Some(Action::Fill(reach)),
    };
    let mut steps = Vec::new();
    steps.extend(precondition.map(|action| Step::new(Phase::Precondition, action).test_only()));
    steps.extend(md::create(spec, token));
    steps.extend(lvm::create(spec, token));
    steps.extend(filesystems::make_and_mount(spec, token)?);
    steps.extend(tunables::set(spec));
    steps.extend(md::degrade(spec));
    if let Some(first) = steps.first_mut() {
        first.undo.insert(0, Undo::RenewMarks);
    }
    Ok(steps)
}
