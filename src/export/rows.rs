//! Every measurement, one row for each workload of each trial.

use std::io::Write;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use polars::prelude::{Column as Series, DataFrame, ParquetCompression, ParquetWriter};
use serde::Serializer;
use serde_json::Value;

use super::bonnie;
use crate::model::{
    Axis, Configuration, Measurement, Metric, Moment, Skip, Status, Trial, bad_input, spelling,
};

/// Later ones go at the end, so that no column moves.
const FIGURES_BEFORE_ADDED_AXES: usize = 3;
const FIGURES_BEFORE_FLAGS: usize = 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Csv,
    Json,
    Parquet,
    /// The CSV of bonnie++ 2.00, for bon_csv2html and bon_csv2txt
    Bonnie,
}

#[derive(Clone, Copy)]
struct Row<'a> {
    /// With its number. `None` for a skipped configuration.
    trial: Option<(usize, &'a Trial)>,
    measurement: Option<&'a Measurement>,
    moment: Option<Moment>,
    configuration: &'a Configuration,
    status: Status,
    reason: Option<&'a str>,
}

enum Column {
    Text(Box<dyn Fn(Row) -> Option<String>>),
    Count(fn(Row) -> Option<u64>),
    Number(Box<dyn Fn(Row) -> Option<f64>>),
}

fn columns(rows: &[Row]) -> Vec<(String, Column)> {
    let text = |name: &str, read: fn(Row) -> Option<String>| {
        (name.to_owned(), Column::Text(Box::new(read)))
    };
    let count = |name: &str, read| (name.to_owned(), Column::Count(read));
    let used = rows
        .iter()
        .map(|row| row.configuration)
        .dedup()
        .flat_map(Configuration::iter)
        .map(|(axis, _)| axis);
    let (added, axes): (Vec<_>, Vec<_>) =
        Axis::BUILT_IN.iter().chain(used).unique().sorted().cloned().partition(Axis::is_added);
    let (later, added): (Vec<_>, Vec<_>) = added.into_iter().partition(Axis::is_later);
    let of_axis = |axis: Axis| {
        let name = axis.name().to_owned();
        let read = move |row: Row| {
            Some(row.configuration.get(&axis).to_owned()).filter(|value| !value.is_empty())
        };
        (name, Column::Text(Box::new(read)))
    };
    let mut columns = vec![
        count("trial", |row| Some(row.trial?.0 as u64)),
        text("host", |row| row.trial?.1.host.clone()),
        text("label", |row| row.trial?.1.label.clone()),
    ];
    columns.extend(axes.into_iter().map(of_axis));
    columns.extend([
        count("repeat", |row| Some(row.trial?.1.repeat.into())),
        text("workload", |row| Some(row.measurement?.workload.clone())),
        text("started_at", |row| row.trial?.1.started_at.clone()),
        text("tool", |row| row.trial?.1.tool.clone()),
        text("engine", |row| row.trial?.1.engine.clone()),
        text("source", |row| row.trial?.1.source.clone()),
        text("status", |row| Some(row.status.to_string())),
        text("reason", |row| row.reason.map(str::to_owned)),
    ]);
    let (figures, added_figures) = Metric::STORED.split_at(FIGURES_BEFORE_FLAGS);
    let of_figure = |&(metric, name): &(Metric, &str)| {
        (name.to_owned(), Column::Number(Box::new(move |row| row.measurement?.get(metric))))
    };
    columns.extend(figures.iter().map(of_figure));
    columns.extend([
        text("flags", |row| Some(row.measurement?.flags.iter().join(" "))),
        count("size", |row| Some(row.measurement?.size?.0)),
        count("files", |row| row.measurement?.files),
        text("stage", |row| Some(row.trial?.1.stage?.to_string())),
        text("notes", |row| {
            row.measurement?.notes.iter().cloned().reduce(|all, one| all + "; " + &one)
        }),
    ]);
    let (added_figures, latest_figures) = added_figures.split_at(FIGURES_BEFORE_ADDED_AXES);
    columns.extend(added_figures.iter().map(of_figure));
    // Last, so that no column moves for those who pick them by number.
    columns.extend(added.into_iter().map(of_axis));
    columns.push(text("introduction", |row| row.trial?.1.introduction.clone()));
    columns.extend(latest_figures.iter().map(of_figure));
    columns.extend(later.into_iter().map(of_axis));
    let own = rows.iter().filter_map(|row| row.measurement).flat_map(|one| one.metrics.keys());
    columns.extend(own.unique().cloned().map(|name| {
        let column = format!("metric_{name}");
        (column, Column::Number(Box::new(move |row| row.measurement?.metrics.get(&name).copied())))
    }));
    columns
}

/// Those that every export has, in their order.
pub fn column_names() -> Vec<String> {
    columns(&[]).into_iter().map(|(name, _)| name).collect()
}

fn rows<'a>(trials: &'a [Trial], skipped: &'a [Skip]) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for (number, trial) in (1..).zip(trials) {
        let (configuration, status, reason) =
            (&trial.configuration, trial.status, trial.reason.as_deref());
        let row = |measurement| Row {
            trial: Some((number, trial)),
            moment: None,
            measurement,
            configuration,
            status,
            reason,
        };
        rows.extend(trial.measurements.iter().map(Some).pad_using(1, |_| None).map(row));
    }
    let skip = |Skip { configuration, reason }: &'a Skip| Row {
        trial: None,
        measurement: None,
        moment: None,
        configuration,
        status: Status::Skipped,
        reason: Some(reason),
    };
    rows.into_iter().chain(skipped.iter().map(skip)).collect()
}

pub fn write(
    trials: &[Trial],
    skipped: &[Skip],
    format: Format,
    mut output: impl Write,
) -> Result<()> {
    if format == Format::Bonnie {
        output.write_all(bonnie::lines(trials)?.as_bytes())?;
        return Ok(output.flush()?);
    }
    let rows = rows(trials, skipped);
    write_rows(&rows, &columns(&rows), format, output)
}

/// One row for each point in time of each workload.
pub fn write_timelines(trials: &[Trial], format: Format, output: impl Write) -> Result<()> {
    let rows = rows(trials, &[]);
    let mut columns = columns(&rows);
    let is_used = |name: &str| {
        rows.iter().any(|row| row.configuration.iter().any(|(axis, _)| axis.name() == name))
    };
    columns.retain(|(name, _)| {
        ["trial", "host", "label", "repeat", "workload"].contains(&name.as_str()) || is_used(name)
    });
    let number = |name: &str, read: fn(Moment) -> Option<f64>| {
        (name.to_owned(), Column::Number(Box::new(move |row| read(row.moment?))))
    };
    let counted_at = |row: Row| {
        Some(if row.measurement?.timeline.as_ref()?.at_disks { "disks" } else { "workload" }.into())
    };
    columns.extend([
        number("seconds", |moment| Some(moment.seconds)),
        number("bytes_per_s", |moment| Some(moment.bytes_per_s)),
        number("latency_p99_us", |moment| moment.latency_p99_us),
        ("counted_at".into(), Column::Text(Box::new(counted_at))),
    ]);
    let timed = rows.iter().filter_map(|row| Some((row, row.measurement?.timeline.as_ref()?)));
    let moments =
        timed.flat_map(|(row, line)| line.moments().map(|one| Row { moment: Some(one), ..*row }));
    write_rows(&moments.collect_vec(), &columns, format, output)
}

fn write_rows(
    rows: &[Row],
    columns: &[(String, Column)],
    format: Format,
    mut output: impl Write,
) -> Result<()> {
    match format {
        Format::Csv => write_csv(rows, columns, &mut output)?,
        Format::Json => {
            serde_json::Serializer::pretty(&mut output)
                .collect_seq(rows.iter().map(|row| json_object(*row, columns)))?;
            writeln!(output)?;
        }
        Format::Parquet => {
            let series = columns.iter().map(|(name, column)| {
                let (name, rows) = (name.into(), rows.iter().copied());
                match column {
                    Column::Text(read) => Series::new(name, rows.map(read).collect_vec()),
                    Column::Count(read) => {
                        Series::new(name, rows.map(|row| Some(read(row)? as i64)).collect_vec())
                    }
                    Column::Number(read) => Series::new(name, rows.map(read).collect_vec()),
                }
            });
            let mut table = DataFrame::new(rows.len(), series.collect())?;
            ParquetWriter::new(&mut output)
                .with_compression(ParquetCompression::Snappy)
                .finish(&mut table)?;
        }
        Format::Bonnie => return Err(bad_input!("bonnie's CSV has no place for a timeline")),
    }
    Ok(output.flush()?)
}

fn write_csv(rows: &[Row], columns: &[(String, Column)], output: impl Write) -> Result<()> {
    let mut writer = csv::Writer::from_writer(output);
    writer.write_record(columns.iter().map(|(name, _)| name))?;
    for row in rows {
        let cell = |(_, column): &(String, Column)| match column {
            Column::Text(read) => read(*row).map(spelling::disarm),
            Column::Count(read) => read(*row).map(|count| count.to_string()),
            Column::Number(read) => read(*row).map(|number| number.to_string()),
        };
        writer.write_record(columns.iter().map(cell).map(Option::unwrap_or_default))?;
    }
    Ok(writer.flush()?)
}

fn json_object<'a>(row: Row, columns: &'a [(String, Column)]) -> IndexMap<&'a String, Value> {
    let value = |column: &Column| match column {
        Column::Text(read) => read(row).into(),
        Column::Count(read) => read(row).into(),
        Column::Number(read) => read(row).into(),
    };
    columns.iter().map(|(name, column)| (name, value(column))).collect()
}
