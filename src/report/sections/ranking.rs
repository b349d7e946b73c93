//! The tables of configurations.

use itertools::Itertools;

use crate::{
    analysis::{Basis, Entry, Figures, Verdict},
    model::{Flag, Metric, Size},
    page::{Cell, Depth, Page, Row, Scale, Table, figure, measure, percent, reading},
    report::{OF_THE_HIGHEST, Report, figure_in, standing},
};

fn score(entry: &Entry) -> Cell {
    let hint = entry.score.map(|score| reading(score.scaled(100.0), OF_THE_HIGHEST));
    Cell { hint, ..Cell::number(entry.score.map(|score| score.estimate), percent) }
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
        Row::new([entry.label.as_str().into(), score(entry)].into_iter().chain(trade.cells(entry)))
    };
    page.section(
        "The best of each level",
        table,
        verdict.best_of_each_level().into_iter().map(row),
    );
}

fn flags(figures: &Figures) -> impl Iterator<Item = &Flag> {
    figures.flags.iter().filter(|flag| **flag != Flag::Emulated)
}

fn cell(figures: &Figures, which: Metric, scale: Scale) -> Cell {
    let mut cell = Cell::estimate(figure_in(scale, figures, which), scale.name);
    if let Some(hint) = &mut cell.hint {
        hint.extend(flags(figures).map(|flag| format!("\nFlagged: it {}", flag.meaning())));
        cell.text.insert_str(0, if figures.spoiled { "!" } else { "" });
    }
    cell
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
    (table.interactive, table.optional_from) = (true, Some(table.columns.len()));
    for ((workload, which), scale) in &columns {
        table.add_measure(measure(workload, *which), scale.name);
    }
    let size = |entry: &Entry| {
        entry.trial.measurements.iter().find_map(|one| one.size).map(|Size(bytes)| bytes as f64)
    };
    let sizes = Scale::of_sizes(verdict.ranking.iter().filter_map(size));
    table.add_columns([">repeats", "flags"].into_iter().filter(|_| full));
    if full && runs {
        table.add_measure("size", sizes.name);
        table.add_columns(["tool", "source"]);
    }
    let row = |entry: &Entry| {
        let standing = standing(entry, verdict);
        let mut cells = vec![entry.label.as_str().into(), score(entry), standing.join(", ").into()];
        cells.extend(trade.iter().flat_map(|trade| trade.cells(entry)));
        cells.extend(columns.iter().map(|((workload, which), scale)| {
            entry
                .workloads
                .get(workload)
                .map(|figures| cell(figures, *which, *scale))
                .unwrap_or_default()
        }));
        if full {
            cells.push(Cell::number(Some(entry.repeats as f64), |count| count.to_string()));
            cells.push(entry.workloads.values().flat_map(flags).unique().join(" ").into());
        }
        if full && runs {
            cells.push(Cell::number(size(entry), |bytes| figure(bytes * sizes.factor)));
            cells.extend(
                [&entry.trial.tool, &entry.trial.source]
                    .map(|text| text.clone().unwrap_or_default().into()),
            );
        }
        Row {
            chosen: standing.contains(&"recommended"),
            ..Row::new(cells).about(entry.configuration)
        }
    };
    page.table(table, verdict.ranking.iter().map(row));
    if verdict.ranking.iter().flat_map(|entry| entry.workloads.values()).any(|one| one.spoiled) {
        page.text("A figure marked ! cannot be trusted, and cannot win. Flags, below, says why.");
    }
}
