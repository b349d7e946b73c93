//! Further trials for the configurations that can still win. `repeats: auto`, `--settle` and the
//! end of a search all come here.

use itertools::Itertools;

use crate::{
    analysis::{Candidate, Field, Question, Race},
    model::Configuration,
    store::Results,
};

/// After so many trials without a score, a configuration is left alone.
const MOST_IN_VAIN: usize = 2;

/// How many trials a configuration may have in all.
pub type Allowance<'a> = &'a dyn Fn(&Configuration) -> usize;

pub(super) fn is_open(candidate: &Candidate, allowance: Allowance) -> bool {
    let in_vain = candidate.attempts.iter().rev().take_while(|one| one.log_score.is_none());
    candidate.attempts.len() < allowance(candidate.configuration) && in_vain.count() < MOST_IN_VAIN
}

/// `None` once every verdict is settled, or no trial that is allowed could change one.
pub fn settle(
    results: &Results,
    question: &Question,
    allowance: Allowance,
) -> Option<Configuration> {
    next_among(&Field::all(results, question), question, allowance)
}

/// The conditions take turns.
pub(super) fn next_among(
    fields: &[Field],
    question: &Question,
    allowance: Allowance,
) -> Option<Configuration> {
    let latest = |field: &&Field| field.candidates.iter().filter_map(Candidate::latest).max();
    fields.iter().sorted_by_key(latest).find_map(|field| {
        let place = Race::of(field, question).next(&|one| is_open(one, allowance))?;
        Some(field.candidates[place].configuration.clone())
    })
}

/// If the expected scores hold.
pub fn trials_to_settle(results: &Results, question: &Question, allowance: Allowance) -> usize {
    let needed = |field: &Field| -> usize {
        let allowed = |(place, more): (usize, usize)| {
            let Candidate { configuration, attempts, .. } = &field.candidates[place];
            more.min(allowance(configuration).saturating_sub(attempts.len()))
        };
        Race::of(field, question).projection().into_iter().map(allowed).sum()
    };
    Field::all(results, question).iter().map(needed).sum()
}
