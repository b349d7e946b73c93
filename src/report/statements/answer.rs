//! The verdict in sentences.

use itertools::Itertools;
use serde::Serialize;

use super::{encryption, flags, outlook, rules, settling};
use crate::{
    analysis::{Analysis, Basis, Entry, Verdict},
    model::{Axis, Criteria, Defaults, Goal, Term, counted},
    outlook::Outlook,
    page::{Block, bracketed, change, measure, percent, some_of},
    store::Results,
};

/// As a share of the best at one workload.
const FAR_BEHIND: f64 = 0.8;

#[derive(Clone, Default, Serialize)]
pub struct Answer {
    pub headline: String,
    pub details: Vec<String>,
    /// What to know before acting on it.
    pub cautions: Vec<String>,
}

impl Answer {
    pub fn of(verdict: &Verdict, analysis: &Analysis) -> Self {
        let mut answer = Self::default();
        match (verdict.recommendation(), verdict.basis) {
            (Some(chosen), _) => answer.recommend(verdict, chosen, analysis),
            (None, Basis::Runs) => answer.name_the_fastest(verdict),
            (None, basis) if basis != Basis::Flagged => {
                let (cause, details) = rules::why_none(verdict, analysis);
                (answer.headline, answer.details) =
                    (format!("No recommendation: {cause}"), details);
            }
            (None, _) => {
                answer.headline = "No recommendation".into();
                let disqualifiers =
                    analysis.left_out.iter().filter_map(|one| one.disqualifier.as_ref()).counts();
                let commonest = disqualifiers
                    .into_iter()
                    .max_by_key(|(disqualifier, count)| (*count, *disqualifier));
                answer.details.extend(commonest.map(|((workload, flag), count)| {
                    format!(
                        "In {}, {workload} {}. {}",
                        counted(count, "trial"),
                        flag.meaning(),
                        flags::explain(*flag)
                    )
                }));
                answer.cautions.push(
                    "No trial has a score that can be trusted, and neither can any ranking below. \
                     Fix the cause, and measure again."
                        .into(),
                );
            }
        }
        answer.details.extend(encryption::cost(verdict));
        answer.details.extend(match &verdict.workload {
            Some(workload) => {
                Some(format!("No run has every workload, so this is by {workload} alone."))
            }
            None => goal(&analysis.goal),
        });
        answer.describe_search(verdict, analysis.results);
        answer.caution(verdict);
        answer.cautions.extend(super::drives::placement_caution(verdict, analysis.results));
        answer
    }

    pub fn block(&self, title: Option<String>) -> Block {
        let Self { headline, details, cautions } = self.clone();
        Block::Answer { title, headline, details, cautions }
    }

    fn recommend(&mut self, verdict: &Verdict, chosen: &Entry, analysis: &Analysis) {
        let criteria = &analysis.criteria;
        let rivals =
            verdict.ranking.iter().filter(|entry| entry.score.is_some() && entry.is_eligible);
        let rivals = rivals.filter(|entry| entry.label != chosen.label).collect_vec();
        self.headline = headline(verdict, chosen, &analysis.results.defaults());
        if let Some(pick) = &analysis.choice.pick {
            self.headline = format!("Build {}, as picked", chosen.label);
            self.details.push(rules::cost_of_pick(pick, verdict, chosen));
            self.cautions.extend(rules::overruled(chosen));
        }
        // Across several conditions, the one stack's outlook is told once, above them all.
        if analysis.across.is_none() {
            self.details.extend(outlook::in_words(&chosen.outlook));
        }
        self.weigh_redundancy(chosen, &rivals, criteria);
        if !verdict.settled {
            self.headline += &format!(". {}", settling::stake(verdict));
            self.details.extend(settling::advice(verdict, analysis));
        } else if !rivals.is_empty() {
            let tolerance = percent(criteria.tolerance);
            let among = if analysis.choice.pick.is_some() { " that matches" } else { "" };
            self.details.push(format!(
                "This is settled: it is within {tolerance} of the best{among}, with 95% confidence."
            ));
        }
        self.details.extend(gain(verdict));
        self.details.extend(weakness(verdict, chosen));
        let lead = |entry: &Entry| {
            Some(entry.score?.estimate / chosen.score?.estimate).filter(|lead| *lead > 1.0)
        };
        let ruled_out =
            verdict.ranking.iter().find(|entry| entry.is_ruled_out() && lead(entry).is_some());
        self.details.extend(ruled_out.map(|entry| rules::passed_over(entry, &criteria.require)));
        if let Some((leader, lead)) = rivals.first().and_then(|entry| Some((entry, lead(entry)?))) {
            let why = match leader.expected > chosen.expected {
                _ if chosen.outlook.is_safer_than(&leader.outlook) && verdict.for_safety => {
                    "which is too little to give up safety for"
                }
                true => "which is too little to be worth changing more settings for",
                false => {
                    "but that is probably luck, going by its repeats and by configurations like it"
                }
            };
            self.details.push(format!(
                "{} scored {} higher, {why}.",
                leader.label,
                percent(lead - 1.0)
            ));
        }
        let tied =
            rivals.iter().filter(|entry| entry.tied).map(|entry| &*entry.label).collect_vec();
        match verdict.noise {
            _ if rivals.is_empty() => {}
            None => self.cautions.push(
                "With one repeat, no confidence can be given: the order may be noise. Set `repeats: auto`, and run it again.".into(),
            ),
            Some(_) if tied.is_empty() => {
                self.details.push("Every other candidate is clearly behind it.".into())
            }
            Some(_) => self.details.push(format!(
                "These are tied with it, being within {} of the best or too close to tell: {}.",
                percent(criteria.tolerance),
                some_of(tied, 5)
            )),
        }
        let scored = verdict.ranking.iter().filter(|entry| entry.score.is_some()).count();
        if scored == 1 && verdict.ranking.len() > 1 {
            self.cautions.push(
                "It is the only configuration with a score, so it has beaten nothing.".into(),
            );
        }
    }

    fn weigh_redundancy(&mut self, chosen: &Entry, rivals: &[&Entry], criteria: &Criteria) {
        let survives = |entry: &Entry| entry.outlook.survives.unwrap_or(0);
        let is_asked_for =
            criteria.require.iter().any(|rule| Outlook::RISKS.contains(&rule.metric));
        let safer = rivals.iter().filter(|entry| survives(entry) > survives(chosen));
        let safer = safer.unique_by(|entry| survives(entry)).sorted_by_key(|entry| survives(entry));
        let alternatives = safer
            .map(|entry| {
                let failures = counted(survives(entry) as usize, "failed disk");
                format!(" To survive {failures}, build {}.", entry.label)
            })
            .join("");
        let risk = match survives(chosen) {
            0 if !alternatives.is_empty()
                || chosen.configuration.get(&Axis::Level) == "raid0"
                    && !criteria.require.is_empty() =>
            {
                "survives no disk failure".into()
            }
            _ if alternatives.is_empty() || is_asked_for => return,
            count => format!("survives only {}", counted(count as usize, "failed disk")),
        };
        self.headline += &format!(", if you can accept that it {risk}");
        self.cautions.push(format!("The score counts speed, not safety or space.{alternatives}"));
    }

    fn name_the_fastest(&mut self, verdict: &Verdict) {
        self.headline = format!("Highest score: {}", verdict.ranking[0].label);
        let tied = verdict.ranking[1..].iter().filter(|entry| entry.tied);
        let others = tied.map(|entry| &entry.label).collect_vec();
        match verdict.noise {
            None => self.cautions.push(
                "Not every run was repeated, so no confidence can be given in the order.".into(),
            ),
            Some(_) if others.is_empty() => {}
            Some(_) => self.details.push(format!("Tied with it: {}.", some_of(others, 5))),
        }
    }

    fn describe_search(&mut self, verdict: &Verdict, results: &Results) {
        if !matches!(verdict.basis, Basis::Search | Basis::UnfinishedSearch) {
            return;
        }
        let measured = results.trials.iter().map(|trial| &trial.configuration).unique().count();
        let planned = results.planned.max(measured);
        self.details.push(format!(
            "A search under a budget measured {measured} of {}; {} were not measured, and are \
             judged by those like them.",
            counted(planned, "configuration"),
            planned - measured
        ));
        if verdict.basis == Basis::UnfinishedSearch {
            self.cautions.push("The search has not reached its end. Run it again to go on, with a larger budget if need be.".into());
        }
    }

    fn caution(&mut self, verdict: &Verdict) {
        if !verdict.noisy.is_empty() {
            self.cautions.push(format!(
                "Much noisier than the rest: {}. Their repeats disagree more than their intervals \
                 show, so trust those figures less.",
                some_of(&verdict.noisy, 5)
            ));
        }
        if !verdict.outliers.is_empty() {
            self.cautions.push(format!(
                "A repeat lay far from the others, and counts for less in the choice: {}. Look for \
                 the cause, since a stall that comes back matters more than the score shows.",
                some_of(&verdict.outliers, 5)
            ));
        }
        let partial = verdict.ranking.iter().filter(|entry| !entry.lacks.is_empty());
        if partial.clone().next().is_some() {
            self.cautions.push(format!(
                "Not every workload applies to {}. In {}, each counts as the slowest that was measured.",
                some_of(partial.clone().map(|entry| &*entry.label), 5),
                some_of(partial.flat_map(|entry| &entry.lacks).unique(), 6)
            ));
        }
        if verdict.hosts_confounded {
            self.cautions.push(
                "Some hosts share no configuration with the others, so a slow host is hard to tell \
                 from a slow configuration. Use two repeats or more."
                    .into(),
            );
        }
    }
}

fn headline(verdict: &Verdict, chosen: &Entry, defaults: &Defaults) -> String {
    let is_default = |axis: &Axis| {
        let has_default = !chosen.configuration.default_of(axis).is_empty()
            || matches!(
                axis,
                Axis::Recordsize
                    | Axis::Ashift
                    | Axis::Compression
                    | Axis::BitmapChunk
                    | Axis::Scheduler
                    | Axis::WriteCache
                    | Axis::MkfsOptions
                    | Axis::Directory
            );
        chosen.configuration.get(axis) == defaults.beside(chosen.configuration, axis)
            || !has_default && !matches!(axis, Axis::Param(_))
    };
    let kept = if verdict.axes.iter().all(is_default) { "defaults" } else { "baseline" };
    let builds = verdict.axes.iter().any(|axis| !matches!(axis, Axis::Directory | Axis::Param(_)));
    let label = &chosen.label;
    match (verdict.settled, verdict.keeps_baseline) {
        (true, _) if verdict.ranking.len() == 1 => {
            format!("One configuration was measured ({label}), so there is nothing to choose")
        }
        (true, true) => format!("Keep the {kept}: {label}"),
        (true, false) if builds => format!("Build {label}"),
        (true, false) => format!("Use {label}"),
        (false, true) => format!("The best bet so far is the {kept}: {label}"),
        (false, false) => format!("The best bet so far is {label}"),
    }
}

fn gain(verdict: &Verdict) -> Option<String> {
    if verdict.recommended == verdict.baseline {
        return None;
    }
    let Some((gain, baseline)) = verdict.gain.zip(verdict.entry(verdict.baseline.as_ref())) else {
        return Some("The baseline has no score, so no gain can be given.".into());
    };
    let (range, gain) = (bracketed(gain, change), change(gain.estimate));
    Some(format!("It scores {gain}{range} against the baseline, {}.", baseline.label))
}

/// A good mean can hide one workload that is far behind.
fn weakness(verdict: &Verdict, chosen: &Entry) -> Option<String> {
    let behind = |workload: &&str| {
        let (best, top) = verdict.best_at(workload)?;
        let ratio = chosen.sound(workload)?.rate.over(top.rate);
        let is_clear = ratio.high.is_some_and(|high| high < 1.0) && !best.is_ruled_out();
        is_clear.then(|| (ratio.estimate, workload.to_string(), &best.label))
    };
    let all = chosen.workloads.keys().filter_map(behind);
    let (ratio, workload, best) = all.min_by(|one, other| one.0.total_cmp(&other.0))?;
    (ratio < FAR_BEHIND).then(|| {
        format!("Its weak spot is {workload}, where it is {} behind {best}.", percent(1.0 - ratio))
    })
}

fn goal(goal: &Goal) -> Option<String> {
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
