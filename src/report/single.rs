//! The figures of one trial, for the terminal.

use itertools::Itertools;

use super::{drives, provenance};
use crate::{
    model::{Measurement, Metric, Trial, Unit},
    page::{Cell, Depth, Page, Row, Scale, Table, figure, terminal},
};

/// `backing` says what the measured folder stands on.
pub fn text(title: &str, backing: Option<&str>, trial: &Trial) -> String {
    let subtitle = trial.tool.iter().chain(&trial.engine).chain(&trial.host).join(" · ");
    let mut page = Page::new(title, subtitle, Depth::Full);
    backing.iter().for_each(|backing| page.text(*backing));
    let all = || trial.measurements.iter();
    let bytes =
        Scale::of(Unit::BytesPerS, all().filter_map(|one| one.bytes_per_s).fold(0.0, f64::max));
    let latencies = [("p50", Metric::P50), ("p99", Metric::P99), ("max", Metric::Max)];
    let latencies = latencies.map(|(name, which)| {
        (name, which, Scale::of_times(all().filter_map(|one| which.value(one))))
    });
    let row = |one: &Measurement| {
        Row::new(
            [
                one.workload.as_str().into(),
                Cell::scaled(one.bytes_per_s, bytes),
                Cell::number(one.ops_per_s, figure),
                one.flags.iter().join(" ").into(),
                Cell::number(one.cpu_percent, |cpu| format!("{cpu:.0}%")),
            ]
            .into_iter()
            .chain(latencies.map(|(_, which, scale)| Cell::scaled(which.value(one), scale))),
        )
    };
    let mut table = Table::new(["workload"]);
    table.add_measure("rate", bytes.name);
    table.add_columns([">ops/s", "flags", ">CPU"]);
    latencies.iter().for_each(|(name, _, scale)| table.add_measure(*name, scale.name));
    page.table(Table { optional_from: Some(4), ..table }, trial.measurements.iter().map(row));
    drives::notes(std::slice::from_ref(trial), |_| true, |_| String::new())
        .into_iter()
        .for_each(|note| page.text(note));
    provenance::add_flags(&mut page, trial.measurements.iter());
    terminal::page(&page)
}
