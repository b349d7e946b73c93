//! Further trials for the configurations that can still win. `repeats: auto`, `--settle` and the
//! end of a search all come here.

use itertools::Itertools;

use crate::{
    analysis::{Candidate, CandidateSet, Minimax, Question, Selection},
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

/// `None` once every verdict and the decision are settled, or no trial that is allowed could change one.
pub fn settle(
    results: &Results,
    question: &Question,
    allowance: Allowance,
) -> Option<Configuration> {
    next_among(&CandidateSet::all(results, question), question, allowance)
}

/// The conditions take turns. The choice across them comes last, since it builds on their trials.
pub(super) fn next_among(
    sets: &[CandidateSet],
    question: &Question,
    allowance: Allowance,
) -> Option<Configuration> {
    let is_open = |one: &Candidate| is_open(one, allowance);
    let selections = sets.iter().map(|set| Selection::of(set, question)).collect_vec();
    let latest = |selection: &&Selection| {
        selection.set.candidates.iter().filter_map(Candidate::latest).max()
    };
    let within = selections.iter().sorted_by_key(latest).find_map(|selection| {
        Some(selection.set.candidates[selection.next(&is_open)?].configuration)
    });
    within.or_else(|| Minimax::of(&selections, question)?.next(&is_open)).cloned()
}

/// If the expected scores hold. Until the noise is known, it is what settling usually takes.
pub fn trials_to_settle(results: &Results, question: &Question, allowance: Allowance) -> usize {
    let needed = |set: &CandidateSet| -> usize {
        let allowed = |(place, more): (usize, usize)| {
            let Candidate { configuration, attempts, .. } = &set.candidates[place];
            more.min(allowance(configuration).saturating_sub(attempts.len()))
        };
        let selection = Selection::of(set, question);
        if selection.knows_noise() || selection.choice.is_none() {
            return selection.projection().into_iter().map(allowed).sum();
        }
        let repeats = set.candidates.iter().map(|one| one.attempts.len().saturating_sub(1));
        results.settling().usual_trials(set.candidates.len(), 1).saturating_sub(repeats.sum())
    };
    CandidateSet::all(results, question).iter().map(needed).sum()
}
