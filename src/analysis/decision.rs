//! The one thing to build. The headline, build.sh, `verify`, `status` and `run --settle` all use it.

use serde::Serialize;

use super::{Across, CloseCall, Objections, Question, Verdict};
use crate::{
    model::{Allowance, Configuration, Site, Size, Trial},
    outlook::Outlook,
    store::Results,
};

#[derive(Serialize)]
pub struct Decision<'a> {
    /// What tells it from the other configurations.
    pub label: String,
    /// Its name in words.
    pub stack: String,
    /// Without the conditions of the test.
    pub configuration: Configuration,
    #[serde(flatten)]
    pub site: Site,
    /// The user picked it, whatever the rules say.
    pub picked: bool,
    /// It is within the tolerance of the best, under all conditions, with 95% confidence.
    pub settled: bool,
    /// The share by which it trails the best at most, with the same confidence.
    pub could_lose: Option<f64>,
    /// Set where settling would take more than a night, so that speed did not decide.
    pub too_close: Option<CloseCall>,
    /// Some of the planned trials have not run, or some conditions have no score.
    pub partial: bool,
    pub survives: Option<u64>,
    pub usable: Option<Size>,
    /// Under the first conditions that have it.
    pub outlook: Outlook,
    /// What would have ruled it out, had it not been picked.
    #[serde(skip)]
    pub objections: Objections,
    /// The user has accepted that it may drop flushes, or the folder is older than that rule.
    #[serde(skip)]
    pub may_drop_flushes: bool,
    /// Its latest trial, under the first conditions that have one.
    #[serde(skip)]
    pub trial: &'a Trial,
}

impl<'a> Decision<'a> {
    /// `conditions` counts the combinations of conditions that are planned, scored or not.
    pub(super) fn of(
        verdicts: &[Verdict<'a>],
        across: Option<&Across>,
        conditions: usize,
        question: &Question,
        results: &Results,
    ) -> Option<Self> {
        let (configuration, settled, could_lose, too_close) = match across {
            Some(across) => {
                (across.recommended.clone()?, across.settled, across.could_lose, across.too_close)
            }
            None => {
                let verdict = verdicts.iter().find(|one| one.recommended.is_some())?;
                (
                    verdict.recommended.clone()?,
                    verdict.settled,
                    verdict.could_lose,
                    verdict.too_close,
                )
            }
        };
        let entries = || verdicts.iter().filter_map(|verdict| verdict.entry(Some(&configuration)));
        let entry = entries().next()?;
        let is_scored_throughout = across.map_or(1, |across| across.conditions.len()) == conditions;
        let objections = entries().map(|one| &one.objections).find(|found| found.any());
        let contender = across.and_then(|across| across.contenders.first());
        Some(Self {
            label: contender.map_or(&entry.label, |one| &one.label).clone(),
            stack: contender.map_or(&entry.name, |one| &one.name).clone(),
            too_close,
            site: question.choice.site(),
            picked: question.choice.pick.is_some(),
            settled: settled && is_scored_throughout,
            could_lose: could_lose.filter(|_| is_scored_throughout),
            partial: !is_scored_throughout
                || results.shortfall().is_some()
                || !results.missing_shards.is_empty(),
            survives: entry.outlook.survives,
            outlook: entry.outlook.clone(),
            usable: entry.usable,
            may_drop_flushes: question.criteria.allow.contains(&Allowance::Unflushed)
                || !question.defaults.requires_flushes
                || entry.objections.unflushed.is_some(),
            objections: objections.cloned().unwrap_or_default(),
            trial: entry.trial,
            configuration,
        })
    }
}
