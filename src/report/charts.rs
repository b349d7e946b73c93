//! Chooses the plots of a report, and what goes into each.

use itertools::Itertools;

use super::{
    Finding, Report,
    numbers::{figure, percent},
    page::Tab,
    plot::{Bar, Colour, Grid, Key, Line, Plot, Point, Shape, Spread},
    ranking::{self, MOST_WORKLOADS},
    warnings,
};
use crate::{
    analysis::{Basis, Entry, Estimate, Figures},
    model::Axis,
};

const MOST_BARS: usize = 20;
const MOST_ROWS: usize = 12;
const MOST_CELLS_ACROSS: usize = 16;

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
        Colour(self.values.iter().position(|known| Some(*known) == value).unwrap_or(0))
    }

    fn legend(&self) -> Vec<Key> {
        let name = |value: &str| match &self.coloured {
            Some(axis) if value.is_empty() => format!("{axis} not set"),
            Some(axis) => axis.label(value),
            None => value.into(),
        };
        let keys = self
            .values
            .iter()
            .enumerate()
            .map(|(index, value)| Key { name: name(value), colour: Colour(index) });
        keys.filter(|_| self.values.len() > 1).collect()
    }

    fn plot(&self, finding: &Finding, title: String, shape: Shape) -> Plot {
        let legend = if matches!(shape, Shape::Bars { .. } | Shape::Lines { .. }) {
            self.legend()
        } else {
            Vec::new()
        };
        Plot::new(finding.heading(&title), legend, shape)
    }

    /// The first few, and the baseline wherever it came.
    fn leaders<'b>(finding: &'b Finding, most: usize) -> impl Iterator<Item = &'b Entry<'b>> {
        let verdict = finding.verdict;
        let named = |entry: &Entry| {
            [&verdict.baseline, &verdict.recommended]
                .contains(&&Some(entry.configuration.choices()))
        };
        verdict
            .ranking
            .iter()
            .enumerate()
            .filter(move |(rank, entry)| *rank < most || named(entry))
            .map(|(_, entry)| entry)
    }

    pub fn ranking(&self, finding: &Finding) -> Tab {
        let verdict = finding.verdict;
        let bar = |entry: &Entry| {
            let score = entry.score?;
            let note =
                [percent(score.estimate), ranking::standing(entry, verdict).join(", ")].join("  ");
            Some(Bar {
                label: entry.label.clone(),
                value: score.scaled(100.0),
                colour: self.colour(entry),
                hollow: verdict.basis == Basis::Flagged,
                note,
            })
        };
        let bars = Self::leaders(finding, MOST_BARS).filter_map(bar).collect_vec();
        let whiskers = if verdict.noise.is_some() { "Whiskers are 95% intervals. " } else { "" };
        let caption = format!(
            "{whiskers}Shown: {} of {}; the table below has the figures.",
            bars.len(),
            verdict.ranking.len()
        );
        let plot = (!bars.is_empty()).then(|| {
            self.plot(
                finding,
                "Score".into(),
                Shape::Bars { unit: "% of the highest score".into(), bars },
            )
            .wide()
        });
        Tab { name: "Score".into(), caption, plots: plot.into_iter().collect() }
    }

    pub fn heat_map(&self, finding: &Finding) -> Option<Tab> {
        let entries = || finding.verdict.ranking.iter().filter(|entry| entry.score.is_some());
        let axes = finding
            .verdict
            .variation
            .importance
            .iter()
            .map(|one| (&one.axis, values(entries(), &one.axis)));
        let fitting =
            axes.filter(|(_, values)| (2..=MOST_CELLS_ACROSS).contains(&values.len())).take(2);
        let (across, down) =
            fitting.sorted_by_key(|(axis, _)| **axis != Axis::Chunk).collect_tuple()?;
        let scores = entries().map(|entry| {
            ((entry.configuration.get(down.0), entry.configuration.get(across.0)), entry.score)
        });
        let scores = scores.into_group_map();
        let cell = |key| {
            Some(
                100.0
                    * Estimate::mean(&scores.get(&key)?.iter().flatten().copied().collect_vec())
                        .estimate,
            )
        };
        let grid = Grid {
            across: (across.0.to_string(), across.1.iter().map(|value| shown(value)).collect()),
            down: down.1.iter().map(|value| shown(value)).collect(),
            cells: down
                .1
                .iter()
                .map(|row| across.1.iter().map(|column| cell((*row, *column))).collect())
                .collect(),
        };
        let averaged = if finding.verdict.axes.len() > 2 {
            ", averaged over what was measured of the other axes"
        } else {
            ""
        };
        let caption = format!(
            "The two axes that matter most. Each cell is a percentage of the highest \
             score{averaged}."
        );
        let plot =
            self.plot(finding, format!("Score by {} and {}", across.0, down.0), Shape::Heat(grid));
        Some(Tab { name: "Heat map".into(), caption, plots: vec![plot] })
    }

    pub fn by_workload(&self, finding: &Finding) -> Vec<Tab> {
        let verdict = finding.verdict;
        let counts = |name: &&&str| self.report.goal.0.iter().any(|term| term.workload == **name);
        let workloads = self
            .report
            .workloads
            .iter()
            .sorted_by_key(|name| !counts(name))
            .take(MOST_WORKLOADS)
            .collect_vec();
        let tab = |name: String, caption: &str, plot: &dyn Fn(&str) -> Option<Plot>| Tab {
            name,
            caption: caption.into(),
            plots: workloads.iter().filter_map(|workload| plot(workload)).collect(),
        };
        let share =
            |axis: &Axis| verdict.variation.importance.iter().position(|one| one.axis == *axis);
        let axes = verdict.axes.iter().sorted_by_key(|axis| {
            (**axis != Axis::Chunk, Some(*axis) == self.coloured.as_ref(), share(axis))
        });
        let mut tabs = Vec::new();
        for axis in axes {
            let caption = "Whiskers are 95% intervals, and small dots the slowest and fastest \
                           repeat. A point with no dots averages what was measured of the other \
                           axes. A hollow one is flagged, and cannot win.";
            tabs.push(tab(format!("By {axis}"), caption, &|workload| {
                self.against(finding, workload, axis)
            }));
        }
        if verdict.axes.is_empty() {
            let caption = format!(
                "The fastest {MOST_BARS} at most. A hollow bar is flagged, and cannot win."
            );
            tabs.push(tab("Rate".into(), &caption, &|workload| self.rates(finding, workload)));
        }
        let caption = "The time of one request, for the highest scores and the baseline.";
        tabs.push(tab("Latency".into(), caption, &|workload| self.latencies(finding, workload)));
        let caption = "The benchmark's own processor time, for the highest scores and the \
                       baseline. 100% is one core.";
        tabs.push(tab("CPU".into(), caption, &|workload| self.cpu(finding, workload)));
        tabs
    }

    fn against(&self, finding: &Finding, workload: &str, axis: &Axis) -> Option<Plot> {
        let scale = ranking::scale(finding.verdict, workload)?;
        let entries = || {
            finding.verdict.ranking.iter().filter(|entry| entry.workloads.contains_key(workload))
        };
        let mut ticks = values(entries(), axis);
        // Where an axis does not apply, there is no point on it.
        ticks.retain(|value| {
            !value.is_empty()
                || matches!(axis, Axis::MkfsOptions | Axis::Scheduler | Axis::WriteCache)
        });
        let cells = entries()
            .map(|entry| {
                ((self.colour(entry), entry.configuration.get(axis)), &entry.workloads[workload])
            })
            .into_group_map();
        let point = |tick: usize, all: &[&Figures]| {
            let hollow = all.iter().all(|figures| figures.spoiled);
            let rates = all
                .iter()
                .filter(|figures| figures.spoiled == hollow)
                .map(|figures| figures.rate)
                .collect_vec();
            let extremes = all
                .iter()
                .exactly_one()
                .ok()
                .map(|one| [one.slowest, one.fastest].map(|rate| rate * scale.factor));
            Point { tick, value: Estimate::mean(&rates).scaled(scale.factor), extremes, hollow }
        };
        let line = |colour| {
            let points = ticks
                .iter()
                .enumerate()
                .filter_map(|(tick, value)| Some(point(tick, cells.get(&(colour, *value))?)));
            Line { colour, points: points.collect() }
        };
        let magnitudes = ticks
            .iter()
            .map(|value| axis.magnitude(value).filter(|size| *size > 0.0 && *axis != Axis::Level));
        let shape = Shape::Lines {
            axis: axis.to_string(),
            ticks: ticks.iter().map(|value| shown(value)).collect(),
            magnitudes: magnitudes.collect(),
            unit: scale.name.into(),
            lines: (0..self.values.len().max(1)).map(Colour).map(line).collect(),
        };
        (!ticks.is_empty()).then(|| self.plot(finding, format!("{workload} by {axis}"), shape))
    }

    fn rates(&self, finding: &Finding, workload: &str) -> Option<Plot> {
        let scale = ranking::scale(finding.verdict, workload)?;
        let bar = |entry: &Entry| {
            let Figures { rate, spoiled, .. } = entry.workloads.get(workload)?;
            let (value, note) = (rate.scaled(scale.factor), scale.show(rate.estimate));
            Some(Bar {
                label: entry.label.clone(),
                value,
                colour: self.colour(entry),
                hollow: *spoiled,
                note,
            })
        };
        let bars = finding.verdict.ranking.iter().filter_map(bar);
        let bars = bars
            .k_largest_by(MOST_BARS, |one, other| {
                one.value.estimate.total_cmp(&other.value.estimate)
            })
            .collect();
        Some(self.plot(finding, workload.into(), Shape::Bars { unit: scale.name.into(), bars }))
    }

    fn latencies(&self, finding: &Finding, workload: &str) -> Option<Plot> {
        let spread = |entry: &Entry| {
            let marks = entry
                .workloads
                .get(workload)?
                .latency_us
                .map(|mark| mark.filter(|time| *time > 0.0));
            marks.iter().any(Option::is_some).then(|| Spread {
                label: entry.label.clone(),
                colour: self.colour(entry),
                marks,
            })
        };
        let rows = Self::leaders(finding, MOST_ROWS).filter_map(spread).collect_vec();
        (!rows.is_empty())
            .then(|| self.plot(finding, format!("{workload} latency"), Shape::Latencies(rows)))
    }

    fn cpu(&self, finding: &Finding, workload: &str) -> Option<Plot> {
        let bar = |entry: &Entry| {
            let estimate = entry.workloads.get(workload)?.cpu_percent?;
            let value = Estimate { estimate, low: None, high: None };
            Some(Bar {
                label: entry.label.clone(),
                value,
                colour: self.colour(entry),
                hollow: false,
                note: figure(estimate),
            })
        };
        let bars = Self::leaders(finding, MOST_ROWS).filter_map(bar).collect_vec();
        (!bars.is_empty()).then(|| {
            self.plot(
                finding,
                format!("{workload} CPU"),
                Shape::Bars { unit: "% of one core".into(), bars },
            )
        })
    }
}
