//! What was run, on what, and what went wrong.

use itertools::Itertools;

use crate::{
    analysis::Entry,
    model::{Flag, Measurement, Status, counted},
    page::{Block, Cell, Depth, Page, Row, Scale, Table, some_of},
    report::{Report, drives, flags},
};

pub fn subtitle(report: &Report) -> String {
    let trials = &report.results.trials;
    let entries = report.verdicts.iter().map(|finding| finding.verdict.ranking.len()).sum();
    let mut parts = vec![match trials.iter().any(|trial| trial.series.is_some()) {
        true => counted(trials.len(), "imported run"),
        false => {
            format!("{} of {}", counted(trials.len(), "trial"), counted(entries, "configuration"))
        }
    }];
    parts.extend(
        Some(some_of(report.machines.iter().map(|one| &*one.host), 4))
            .filter(|hosts| !hosts.is_empty()),
    );
    let days = trials.iter().filter_map(|trial| trial.started_at.as_ref()?.get(..10)).minmax();
    parts.extend(days.into_option().map(|(first, last)| [first, last].iter().dedup().join(" to ")));
    parts.extend(report.sweep.and_then(|sweep| sweep.description.clone()));
    parts.join(" · ")
}

pub fn add(page: &mut Page, report: &Report) {
    add_syncs(page, report);
    add_courses(page, report);
    add_flags(page, report.results.measurements());
    if !report.left_out.is_empty() || !report.skipped.is_empty() {
        let trials =
            report.left_out.iter().sorted_by_key(|one| one.status == Status::Ok).map(|one| {
                let status = if one.status == Status::Ok { "no score" } else { "failed" };
                Row::new([&one.name, &one.repeat.to_string(), status, &one.reason])
            });
        let skips = report.skipped.iter().map(|skip| {
            Row::new([
                &report.names.with_conditions(&skip.configuration),
                "",
                "skipped",
                &skip.reason,
            ])
        });
        let table = Table::new(["configuration", ">repeat", "outcome", "reason"]);
        page.section("Left out", table, trials.chain(skips));
    }
    if page.depth == Depth::Terminal {
        return;
    }
    for machine in report.machines {
        let rows = machine.facts().into_iter().map(|(what, value)| Row::new([what, value]));
        page.section(
            &format!("Machine: {}", machine.host),
            Table::new(["part", "what it is"]),
            rows,
        );
    }
    drives::add_health(page, &report.results.trials);
    if let Some(sweep) = report.sweep {
        page.heading("The sweep");
        let rows =
            sweep.benchmark.workloads.iter().map(|one| Row::new([&one.name, &one.to_string()]));
        page.table(Table::new(["workload", "what it does"]), rows);
        page.text(format!("The order of the trials came from seed {}.", sweep.seed));
        page.add(Block::Code { text: sweep.text.trim_end().into(), name: Some("the sweep file") });
    }
}

fn add_courses(page: &mut Page, report: &Report) {
    let mut rows = Vec::new();
    for trial in &report.results.trials {
        for one in &trial.measurements {
            let findings =
                one.notes.iter().filter(|note| drives::is_about_the_rate(note)).join("; ");
            if !findings.is_empty() {
                let label = report.names.of_trial(trial);
                rows.push(Row::new([
                    label,
                    trial.repeat.to_string(),
                    one.workload.clone(),
                    findings,
                ]));
            }
        }
    }
    let table = Table::new(["configuration", ">repeat", "workload", "what happened"]);
    page.section("How the rate held", table, rows);
}

/// fio times a write and the sync after it apart. The sync has no rate, so no other table has it.
fn add_syncs(page: &mut Page, report: &Report) {
    let all = report
        .entries()
        .flat_map(|entry| entry.trial.measurements.iter().map(move |one| (entry, one)));
    let syncs = all.filter(|(_, one)| one.workload.contains(":sync")).collect_vec();
    let times =
        |sync: &Measurement| [sync.latency_p50_us, sync.latency_p99_us, sync.latency_max_us];
    let scale = Scale::of_times(syncs.iter().flat_map(|(_, sync)| times(sync)).flatten());
    let row = |(entry, sync): &(&Entry, &Measurement)| {
        let names = [&entry.name, &sync.workload].map(Cell::from);
        Row::new(names.into_iter().chain(times(sync).map(|time| Cell::scaled(time, scale))))
    };
    let mut table = Table::new(["run", "workload"]);
    ["p50", "p99", "longest"].into_iter().for_each(|name| table.add_measure(name, scale.name));
    page.section("How long a sync took", table, syncs.iter().map(row));
}

pub fn add_flags<'a>(page: &mut Page, measurements: impl Iterator<Item = &'a Measurement>) {
    let flagged = measurements.flat_map(|one| one.flags.iter().map(|flag| (*flag, &*one.workload)));
    let flagged = flagged.filter(|(flag, _)| *flag != Flag::Emulated).into_group_map();

    let row = |(flag, workloads): (Flag, Vec<&str>)| {
        let place = format!(
            "{} in {}",
            counted(workloads.len(), "figure"),
            some_of(workloads.into_iter().unique(), 4)
        );
        Row::new([Cell::from(flag.to_string()), place.into(), flags::explain(flag).into()])
    };
    let table = Table::new(["flag", "where", "meaning and remedy"]);
    page.section("Flags", table, flagged.into_iter().sorted().map(row));
}
