//! The verdict in words: what to build, its figures, and how sure that is.

use itertools::Itertools;
use serde::{Serialize, Serializer, ser::SerializeStruct};

use super::{cautions, encryption, flags, outlook, reasons, rules, settling};
use crate::{
    analysis::{Analysis, Basis, Entry, Verdict},
    model::{Axis, Configuration, Defaults, counted},
    page::{Block, Fact, bracketed, change, some_of},
};

#[derive(Clone, Default)]
pub struct Answer {
    pub headline: String,
    pub facts: Vec<Fact>,
    /// How sure it is, and what else one must know to understand the choice.
    pub details: Vec<String>,
    /// What only the full report says.
    pub background: Vec<String>,
    /// What to know before acting on it.
    pub cautions: Vec<String>,
}

/// In the JSON all but the headline and the cautions is `details`.
impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Answer", 3)?;
        fields.serialize_field("headline", &self.headline)?;
        fields.serialize_field("details", &self.sentences().collect_vec())?;
        fields.serialize_field("cautions", &self.cautions)?;
        fields.end()
    }
}

impl Answer {
    pub fn of(verdict: &Verdict, analysis: &Analysis) -> Self {
        let mut answer = match (verdict.recommendation(), verdict.basis) {
            (Some(chosen), _) if analysis.across.is_some() => {
                Self::of_one_condition(verdict, chosen)
            }
            (Some(chosen), _) => Self::of_the_decision(verdict, chosen, analysis),
            (None, Basis::Runs) => Self::of_runs(verdict),
            (None, Basis::Flagged) => Self::of_flagged_trials(analysis),
            (None, _) => {
                let (cause, details) = rules::why_none(verdict, analysis);
                Self { headline: format!("No recommendation: {cause}"), details, ..Self::default() }
            }
        };
        if let Some(chosen) = verdict.recommendation() {
            answer.details.extend(reasons::for_passing_over(verdict, chosen, analysis));
            answer.background.extend(reasons::weakness(verdict, chosen));
            answer.background.extend(reasons::ties(verdict, chosen));
        }
        answer.background.extend(encryption::cost(verdict));
        answer.background.extend(reasons::search(verdict, analysis.results));
        answer.background.extend(
            verdict.workload.iter().map(|workload| {
                format!("No run has every workload, so this is by {workload} alone.")
            }),
        );
        answer.cautions.extend(cautions::of(verdict, analysis));
        answer
    }

    /// Without its background and its cautions, which a page gathers from all its answers.
    pub fn block(&self, title: Option<String>) -> Block {
        let Self { headline, facts, details, .. } = self.clone();
        Block::Answer { title, headline, facts, details }
    }

    /// For one that the page does not lead with.
    pub fn paragraph(&self) -> String {
        format!("{}. {}", self.headline, self.sentences().format(" "))
    }

    fn sentences(&self) -> impl Iterator<Item = String> {
        let facts = self.facts.iter().map(Fact::sentence);
        facts.chain(self.details.iter().chain(&self.background).cloned())
    }

    fn of_the_decision(verdict: &Verdict, chosen: &Entry, analysis: &Analysis) -> Self {
        let mut answer = Self {
            headline: headline(verdict, chosen, &analysis.results.defaults()),
            facts: outlook::facts(&chosen.outlook, gain(verdict)),
            details: settling::of_verdict(verdict, analysis),
            ..Self::default()
        };
        if let Some(pick) = &analysis.choice.pick {
            answer.headline = format!("Build {}, as picked", chosen.name);
            answer.details.insert(0, rules::cost_of_pick(pick, verdict, chosen));
        }
        answer
    }

    /// What to build is said once, across all conditions.
    fn of_one_condition(verdict: &Verdict, chosen: &Entry) -> Self {
        let best = if verdict.settled { "best" } else { "best bet" };
        Self {
            headline: format!("The {best} under these conditions is {}", chosen.name),
            facts: gain(verdict).into_iter().collect(),
            details: Vec::from_iter((!verdict.settled).then(|| settling::stake(verdict))),
            ..Self::default()
        }
    }

    fn of_runs(verdict: &Verdict) -> Self {
        let headline = format!("Highest score: {}", verdict.ranking[0].name);
        let mut answer = Self { headline, ..Self::default() };
        let tied = verdict.ranking[1..].iter().filter(|entry| entry.tied);
        let others = tied.map(|entry| &entry.name).collect_vec();
        match verdict.noise {
            None => answer.cautions.push(
                "Not every run was repeated, so no confidence can be given in the order. Import \
                 repeats of each to get one."
                    .into(),
            ),
            Some(_) if others.is_empty() => {}
            Some(_) => answer.details.push(format!("Tied with it: {}.", some_of(others, 5))),
        }
        answer
    }

    fn of_flagged_trials(analysis: &Analysis) -> Self {
        let disqualifiers = analysis.left_out.iter().filter_map(|one| one.disqualifier.as_ref());
        let commonest =
            disqualifiers.counts().into_iter().max_by_key(|(why, count)| (*count, *why));
        let cause = commonest.map(|((workload, flag), count)| {
            let trials = counted(count, "trial");
            format!("In {trials}, {workload} was flagged `{flag}`. {}", flags::explain(*flag))
        });
        Self {
            headline: "No recommendation".into(),
            details: cause.into_iter().collect(),
            cautions: vec![
                "No trial has a score that can be trusted, so do not go by the ranking.".into(),
            ],
            ..Self::default()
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
    let name = &chosen.name;
    match (verdict.settled, verdict.keeps_baseline) {
        (true, _) if verdict.ranking.len() == 1 => {
            format!("One configuration was measured ({name}), so there is nothing to choose")
        }
        (true, true) => format!("Keep the {kept}: {name}"),
        (false, _) if verdict.too_close.is_none() => format!("The best bet so far is {name}"),
        _ => order(chosen.configuration, name),
    }
}

/// A directory, or a parameter of the user's own, is nothing to build.
pub fn order(configuration: &Configuration, name: &str) -> String {
    let mut axes = configuration.iter().map(|(axis, _)| axis);
    let builds =
        axes.any(|axis| !axis.is_condition() && !matches!(axis, Axis::Directory | Axis::Param(_)));
    format!("{} {name}", if builds { "Build" } else { "Use" })
}

pub fn no_gain() -> Fact {
    Fact { name: "speed", value: "no gain".into(), note: "since it is the baseline itself".into() }
}

/// `None` where there is nothing to set it against.
pub fn gain(verdict: &Verdict) -> Option<Fact> {
    let baseline = verdict.entry(verdict.baseline.as_ref());
    let (value, note) = match verdict.gain.zip(baseline) {
        _ if verdict.ranking.len() == 1 => return None,
        _ if verdict.recommended == verdict.baseline => return Some(no_gain()),
        None => ("not known".into(), "since the baseline has no score".into()),
        Some((gain, baseline)) => (
            change(gain.estimate),
            format!("against the baseline, {}{}", baseline.name, bracketed(gain, change)),
        ),
    };
    Some(Fact { name: "speed", value, note })
}
