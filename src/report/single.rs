//! The figures of one trial, for the terminal.

use itertools::Itertools;

use super::{
    drives,
    numbers::{self, figure, latency},
    page::{Cell, Depth, Page, Row, Table},
    provenance, terminal,
};
use crate::{
    analysis::Unit,
    model::{Measurement, Trial},
};

/// `footing` says what the measured folder stands on.
pub fn text(title: &str, footing: Option<&str>, trial: &Trial) -> String {
    let subtitle = trial.tool.iter().chain(&trial.engine).chain(&trial.host).join(" · ");
    let mut page = Page::new(title, subtitle, Depth::Full);
    footing.iter().for_each(|footing| page.text(*footing));
    let row = |one: &Measurement| {
        Row::new([
            one.workload.as_str().into(),
            Cell::number(one.bytes_per_s, |rate| numbers::rate(Unit::BytesPerS, rate)),
            Cell::number(one.ops_per_s, figure),
            one.flags.iter().join(" ").into(),
            Cell::number(one.cpu_percent, |cpu| format!("{cpu:.0}%")),
            Cell::number(one.latency_p50_us, latency),
            Cell::number(one.latency_p99_us, latency),
            Cell::number(one.latency_max_us, latency),
        ])
    };
    let table =
        Table::new(["workload", ">rate", ">ops/s", "flags", ">CPU", ">p50", ">p99", ">max"]);
    page.table(Table { optional_from: Some(4), ..table }, trial.measurements.iter().map(row));
    drives::notes(trial.measurements.iter()).into_iter().for_each(|note| page.text(note));
    provenance::add_flags(&mut page, trial.measurements.iter());
    terminal::page(&page)
}
