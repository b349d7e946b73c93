//! The table of measurements, summed up for each configuration and workload.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::{Itertools, izip};
use polars::prelude::{Column, DataFrame, DataType, IntoLazy, col, len};
use serde::Serialize;

use super::{
    effects::Hosts,
    noise::{Estimate, Noise, Sample},
};
use crate::model::{Figure, Flag, Measurement, Trial};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    BytesPerS,
    OpsPerS,
    Microseconds,
}

/// One workload on one configuration, over its repeats.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub unit: Unit,
    /// The geometric mean.
    pub rate: Estimate,
    pub slowest: f64,
    pub fastest: f64,
    /// These are medians. The latencies are p50, p99, p99.9 and the maximum.
    pub latency_us: [Option<f64>; 4],
    pub cpu_percent: Option<f64>,
    pub write_amplification: Option<f64>,
    pub member_balance: Option<f64>,
    pub span_percent: Option<f64>,
    pub rebuild_bytes_per_s: Option<f64>,
    pub extents_per_gib: Option<f64>,
    /// The bytes of one request, where both bytes and requests were counted.
    pub request_bytes: Option<f64>,
    pub flags: BTreeSet<Flag>,
    /// Every repeat has a flag that bars it from winning. Otherwise such repeats are left out.
    pub spoiled: bool,
    #[serde(skip)]
    pub(super) sample: Sample,
    /// Of the logarithms, for each of the first `MEDIANS`.
    #[serde(skip)]
    samples: [Sample; WITH_INTERVALS],
    /// Half of each one's interval, on the same scale.
    #[serde(skip)]
    half_widths: [Option<f64>; WITH_INTERVALS],
}

const LATENCIES: [Figure; 4] = [Figure::P50, Figure::P99, Figure::P999, Figure::Max];
/// The latencies, and the processor's share.
const WITH_INTERVALS: usize = LATENCIES.len() + 1;
/// From three repeats on, a median is up to this much less certain than a mean.
const MEDIANS_DOUBT: f64 = 1.25;

impl Figures {
    /// Of the logarithms. `None` if it was not measured.
    pub(super) fn sample_of(&self, figure: Figure) -> Option<Sample> {
        let place = LATENCIES.iter().position(|one| *one == figure);
        Some(place.map_or(self.sample, |place| self.samples[place])).filter(|one| one.count > 0.0)
    }

    /// The rate, or a latency in microseconds.
    pub fn estimate(&self, figure: Figure) -> Option<Estimate> {
        match LATENCIES.iter().position(|one| *one == figure) {
            Some(place) => Some(self.around(self.latency_us[place].filter(|us| *us > 0.0)?, place)),
            None => Some(self.rate),
        }
    }

    pub fn cpu(&self) -> Option<Estimate> {
        Some(self.around(self.cpu_percent?, LATENCIES.len()))
    }

    fn around(&self, median: f64, place: usize) -> Estimate {
        Estimate::from_log(0.0, self.half_widths[place]).scaled(median)
    }
}

type Reading = fn(&Measurement) -> Option<f64>;

const MEDIANS: [(&str, Reading); 10] = [
    ("p50", |one| one.latency_p50_us),
    ("p99", |one| one.latency_p99_us),
    ("p999", |one| one.latency_p999_us),
    ("max", |one| one.latency_max_us),
    ("cpu", |one| one.cpu_percent),
    ("amplification", |one| one.write_amplification),
    ("balance", |one| one.member_balance),
    ("span", |one| one.span_percent),
    ("rebuild", |one| one.rebuild_bytes_per_s),
    ("extents", |one| one.extents_per_gib),
];

struct Row<'a> {
    group: usize,
    trial: &'a Trial,
    measurement: &'a Measurement,
    log_rate: f64,
}

/// For each group of trials, its figures by workload. `dealt` is as for [`Hosts::take_out`];
/// `None` leaves the hosts' effects in.
pub fn summarise<'a>(
    groups: &[Vec<&'a Trial>],
    dealt: Option<bool>,
) -> Result<Vec<IndexMap<&'a str, Figures>>> {
    let mut by_workload: IndexMap<&str, Vec<Row>> = IndexMap::new();
    for (group, trials) in groups.iter().enumerate() {
        for (trial, measurement) in
            trials.iter().flat_map(|one| one.measurements.iter().map(move |m| (*one, m)))
        {
            let row = measurement.rate().map(|rate| Row {
                group,
                trial,
                measurement,
                log_rate: rate.ln(),
            });
            by_workload.entry(&measurement.workload).or_default().extend(row);
        }
    }
    let mut rows = Vec::new();
    let mut fitted = IndexMap::new();
    for (workload, mut own) in by_workload {
        let is_sound = |row: &Row| row.trial.spoiler(row.measurement).is_none();
        let sound: BTreeSet<_> =
            own.iter().filter(|row| is_sound(row)).map(|row| row.group).collect();
        own.retain(|row| is_sound(row) || !sound.contains(&row.group));
        let (trials, mut logs): (Vec<_>, Vec<_>) =
            own.iter().map(|row| (row.trial, row.log_rate)).unzip();
        let hosts = dealt.map(|dealt| Hosts::take_out(&trials, &mut logs, dealt));
        fitted.insert(workload, hosts.map_or(0, |hosts| hosts.fitted()));
        rows.extend(izip!(own, logs).map(|(row, log_rate)| Row { log_rate, ..row }));
    }

    let mut summaries = groups.iter().map(|_| IndexMap::new()).collect_vec();
    let cells = rows.chunk_by(|one, other| {
        (one.group, &one.measurement.workload) == (other.group, &other.measurement.workload)
    });
    let cells = cells.collect_vec();
    let figures = aggregate(&cells)?;
    let mut cells = izip!(cells, figures).map(|(cell, figures)| (&cell[0], figures)).collect_vec();
    for cells in
        cells.chunk_by_mut(|one, other| one.0.measurement.workload == other.0.measurement.workload)
    {
        let samples = cells.iter().map(|(_, figures)| &figures.sample);
        let noise = Noise::pool(samples, fitted[cells[0].0.measurement.workload.as_str()]);
        let others: [_; WITH_INTERVALS] = std::array::from_fn(|place| {
            Noise::pool(cells.iter().map(|(_, figures)| &figures.samples[place]), 0)
        });
        for (row, Figures { rate, sample, samples, half_widths, .. }) in cells {
            let half_width = |noise: Option<Noise>, count: f64| {
                // Other machines' repeats say nothing about a run that has none.
                let least = if row.trial.series.is_some() { 2.0 } else { 1.0 };
                noise.filter(|_| count >= least).map(|noise| noise.half_width(count))
            };
            *rate = Estimate::from_log(sample.mean, half_width(noise, sample.count));
            for (half, noise, Sample { count, .. }) in izip!(half_widths, others, *samples) {
                let doubt = if count > 2.0 { MEDIANS_DOUBT } else { 1.0 };
                *half = half_width(noise, count).map(|half| doubt * half);
            }
        }
    }
    for (row, figures) in cells {
        summaries[row.group].insert(row.measurement.workload.as_str(), figures);
    }
    Ok(summaries)
}

fn aggregate(cells: &[&[Row]]) -> Result<Vec<Figures>> {
    let rows = || cells.iter().copied().flatten();
    let numbers = izip!(0_u32.., cells).flat_map(|(number, cell)| cell.iter().map(move |_| number));
    let mut columns = vec![
        Column::new("cell".into(), numbers.collect_vec()),
        Column::new("log".into(), rows().map(|row| row.log_rate).collect_vec()),
    ];
    let mut sums = vec![
        len().cast(DataType::Float64).alias("count"),
        col("log").mean().alias("mean"),
        col("log").var(0).alias("variance"),
        col("log").min().alias("least"),
        col("log").max().alias("most"),
    ];
    for (name, read) in MEDIANS {
        columns
            .push(Column::new(name.into(), rows().map(|row| read(row.measurement)).collect_vec()));
        sums.push(col(name).median());
    }
    let table = DataFrame::new_infer_height(columns)?
        .lazy()
        .group_by_stable([col("cell")])
        .agg(sums)
        .collect()?;
    let values = |column: &Column| Ok(column.f64()?.iter().collect_vec());
    let columns: Vec<_> = table.columns()[1..].iter().map(values).collect::<Result<_>>()?;

    let figures = |(index, cell): (usize, &&[Row])| {
        let [count, mean, variance, least, most] =
            std::array::from_fn(|at| columns[at][index].unwrap_or_default());
        let [
            p50,
            p99,
            p999,
            max,
            cpu_percent,
            write_amplification,
            member_balance,
            span_percent,
            rebuild_bytes_per_s,
            extents_per_gib,
        ] = std::array::from_fn(|at| columns[5 + at][index]);
        let Row { trial, measurement, .. } = cell[0];
        let logs = |read: Reading| -> Sample {
            let values = cell.iter().filter_map(|row| read(row.measurement));
            values.filter(|value| *value > 0.0).map(f64::ln).collect()
        };
        let requests = logs(Measurement::request_bytes);
        Figures {
            unit: if measurement.bytes_per_s.is_some() { Unit::BytesPerS } else { Unit::OpsPerS },
            rate: Estimate::from_log(mean, None),
            slowest: least.exp(),
            fastest: most.exp(),
            latency_us: [p50, p99, p999, max],
            cpu_percent,
            write_amplification,
            member_balance,
            span_percent,
            rebuild_bytes_per_s,
            extents_per_gib,
            request_bytes: (requests.count > 0.0).then(|| requests.mean.exp()),
            flags: cell.iter().flat_map(|row| &row.measurement.flags).copied().collect(),
            spoiled: trial.spoiler(measurement).is_some(),
            sample: Sample { count, mean, squares: variance * count },
            samples: std::array::from_fn(|place| logs(MEDIANS[place].1)),
            half_widths: [None; WITH_INTERVALS],
        }
    };
    Ok(cells.iter().enumerate().map(figures).collect())
}
