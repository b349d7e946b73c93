//! What to build under one combination of conditions, how much it gains, and how sure that is.

use std::cmp::Ordering;

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde::Serialize;

use super::{
    Basis, Candidate, CandidateSet, CloseCall, Entry, Estimate, Merit, Names, Noise, Question,
    Selection, entry,
    hsu::Contest,
    table,
    variation::{self, Variation},
};
use crate::{
    model::{Axis, Configuration, Stage, Workload, varying_axes},
    outlook,
    stack::{Stack, Usage},
    store::Results,
};

#[derive(Serialize)]
pub struct Verdict<'a> {
    pub conditions: Configuration,
    /// Where no run has every workload, the one that this verdict is about.
    pub workload: Option<String>,
    pub recommended: Option<Configuration>,
    /// The recommendation is within the tolerance of the best, with 95% confidence.
    pub settled: bool,
    /// The share by which it trails the best at most, with the same confidence.
    pub could_lose: Option<f64>,
    /// Set where settling would take more than a night, so that speed does not decide.
    pub too_close: Option<CloseCall>,
    /// What settling takes, if the expected scores hold.
    pub more_trials: usize,
    pub more_seconds: Option<f64>,
    /// The most repeats that any configuration then has.
    #[serde(skip)]
    pub most_repeats: usize,
    /// All that cannot be ruled out as the best.
    pub tied: Vec<Configuration>,
    /// The recommended score over the baseline's.
    pub gain: Option<Estimate>,
    /// How many times as wide as a plain one its interval is, since the highest of many was picked.
    #[serde(skip)]
    pub widening: f64,
    #[serde(flatten)]
    pub variation: Variation,
    pub baseline: Option<Configuration>,
    /// The recommendation is the baseline, and that is more than the first of a list.
    #[serde(skip)]
    pub keeps_baseline: bool,
    /// It is recommended for being safer than one that scores higher, or than the baseline.
    pub for_safety: bool,
    pub basis: Basis,
    /// The standard deviation between repeats, as a share. `None` without repeats.
    pub noise: Option<f64>,
    /// The configurations that are much noisier than the rest.
    pub noisy: Vec<String>,
    /// Those with a repeat so far from their others that it counts for less.
    #[serde(rename = "strays")]
    pub outliers: Vec<String>,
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
        set: &CandidateSet<'a>,
        selection: &Selection,
        question: &Question,
        results: &Results,
        names: &Names,
    ) -> Self {
        let noise = set.noise();
        let measured = set.candidates.iter().filter(|one| !one.finished().is_empty());
        let axes = varying_axes(measured.map(|one| one.configuration));
        let ranking = ranking(set, selection, &axes, question, results, names);
        let label = |place: usize| set.candidates[place].configuration.label(&axes);

        let projection = selection.projection();
        let repeats = |(place, more): &(usize, usize)| set.candidates[*place].attempts.len() + more;
        let too_close = selection.close_call();
        let more_trials = projection.iter().map(|(_, more)| more).sum::<usize>() + set.unlisted;
        let with_score = ranking.iter().filter(|entry| entry.repeats > 0).collect_vec();
        let recommended =
            selection.choice.map(|place| set.candidates[place].configuration.choices());
        let mut verdict = Self {
            conditions: set.conditions.clone(),
            workload: question.workload.clone(),
            settled: selection.is_settled(),
            could_lose: selection.could_lose(),
            more_trials,
            more_seconds: results
                .seconds_per_trial()
                .map(|each| (each * more_trials as f64).round()),
            too_close,
            most_repeats: projection.iter().map(repeats).max().unwrap_or(0),
            tied: Vec::new(),
            gain: None,
            widening: 1.0,
            variation: Variation::of(&with_score, &axes, noise),
            baseline: set.baseline.map(Configuration::choices),
            keeps_baseline: recommended.is_some()
                && selection.choice == selection.baseline_worth_keeping(question),
            recommended,
            for_safety: selection.is_for_safety
                || too_close.is_some_and(|call| call.decided_by == Some(Merit::Safety)),
            basis: set.basis,
            noise: noise.map(|noise| noise.variance.sqrt()),
            noisy: noise.map(|noise| variation::noisy(&with_score, noise)).unwrap_or_default(),
            outliers: selection.with_outliers().iter().copied().map(label).collect(),
            drift: noise
                .filter(|_| set.basis != Basis::Runs)
                .and_then(|noise| variation::drift(&set.scores_over_time(), noise)),
            hosts: set.hosts.effects.iter().map(|(host, effect)| (*host, effect.exp())).collect(),
            hosts_confounded: set.hosts.confounded,
            axes,
            ranking,
        };
        verdict.find_ties_and_gain(noise, question.margin());
        verdict
    }

    /// These rest on the measured scores alone, and borrow nothing.
    fn find_ties_and_gain(&mut self, noise: Option<Noise>, margin: f64) {
        let competes = |entry: &Entry| entry.repeats > 0 && entry.is_eligible;
        let samples = self.ranking.iter().filter(|one| competes(one)).map(|one| one.sample);
        let contest = Contest::among(&samples.collect_vec(), noise, margin);
        for entry in self.ranking.iter_mut().filter(|one| competes(one)) {
            entry.tied = self.basis != Basis::Flagged
                && (noise.is_none()
                    || contest.is_tied(&entry.sample)
                    || self.recommended == Some(entry.configuration.choices()));
        }
        self.widening = contest.widening();
        let Some(chosen) = self.recommendation() else { return };
        let gain_over = |base: &Entry| {
            let half_width = contest.half_width(&chosen.sample, &base.sample);
            let half_width =
                half_width.map(|half| if std::ptr::eq(base, chosen) { 0.0 } else { half });
            Estimate::from_log(chosen.sample.mean - base.sample.mean, half_width)
        };
        self.gain =
            self.entry(self.baseline.as_ref()).filter(|base| base.repeats > 0).map(gain_over);
        let tied = self.ranking.iter().filter(|entry| entry.tied);
        self.tied = tied.map(|entry| entry.configuration.choices()).collect();
    }

    pub fn entry(&self, choices: Option<&Configuration>) -> Option<&Entry<'a>> {
        let choices = choices?;
        let is_it = |entry: &&Entry| {
            entry.configuration.iter().filter(|(axis, _)| !axis.is_condition()).eq(choices.iter())
        };
        self.ranking.iter().find(is_it)
    }

    /// Notes which of its entries is the decision.
    pub(super) fn mark(&mut self, decided: &Configuration) {
        // It is the one choice that applies under some conditions only.
        let untuned = decided.only(|axis| *axis != Axis::SyncSpeedMin);
        for entry in &mut self.ranking {
            entry.is_decided = [decided, &untuned].contains(&&entry.configuration.choices());
        }
    }

    pub fn decided(&self) -> Option<&Entry<'a>> {
        self.ranking.iter().find(|entry| entry.is_decided)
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

    /// Those that nothing beats in all of speed, safety, space and price, the safest first.
    pub fn pareto_front(&self) -> Vec<&Entry<'a>> {
        let scored = self
            .ranking
            .iter()
            .filter(|one| one.outlook.survives.is_some() && !one.objections.unplanned);
        let scored = scored.filter(|one| {
            one.expected.is_some() && (one.objections.unflushed.is_none() || one.is_eligible)
        });
        let by_speed = scored.sorted_by(|one, other| {
            other.expected.partial_cmp(&one.expected).unwrap_or(Ordering::Equal)
        });
        let mut front = Vec::<&Entry>::new();
        for entry in by_speed {
            if entry.is_decided {
                front.retain(|faster| {
                    !entry.outlook.offers_all_of(&faster.outlook)
                        || !faster.outlook.offers_all_of(&entry.outlook)
                });
            }
            if entry.is_decided
                || front.iter().all(|faster| !faster.outlook.offers_all_of(&entry.outlook))
            {
                front.push(entry);
            }
        }
        front.sort_by_key(|entry| entry.outlook.risk_class());
        front
    }

    /// The highest score of each level, provider and width, where there are several.
    pub fn best_of_each_level(&self) -> Vec<&Entry<'a>> {
        let level = |entry: &&Entry<'a>| {
            let trade =
                entry.redundancy.map(|one| (one.failures_survived, one.data_members.to_bits()));
            let stack = Stack::of(entry.configuration, &[], Usage::Production);
            let provider = stack.and_then(|stack| stack.raid.by);
            (entry.configuration.get(&Axis::Level), provider, trade)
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

fn ranking<'a>(
    set: &CandidateSet<'a>,
    selection: &Selection,
    axes: &[Axis],
    question: &Question,
    results: &Results,
    names: &Names,
) -> Vec<Entry<'a>> {
    let measured =
        izip!(&set.candidates, &selection.expected).filter(|one| !one.0.finished().is_empty());
    let measured = measured.collect_vec();
    let groups = measured.iter().map(|(candidate, _)| candidate.finished()).collect_vec();
    let samples = set.candidates.iter().map(Candidate::sample).filter(|one| one.count > 0.0);
    let (best, noise) = (samples.map(|one| one.mean).fold(f64::MIN, f64::max), set.noise());
    let figures = table::summarise(&groups, Some(results.is_sharded()), results.declared());
    let mut ranking = Vec::<Entry>::new();
    for ((candidate, expected), trials, workloads) in izip!(measured, &groups, figures) {
        let sample = candidate.sample();
        let half_width = noise.map(|noise| noise.half_width(sample.count));
        let hours = |one: &Workload| {
            let hours = question.grounds(results).hours(candidate.configuration, trials, one)?;
            Some((one.name.clone(), hours))
        };
        let trial = trials[trials.len() - 1];
        ranking.push(Entry {
            label: names.run(trial).unwrap_or_else(|| trial.configuration.label(axes)),
            name: names.run(trial).unwrap_or_else(|| names.stack(&trial.configuration)),
            is_decided: false,
            configuration: &trial.configuration,
            redundancy: outlook::redundancy(&trial.configuration, results.machines.first()),
            tied: false,
            usable: candidate.outlook.usable_bytes,
            outlook: candidate.outlook.clone(),
            hours: results.tasks().filter_map(hours).collect(),
            score: expected.map(|_| Estimate::from_log(sample.mean - best, half_width)),
            expected: expected.map(|log| (log - best).exp()),
            repeats: sample.count as usize,
            finalist: set.basis == Basis::Search
                && trials.iter().any(|one| one.stage == Some(Stage::Final)),
            objections: candidate.objections.clone(),
            is_eligible: candidate.is_eligible,
            introduction: trials.iter().find_map(|trial| trial.introduction.as_ref()),
            lacks: candidate.scoring.lacks.clone(),
            workloads,
            sample,
            trial,
        });
    }
    entry::number_namesakes(ranking.iter_mut().map(|entry| &mut entry.label));
    entry::number_namesakes(ranking.iter_mut().map(|entry| &mut entry.name));
    let merit = |entry: &Entry| if entry.repeats > 0 { entry.sample.mean } else { f64::MIN };
    ranking.sort_by(|one, other| merit(other).total_cmp(&merit(one)));
    ranking
}
