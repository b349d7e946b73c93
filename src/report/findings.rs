//! What a report holds, before it is laid out.

use itertools::Itertools;
use serde::Serialize;

use super::{
    Units, across, building,
    statements::{answer::Answer, building::Detour, headroom::Headroom},
    warnings,
};
use crate::{
    analysis::{Across, Analysis, Decision, LeftOut, Verdict},
    model::{Assumptions, Axis, Configuration, Goal, Machine, Metric, Requirement, Skip, Workload},
    production::Script,
    store::{Results, SweepRecord},
};

/// More columns than this make a table that nobody reads.
const MOST_WORKLOADS: usize = 40;

/// The one model behind every format. It is also the JSON.
#[derive(Serialize)]
pub struct Report<'a> {
    pub(super) name: &'a str,
    /// A run is still adding to the results.
    partial: bool,
    pub(super) goal: &'a Goal,
    pub(super) tolerance: f64,
    require: &'a [Requirement],
    pub(super) workloads: &'a [&'a str],
    pub(super) axes: &'a [Axis],
    pub(super) assume: &'a Assumptions,
    pub(super) decision: Option<&'a Decision<'a>>,
    pub(super) verdicts: Vec<Finding<'a>>,
    pub(super) across: Option<Overall<'a>>,
    pub(super) warnings: Vec<String>,
    pub(super) trials: usize,
    pub(super) left_out: &'a [LeftOut],
    pub(super) skipped: &'a [Skip],
    pub(super) missing_shards: Vec<String>,
    pub(super) machines: &'a [Machine],
    pub(super) sweep: Option<&'a SweepRecord>,
    /// Says what the folder's question is, where that is not the sweep file's.
    #[serde(skip)]
    pub(super) question: Option<String>,
    /// The decision's, or why it has none.
    #[serde(skip)]
    pub script: Result<Script, String>,
    #[serde(skip)]
    pub(super) detour: Option<Detour>,
    #[serde(skip)]
    pub(super) results: &'a Results,
    #[serde(skip)]
    pub(super) units: Units<'a>,
}

#[derive(Serialize)]
pub(super) struct Finding<'a> {
    #[serde(flatten)]
    pub(super) verdict: &'a Verdict<'a>,
    #[serde(flatten)]
    pub(super) answer: Answer,
    /// build.sh, if it builds this recommendation.
    recipe: Option<Script>,
    pub(super) headroom: Vec<Headroom<'a>>,
    /// Its conditions, where the sweep had several.
    #[serde(skip)]
    pub(super) title: Option<String>,
}

/// The answer across the conditions.
#[derive(Serialize)]
pub(super) struct Overall<'a> {
    #[serde(flatten)]
    pub table: &'a Across,
    #[serde(flatten)]
    pub answer: Answer,
    recipe: Option<Script>,
}

impl<'a> Report<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let results = analysis.results;
        let (decision, script) = (analysis.decision.as_ref(), building::script(analysis));
        let recipe = |recommended: &Option<Configuration>| {
            script
                .clone()
                .ok()
                .filter(|_| decision.map(|one| &one.configuration) == recommended.as_ref())
        };
        let finding = |verdict: &'a Verdict<'a>| {
            let (mut answer, headroom) =
                (Answer::of(verdict, analysis), Headroom::all(verdict, results));
            headroom.iter().for_each(|one| one.tell(&mut answer));
            Finding {
                verdict,
                answer,
                headroom,
                recipe: recipe(&verdict.recommended),
                title: (analysis.verdicts.len() > 1).then(|| title(verdict, &analysis.axes)),
            }
        };
        Self {
            name: &results.name,
            partial: results.running.is_some(),
            goal: &analysis.goal,
            tolerance: analysis.criteria.tolerance,
            require: &analysis.criteria.require,
            assume: &analysis.assumptions,
            across: analysis.across.as_ref().map(|table| Overall {
                table,
                answer: across::answer(table, analysis),
                recipe: recipe(&table.recommended),
            }),
            workloads: &analysis.workloads,
            axes: &analysis.axes,
            verdicts: analysis.verdicts.iter().map(finding).collect(),
            warnings: warnings::of(analysis),
            trials: results.trials.len(),
            left_out: &analysis.left_out,
            skipped: &results.skipped,
            missing_shards: results.missing_shards.iter().map(ToString::to_string).collect(),
            machines: &results.machines,
            sweep: results.sweep.as_ref(),
            decision,
            script,
            question: building::question(&results.choice),
            detour: None,
            results,
            units: Units::of(&[results]),
        }
    }

    /// Those of the goal first.
    pub(super) fn workloads_by_weight(&self) -> Vec<&'a str> {
        let counts = |name: &&str| self.goal.0.iter().any(|term| term.workload == **name);
        self.workloads
            .iter()
            .copied()
            .sorted_by_key(|name| !counts(name))
            .take(MOST_WORKLOADS)
            .collect()
    }

    /// Each workload's rate, followed by its own metrics and by the latencies that the goal scores.
    pub(super) fn measures(&self, always: &[Metric]) -> Vec<(&'a str, Metric)> {
        let of = |workload: &'a str| {
            let scored = self.goal.0.iter().filter(move |term| term.workload == workload);
            let declared = self.results.declared().iter().filter(move |one| one.name == workload);
            let figures = always
                .iter()
                .copied()
                .chain(scored.map(|term| term.figure))
                .chain(declared.flat_map(Workload::own_metrics));
            figures.unique().map(move |figure| (workload, figure))
        };
        self.workloads_by_weight().into_iter().flat_map(of).collect()
    }

    /// Says where this report departs from what the folder itself has `decided`.
    pub fn beside(self, asked: &Analysis, decided: &Analysis) -> Self {
        Self { detour: Some(Detour::between(asked, decided)), ..self }
    }

    /// What to say if the folder itself has decided otherwise than this report.
    pub fn other_decision(&self) -> Option<&str> {
        self.detour.as_ref()?.notice.as_deref()
    }
}

fn title(verdict: &Verdict, axes: &[Axis]) -> String {
    let has_conditions = verdict.workload.is_none() || axes.iter().any(Axis::is_condition);
    let conditions = has_conditions.then(|| verdict.conditions.label(axes));
    verdict.workload.iter().chain(&conditions).join(", ")
}

impl Finding<'_> {
    pub fn heading(&self, text: &str) -> String {
        std::iter::once(text).chain(self.title.as_deref()).join(": ")
    }
}
