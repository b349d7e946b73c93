//! Whether one folder's decision still holds by the trials of another.

use super::{Analysis, Decision, Entry};

pub enum Outcome<'a> {
    /// It is the later decision too.
    Same(&'a Decision<'a>),
    /// The later decision is another, which is within the tolerance of it.
    AsGood(&'a Decision<'a>),
    /// It trails the later decision by this share, but its own trials cannot rule it out.
    Tied(&'a Decision<'a>, f64),
    Beaten(&'a Decision<'a>, f64),
    RuledOut(&'a Entry<'a>),
    /// It has no score in the later folder.
    Unscored,
    /// Nothing else has one there.
    Unopposed,
}

impl<'a> Outcome<'a> {
    pub fn of(earlier: &Decision, later: &'a Analysis<'a>) -> Self {
        let own = later.verdicts.iter().filter_map(|one| one.entry(Some(&earlier.configuration)));
        if let Some(entry) =
            own.clone().find(|entry| entry.is_ruled_out() && !entry.objections.unplanned)
        {
            return Self::RuledOut(entry);
        }
        let Some(decision) = &later.decision else { return Self::Unscored };
        if decision.configuration == earlier.configuration {
            return if later.has_a_contest() { Self::Same(decision) } else { Self::Unopposed };
        }
        let merit = |decision: &Decision| match &later.across {
            Some(across) => {
                let mut all = across.contenders.iter();
                Some(1.0 - all.find(|one| one.configuration == decision.configuration)?.worst_loss?)
            }
            None => later
                .verdicts
                .iter()
                .find_map(|one| one.entry(Some(&decision.configuration))?.expected),
        };
        match merit(earlier).zip(merit(decision)).map(|(old, new)| 1.0 - old / new) {
            None => Self::Unscored,
            Some(loss) if loss <= later.criteria.tolerance => Self::AsGood(decision),
            Some(loss) if own.clone().all(|entry| entry.tied) => Self::Tied(decision, loss),
            Some(loss) => Self::Beaten(decision, loss),
        }
    }

    /// `None` where one cannot tell.
    pub fn holds(&self) -> Option<bool> {
        match self {
            Self::Same(_) | Self::AsGood(_) => Some(true),
            Self::Beaten(..) | Self::RuledOut(_) => Some(false),
            Self::Tied(..) | Self::Unscored | Self::Unopposed => None,
        }
    }
}
