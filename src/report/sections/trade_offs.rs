//! What each step in safety, space or price costs in speed, and how long rebuilds and scrubs take.

use itertools::Itertools;

use crate::{
    analysis::{Entry, Verdict},
    model::Unit,
    page::{Cell, Depth, Page, Row, Table, amount, change},
    report::{Charts, Finding, Report, standing, statements::outlook},
};

/// With each one's expected speed against the recommendation's, or else against the fastest one's.
pub fn table(page: &mut Page, verdict: &Verdict, entries: &[&Entry]) {
    let fastest = || entries.iter().filter_map(|entry| entry.expected).reduce(f64::max);
    let yardstick = verdict.decided().map_or_else(fastest, |chosen| chosen.expected);
    let mut table = Table::new(["configuration", "standing", ">speed"]);
    outlook::add_columns(&mut table);
    let row = |entry: &&Entry| {
        let standing = standing(entry, verdict)
            .into_iter()
            .filter(|word| ["recommended", "ruled out"].contains(word))
            .join("");
        let speed =
            Cell::number(entry.expected.zip(yardstick).map(|(own, other)| own / other), change);
        let chosen = standing == "recommended";
        let cells = [entry.name.as_str().into(), standing.into(), speed];
        Row { chosen, ..Row::new(cells.into_iter().chain(outlook::cells(&entry.outlook))) }
    };
    page.table(table, entries.iter().map(row));
}

pub fn add(page: &mut Page, report: &Report, finding: &Finding, charts: &Charts) {
    let front = finding.verdict.pareto_front();
    if front.len() > 1 {
        page.heading("Speed against safety, space and price");
        page.text("Nothing beats any of these in all four. The safest comes first.");
        table(page, finding.verdict, &front);
        if page.depth == Depth::Full {
            page.tabs(charts.trade_offs(finding, &front));
        }
    }
    add_hours(page, report, finding.verdict);
}

fn add_hours(page: &mut Page, report: &Report, verdict: &Verdict) {
    let tasks = report.results.tasks().collect_vec();
    let entries = verdict.ranking.iter().filter(|entry| !entry.hours.is_empty()).collect_vec();
    if entries.is_empty() {
        return;
    }
    page.heading("Rebuilds and scrubs of whole disks");
    let mut table = Table::new(["configuration"]);
    table.add_columns(tasks.iter().map(|one| format!(">{}", one.name)));
    let row = |entry: &Entry| {
        let hours = tasks.iter().map(|one| entry.hours.get(&one.name).copied());
        let hours = hours.map(|hours| Cell::number(hours, |hours| amount(Unit::Hours, hours)));
        Row::new(std::iter::once(entry.name.as_str().into()).chain(hours))
    };
    page.table(table, entries.into_iter().map(row));
    page.text("Each is scaled from the slice that was measured: by size for md, and by the assumed fullness for ZFS and btrfs.");
}

pub fn add_grounds(page: &mut Page, report: &Report) {
    let entries = report.verdicts.iter().flat_map(|finding| &finding.verdict.ranking);
    let outlooks = entries.map(|entry| &entry.outlook).collect_vec();
    let text = outlook::grounds(report.assume, &outlooks, report.machines.first());
    if !text.is_empty() {
        page.heading("What the chances rest on");
        page.text(text);
    }
}
