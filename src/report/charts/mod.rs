//! Chooses the plots of a report, and what goes into each.

mod over_time;
mod scores;
mod trade_offs;
mod variants;
mod workloads;

use itertools::Itertools;

use super::{Finding, Report, flags, warnings};
use crate::{
    analysis::{Entry, Estimate},
    model::{Axis, Flag, Metric},
    page::{Bar, Colour, Key, Plot, Shape, Tab, reading},
};

const MOST_BARS: usize = 20;
/// Where each has a line of its own. The recommendation and the baseline come on top.
const MOST_CONTENDERS: usize = 3;

/// One axis has the colours, in every plot of the report.
pub struct Charts<'a> {
    report: &'a Report<'a>,
    coloured: Option<Axis>,
    values: Vec<&'a str>,
}

fn values<'a>(entries: impl Iterator<Item = &'a Entry<'a>>, axis: &Axis) -> Vec<&'a str> {
    axis.sorted(entries.map(|entry| entry.configuration.get(axis)))
}

/// An axis's value where there is nothing else to say which axis it is.
fn shown(value: &str) -> String {
    if value.is_empty() { "not set".into() } else { value.into() }
}

/// What a point or a bar tells a reader who points at it.
fn tip<'a>(
    (whose, what): (&str, &str),
    value: Estimate,
    unit: &str,
    flagged: impl IntoIterator<Item = &'a Flag>,
) -> String {
    format!("{whose}\n{what}: {}{}", reading(value, unit), flags::hint(flagged))
}

impl<'a> Charts<'a> {
    pub fn new(report: &'a Report<'a>) -> Self {
        let entries = || report.verdicts.iter().flat_map(|finding| &finding.verdict.ranking);
        let by_importance =
            report.verdicts.iter().flat_map(|finding| &finding.verdict.variation.importance);
        let candidates = by_importance
            .map(|one| &one.axis)
            .filter(|axis| values(entries(), axis).len() <= Colour::COUNT);
        // Words make good colours, and numbers good axes.
        let preference = |axis: &&Axis| (**axis != Axis::Filesystem, **axis == Axis::Chunk);
        let coloured = candidates.min_by_key(preference).filter(|_| report.axes.len() > 1).cloned();
        let values = match &coloured {
            Some(axis) => values(entries(), axis),
            None => entries()
                .filter_map(|entry| warnings::family(entry.trial))
                .unique()
                .sorted()
                .take(Colour::COUNT)
                .collect(),
        };
        Self { report, coloured, values }
    }

    fn colour(&self, entry: &Entry) -> Colour {
        let value = match &self.coloured {
            Some(axis) => Some(entry.configuration.get(axis)),
            None => warnings::family(entry.trial),
        };
        Colour::nth(self.values.iter().position(|known| Some(*known) == value).unwrap_or(0))
    }

    /// For a plot with a line or a point for each of these. A value keeps its colour there too.
    fn colours<'b>(
        &self,
        entries: impl Iterator<Item = &'b Entry<'b>>,
        finding: &Finding,
    ) -> Vec<Colour> {
        let ranking = &finding.verdict.ranking;
        let colour = |entry: &Entry| match self.values.len() {
            2.. => self.colour(entry),
            _ => Colour::nth(ranking.iter().position(|one| one.name == entry.name).unwrap_or(0)),
        };
        Colour::told_apart(entries.map(colour))
    }

    fn legend(&self) -> Vec<Key> {
        let name = |value: &str| match &self.coloured {
            Some(axis) if value.is_empty() => format!("{axis} not set"),
            Some(axis) => axis.label(value),
            None => value.into(),
        };
        Key::legend(self.values.iter().map(|value| name(value)).filter(|_| self.values.len() > 1))
    }

    fn plot(&self, finding: &Finding, title: String, shape: Shape) -> Plot {
        let is_drawn = |key: &Key| match &shape {
            Shape::Bars { bars, .. } => bars.iter().any(|bar| bar.colour == key.colour),
            Shape::Latencies(rows) => rows.iter().any(|row| row.colour == key.colour),
            other => matches!(other, Shape::Lines(_)),
        };
        let legend = self.legend().into_iter().filter(is_drawn).collect();
        Plot::new(finding.heading(&title), legend, shape)
    }

    fn bars(&self, finding: &Finding, title: String, unit: &str, bars: Vec<Bar>) -> Option<Plot> {
        (!bars.is_empty())
            .then(|| self.plot(finding, title, Shape::Bars { unit: unit.into(), bars }))
    }

    /// The first few, and the recommendation and the baseline wherever they came.
    fn leaders<'b>(finding: &'b Finding, most: usize) -> impl Iterator<Item = &'b Entry<'b>> {
        let verdict = finding.verdict;
        let named = |entry: &Entry| {
            entry.is_decided
                || [&verdict.baseline, &verdict.recommended]
                    .contains(&&Some(entry.configuration.choices()))
        };
        verdict
            .ranking
            .iter()
            .enumerate()
            .filter(move |(rank, entry)| *rank < most || named(entry))
            .map(|(_, entry)| entry)
    }

    pub fn by_workload(&self, finding: &Finding) -> Vec<Tab> {
        let verdict = finding.verdict;
        let workloads = self.report.workloads_by_weight();
        let tab = |name: &str, caption: &str, plot: &dyn Fn(&str) -> Option<Plot>| {
            Tab::new(name, caption, workloads.iter().filter_map(|workload| plot(workload)))
        };
        let share =
            |axis: &Axis| verdict.variation.importance.iter().position(|one| one.axis == *axis);
        let axes = verdict.axes.iter().sorted_by_key(|axis| {
            (**axis != Axis::Chunk, Some(*axis) == self.coloured.as_ref(), share(axis))
        });
        let mut tabs = self.by_option(finding);
        for axis in axes {
            let caption = "Whiskers are 95% intervals, and small dots the slowest and fastest \
                           repeat. A point with no dots averages what was measured of the other \
                           axes. A hollow one cannot be trusted, and cannot win.";
            tabs.push(tab(&format!("By {axis}"), caption, &|workload| {
                self.against(finding, workload, axis)
            }));
        }
        if verdict.axes.is_empty() {
            let caption = format!(
                "The fastest {MOST_BARS} at most. A figure marked * has a flag. A hollow bar \
                 cannot be trusted, and cannot win."
            );
            tabs.push(tab("Rate", &caption, &|workload| self.rates(finding, workload)));
        }
        let caption = "One repeat of each of the highest scores and of the baseline. Writes that go \
                       through a cache are shown as the disks took them.";
        tabs.push(tab("Rate over time", caption, &|workload| {
            self.over_time(finding, workload, Metric::Rate)
        }));
        let caption =
            "One request in a hundred took longer than this, at each moment of one repeat.";
        tabs.push(tab("Latency over time", caption, &|workload| {
            self.over_time(finding, workload, Metric::P99)
        }));
        let caption = Self::latency_caption(finding);
        tabs.push(tab("Latency", &caption, &|workload| self.latencies(finding, workload)));
        let caption = "The benchmark's own processor time, for the highest scores and the \
                       baseline. 100% is one core.";
        tabs.push(tab("CPU", caption, &|workload| self.cpu(finding, workload)));
        tabs
    }
}
