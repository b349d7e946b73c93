//! What a report holds, before it is laid out.

use itertools::Itertools;
use serde::Serialize;

use super::{
    Units, across, building,
    statements::{
        answer::Answer,
        building::Detour,
        headroom::Headroom,
        reasons,
        tiers::{self, TierGain},
    },
    warnings,
};
use crate::{
    analysis::{Across, Analysis, Decision, Entry, LeftOut, Names, Verdict},
    model::{Assumptions, Axis, Configuration, Goal, Machine, Metric, Requirement, Skip, Workload},
    page::some_of,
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
    warnings: Vec<String>,
    pub(super) trials: usize,
    pub(super) left_out: &'a [LeftOut],
    pub(super) skipped: &'a [Skip],
    pub(super) missing_shards: Vec<String>,
    pub(super) machines: &'a [Machine],
    pub(super) sweep: Option<&'a SweepRecord>,
    /// All that to know before acting on it, each once, and the weightiest first.
    #[serde(skip)]
    pub(super) cautions: Vec<String>,
    #[serde(skip)]
    pub(super) names: &'a Names,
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
    pub(super) tiers: Vec<TierGain<'a>>,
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
            let tiers = TierGain::all(verdict);
            verdict.recommendation().inspect(|chosen| tiers::tell(&tiers, chosen, &mut answer));
            if analysis.across.is_none() && verdict.workload.is_none() {
                answer.background.extend(reasons::goal(&analysis.goal));
            }
            Finding {
                verdict,
                answer,
                headroom,
                tiers,
                recipe: recipe(&verdict.recommended),
                title: (analysis.verdicts.len() > 1).then(|| title(verdict, &analysis.names)),
            }
        };
        let verdicts = analysis.verdicts.iter().map(finding).collect_vec();
        let (of_the_run, of_the_figures) =
            (warnings::of_the_run(analysis), warnings::of_the_figures(analysis));
        let cautions = [
            Vec::from_iter(warnings::partial(results)),
            of_the_run.clone(),
            script.iter().flat_map(|script| script.risks.clone()).collect(),
            cautions(&verdicts),
            of_the_figures.clone(),
        ];
        Self {
            name: &results.name,
            partial: results.running.is_some(),
            goal: &analysis.goal,
            tolerance: analysis.criteria.tolerance,
            require: &analysis.criteria.require,
            assume: &analysis.assumptions,
            across: analysis.across.as_ref().map(|table| {
                let mut answer = across::answer(table, analysis);
                answer.background.extend(reasons::goal(&analysis.goal));
                Overall { table, answer, recipe: recipe(&table.recommended) }
            }),
            workloads: &analysis.workloads,
            axes: &analysis.axes,
            verdicts,
            warnings: [of_the_run, of_the_figures].concat(),
            cautions: cautions.concat().into_iter().unique().collect(),
            names: &analysis.names,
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

    /// What it leads with: the one across the conditions, or else each verdict's, with its title.
    pub(super) fn answers(&self) -> Vec<(Option<String>, &Answer)> {
        match &self.across {
            Some(overall) => vec![(None, &overall.answer)],
            None => self.verdicts.iter().map(|one| (one.title.clone(), &one.answer)).collect(),
        }
    }

    /// Each once, although a run may be in several rankings.
    pub(super) fn entries(&self) -> impl Iterator<Item = &'a Entry<'a>> {
        let entries = self.verdicts.iter().flat_map(|finding| &finding.verdict.ranking);
        entries.unique_by(|entry| (entry.configuration, entry.trial.series))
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
    pub fn beside(mut self, asked: &Analysis, decided: &Analysis) -> Self {
        let detour = Detour::between(asked, decided);
        self.cautions.splice(..0, detour.notice.clone());
        Self { detour: Some(detour), ..self }
    }

    /// What to say if the folder itself has decided otherwise than this report.
    pub fn other_decision(&self) -> Option<&str> {
        self.detour.as_ref()?.notice.as_deref()
    }
}

fn title(verdict: &Verdict, names: &Names) -> String {
    verdict.workload.iter().chain(&names.conditions(&verdict.conditions)).join(", ")
}

/// One that holds for some of the verdicts only says for which.
fn cautions(findings: &[Finding]) -> Vec<String> {
    let placed = |caution: &String| {
        let found = findings.iter().filter(|one| one.answer.cautions.contains(caution));
        let titles = found.filter_map(|one| one.title.as_ref()).collect_vec();
        match titles.is_empty() || titles.len() == findings.len() {
            true => caution.clone(),
            false => format!("Under {}: {caution}", some_of(titles, 4)),
        }
    };
    findings.iter().flat_map(|one| &one.answer.cautions).unique().map(placed).collect()
}

impl Finding<'_> {
    pub fn heading(&self, text: &str) -> String {
        std::iter::once(text).chain(self.title.as_deref()).join(": ")
    }
}
