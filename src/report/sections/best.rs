//! Which configuration is best at each workload, and how far behind the recommendation is.

use indexmap::IndexMap;
use itertools::Itertools;

use super::ranking::cell;
use crate::{
    analysis::{Basis, Verdict},
    model::{Axis, Metric, Zone},
    page::{Cell, Depth, Page, Row, Scale, Table, change, interval, percent},
    report::{Report, flags},
};

/// What the checks found beneath the recommendation.
fn extras(depth: Depth) -> Vec<(Metric, Scale)> {
    let plain = |name| Scale { name, factor: 1.0 };
    let all = [
        (Metric::Amplification, plain("times the data")),
        (Metric::Balance, Scale { name: "% of busiest", ..Scale::PERCENT }),
        (Metric::Span, plain("% of device")),
        (Metric::Extents, plain("per GiB")),
    ];
    if depth == Depth::Full { all.into() } else { Vec::new() }
}

/// One table for each unit.
pub fn add(page: &mut Page, report: &Report, verdict: &Verdict) {
    if verdict.ranking.len() < 2 || verdict.basis == Basis::Flagged {
        return;
    }
    page.heading("The best at each workload");
    let (chosen, extras) = (verdict.decided(), extras(page.depth));
    let mut tables = IndexMap::<_, Vec<_>>::new();
    for workload in report.workloads {
        let Some((best, top)) = verdict.best_at(workload) else { continue };
        let scale = report.units.scale(workload);
        let mut cells = vec![(*workload).into(), best.name.as_str().into()];
        cells.push(cell(top, Metric::Rate, scale).of(&best.name));
        if let Some((own, label)) =
            chosen.and_then(|entry| Some((entry.sound(workload)?, &entry.name)))
        {
            let ratio = own.rate.over(top.rate);
            let range = interval(ratio, change).filter(|_| *label != best.name);
            let hint =
                range.map(|range| format!("{} (95% interval {range})", change(ratio.estimate)));
            cells.push(cell(own, Metric::Rate, scale).of(label));
            cells.push(Cell { hint, ..Cell::number(Some(ratio.estimate), change) }.of(label));
            cells.extend(
                extras
                    .iter()
                    .map(|(metric, scale)| Cell::scaled(own.average(*metric), *scale).of(label)),
            );
        }
        cells.resize_with(5 + extras.len(), Cell::default);
        let shown = [Some(top), chosen.and_then(|entry| entry.sound(workload))];
        let flagged = shown.into_iter().flatten().flat_map(|figures| &figures.flags);
        cells.insert(5, flags::shown(flagged).join(" ").into());
        tables.entry(scale.name).or_default().push(Row::new(cells));
    }
    for (unit, rows) in tables {
        let mut table = Table { name: unit.into(), ..Table::new(["workload", "best"]) };
        table.add_measure("its rate", unit);
        table.add_measure("recommended", unit);
        table.add_columns([">against best", "* flags"]);
        extras
            .iter()
            .for_each(|(metric, scale)| table.add_measure(metric.declaration().title, scale.name));
        page.table(table, rows.into_iter());
    }

    let is_spread =
        chosen.is_some_and(|entry| entry.configuration.typed(&Axis::Zone) == Some(Zone::All));
    let spans = chosen
        .iter()
        .flat_map(|entry| entry.workloads.values())
        .filter_map(|one| one.average(Metric::Span));
    if let Some(span) = spans.max_by(f64::total_cmp).filter(|span| *span < 25.0 && !is_spread) {
        page.text(format!(
            "The test file spans {} of the device at most. A small file shortens seeks and may fit \
             in a controller's cache, so full disks will be slower; `size` sets it.",
            percent(span / 100.0)
        ));
    }
}
