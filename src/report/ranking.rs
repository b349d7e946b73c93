//! The tables of configurations and of workloads.

use itertools::Itertools;

use super::{
    Finding, Report,
    numbers::{self, Scale, change, figure, interval, percent},
    page::{Block, Cell, Depth, Page, Row, Tab, Table},
};
use crate::{
    analysis::{Basis, Entry, Figures, Verdict},
    model::{Flag, Size},
};

/// More columns than this make a table that nobody reads.
pub const MOST_WORKLOADS: usize = 40;

pub fn add_leaders(
    page: &mut Page,
    report: &Report,
    finding: &Finding,
    chart: impl FnOnce() -> Tab,
) {
    let verdict = finding.verdict;
    page.heading(finding.heading("Ranking"));
    match page.depth {
        Depth::Brief => add_ranking(page, report, verdict),
        Depth::Full => page.add(Block::Plots { tabs: vec![chart()] }),
    }
    let levels = verdict.best_of_each_level();
    if !levels.is_empty() {
        page.heading(finding.heading("The best of each level"));
        let row = |entry: &Entry| {
            Row::new([entry.label.as_str().into(), score(entry)].into_iter().chain(trade(entry)))
        };
        page.table(
            Table::new(["configuration", ">score", ">usable", ">survives"]),
            levels.into_iter().map(row),
        );
    }
    if verdict.ranking.len() > 1 && verdict.basis != Basis::Flagged {
        page.heading(finding.heading("The best at each workload"));
        add_workloads(page, report, verdict);
    }
}

pub fn add_everything(page: &mut Page, report: &Report, finding: &Finding) {
    page.heading(finding.heading("All figures"));
    add_ranking(page, report, finding.verdict);
}

fn score(entry: &Entry) -> Cell {
    let hint = entry.score.and_then(|score| interval(score, percent));
    Cell { hint, ..Cell::number(entry.score.map(|score| score.estimate), percent) }
}

fn trade(entry: &Entry) -> [Cell; 2] {
    let usable = match entry.usable.filter(|size| size.0 > 0) {
        Some(size) => Cell::number(Some(size.0 as f64), |bytes| Size(bytes as u64).rounded()),
        None => Cell::number(entry.redundancy.map(|one| one.data_members), |disks| {
            format!("{disks} disks")
        }),
    };
    let survives = entry.redundancy.map(|one| one.failures_survived as f64);
    [usable, Cell::number(survives, |count| format!("{count} failed"))]
}

/// Its part in the verdict.
pub fn standing(entry: &Entry, verdict: &Verdict) -> Vec<&'static str> {
    let choices = Some(entry.configuration.choices());
    let recommended = verdict.recommended == choices;
    let words = [
        (recommended, "recommended"),
        (entry.tied && !recommended && verdict.noise.is_some(), "tied"),
        (verdict.baseline == choices, "baseline"),
        (entry.finalist, "finalist"),
        (entry.is_ruled_out(), "ruled out"),
        (entry.score.is_none(), "no score"),
    ];
    words.into_iter().filter(|(applies, _)| *applies).map(|(_, word)| word).collect()
}

/// One unit for all of a workload's figures; `None` if it has none.
pub fn scale(verdict: &Verdict, workload: &str) -> Option<Scale> {
    let all = verdict.ranking.iter().filter_map(|entry| entry.workloads.get(workload));
    let fastest = all.max_by(|one, other| one.fastest.total_cmp(&other.fastest))?;
    Some(Scale::of(fastest.unit, fastest.fastest))
}

fn rate(figures: Option<&Figures>, scale: Scale) -> Cell {
    let Some(figures) = figures else { return Cell::default() };
    let mark = if figures.spoiled { "!" } else { "" };
    let cell =
        Cell::number(Some(figures.rate.estimate), |rate| format!("{mark}{}", scale.show(rate)));
    let flags =
        figures.flags.iter().filter(|flag| **flag != Flag::Emulated).map(ToString::to_string);
    let hint = interval(figures.rate, |rate| scale.show(rate)).into_iter().chain(flags).join(", ");
    Cell { hint: Some(hint).filter(|hint| !hint.is_empty()), ..cell }
}

fn add_ranking(page: &mut Page, report: &Report, verdict: &Verdict) {
    let (full, runs) = (page.depth == Depth::Full, verdict.basis == Basis::Runs);
    let counts = |name: &&&str| report.goal.0.iter().any(|term| term.workload == **name);
    let workloads = report.workloads.iter().sorted_by_key(|name| !counts(name));
    let workloads = workloads
        .filter_map(|name| Some((*name, scale(verdict, name)?)))
        .take(MOST_WORKLOADS)
        .collect_vec();
    let levels = !verdict.best_of_each_level().is_empty();

    let mut names =
        vec![if runs { "run" } else { "configuration" }.to_owned(), ">score".into(), String::new()];
    names.extend([">usable", ">survives"].map(String::from).into_iter().filter(|_| levels));
    let optional_from = Some(names.len());
    names.extend(workloads.iter().map(|(name, scale)| format!(">{name} {}", scale.name)));
    names.extend([">repeats", "flags"].map(String::from).into_iter().filter(|_| full));
    names
        .extend(["tool", ">size", "source"].map(String::from).into_iter().filter(|_| full && runs));
    let row = |entry: &Entry| {
        let standing = standing(entry, verdict);
        let mut cells = vec![entry.label.as_str().into(), score(entry), standing.join(", ").into()];
        cells.extend(trade(entry).into_iter().filter(|_| levels));
        cells.extend(workloads.iter().map(|(name, scale)| rate(entry.workloads.get(name), *scale)));
        if full {
            let flags = entry
                .workloads
                .values()
                .flat_map(|figures| &figures.flags)
                .filter(|flag| **flag != Flag::Emulated);
            cells.push(Cell::number(Some(entry.repeats as f64), |count| count.to_string()));
            cells.push(flags.unique().join(" ").into());
        }
        if full && runs {
            let size =
                entry.trial.measurements.iter().find_map(|one| one.size).map(|size| size.0 as f64);
            cells.push(entry.trial.tool.clone().unwrap_or_default().into());
            cells.push(Cell::number(size, |bytes| Size(bytes as u64).rounded()));
            cells.push(entry.trial.source.clone().unwrap_or_default().into());
        }
        Row { cells, chosen: standing.contains(&"recommended") }
    };
    page.table(
        Table { interactive: true, optional_from, ..Table::new(names) },
        verdict.ranking.iter().map(row),
    );
    if verdict
        .ranking
        .iter()
        .flat_map(|entry| entry.workloads.values())
        .any(|figures| figures.spoiled)
    {
        page.text("A figure marked ! is flagged cached, busy or syncing, and cannot win.");
    }
}

type Extra = (&'static str, fn(&Figures) -> Option<f64>, fn(f64) -> String);

/// What the checks found beneath the recommendation.
const EXTRAS: [Extra; 4] = [
    (">written to disks", |one| one.write_amplification, |ratio| format!("{}x", figure(ratio))),
    (">member balance", |one| one.member_balance, percent),
    (">file spans", |one| one.span_percent, |span| percent(span / 100.0)),
    (
        ">rebuild",
        |one| one.rebuild_bytes_per_s,
        |rate| numbers::rate(crate::analysis::Unit::BytesPerS, rate),
    ),
];

fn add_workloads(page: &mut Page, report: &Report, verdict: &Verdict) {
    let chosen = verdict.recommendation();
    let measured = |(_, read, _): &&Extra| {
        chosen.iter().flat_map(|entry| entry.workloads.values()).any(|one| read(one).is_some())
    };
    let extras = EXTRAS
        .iter()
        .filter(measured)
        .filter(|extra| page.depth == Depth::Full || extra.0 == ">rebuild")
        .collect_vec();
    let mut names = vec!["workload", "best", ">its rate"];
    names.extend([">recommended", ">against best"].into_iter().filter(|_| chosen.is_some()));
    names.extend(extras.iter().map(|extra| extra.0));
    let row = |workload: &&str| {
        let (best, top) = verdict.best_at(workload)?;
        let show = |rate| numbers::rate(top.unit, rate);
        let mut cells = vec![
            (*workload).into(),
            best.label.as_str().into(),
            Cell::number(Some(top.rate.estimate), show),
        ];
        if let Some(chosen) = chosen {
            let own = chosen.sound(workload);
            let rate = own.map(|own| own.rate.estimate);
            cells.extend([
                Cell::number(rate, show),
                Cell::number(rate.map(|rate| rate / top.rate.estimate), change),
            ]);
            cells.extend(
                extras.iter().map(|(_, read, show)| Cell::number(own.and_then(read), show)),
            );
        }
        Some(Row::new(cells))
    };
    page.table(
        Table::new(names),
        report.workloads.iter().filter_map(row).collect_vec().into_iter(),
    );

    let span = chosen
        .iter()
        .flat_map(|entry| entry.workloads.values())
        .filter_map(|one| one.span_percent)
        .reduce(f64::max);
    if let Some(span) = span.filter(|span| *span < 25.0) {
        page.text(format!(
            "The test file spans {} of the device at most. A small file shortens seeks and may fit \
             in a controller's cache, so full disks will be slower; `size` sets it.",
            percent(span / 100.0)
        ));
    }
}
