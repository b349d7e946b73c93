//! The candidates under one combination of conditions, with their scores so far. The verdict and
//! the choice of the next trial both start here, so that they agree.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde::Serialize;

use super::{Hosts, Noise, Objections, Question, Sample, rules, scoring::Scoring};
use crate::{
    model::{Configuration, Metric, Stage, Status, Trial},
    outlook::Outlook,
    store::Results,
};

/// What the ranking rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Sweep,
    /// A search under a budget, which went on to settle its verdict.
    Search,
    UnfinishedSearch,
    /// Other tools' runs, which name nothing to build.
    Runs,
    /// No trial deserves a score.
    Flagged,
}

pub struct CandidateSet<'a> {
    pub conditions: Configuration,
    /// The planned ones in their order, then any others that have trials.
    pub candidates: Vec<Candidate<'a>>,
    pub baseline: Option<&'a Configuration>,
    pub basis: Basis,
    pub(super) hosts: Hosts<'a>,
    /// Configurations that were planned and not run, where the folder has no list of them.
    pub(super) unlisted: usize,
}

/// A configuration, or a series of imported runs.
pub struct Candidate<'a> {
    pub configuration: &'a Configuration,
    pub attempts: Vec<Attempt<'a>>,
    pub(super) outlook: Outlook,
    pub(super) objections: Objections,
    /// It matches the user's pick or, without one, nothing rules it out.
    pub(super) is_eligible: bool,
    pub(super) scoring: Scoring,
}

pub struct Attempt<'a> {
    /// Among all trials of the results.
    pub place: usize,
    pub trial: &'a Trial,
    /// With its host's effect taken out.
    pub log_score: Option<f64>,
}

impl<'a> Candidate<'a> {
    pub(super) fn scores(&self) -> impl Iterator<Item = f64> {
        self.attempts.iter().filter_map(|attempt| attempt.log_score)
    }

    pub(super) fn sample(&self) -> Sample {
        self.scores().collect()
    }

    pub(super) fn finished(&self) -> Vec<&'a Trial> {
        let trials = self.attempts.iter().map(|attempt| attempt.trial);
        trials.filter(|trial| trial.status == Status::Ok).collect()
    }

    /// Whether it has a score, or may yet get one.
    pub(super) fn could_score(&self) -> bool {
        let unjudged = |attempt: &Attempt| self.scoring.goal.was_disturbed(attempt.trial);
        self.scores().next().is_some() || self.attempts.iter().all(unjudged)
    }

    pub fn can_win(&self) -> bool {
        self.is_eligible && self.could_score()
    }

    /// The place of its latest trial.
    pub fn latest(&self) -> Option<usize> {
        self.attempts.last().map(|attempt| attempt.place)
    }
}

type Attempts<'a> = IndexMap<(&'a Configuration, Option<u32>), Vec<Attempt<'a>>>;

impl<'a> CandidateSet<'a> {
    pub fn all(results: &'a Results, question: &Question) -> Vec<Self> {
        let mut attempts: Attempts =
            results.candidates.iter().map(|one| ((one, None), Vec::new())).collect();
        for (place, trial) in
            results.trials.iter().enumerate().filter(|one| question.concerns(one.1))
        {
            let attempt = Attempt { place, trial, log_score: None };
            attempts.entry((&trial.configuration, trial.series)).or_default().push(attempt);
        }
        let unlisted = results.planned.saturating_sub(attempts.len());
        attempts.retain(|_, own| question.workload.is_none() || !own.is_empty());
        let mut groups: IndexMap<Configuration, Attempts> =
            results.baselines.iter().map(|one| (one.conditions(), Attempts::new())).collect();
        for (key, own) in attempts {
            groups.entry(key.0.conditions()).or_default().insert(key, own);
        }
        let is_planned = results.planned_ones();
        let measured = measured_outlooks(results, question);
        let set = |(conditions, attempts)| {
            let baseline = results.baselines.iter().find(|one| one.conditions() == conditions);
            let (candidates, basis) = candidates(attempts, question);
            let hosts = Hosts::default();
            let mut set = Self { conditions, candidates, baseline, basis, hosts, unlisted };
            set.take_out_hosts(results.is_sharded());
            set.apply_rules(results, question, &is_planned, &measured);
            set
        };
        // Conditions that have left the sweep have no say any more.
        let is_wanted = |attempts: &Attempts| attempts.keys().any(|key| is_planned(key.0));
        groups.into_iter().filter(|(_, attempts)| is_wanted(attempts)).map(set).collect()
    }

    fn take_out_hosts(&mut self, sharded: bool) {
        let attempts = self.candidates.iter_mut().flat_map(|one| &mut one.attempts);
        let scored = attempts.filter(|one| one.log_score.is_some());
        let scored = scored.sorted_by_key(|one| one.place).collect_vec();
        let (trials, mut logs): (Vec<_>, Vec<_>) =
            scored.iter().filter_map(|one| Some((one.trial, one.log_score?))).unzip();
        self.hosts = Hosts::take_out(&trials, &mut logs, sharded);
        izip!(scored, logs).for_each(|(attempt, log)| attempt.log_score = Some(log));
    }

    fn apply_rules(
        &mut self,
        results: &Results,
        question: &Question,
        is_planned: &dyn Fn(&Configuration) -> bool,
        measured: &HashMap<Configuration, Outlook>,
    ) {
        let grounds = question.grounds(results);
        for one in &mut self.candidates {
            let scored = one.attempts.iter().filter(|attempt| attempt.log_score.is_some());
            let trials = scored.map(|attempt| attempt.trial).collect_vec();
            let finished = one.finished();
            one.outlook = grounds.outlook(one.configuration, &finished);
            if !one.outlook.rebuild_is_measured
                && let Some(outlook) = measured.get(&one.configuration.choices())
            {
                one.outlook = outlook.clone();
            }
            one.objections = Objections {
                breaches: rules::breaches(&one.outlook, &trials, question),
                unflushed: rules::unflushed(
                    one.configuration,
                    &finished,
                    question,
                    &results.machines,
                ),
                unplanned: !is_planned(one.configuration),
                ..Objections::default()
            };
            one.is_eligible = !one.objections.any();
        }
        let is_ruled = |metrics: &[Metric]| {
            question.criteria.require.iter().any(|rule| metrics.contains(&rule.metric))
        };
        let has_winner = |test: fn(&Outlook) -> bool| {
            self.candidates.iter().any(|one| one.can_win() && test(&one.outlook))
        };
        let wants_redundancy =
            !is_ruled(&[Metric::Survives]) && has_winner(|one| one.survives > Some(0));
        let limits_risk = question.defaults.weighs_risk
            && !is_ruled(&Outlook::RISKS)
            && self.candidates.iter().any(|one| {
                let is_fragile = wants_redundancy && one.outlook.survives == Some(0);
                one.can_win()
                    && !is_fragile
                    && one.outlook.data_loss.is_some()
                    && !one.outlook.is_over_the_usual_limit()
            });
        for one in &mut self.candidates {
            one.objections.fragile = wants_redundancy && one.outlook.survives == Some(0);
            let is_risky =
                limits_risk && !one.objections.fragile && one.outlook.is_over_the_usual_limit();
            one.objections.risky = one.outlook.data_loss.filter(|_| is_risky);
            one.is_eligible = match &question.choice.pick {
                Some(pick) => pick.matches(one.configuration) && !one.objections.unplanned,
                None => !one.objections.any(),
            };
        }
    }

    /// `None` without repeats.
    pub(super) fn noise(&self) -> Option<Noise> {
        let samples = self.candidates.iter().map(Candidate::sample).collect_vec();
        // One machine's repeats say nothing about another's single run.
        let repeated = self.basis != Basis::Runs || samples.iter().all(|one| one.count != 1.0);
        Noise::pool(&samples, self.hosts.fitted()).filter(|_| repeated)
    }

    /// For each candidate, how far into its host's run each score came, from 0 to 1, and the score.
    pub(super) fn scores_over_time(&self) -> Vec<Vec<(f64, f64)>> {
        let attempts = self.candidates.iter().flat_map(|one| &one.attempts);
        let scored = attempts.filter(|one| one.log_score.is_some()).sorted_by_key(|one| one.place);
        let mut times = HashMap::new();
        for run in scored.map(|one| (&one.trial.host, one.place)).into_group_map().values() {
            let time = |turn: usize| (turn as f64 + 0.5) / run.len() as f64;
            times.extend(run.iter().enumerate().map(|(turn, place)| (*place, time(turn))));
        }
        let point = |attempt: &Attempt| Some((*times.get(&attempt.place)?, attempt.log_score?));
        self.candidates.iter().map(|one| one.attempts.iter().filter_map(point).collect()).collect()
    }
}

/// Of each stack whose rebuild was measured under some conditions. A guess must not stand in for
/// that under others, such as those in which btrfs cannot rebuild.
fn measured_outlooks(results: &Results, question: &Question) -> HashMap<Configuration, Outlook> {
    let has_slices = |trial: &&Trial| question.measures_rebuilds && trial.status == Status::Ok;
    let trials = results.trials.iter().filter(has_slices);
    let groups = trials.into_group_map_by(|trial| &trial.configuration);
    let in_order = groups.into_iter().sorted_by_key(|(configuration, _)| *configuration);
    let outlook = |(configuration, trials): (&Configuration, Vec<&Trial>)| {
        (configuration.choices(), question.grounds(results).outlook(configuration, &trials))
    };
    in_order.map(outlook).filter(|(_, outlook)| outlook.rebuild_is_measured).collect()
}

fn candidates<'a>(attempts: Attempts<'a>, question: &Question) -> (Vec<Candidate<'a>>, Basis) {
    let candidate = |((configuration, _), attempts)| Candidate {
        configuration,
        attempts,
        outlook: Outlook::default(),
        objections: Objections::default(),
        is_eligible: true,
        scoring: Scoring::whole(&question.goal),
    };
    let mut candidates = attempts.into_iter().map(candidate).collect_vec();
    let finished = candidates.iter().map(Candidate::finished).collect_vec();
    let runs = finished.iter().flatten().any(|trial| trial.series.is_some());
    if !runs {
        let scorings = Scoring::for_each(&finished, &question.goal);
        izip!(&mut candidates, scorings).for_each(|(one, scoring)| one.scoring = scoring);
    }
    let mut score_by = |score: fn(&Scoring, &Trial) -> Result<f64, String>| {
        for Candidate { attempts, scoring, .. } in &mut candidates {
            attempts.iter_mut().for_each(|one| one.log_score = score(scoring, one.trial).ok());
        }
        candidates.iter().any(|one| one.scores().next().is_some())
    };
    if !score_by(Scoring::trusted_log_score) {
        score_by(Scoring::log_score);
        return (candidates, Basis::Flagged);
    }
    let attempts = candidates.iter().flat_map(|one| &one.attempts);
    let searched = attempts.clone().any(|one| one.trial.stage == Some(Stage::Search));
    let basis = match attempts.max_by_key(|one| one.place).and_then(|one| one.trial.stage) {
        _ if runs => Basis::Runs,
        Some(Stage::Search) => Basis::UnfinishedSearch,
        Some(Stage::Final) if searched => Basis::Search,
        _ => Basis::Sweep,
    };
    (candidates, basis)
}
