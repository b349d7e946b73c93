//! What to build where speed cannot decide, because telling the leaders apart would take too long.

use serde::Serialize;

use crate::outlook::Outlook;

/// In seconds.
const NIGHT: f64 = 8.0 * 3600.0;
/// What a trial is taken to last where the results do not say.
const UNTIMED_TRIAL: f64 = 60.0;
/// Metadata and rounding take different shares of like stacks.
const LARGER: f64 = 1.01;

/// In the order in which they decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Merit {
    Safety,
    Space,
    Price,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct CloseCall {
    /// How many cannot be told apart.
    pub leaders: usize,
    /// `None` if they are alike in all, so that the highest expected score is taken.
    pub decided_by: Option<Merit>,
}

pub fn takes_over_a_night(trials: usize, seconds_each: Option<f64>) -> bool {
    trials as f64 * seconds_each.unwrap_or(UNTIMED_TRIAL) > NIGHT
}

impl Merit {
    fn favours(self, one: &Outlook, other: &Outlook) -> bool {
        match self {
            Self::Safety => one.is_safer_than(other),
            Self::Space => {
                let sizes = one.usable_bytes.zip(other.usable_bytes);
                sizes.is_some_and(|(own, theirs)| own.0 as f64 > LARGER * theirs.0 as f64)
            }
            Self::Price => match one.price.zip(other.price) {
                Some((own, theirs)) => own < theirs,
                None => one.spares_ssds_of(other),
            },
        }
    }
}

impl CloseCall {
    /// `leaders` come with their places, the best bet first. Returns the place of the one to build,
    /// unless there is only one.
    pub(super) fn among(
        mut leaders: Vec<(usize, &Outlook)>,
        weighs_merits: bool,
    ) -> Option<(usize, Self)> {
        let mut call = Self { leaders: leaders.len(), decided_by: None };
        let merits = [Merit::Safety, Merit::Space, Merit::Price];
        for merit in merits.into_iter().filter(|_| weighs_merits) {
            let before = leaders.clone();
            leaders.retain(|(_, own)| !before.iter().any(|(_, other)| merit.favours(other, own)));
            call.decided_by = call.decided_by.or((leaders.len() < before.len()).then_some(merit));
        }
        Some((leaders.first().filter(|_| call.leaders > 1)?.0, call))
    }
}
