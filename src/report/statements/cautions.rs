//! What to know of one verdict before acting on it, each with what to do about it.

use itertools::Itertools;

use super::{drives, flags, reasons, rules};
use crate::{
    analysis::{Analysis, Basis, Entry, Verdict},
    model::{Criteria, Flag, Goal, counted},
    outlook::Outlook,
    page::some_of,
};

/// Names are long, and the JSON has them all.
const MOST_NAMES: usize = 3;

/// The weightiest first.
pub fn of(verdict: &Verdict, analysis: &Analysis) -> Vec<String> {
    let decided = verdict.decided();
    let highest = verdict.ranking.first().filter(|_| verdict.basis == Basis::Runs);
    let scored = verdict.ranking.iter().filter(|entry| entry.score.is_some()).count();
    let names = |labels: &[String]| {
        let entries = verdict.ranking.iter().filter(|entry| labels.contains(&entry.label));
        (!labels.is_empty()).then(|| some_of(entries.map(|entry| &entry.name), MOST_NAMES))
    };
    let cautions = [
        decided.and_then(rules::overruled),
        decided.and_then(|chosen| redundancy(verdict, chosen, &analysis.criteria)),
        (decided.is_some() && scored == 1 && verdict.ranking.len() > 1).then(|| {
            "It is the only configuration with a score, so it has beaten nothing. Mend what the \
             report lists under Left out, and measure again."
                .into()
        }),
        (verdict.basis == Basis::UnfinishedSearch).then(|| {
            "The search has not reached its end. Run it again to go on, with a larger budget if \
             need be."
                .into()
        }),
        decided.or(highest).and_then(|entry| flagged(entry, &analysis.goal)),
        drives::placement_caution(verdict, analysis.results),
        verdict.hosts_confounded.then(|| {
            "Some hosts share no configuration with the others, so a slow host is hard to tell \
             from a slow configuration. Use two repeats or more."
                .into()
        }),
        names(&verdict.noisy).map(|names| {
            format!(
                "Much noisier than the rest: {names}. Their repeats disagree more than their \
                 intervals show, so trust those figures less."
            )
        }),
        names(&verdict.outliers).map(|names| {
            format!(
                "A repeat lay far from the others, and counts for less in the choice: {names}. Look \
                 for the cause, since a stall that comes back matters more than the score shows."
            )
        }),
        lacking(verdict),
    ];
    cautions.into_iter().flatten().collect()
}

/// Unless a rule shows that the user has thought about it.
fn redundancy(verdict: &Verdict, chosen: &Entry, criteria: &Criteria) -> Option<String> {
    let survives = |entry: &Entry| entry.outlook.survives.unwrap_or(0) as usize;
    let is_asked_for = criteria.require.iter().any(|rule| Outlook::RISKS.contains(&rule.metric));
    let safer = reasons::rivals(verdict, chosen).filter(|one| survives(one) > survives(chosen));
    let safer = safer.min_by_key(|one| survives(one))?;
    let risk = match survives(chosen) {
        0 => "no failed disk".into(),
        _ if is_asked_for => return None,
        count => format!("only {}", counted(count, "failed disk")),
    };
    Some(format!(
        "It survives {risk}, and the score counts only speed. {} survives {}; to ask for that, add \
         `{}`.",
        safer.name,
        survives(safer),
        rules::with_another(&criteria.require, format!("survives>={}", survives(safer)))
    ))
}

/// An unsteady rate has a warning of its own.
fn flagged(entry: &Entry, goal: &Goal) -> Option<String> {
    let found = flags::of_score(entry, goal).filter(|(_, flag)| **flag != Flag::Unsteady);
    let found =
        found.map(|(workload, flag)| (flag, workload)).into_group_map().into_iter().sorted();
    let found =
        found.map(|(flag, workloads)| format!("{} {}", some_of(workloads, 3), flag.meaning()));
    let found = found.format("; ").to_string();
    (!found.is_empty()).then(|| {
        format!(
            "Its score rests on flagged figures: {found}. The report has the remedy under Flags."
        )
    })
}

fn lacking(verdict: &Verdict) -> Option<String> {
    let partial = verdict.ranking.iter().filter(|entry| !entry.lacks.is_empty());
    partial.clone().next()?;
    Some(format!(
        "Not every workload applies to {}. In {}, each counts as the slowest that was measured; \
         leave that out of the goal to compare them on the rest.",
        some_of(partial.clone().map(|entry| &*entry.name), MOST_NAMES),
        some_of(partial.flat_map(|entry| &entry.lacks).unique(), 6)
    ))
}
