//! One page for someone who must approve the choice.

use serde::Serialize;

use super::{
    Report, provenance, rules,
    statements::{answer, outlook, settling},
    trade_offs, warnings,
};
use crate::{
    analysis::{Decision, Entry, Verdict},
    model::{Assumptions, Flag},
    outlook::Outlook,
    page::{Block, Depth, Page, percent},
};

/// More would not fit the page. The full report has them all.
const MOST_CAUTIONS: usize = 3;

/// It is also the JSON.
#[derive(Serialize)]
pub struct Brief<'a> {
    name: &'a str,
    headline: String,
    /// `None` where nothing is recommended.
    decision: Option<&'a Decision<'a>>,
    confidence: Option<String>,
    runner_up: Option<RunnerUp<'a>>,
    cautions: Vec<String>,
    assume: &'a Assumptions,
    #[serde(skip)]
    report: &'a Report<'a>,
    /// The verdict under the first conditions that have the decision, with its entry there.
    #[serde(skip)]
    chosen: Option<(&'a Verdict<'a>, &'a Entry<'a>)>,
}

#[derive(Serialize)]
struct RunnerUp<'a> {
    label: &'a str,
    stack: &'a str,
    why_not: String,
    outlook: &'a Outlook,
    #[serde(skip)]
    entry: &'a Entry<'a>,
}

impl<'a> RunnerUp<'a> {
    /// The fastest that differs in safety, space or price, or else the fastest other.
    fn of(verdict: &'a Verdict, chosen: &Entry, is_compromise: bool) -> Option<Self> {
        let others = verdict
            .ranking
            .iter()
            .filter(|one| one.expected.is_some() && !std::ptr::eq(*one, chosen));
        let is_alike = |one: &Entry| {
            one.outlook.offers_all_of(&chosen.outlook) && chosen.outlook.offers_all_of(&one.outlook)
        };
        let entry = others.clone().find(|one| !is_alike(one)).or(others.into_iter().next())?;
        let ratio = entry.expected? / chosen.expected?;
        let why_not = if entry.objections.any() && !entry.is_eligible {
            format!("it is ruled out: {}", rules::reason(entry))
        } else if !entry.is_eligible {
            "it does not match the pick".into()
        } else if ratio < 1.0 {
            format!("it is expected to be {} slower", percent(1.0 - ratio))
        } else if verdict.too_close.is_some() {
            "it is too close in speed to tell".into()
        } else if is_compromise {
            "it loses more under other conditions".into()
        } else if chosen.outlook.is_safer_than(&entry.outlook) {
            format!("it is only {} faster, and less safe", percent(ratio - 1.0))
        } else {
            format!("it is only {} faster, which is too little to matter", percent(ratio - 1.0))
        };
        Some(Self {
            label: &entry.label,
            stack: &entry.name,
            why_not,
            outlook: &entry.outlook,
            entry,
        })
    }
}

fn confidence(decision: &Decision, report: &Report) -> String {
    let tolerance = percent(report.tolerance);
    let chosen = report.across.as_ref().and_then(|overall| overall.table.contenders.first());
    let worst_loss = chosen.and_then(|one| one.worst_loss).map(percent);
    if let Some(call) = decision.too_close.filter(|_| !decision.picked) {
        return settling::too_close(call, "more than a night");
    }
    match decision.could_lose {
        _ if decision.picked => {
            "It was picked by hand, whatever the measurements and rules say.".into()
        }
        _ if decision.settled => match worst_loss {
            Some(loss) => format!(
                "Under the conditions that suit it least, it is {loss} slower than the best. With \
                 95% confidence, no other choice has a worst case that is over {tolerance} better."
            ),
            None => format!(
                "With 95% confidence, nothing that is allowed is more than {tolerance} faster."
            ),
        },
        Some(loss) if worst_loss.is_some() => format!(
            "The measurements leave some doubt: another choice's worst case could be up to {} better.",
            percent(loss)
        ),
        Some(loss) => format!(
            "The measurements leave some doubt: it could be up to {} slower than the best.",
            percent(loss)
        ),
        None => "There are too few measurements to say how it compares with the best.".into(),
    }
}

impl<'a> Brief<'a> {
    pub fn of(report: &'a Report<'a>) -> Self {
        let decision = report.decision;
        let verdicts = || report.verdicts.iter().map(|finding| finding.verdict);
        let chosen = decision.and_then(|decision| {
            verdicts()
                .find_map(|verdict| Some((verdict, verdict.entry(Some(&decision.configuration))?)))
        });
        let headline = match (decision, report.answers().first()) {
            (Some(decision), _) => answer::order(&decision.configuration, &decision.stack),
            (None, Some((_, answer))) => answer.headline.clone(),
            (None, None) => "No recommendation".into(),
        };
        let mut cautions = Vec::from_iter(warnings::partial(report.results));
        if report.results.measurements().any(|one| one.flags.contains(&Flag::Emulated)) {
            cautions.push(
                "It was measured on virtual disks, which do not say what real ones will do.".into(),
            );
        }
        cautions.extend(chosen.and_then(|(_, entry)| rules::overruled(entry)));
        cautions.extend(report.script.iter().flat_map(|script| script.risks.clone()));
        if cautions.len() > MOST_CAUTIONS {
            cautions.splice(MOST_CAUTIONS - 1.., ["The full report has further cautions.".into()]);
        }
        let is_compromise = report.across.as_ref().is_some_and(|overall| !overall.table.for_safety);
        Self {
            name: report.name,
            headline,
            confidence: decision.map(|decision| confidence(decision, report)),
            runner_up: chosen
                .and_then(|(verdict, entry)| RunnerUp::of(verdict, entry, is_compromise)),
            assume: report.assume,
            decision,
            cautions,
            report,
            chosen,
        }
    }

    pub fn page(&self, depth: Depth) -> Page {
        let mut page = Page::new(self.name, provenance::subtitle(self.report), depth);
        let facts = self.report.answers().into_iter().map(|(_, answer)| answer.facts.clone());
        let facts = facts.filter(|_| self.decision.is_some()).find(|facts| !facts.is_empty());
        let mut details = Vec::from_iter(self.confidence.clone());
        details.extend(
            self.runner_up
                .iter()
                .map(|one| format!("The runner-up is {}, but {}.", one.stack, one.why_not)),
        );
        let (headline, facts) = (self.headline.clone(), facts.unwrap_or_default());
        page.add(Block::Answer { title: None, headline, facts, details });
        page.add(Block::Warnings { items: self.cautions.clone() });
        if let Some((verdict, chosen)) = self.chosen {
            let entries: Vec<_> = std::iter::once(chosen)
                .chain(self.runner_up.as_ref().map(|one| one.entry))
                .collect();
            trade_offs::table(&mut page, verdict, &entries);
            let outlooks: Vec<_> = entries.iter().map(|entry| &entry.outlook).collect();
            page.text(outlook::grounds(self.assume, &outlooks, self.report.machines.first()));
        }
        page
    }
}
