//! From trials to estimates and verdicts. Touches nothing. docs/method.md explains the statistics.

mod across;
mod candidates;
mod change;
mod close_call;
mod comparison;
mod decision;
mod effects;
mod entry;
mod evidence;
mod hsu;
mod lone_score;
mod minimax;
mod names;
mod noise;
mod outcome;
mod pattern;
mod posterior;
mod question;
mod rivals;
mod rules;
mod scoring;
mod selection;
#[cfg(test)]
pub mod synthetic;
mod table;
#[cfg(test)]
mod tests;
mod variation;
mod verdict;

pub use across::{Across, Contender};
use anyhow::Result;
pub use candidates::{Basis, Candidate, CandidateSet};
pub use change::{Change, Direction};
pub use close_call::{CloseCall, Merit};
pub use comparison::{Comparison, Unmatched};
pub use decision::Decision;
use effects::{Factor, Hosts};
pub use entry::{Entry, number_namesakes};
use itertools::{Itertools, izip};
pub use minimax::Minimax;
pub use names::Names;
pub use noise::Estimate;
use noise::{Noise, Sample};
pub use outcome::Outcome;
pub use pattern::Pattern;
pub use question::Question;
pub use rules::{Breach, Objections};
pub use selection::Selection;
use serde::Serialize;
pub use table::Figures;
pub use verdict::Verdict;

use crate::{
    model::{Assumptions, Axis, Choice, Criteria, Flag, Goal, Status, varying_axes},
    store::Results,
};

pub struct Analysis<'a> {
    pub results: &'a Results,
    pub goal: Goal,
    pub criteria: Criteria,
    pub assumptions: Assumptions,
    /// What is asked beyond the sweep file: the folder's choice, under `asked`.
    pub choice: Choice,
    /// What was asked for this once.
    pub asked: Choice,
    pub workloads: Vec<&'a str>,
    /// The axes that were swept, conditions included.
    pub axes: Vec<Axis>,
    pub names: Names,
    pub verdicts: Vec<Verdict<'a>>,
    pub across: Option<Across>,
    /// `None` where nothing is recommended.
    pub decision: Option<Decision<'a>>,
    /// Trials that failed, or that have no score.
    pub left_out: Vec<LeftOut>,
}

#[derive(Serialize)]
pub struct LeftOut {
    pub label: String,
    #[serde(skip)]
    pub name: String,
    pub repeat: u32,
    pub status: Status,
    pub reason: String,
    /// The workload and the flag that cost it its score.
    #[serde(skip)]
    pub disqualifier: Option<(String, Flag)>,
}

impl<'a> Analysis<'a> {
    pub fn of(results: &'a Results, asked: &Choice) -> Result<Self> {
        let question = Question::of(results, asked)?;
        let alone = question.workload_by_workload(results);
        let sets = |question| {
            CandidateSet::all(results, question).into_iter().map(move |set| (set, question))
        };
        let (sets, questions): (Vec<_>, Vec<_>) = if alone.is_empty() {
            sets(&question).unzip()
        } else {
            alone.iter().flat_map(sets).unzip()
        };
        let axes = varying_axes(results.trials.iter().map(|trial| &trial.configuration).unique());
        let selections =
            izip!(&sets, &questions).map(|(set, question)| Selection::of(set, question));
        let (mut selections, names) = (selections.collect_vec(), Names::of(&[results]));
        // While planned trials are missing, it is too early to give up on speed.
        let is_whole = results.running.is_none() && results.shortfall().is_none();
        let seconds_each = results.seconds_per_trial();
        if is_whole {
            selections.iter_mut().for_each(|one| one.call_if_close(&question, seconds_each));
        }
        let is_measured =
            |set: &CandidateSet| set.candidates.iter().any(|one| !one.finished().is_empty());
        let measured = izip!(&sets, &selections, &questions).filter(|(set, ..)| is_measured(set));
        let verdicts = measured.map(|(set, selection, question)| {
            Verdict::of(set, selection, question, results, &names)
        });
        let mut verdicts = verdicts.collect_vec();
        // Rankings of one workload each add up to no decision.
        let (mut across, mut decision) = (None, None);
        if alone.is_empty() {
            across = Minimax::of(&selections, &question).map(|mut minimax| {
                if is_whole {
                    minimax.call_if_close(&question, seconds_each);
                }
                Across::of(&minimax, &names)
            });
            decision = Decision::of(&verdicts, across.as_ref(), sets.len(), &question, results);
        }
        if let Some(decision) = &decision {
            verdicts.iter_mut().for_each(|verdict| verdict.mark(&decision.configuration));
        }
        Ok(Self {
            results,
            left_out: left_out(&sets, &axes, &names),
            goal: question.goal,
            criteria: question.criteria,
            assumptions: question.assumptions,
            choice: question.choice,
            asked: asked.clone(),
            workloads: results.workloads(),
            axes,
            names,
            verdicts,
            across,
            decision,
        })
    }

    /// What the folder itself answers.
    pub fn as_decided(results: &'a Results) -> Result<Self> {
        Self::of(results, &Choice::default())
    }

    /// Whether several configurations have a score.
    pub fn has_a_contest(&self) -> bool {
        let mut rankings = self.verdicts.iter().map(|verdict| &verdict.ranking);
        rankings.any(|ranking| ranking.iter().filter(|entry| entry.score.is_some()).count() > 1)
    }

    /// The label and the name of the decision, or for other tools' runs of the highest score.
    pub fn leader(&self) -> Option<(String, String)> {
        let highest = || self.verdicts.iter().find(|one| one.basis == Basis::Runs)?.ranking.first();
        let decided = self.decision.as_ref().map(|one| (one.label.clone(), one.stack.clone()));
        decided.or_else(|| highest().map(|one| (one.label.clone(), one.name.clone())))
    }
}

fn left_out(sets: &[CandidateSet], axes: &[Axis], names: &Names) -> Vec<LeftOut> {
    let candidates = sets.iter().flat_map(|set| &set.candidates);
    let attempts =
        candidates.flat_map(|one| one.attempts.iter().map(|attempt| (attempt, &one.scoring)));
    let attempts = attempts.sorted_by_key(|(attempt, _)| attempt.place);
    let left_out = attempts.filter_map(|(attempt, scoring)| {
        let trial = attempt.trial;
        let reason = match trial.status {
            Status::Ok => scoring.trusted_log_score(trial).err()?,
            _ => trial.reason.clone().unwrap_or_default(),
        };
        let label = names.run(trial).unwrap_or_else(|| trial.configuration.label(axes));
        let name = names.of_trial(trial);
        let disqualifier = scoring.goal.disqualifier(trial).filter(|_| trial.status == Status::Ok);
        let disqualifier = disqualifier.map(|(workload, flag)| (workload.to_owned(), flag));
        let (repeat, status) = (trial.repeat, trial.status);
        Some((attempt.place, LeftOut { label, name, repeat, status, reason, disqualifier }))
    });
    left_out.dedup_by(|one, other| one.0 == other.0).map(|(_, one)| one).collect()
}
