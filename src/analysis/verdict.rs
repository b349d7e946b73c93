//! What to build under one combination of conditions, how much it gains, and how sure that is.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde::Serialize;

use super::{
    Entry, Estimate,
    effects::{Factor, Hosts},
    entry,
    hsu::Contest,
    noise::{Noise, Sample},
    table,
    variation::{self, Variation},
};
use crate::{
    model::{Axis, Configuration, Goal, Stage, Trial, varying_axes},
    store::Results,
};

/// What the ranking rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Sweep,
    /// A search under a budget, which ended with fresh repeats of its finalists.
    Search,
    UnfinishedSearch,
    /// Other tools' runs, which name nothing to build.
    Runs,
    /// No trial deserves a score.
    Flagged,
}

#[derive(Serialize)]
pub struct Verdict<'a> {
    pub conditions: Configuration,
    pub recommended: Option<Configuration>,
    /// All that cannot be ruled out as the best.
    pub tied: Vec<Configuration>,
    /// The recommended score over the baseline's.
    pub gain: Option<Estimate>,
    #[serde(flatten)]
    pub variation: Variation,
    pub baseline: Option<Configuration>,
    pub basis: Basis,
    /// The standard deviation between repeats, as a share. `None` without repeats.
    pub noise: Option<f64>,
    /// The configurations that are much noisier than the rest.
    pub noisy: Vec<String>,
    /// The scores at the end of the run over those at its start.
    pub drift: Option<Estimate>,
    /// Each host's scores over the hosts' average. This has been taken out of all figures.
    pub hosts: IndexMap<&'a str, f64>,
    pub hosts_confounded: bool,
    /// The axes that differ between the entries.
    pub axes: Vec<Axis>,
    /// Highest score first.
    pub ranking: Vec<Entry<'a>>,
}

impl<'a> Verdict<'a> {
    pub(super) fn of(
        conditions: Configuration,
        trials: &[&'a Trial],
        baseline: Option<&Configuration>,
        goal: &Goal,
        results: &Results,
    ) -> Result<Self> {
        let basis = basis(trials, goal);
        let score = |trial: &&'a Trial| match basis {
            Basis::Flagged => Some((*trial, goal.log_score(trial).ok()?)),
            _ => Some((*trial, goal.trusted_log_score(trial)?)),
        };
        let (scored, mut logs): (Vec<_>, Vec<_>) = trials.iter().filter_map(score).unzip();
        let dealt = results.sweep.as_ref().is_some_and(|sweep| sweep.shard.is_some());
        let hosts = Hosts::take_out(&scored, &mut logs, dealt);
        let points: HashMap<*const Trial, (f64, f64)> = izip!(
            scored.iter().map(|trial| std::ptr::from_ref(*trial)),
            izip!(times(&scored), logs)
        )
        .collect();
        let points_of = |group: &Vec<&Trial>| {
            group
                .iter()
                .filter_map(|trial| points.get(&std::ptr::from_ref(*trial)).copied())
                .collect_vec()
        };
        let sample_of =
            |points: &Vec<(f64, f64)>| points.iter().map(|point| point.1).collect::<Sample>();

        let mut groups = entry::group(trials);
        let every_repeat = groups.iter().map(points_of).collect_vec();
        let samples = every_repeat.iter().map(sample_of).collect_vec();
        // One machine's repeats say nothing about another's single run.
        let all_repeated = basis != Basis::Runs || samples.iter().all(|sample| sample.count != 1.0);
        let noise = Noise::pool(&samples, hosts.fitted()).filter(|_| all_repeated);

        let finals = trials.iter().rev().take_while(|trial| trial.stage == Some(Stage::Final));
        let finals: HashSet<_> = finals.map(|trial| std::ptr::from_ref(*trial)).collect();
        let is_final = |trial: &&Trial| finals.contains(&std::ptr::from_ref(*trial));
        groups
            .iter_mut()
            .filter(|group| group.iter().any(is_final))
            .for_each(|group| group.retain(is_final));

        let axes = varying_axes(groups.iter().map(|group| &group[0].configuration));
        let entry = |(group, workloads): (&Vec<&'a Trial>, _)| {
            let sample = sample_of(&points_of(group));
            let entry = Entry::new(group[group.len() - 1], &axes, results.machines.first());
            Entry {
                workloads,
                sample,
                repeats: sample.count as usize,
                finalist: is_final(&group[0]),
                ..entry
            }
        };
        let mut ranking =
            izip!(&groups, table::summarise(&groups, Some(dealt))?).map(entry).collect_vec();
        entry::number_namesakes(&mut ranking);
        let merit = |entry: &Entry| if entry.repeats > 0 { entry.sample.mean } else { f64::MIN };
        ranking.sort_by(|one, other| merit(other).total_cmp(&merit(one)));

        let with_score = ranking.iter().filter(|entry| entry.repeats > 0).collect_vec();
        let mut verdict = Self {
            conditions,
            recommended: None,
            tied: Vec::new(),
            gain: None,
            variation: Variation::of(&with_score, &axes, noise),
            baseline: baseline.map(Configuration::choices),
            basis,
            noise: noise.map(|noise| noise.variance.sqrt()),
            noisy: noise.map(|noise| variation::noisy(&with_score, noise)).unwrap_or_default(),
            drift: noise
                .filter(|_| basis != Basis::Runs)
                .and_then(|noise| variation::drift(&every_repeat, noise)),
            hosts: hosts.effects.iter().map(|(host, effect)| (*host, effect.exp())).collect(),
            hosts_confounded: hosts.confounded,
            axes,
            ranking,
        };
        verdict.decide(baseline, noise);
        Ok(verdict)
    }

    fn decide(&mut self, baseline: Option<&Configuration>, noise: Option<Noise>) {
        let count = self.ranking.partition_point(|entry| entry.repeats > 0);
        let entries = &mut self.ranking[..count];
        let Some(best) = entries.first().map(|entry| entry.sample.mean) else { return };
        let everyone =
            Contest::among(&entries.iter().map(|entry| entry.sample).collect_vec(), noise);
        for entry in entries.iter_mut() {
            let half_width = noise.map(|noise| noise.half_width(entry.sample.count));
            entry.score = Some(Estimate::from_log(entry.sample.mean - best, half_width));
            entry.tied = self.basis != Basis::Flagged
                && (noise.is_none() || everyone.is_tied(&entry.sample));
        }
        if matches!(self.basis, Basis::Flagged | Basis::Runs) {
            return;
        }

        // What led a search on its way was partly lucky, so only fresh repeats may decide.
        let searched = entries.iter().any(|entry| entry.finalist);
        let contenders =
            (0..count).filter(|index| !searched || entries[*index].finalist).collect_vec();
        let samples = contenders.iter().map(|index| entries[*index].sample).collect_vec();
        let contest = if searched { Contest::among(&samples, noise) } else { everyone };
        let is_baseline = |index: &usize| Some(entries[*index].configuration) == baseline;
        let effort = |index: &usize| {
            let changes =
                baseline.map(|baseline| entries[*index].configuration.changes_from(baseline));
            (!is_baseline(index), changes)
        };
        let tied =
            contenders.iter().copied().filter(|index| contest.is_tied(&entries[*index].sample));
        let Some(chosen) = tied.min_by_key(effort) else { return };
        let gain_over = |base: usize| {
            let (one, other) = (&entries[chosen].sample, &entries[base].sample);
            let half_width =
                contest.half_width(one, other).map(|half| if base == chosen { 0.0 } else { half });
            Estimate::from_log(one.mean - other.mean, half_width)
        };
        let base = contenders.iter().copied().find(is_baseline);
        self.gain = base.filter(|_| self.basis != Basis::UnfinishedSearch).map(gain_over);
        entries[chosen].tied = true;
        self.recommended = Some(entries[chosen].configuration.choices());
        self.tied = entries
            .iter()
            .filter(|entry| entry.tied)
            .map(|entry| entry.configuration.choices())
            .collect();
    }

    pub fn entry(&self, choices: Option<&Configuration>) -> Option<&Entry<'a>> {
        let choices = choices?;
        let is_it = |entry: &&Entry| {
            entry.configuration.iter().filter(|(axis, _)| !axis.is_condition()).eq(choices.iter())
        };
        self.ranking.iter().find(is_it)
    }

    pub fn recommendation(&self) -> Option<&Entry<'a>> {
        self.entry(self.recommended.as_ref())
    }

    /// The fastest at a workload. A figure from the cache never is.
    pub fn best_at(&self, workload: &str) -> Option<(&Entry<'a>, &table::Figures)> {
        let measured =
            self.ranking.iter().filter_map(|entry| Some((entry, entry.sound(workload)?)));
        measured.max_by(|one, other| one.1.rate.estimate.total_cmp(&other.1.rate.estimate))
    }

    /// The highest score of each level and width, where those trade space for safety differently.
    pub fn best_of_each_level(&self) -> Vec<&Entry<'a>> {
        let level = |entry: &&Entry<'a>| {
            let trade =
                entry.redundancy.map(|one| (one.failures_survived, one.data_members.to_bits()));
            (entry.configuration.get(&Axis::Level), trade)
        };
        let best = self
            .ranking
            .iter()
            .filter(|entry| entry.score.is_some())
            .unique_by(level)
            .collect_vec();
        if best.len() > 1 { best } else { Vec::new() }
    }
}

fn basis(trials: &[&Trial], goal: &Goal) -> Basis {
    match trials.last().and_then(|trial| trial.stage) {
        _ if trials.iter().all(|trial| goal.trusted_log_score(trial).is_none()) => Basis::Flagged,
        _ if trials.iter().any(|trial| trial.series.is_some()) => Basis::Runs,
        Some(Stage::Final) => Basis::Search,
        Some(Stage::Search) => Basis::UnfinishedSearch,
        None => Basis::Sweep,
    }
}

/// How far into its host's run each trial came, from 0 to 1.
fn times(trials: &[&Trial]) -> Vec<f64> {
    let hosts = Factor::of(trials.iter().map(|trial| &trial.host));
    let (totals, mut seen) = (hosts.levels.iter().counts(), vec![0.0; hosts.count]);
    let time = |host: &usize| {
        seen[*host] += 1.0;
        (seen[*host] - 0.5) / totals[host] as f64
    };
    hosts.levels.iter().map(time).collect()
}
