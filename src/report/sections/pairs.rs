//! The figures from which the page's script sets any two configurations, or values, side by side.

use itertools::Itertools;
use serde::Serialize;

use crate::{
    analysis::{Entry, Estimate},
    model::{Metric, printable},
    page::{Block, Page, measure},
    report::{Report, figure_in, warnings},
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
    label: String,
    tool: Option<String>,
    /// One for each axis.
    values: Vec<String>,
    /// For each measure: the estimate, half its interval on the log scale, and whether it is flagged.
    figures: Vec<Option<(f32, Option<f32>, u8)>>,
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

    let pack = |value: Estimate, flagged: bool| {
        (
            value.estimate as f32,
            value.half_width().map(|half| (half * 1e4).round() as f32 / 1e4),
            flagged.into(),
        )
    };
    let side = |title: Option<&String>, entry: &Entry| {
        let score = entry.absolute_score().filter(|_| has_one_score);
        let score = score.map(|score| {
            pack(score.scaled(100.0 / highest), entry.workloads.values().all(|one| one.spoiled))
        });
        let figures = columns.iter().map(|((workload, figure), scale)| {
            let figures = entry.workloads.get(workload)?;
            Some(pack(figure_in(*scale, figures, *figure)?, figures.spoiled))
        });
        Side {
            label: printable(
                &[&entry.label].into_iter().chain(title.filter(|_| has_one_score)).join(", "),
            ),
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
        entries: all.iter().map(|(finding, entry)| side(finding.title.as_ref(), entry)).collect(),
        first: [chosen, other.unwrap_or(usize::from(chosen == 0))],
    };
    // Users' text must not end the script that holds it.
    let json = serde_json::to_string(&pairs).unwrap_or_default().replace('<', "\\u003c");
    page.heading("Side by side");
    page.add(Block::Pairs { json });
}
