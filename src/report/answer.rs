//! The verdict in sentences.

use itertools::Itertools;
use serde::Serialize;

use super::numbers::{change, interval, percent, some_of};
use crate::{
    analysis::{Analysis, Basis, Entry, NEGLIGIBLE, Verdict},
    model::{Axis, Figure, Goal, Term, spelling::counted},
    store::Results,
};

#[derive(Clone, Default, Serialize)]
pub struct Answer {
    pub headline: String,
    pub details: Vec<String>,
    /// What to know before acting on it.
    pub cautions: Vec<String>,
}

impl Answer {
    pub fn of(verdict: &Verdict, analysis: &Analysis, results: &Results) -> Self {
        let mut answer = Self::default();
        match (verdict.recommendation(), verdict.basis) {
            (Some(chosen), _) => answer.recommend(verdict, chosen),
            (None, Basis::Runs) => answer.name_the_fastest(verdict),
            (None, _) => {
                answer.headline = "No recommendation".into();
                answer.cautions.push(
                    "No trial has a score that can be trusted. Any ranking below is of flagged \
                     figures; mend what the flags name, and measure again."
                        .into(),
                );
            }
        }
        answer.details.extend(goal(&analysis.goal));
        answer.describe_search(verdict, results);
        answer.caution(verdict);
        answer
    }

    fn recommend(&mut self, verdict: &Verdict, chosen: &Entry) {
        let (label, baseline) = (&chosen.label, verdict.entry(verdict.baseline.as_ref()));
        let keeps = verdict.recommended == verdict.baseline;
        let is_default = |axis: &Axis| {
            let has_default = !axis.default().is_empty()
                || matches!(axis, Axis::Scheduler | Axis::WriteCache | Axis::MkfsOptions);
            chosen.configuration.get(axis) == axis.default()
                || !has_default && !matches!(axis, Axis::Param(_))
        };
        self.headline = match verdict.ranking.len() {
            1 => format!("Only {label} was measured"),
            _ if keeps && verdict.axes.iter().all(is_default) => {
                format!("Keep the defaults: {label}")
            }
            _ if keeps => format!("Keep the baseline: {label}"),
            _ => format!("Build {label}"),
        };
        let rivals = verdict.ranking.iter().filter(|entry| entry.score.is_some()).count() - 1;
        match (verdict.gain, baseline) {
            _ if keeps && rivals > 0 => {
                self.details.push("No change is clearly better than this baseline.".into())
            }
            (Some(gain), Some(baseline)) if !keeps => {
                let range = interval(gain, change)
                    .map(|range| format!(" (95% interval {range})"))
                    .unwrap_or_default();
                self.details.push(format!(
                    "It scores {}{range} over the baseline, {}.",
                    change(gain.estimate),
                    baseline.label
                ));
            }
            _ if keeps || verdict.basis == Basis::UnfinishedSearch => {}
            _ => self.details.push("The baseline has no score, so no gain can be given.".into()),
        }
        let others = verdict
            .ranking
            .iter()
            .filter(|entry| entry.tied && entry.label != *label)
            .collect_vec();
        match others.len() {
            _ if rivals == 0 || verdict.noise.is_none() => {}
            0 => {
                self.details.push("Every other measured configuration is clearly behind it.".into())
            }
            _ => self.details.push(format!(
                "Tied with it: {}. None of these needs fewer changes.",
                some_of(others.iter().map(|entry| &*entry.label), 5)
            )),
        }
        self.details.extend(unproven_lead(verdict, chosen));
        if verdict.noise.is_none() && rivals > 0 {
            self.cautions.push(
                "With one repeat, no confidence can be given: the order may be noise. Raise \
                 `repeats`."
                    .into(),
            );
        }
        if rivals == 0 && verdict.ranking.len() > 1 {
            self.cautions.push(
                "It is the only configuration with a score, so it has beaten nothing.".into(),
            );
        }
        self.weigh_redundancy(verdict, chosen);
    }

    fn weigh_redundancy(&mut self, verdict: &Verdict, chosen: &Entry) {
        let survives = |entry: &Entry| entry.redundancy.map_or(0, |one| one.failures_survived);
        let safer = verdict
            .best_of_each_level()
            .into_iter()
            .filter(|entry| survives(entry) > survives(chosen));
        let safer = safer.unique_by(|entry| survives(entry)).sorted_by_key(|entry| survives(entry));
        let alternatives = safer
            .map(|entry| {
                let failures = counted(survives(entry) as usize, "failed disk");
                format!(" To survive {failures}, build {}.", entry.label)
            })
            .join("");
        if !alternatives.is_empty() {
            let risk = match survives(chosen) {
                0 => "survives no disk failure".into(),
                count => format!("survives only {}", counted(count as usize, "failed disk")),
            };
            self.headline += &format!(", if you can accept that it {risk}");
            self.cautions
                .push(format!("The score counts speed, not safety or space.{alternatives}"));
        }
    }

    fn name_the_fastest(&mut self, verdict: &Verdict) {
        self.headline = format!("Highest score: {}", verdict.ranking[0].label);
        let others = verdict.ranking[1..]
            .iter()
            .filter(|entry| entry.tied)
            .map(|entry| &*entry.label)
            .collect_vec();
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
            "A search under a budget measured {measured} of {}; {} were not measured, and one of \
             those could be better.",
            counted(planned, "configuration"),
            planned - measured
        ));
        match verdict.basis {
            Basis::Search => self.details.push(
                "The choice and its gain rest on fresh repeats of the finalists and the \
                 baseline."
                    .into(),
            ),
            _ => self.cautions.push(
                "The search has not reached its fresh repeats, so its leader may only have been \
                 lucky. Run it again to go on, with a larger budget if need be."
                    .into(),
            ),
        }
    }

    fn caution(&mut self, verdict: &Verdict) {
        if !verdict.noisy.is_empty() {
            self.cautions.push(format!(
                "Much noisier than the rest: {}. The intervals assume one noise for all, so they \
                 are too narrow there.",
                some_of(verdict.noisy.iter().map(String::as_str), 5)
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

/// A tie that is due to the noise alone may hide a gain worth having.
fn unproven_lead(verdict: &Verdict, chosen: &Entry) -> Option<String> {
    let leader = verdict.ranking.iter().find(|entry| entry.finalist == chosen.finalist)?;
    let lead = leader.score?.estimate / chosen.score?.estimate;
    let noise = verdict.noise.filter(|_| lead > 1.0 + NEGLIGIBLE)?;
    Some(format!(
        "{} measured {} over it, but that may be luck where repeats differ by {}. More repeats or \
         longer workloads would tell.",
        leader.label,
        change(lead),
        percent(noise)
    ))
}

fn goal(goal: &Goal) -> Option<String> {
    let name = |term: &Term| match term.figure {
        Figure::Rate => term.workload.clone(),
        figure => format!("{} {figure} latency", term.workload),
    };
    let weighted =
        goal.0.iter().map(|term| format!("{} {}", name(term), percent(term.weight))).collect_vec();
    match &goal.0[..] {
        [] => None,
        [only] => Some(format!("The score is {} alone.", name(only))),
        _ => {
            Some(format!("The score weighs {}.", some_of(weighted.iter().map(String::as_str), 12)))
        }
    }
}
