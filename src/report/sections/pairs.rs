//! The figures from which the page's script sets any two configurations, or values, side by side.

use itertools::Itertools;
use serde::Serialize;

use super::descriptions::Descriptions;
use crate::{
    analysis::{Entry, Estimate},
    model::{Flag, Metric, printable},
    page::{Block, Page, measure},
    report::{Finding, Report, figure_in, flags, warnings},
};

/// As many as a table shows.
const MOST_ENTRIES: usize = 2500;

#[derive(Serialize)]
struct Pairs {
    axes: Vec<String>,
    measures: Vec<Measure>,
    entries: Vec<Side>,
    /// The places of the two that are shown at first.
    first: [usize; 2],
    /// For each verdict, how many times as wide as a plain interval that of its gain is.
    widenings: Vec<f64>,
}

#[derive(Serialize)]
struct Measure {
    name: String,
    unit: &'static str,
    lower_is_better: bool,
    /// Different tools measure different things under this name.
    needs_one_tool: bool,
}

#[derive(Serialize)]
struct Side {
    /// With its conditions.
    label: String,
    name: String,
    description: Option<String>,
    /// The place of its verdict, and whether it is tied there.
    verdict: usize,
    tied: bool,
    tool: Option<String>,
    /// One for each axis.
    values: Vec<String>,
    /// One for each measure.
    figures: Vec<Option<Figure>>,
}

/// The estimate, half its interval on the log scale, 1 if it cannot be trusted, and its flags.
#[derive(Serialize)]
struct Figure(f32, Option<f32>, u8, Vec<Flag>);

impl Figure {
    fn of<'a>(
        value: Estimate,
        is_spoiled: bool,
        flagged: impl IntoIterator<Item = &'a Flag>,
    ) -> Self {
        let half = value.half_width().map(|half| (half * 1e4).round() as f32 / 1e4);
        Self(
            value.estimate as f32,
            half,
            is_spoiled.into(),
            flags::shown(flagged).copied().collect(),
        )
    }
}

pub fn add(page: &mut Page, report: &Report) {
    let each = MOST_ENTRIES / report.verdicts.len().max(1);
    let all = report.verdicts.iter().flat_map(|finding| {
        finding.verdict.ranking.iter().take(each).map(move |entry| (finding, entry))
    });
    // Where each workload has a verdict of its own, a run is in several.
    let all = all.unique_by(|(_, entry)| std::ptr::from_ref(entry.trial)).collect_vec();
    let Some((leading, _)) = all.first().filter(|_| all.len() > 1) else { return };
    let columns = report.measures(&[Metric::Rate, Metric::P99]).into_iter();
    let columns = columns
        .map(|column| (column, report.units.of_column(column, all.iter().map(|one| one.1))))
        .collect_vec();
    let has_one_score = leading.verdict.workload.is_none();
    let highest = all
        .iter()
        .filter_map(|(_, entry)| entry.absolute_score())
        .map(|one| one.estimate)
        .fold(0.0, f64::max);

    let descriptions = Descriptions::of(report);
    let side = |finding: &Finding, entry: &Entry| {
        let score = entry.absolute_score().filter(|_| has_one_score);
        let score = score.map(|score| {
            let is_spoiled = entry.workloads.values().all(|one| one.spoiled);
            let flagged = flags::of_score(entry, report.goal).map(|(_, flag)| flag);
            Figure::of(score.scaled(100.0 / highest), is_spoiled, flagged)
        });
        let figures = columns.iter().map(|((workload, figure), scale)| {
            let figures = entry.workloads.get(workload)?;
            Some(Figure::of(figure_in(*scale, figures, *figure)?, figures.spoiled, &figures.flags))
        });
        Side {
            label: printable(&match finding.title.as_ref().filter(|_| has_one_score) {
                Some(conditions) => format!("{} ({conditions})", entry.name),
                None => entry.name.clone(),
            }),
            name: printable(&entry.name),
            description: descriptions.whole(entry).as_deref().map(printable),
            verdict: report.verdicts.iter().position(|one| std::ptr::eq(one, finding)).unwrap_or(0),
            tied: entry.tied && finding.verdict.noise.is_some(),
            tool: warnings::family(entry.trial).map(printable),
            values: report
                .axes
                .iter()
                .map(|axis| printable(entry.configuration.get(axis)))
                .collect(),
            figures: std::iter::once(score).chain(figures).collect(),
        }
    };
    let measures = columns.iter().map(|((workload, figure), scale)| Measure {
        name: printable(&measure(workload, *figure)),
        unit: scale.name,
        lower_is_better: figure.is_better_lower(),
        needs_one_tool: workload.starts_with("char_"),
    });
    let score = Measure {
        name: "score".into(),
        unit: "% of the highest",
        lower_is_better: false,
        needs_one_tool: false,
    };
    let place = |choices: &Option<_>| {
        let wanted = leading.verdict.entry(choices.as_ref())?;
        all.iter().position(|(_, entry)| std::ptr::eq(*entry, wanted))
    };
    let chosen = place(&leading.verdict.recommended).unwrap_or(0);
    let other = place(&leading.verdict.baseline).filter(|place| *place != chosen);
    let pairs = Pairs {
        axes: report.axes.iter().map(ToString::to_string).collect(),
        measures: std::iter::once(score).chain(measures).collect(),
        entries: all.iter().map(|(finding, entry)| side(finding, entry)).collect(),
        widenings: report.verdicts.iter().map(|finding| finding.verdict.widening).collect(),
        first: [chosen, other.unwrap_or(usize::from(chosen == 0))],
    };
    // Users' text must not end the script that holds it.
    let json = serde_json::to_string(&pairs).unwrap_or_default().replace('<', "\\u003c");
    page.heading("Side by side");
    page.add(Block::Pairs { json });
}
