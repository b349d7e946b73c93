//! How the recommendation stands to the others, and what the score is made of.

use itertools::Itertools;

use super::rules;
use crate::{
    analysis::{Analysis, Basis, Entry, Verdict},
    model::{Goal, Term, counted},
    page::{measure, percent, some_of},
    store::Results,
};

/// As a share of the best at one workload.
const FAR_BEHIND: f64 = 0.8;

/// The others that could have been recommended, from the highest score on.
pub fn rivals<'a>(
    verdict: &'a Verdict,
    chosen: &'a Entry,
) -> impl Iterator<Item = &'a Entry<'a>> + Clone {
    let all = verdict.ranking.iter().filter(|entry| entry.score.is_some() && entry.is_eligible);
    all.filter(|entry| entry.name != chosen.name)
}

/// Why those above it in the ranking are not recommended.
pub fn for_passing_over(verdict: &Verdict, chosen: &Entry, analysis: &Analysis) -> Vec<String> {
    let lead = |entry: &Entry| {
        Some(entry.score?.estimate / chosen.score?.estimate).filter(|lead| *lead > 1.0)
    };
    let ruled_out = verdict.ranking.iter().find(|one| one.is_ruled_out() && lead(one).is_some());
    let ruled_out = ruled_out.map(|entry| rules::passed_over(entry, &analysis.criteria.require));
    let leader = rivals(verdict, chosen).next().filter(|_| verdict.too_close.is_none());
    let leader = leader.and_then(|leader| {
        let why = match leader.expected > chosen.expected {
            _ if chosen.outlook.is_safer_than(&leader.outlook) && verdict.for_safety => {
                "which is too little to give up safety for"
            }
            _ if chosen.outlook.spares_ssds_of(&leader.outlook) => {
                "which is too little to be worth its SSDs"
            }
            true => "which is too little to be worth changing more settings for",
            false => "but by all the evidence that was chance, and it is expected to be slower",
        };
        Some(format!("{} measured {} faster, {why}.", leader.name, percent(lead(leader)? - 1.0)))
    });
    ruled_out.into_iter().chain(leader).collect()
}

/// A good mean can hide one workload that is far behind.
pub fn weakness(verdict: &Verdict, chosen: &Entry) -> Option<String> {
    let behind = |workload: &&str| {
        let (best, top) = verdict.best_at(workload)?;
        let ratio = chosen.sound(workload)?.rate.over(top.rate);
        let is_clear = ratio.high.is_some_and(|high| high < 1.0) && !best.is_ruled_out();
        is_clear.then(|| (ratio.estimate, workload.to_string(), &best.name))
    };
    let all = chosen.workloads.keys().filter_map(behind);
    let (ratio, workload, best) = all.min_by(|one, other| one.0.total_cmp(&other.0))?;
    (ratio < FAR_BEHIND).then(|| {
        format!("Its weak spot is {workload}, where it is {} behind {best}.", percent(1.0 - ratio))
    })
}

pub fn ties(verdict: &Verdict, chosen: &Entry) -> Option<String> {
    verdict.noise.and(rivals(verdict, chosen).next())?;
    Some(match rivals(verdict, chosen).filter(|entry| entry.tied).count() {
        0 => "Every other candidate is clearly behind it.".into(),
        tied => format!(
            "It is tied with {}: their own trials do not show them to be behind.",
            counted(tied, "other")
        ),
    })
}

pub fn search(verdict: &Verdict, results: &Results) -> Option<String> {
    matches!(verdict.basis, Basis::Search | Basis::UnfinishedSearch).then(|| {
        let measured = results.trials.iter().map(|trial| &trial.configuration).unique().count();
        let planned = results.planned.max(measured);
        format!(
            "A search under a budget measured {measured} of {}; {} were not measured, and are \
             judged by those like them.",
            counted(planned, "configuration"),
            planned - measured
        )
    })
}

pub fn goal(goal: &Goal) -> Option<String> {
    let name = |term: &Term| measure(&term.workload, term.figure);
    let weighted = goal.0.iter().map(|term| format!("{} {}", name(term), percent(term.weight)));
    match &goal.0[..] {
        [] => None,
        [only] => Some(format!("The score is {} alone.", name(only))),
        _ => Some(format!(
            "The score is a geometric mean of the workloads' speeds, weighted like this: {}.",
            some_of(weighted, 12)
        )),
    }
}
