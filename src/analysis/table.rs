//! The table of measurements, summed up for each configuration and workload.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Estimate, Hosts, Noise, Sample};
use crate::model::{Average, Flag, Measurement, Metric, Trial, Unit, Workload};

/// From three repeats on, a median is up to this much less certain than a mean.
const MEDIANS_DOUBT: f64 = 1.25;

/// One workload on one configuration, over its repeats.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub unit: Unit,
    pub rate: Estimate,
    pub slowest: f64,
    pub fastest: f64,
    #[serde(flatten, serialize_with = "by_column")]
    summaries: BTreeMap<Metric, Summary>,
    /// The bytes of one request, where both bytes and requests were counted.
    pub request_bytes: Option<f64>,
    pub flags: BTreeSet<Flag>,
    /// Every repeat has a flag that bars it from winning. Otherwise such repeats are left out.
    pub spoiled: bool,
}

#[derive(Debug)]
struct Summary {
    average: f64,
    /// Of the logarithms of the values above zero.
    sample: Sample,
    /// Half of the interval, on the log scale.
    half_width: Option<f64>,
}

/// The four latencies go into one list, and every other median under its column's name.
fn by_column<S: Serializer>(all: &BTreeMap<Metric, Summary>, to: S) -> Result<S::Ok, S::Error> {
    let average = |metric: &Metric| Some(all.get(metric)?.average);
    let medians =
        Metric::STORED.iter().filter(|one| one.0.declaration().average == Average::Median);
    let (latencies, others): (Vec<_>, Vec<_>) =
        medians.partition(|one| one.0.unit() == Unit::Microseconds);
    let mut map = to.serialize_map(None)?;
    map.serialize_entry(
        "latency_us",
        &latencies.iter().map(|(one, _)| average(one)).collect_vec(),
    )?;
    others.iter().try_for_each(|(metric, column)| map.serialize_entry(column, &average(metric)))?;
    let own = all.iter().filter(|(metric, _)| matches!(metric, Metric::Own(_)));
    map.serialize_entry(
        "metrics",
        &own.map(|(metric, one)| (metric, one.average)).collect::<BTreeMap<_, _>>(),
    )?;
    map.end()
}

impl Figures {
    fn of(rows: &[Row], own: &[Metric]) -> Self {
        let Row { trial, measurement, .. } = rows[0];
        let summary = |metric: Metric| {
            let values = rows.iter().filter_map(|row| row.measurement.get(metric));
            let sample = values.clone().filter(|value| *value > 0.0).map(f64::ln).collect();
            let average = metric.declaration().average.of(values)?;
            Some((metric, Summary { average, sample, half_width: None }))
        };
        let medians = Metric::STORED.iter().map(|(metric, _)| metric).chain(own).copied();
        let medians = medians.filter(|metric| metric.declaration().average == Average::Median);
        let logs = || rows.iter().map(|row| row.log_rate);
        let sample: Sample = logs().collect();
        let rate = Summary { average: sample.mean.exp(), sample, half_width: None };
        let requests = rows.iter().filter_map(|row| row.measurement.request_bytes());
        Self {
            unit: if measurement.bytes_per_s.is_some() { Unit::BytesPerS } else { Unit::OpsPerS },
            rate: Estimate::from_log(sample.mean, None),
            slowest: logs().fold(f64::MAX, f64::min).exp(),
            fastest: logs().fold(f64::MIN, f64::max).exp(),
            summaries: medians.filter_map(summary).chain([(Metric::Rate, rate)]).collect(),
            request_bytes: Average::Geometric.of(requests.filter(|bytes| *bytes > 0.0)),
            flags: rows.iter().flat_map(|row| &row.measurement.flags).copied().collect(),
            spoiled: trial.disqualifier(measurement).is_some(),
        }
    }

    /// Of the logarithms. `None` if it was not measured.
    pub(super) fn sample_of(&self, metric: Metric) -> Option<Sample> {
        Some(self.summaries.get(&metric)?.sample).filter(|one| one.count > 0.0)
    }

    pub fn average(&self, metric: Metric) -> Option<f64> {
        Some(self.summaries.get(&metric)?.average)
    }

    /// In the metric's own unit. A latency of zero counts as missing.
    pub fn estimate(&self, metric: Metric) -> Option<Estimate> {
        let Summary { average, half_width, .. } = *self.summaries.get(&metric)?;
        let is_missing = average <= 0.0 && metric.unit() == Unit::Microseconds;
        (!is_missing).then(|| Estimate::from_log(0.0, half_width).scaled(average))
    }
}

struct Row<'a> {
    group: usize,
    trial: &'a Trial,
    measurement: &'a Measurement,
    log_rate: f64,
}

/// For each group of trials, its figures by workload. `sharded` is as for [`Hosts::take_out`];
/// `None` leaves the hosts' effects in.
pub fn summarise<'a>(
    groups: &[Vec<&'a Trial>],
    sharded: Option<bool>,
    declared: &[Workload],
) -> Vec<IndexMap<&'a str, Figures>> {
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
    let mut summaries = groups.iter().map(|_| IndexMap::new()).collect_vec();
    for (workload, mut own) in by_workload {
        let is_sound = |row: &Row| row.trial.disqualifier(row.measurement).is_none();
        let sound: BTreeSet<_> =
            own.iter().filter(|row| is_sound(row)).map(|row| row.group).collect();
        own.retain(|row| is_sound(row) || !sound.contains(&row.group));
        let (trials, mut logs): (Vec<_>, Vec<_>) =
            own.iter().map(|row| (row.trial, row.log_rate)).unzip();
        let hosts = sharded.map(|sharded| Hosts::take_out(&trials, &mut logs, sharded));
        let rows = izip!(own, logs).map(|(row, log_rate)| Row { log_rate, ..row }).collect_vec();
        let metrics = declared
            .iter()
            .find(|one| one.name == workload)
            .map(Workload::own_metrics)
            .unwrap_or_default();
        let cells = rows.chunk_by(|one, other| one.group == other.group);
        let mut cells = cells.map(|cell| (&cell[0], Figures::of(cell, &metrics))).collect_vec();
        add_intervals(&mut cells, hosts.map_or(0, |hosts| hosts.fitted()));
        for (row, figures) in cells {
            summaries[row.group].insert(workload, figures);
        }
    }
    summaries
}

/// The noise of each metric is pooled over the configurations. `fitted` counts the hosts' effects
/// that were taken out of the rates.
fn add_intervals(cells: &mut [(&Row, Figures)], fitted: usize) {
    let all = cells.iter().flat_map(|(_, figures)| &figures.summaries);
    let samples = all.map(|(metric, summary)| (*metric, summary.sample)).into_group_map();
    for (metric, samples) in samples {
        let Some(noise) = Noise::pool(&samples, if metric == Metric::Rate { fitted } else { 0 })
        else {
            continue;
        };
        for (row, figures) in &mut *cells {
            let Some(Summary { sample, half_width, .. }) = figures.summaries.get_mut(&metric)
            else {
                continue;
            };
            // Other machines' repeats say nothing about a run that has none.
            let least = if row.trial.series.is_some() { 2.0 } else { 1.0 };
            let is_median = metric.declaration().average == Average::Median && sample.count > 2.0;
            let doubt = if is_median { MEDIANS_DOUBT } else { 1.0 };
            *half_width = (sample.count >= least).then(|| doubt * noise.half_width(sample.count));
            if metric == Metric::Rate {
                figures.rate = Estimate::from_log(sample.mean, *half_width);
            }
        }
    }
}
