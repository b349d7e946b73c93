//! The tables of configurations.

use itertools::Itertools;

use super::{descriptions::Descriptions, quantities::Quantities};
use crate::{
    analysis::{Basis, Entry, Figures, Verdict},
    model::{Average, Metric, Size, Unit},
    page::{Cell, Depth, Page, Row, Scale, Table, figure, measure, percent, reading, some_of},
    report::{OF_THE_HIGHEST, Report, figure_in, flags, standing},
};

fn score(entry: &Entry) -> Cell {
    let hint = entry.score.map(|score| reading(score.scaled(100.0), OF_THE_HIGHEST));
    Cell { hint, ..Cell::number(entry.score.map(|score| score.estimate), percent) }
}

/// Those that its score rests on.
fn trials(entry: &Entry) -> Cell {
    Cell::number(entry.score.map(|_| entry.repeats as f64), |count| count.to_string())
}

/// What the entries give in exchange for speed: in bytes where all sizes are known, else in disks.
struct Trade(Option<Scale>);

impl Trade {
    fn among(verdict: &Verdict, table: &mut Table) -> Self {
        let built = verdict.ranking.iter().filter(|entry| entry.redundancy.is_some());
        let sizes = built.map(|entry| Some(entry.usable.filter(|size| size.0 > 0)?.0 as f64));
        let scale = sizes.collect::<Option<Vec<_>>>().map(Scale::of_capacities);
        table.add_measure("usable", scale.map_or("disks", |scale| scale.name));
        table.add_measure("survives", "failed disks");
        Self(scale)
    }

    fn cells(&self, entry: &Entry) -> [Cell; 2] {
        let plain = |value: Option<f64>| Cell::number(value, |value| value.to_string());
        let usable = match self.0 {
            Some(scale) => Cell::scaled(entry.usable.map(|size| size.0 as f64), scale),
            None => plain(entry.redundancy.map(|one| one.data_members)),
        };
        [usable, plain(entry.redundancy.map(|one| one.failures_survived as f64))]
    }
}

pub fn add_levels(page: &mut Page, verdict: &Verdict) {
    let mut table = Table::new(["configuration", ">score"]);
    let trade = Trade::among(verdict, &mut table);
    let row = |entry: &Entry| {
        Row::new([entry.name.as_str().into(), score(entry)].into_iter().chain(trade.cells(entry)))
    };
    page.section(
        "The best of each level",
        table,
        verdict.best_of_each_level().into_iter().map(row),
    );
}

/// The first few, with the recommendation and the baseline among them wherever they came.
pub fn leaders(report: &Report, verdict: &Verdict, most: usize) -> (Table, Vec<Row>) {
    let is_named =
        |entry: &Entry| entry.is_decided || verdict.baseline == Some(entry.configuration.choices());
    let ranked = verdict.ranking.iter().enumerate();
    let shown =
        ranked.k_smallest_by_key(most, |(rank, entry)| (*rank > 0 && !is_named(entry), *rank));
    let mut table = Table::new([">#", "configuration", ">score", ">trials", "standing"]);
    let row = |(rank, entry): (usize, &Entry)| {
        let standing = standing(entry, verdict).join(", ");
        let texts = [(rank + 1).to_string(), entry.name.clone()].map(Cell::from);
        Row::new(texts.into_iter().chain([score(entry), trials(entry), standing.into()]))
    };
    let terms = report.goal.0.iter().map(|term| measure(&term.workload, term.figure));
    let all = verdict.ranking.len();
    table.note(&format!("The score is the speed at {}; the highest is 100%.", some_of(terms, 4)));
    if all > most {
        table.note(&format!("The report ranks all {all}."));
    }
    (table, shown.sorted_by_key(|(rank, _)| *rank).map(row).collect())
}

/// A figure with its flags.
pub fn cell(figures: &Figures, which: Metric, scale: Scale) -> Cell {
    let mut cell = Cell::estimate(figure_in(scale, figures, which), scale.name);
    if let Some(hint) = &mut cell.hint {
        hint.push_str(&flags::hint(&figures.flags));
        cell.text.insert_str(0, flags::mark(figures));
    }
    cell
}

/// Of the rebuild that went on beside its workloads.
fn rebuild_rate(entry: &Entry) -> Option<f64> {
    Average::Median.of(entry.workloads.values().filter_map(|one| one.average(Metric::RebuildRate)))
}

pub fn add(page: &mut Page, report: &Report, verdict: &Verdict) {
    let (full, runs) = (page.depth == Depth::Full, verdict.basis == Basis::Runs);
    let columns = report.measures(&[Metric::Rate]).into_iter();
    let columns = columns
        .map(|column| (column, report.units.of_column(column, verdict.ranking.iter())))
        .collect_vec();
    let mut table = Table::new([if runs { "run" } else { "configuration" }, ">score", "standing"]);
    let trade =
        (!verdict.best_of_each_level().is_empty()).then(|| Trade::among(verdict, &mut table));
    let rebuilds = Scale::of(
        Unit::BytesPerS,
        verdict.ranking.iter().filter_map(rebuild_rate).fold(0.0, f64::max),
    );
    table.add_measure("rebuild rate", rebuilds.name);
    (table.filter, table.optional_from) = (Some("all-figures"), Some(table.columns.len()));
    for ((workload, which), scale) in &columns {
        table.add_measure(measure(workload, *which), scale.name);
        table.set_key(Quantities::key(workload, *which));
    }
    let (quantities, descriptions) = (Quantities::of(report, verdict), Descriptions::of(report));
    table.quantities = quantities.names();
    let size = |entry: &Entry| {
        entry.trial.measurements.iter().find_map(|one| one.size).map(|Size(bytes)| bytes as f64)
    };
    let sizes = Scale::of_sizes(verdict.ranking.iter().filter_map(size));
    table.add_columns([">trials", "flags"].into_iter().filter(|_| full));
    if full && runs {
        table.add_measure("size", sizes.name);
        table.add_columns(["tool", "source"]);
    }
    // One long path in every row would say nothing.
    let mut sources = verdict.ranking.iter().map(|entry| entry.trial.source.as_ref());
    let source = sources.all_equal_value().ok().flatten().filter(|_| full && runs);
    source.iter().for_each(|source| table.note(&format!("All come from {source}.")));
    let row = |entry: &Entry| {
        let standing = standing(entry, verdict);
        let mut cells = vec![entry.name.as_str().into(), score(entry), standing.join(", ").into()];
        cells.extend(trade.iter().flat_map(|trade| trade.cells(entry)));
        cells.push(Cell::scaled(rebuild_rate(entry), rebuilds));
        cells.extend(columns.iter().map(|((workload, which), scale)| {
            entry
                .workloads
                .get(workload)
                .map(|figures| cell(figures, *which, *scale))
                .unwrap_or_default()
        }));
        if full {
            cells.push(trials(entry));
            let flagged = entry.workloads.values().flat_map(|one| &one.flags);
            cells.push(flags::shown(flagged).join(" ").into());
        }
        if full && runs {
            cells.push(Cell::number(size(entry), |bytes| figure(bytes * sizes.factor)));
            cells.extend(
                [
                    entry.trial.tool.as_ref(),
                    entry.trial.source.as_ref().filter(|_| source.is_none()),
                ]
                .map(|text| text.cloned().unwrap_or_default().into()),
            );
        }
        Row {
            chosen: entry.is_decided,
            values: quantities.values(entry),
            description: descriptions.whole(entry),
            ..Row::new(cells).about(entry.configuration)
        }
    };
    table.note(&flags::legend(verdict.ranking.iter().flat_map(|entry| entry.workloads.values())));
    page.table(table, verdict.ranking.iter().map(row));
}
