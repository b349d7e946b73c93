//! Whether the earlier folder's recommendation still holds, in words.

use serde::Serialize;

use crate::{
    analysis::{Analysis, Outcome},
    model::Configuration,
    page::percent,
    report::rules,
    store::Results,
};

#[derive(Serialize)]
pub struct Recommendation {
    /// `None` where one cannot tell.
    holds: Option<bool>,
    before: Configuration,
    after: Option<Configuration>,
    pub headline: String,
    pub reason: String,
}

impl Recommendation {
    /// `None` unless the earlier folder chose among several by their trials. The later one, which
    /// is called `name`, is asked what `choose` has asked of the earlier, if it can answer.
    pub fn between(before: &Results, after: &Results, name: &str) -> Option<Self> {
        let earlier = Analysis::as_decided(before).ok().filter(Analysis::has_a_contest)?;
        let decided = earlier.decision.as_ref().filter(|decision| !decision.picked)?;
        let later =
            Analysis::of(after, &before.choice).or_else(|_| Analysis::as_decided(after)).ok()?;
        let (outcome, tolerance) =
            (Outcome::of(decided, &later), percent(later.criteria.tolerance));
        let name = format!("`{name}`");
        let reason = match outcome {
            Outcome::Same(same) if same.settled => {
                format!("In {name} it is within {tolerance} of the best, with 95% confidence.")
            }
            Outcome::Same(same) => match same.could_lose {
                Some(loss) => format!(
                    "In {name} it is the best bet, and could be up to {} behind the best.",
                    percent(loss)
                ),
                None => format!("In {name} it leads, with too few repeats for any confidence."),
            },
            Outcome::AsGood(other) => {
                format!(
                    "{name} recommends {}, but that is not over {tolerance} faster.",
                    other.stack
                )
            }
            Outcome::Tied(other, loss) => format!(
                "In {name} it is {} behind {}, which may be noise. `raidsweep run` \
                 with `--settle` would tell.",
                percent(loss),
                other.stack
            ),
            Outcome::Beaten(other, loss) => {
                format!(
                    "In {name} it is {} behind {}, which is recommended now.",
                    percent(loss),
                    other.stack
                )
            }
            Outcome::RuledOut(entry) => {
                let other = later.decision.as_ref().map_or("Nothing", |other| &other.stack);
                format!(
                    "In {name} it is ruled out: {}. {other} is recommended now.",
                    rules::reason(entry)
                )
            }
            Outcome::Unscored => {
                format!("It has no score in {name}. Measure it there, beside the others.")
            }
            Outcome::Unopposed => {
                format!("Nothing else has a score in {name}. Measure the others there too.")
            }
        };
        let lead = match outcome.holds() {
            Some(true) => "The recommendation still holds",
            Some(false) => "The recommendation no longer holds",
            None => "It is not clear whether the recommendation still holds",
        };
        Some(Self {
            holds: outcome.holds(),
            before: decided.configuration.clone(),
            after: later.decision.as_ref().map(|one| one.configuration.clone()),
            headline: format!(
                "{lead}: {}{}",
                if outcome.holds() == Some(false) { "it was " } else { "" },
                decided.stack
            ),
            reason,
        })
    }
}
