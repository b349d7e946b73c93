//! The plots of each workload alone.

use itertools::Itertools;

use super::{Charts, MOST_BARS, shown, tip, values};
use crate::{
    analysis::{Entry, Estimate, Figures},
    model::{Axis, Metric, Unit},
    page::{Bar, Colour, Line, Lines, Plot, Point, Scale, Shape, Spread, figure, measure},
    report::{Finding, factor, flags, rate_in},
};

const MOST_ROWS: usize = 12;
const LATENCIES: [(Metric, &str); 4] = [
    (Metric::P50, "half of the requests took less than p50"),
    (Metric::P99, "99 in 100 requests took less than p99"),
    (Metric::P999, "999 in 1,000 took less than p99.9"),
    (Metric::Max, "none took longer than max"),
];

impl Charts<'_> {
    pub(super) fn against(&self, finding: &Finding, workload: &str, axis: &Axis) -> Option<Plot> {
        let scale = self.report.units.scale(workload);
        let entries = || {
            finding.verdict.ranking.iter().filter(|entry| entry.workloads.contains_key(workload))
        };
        let mut ticks = values(entries(), axis);
        // Where an axis does not apply, there is no point on it.
        ticks.retain(|value| {
            !value.is_empty()
                || matches!(axis, Axis::MkfsOptions | Axis::Scheduler | Axis::WriteCache)
        });
        let cells = entries()
            .map(|entry| {
                (
                    (self.colour(entry), entry.configuration.get(axis)),
                    (&*entry.name, &entry.workloads[workload]),
                )
            })
            .into_group_map();
        let point = |tick: usize, colour: Colour, all: &[(&str, &Figures)]| {
            let hollow = all.iter().all(|(_, figures)| figures.spoiled);
            let counted = all.iter().filter(|(_, figures)| figures.spoiled == hollow);
            let rates = counted.clone().filter_map(|(_, figures)| rate_in(scale, figures));
            let rates = Some(rates.collect_vec()).filter(|rates| !rates.is_empty())?;
            let (value, alone) = (Estimate::mean(&rates), counted.clone().exactly_one().ok());
            let extremes = alone.and_then(|(_, one)| {
                let factor = factor(scale, one.unit, one.request_bytes)?;
                Some([one.slowest, one.fastest].map(|rate| rate * factor))
            });
            let whose = alone.map_or_else(
                || {
                    let line = self
                        .legend()
                        .into_iter()
                        .nth(colour.hue)
                        .filter(|_| self.coloured.as_ref() != Some(axis));
                    let line = line.map(|key| key.name + " ").unwrap_or_default();
                    format!("{line}{axis}={}, the mean of {}", shown(ticks[tick]), rates.len())
                },
                |(label, _)| (*label).to_owned(),
            );
            let flagged = counted.flat_map(|(_, figures)| &figures.flags);
            let tip = tip((&whose, workload), value, scale.name, flagged);
            Some(Point { tick, value, extremes, hollow, tip })
        };
        let line = |colour| {
            let points = ticks
                .iter()
                .enumerate()
                .filter_map(|(tick, value)| point(tick, colour, cells.get(&(colour, *value))?));
            Line { colour, points: points.collect() }
        };
        let magnitudes = ticks
            .iter()
            .map(|value| axis.magnitude(value).filter(|size| *size > 0.0 && *axis != Axis::Level));
        let shape = Shape::Lines(Lines {
            axis: axis.to_string(),
            ticks: ticks.iter().map(|value| shown(value)).collect(),
            magnitudes: magnitudes.collect(),
            unit: scale.name.into(),
            lines: (0..self.values.len().max(1)).map(Colour::nth).map(line).collect(),
        });
        (!ticks.is_empty()).then(|| self.plot(finding, format!("{workload} by {axis}"), shape))
    }

    fn bar(&self, entry: &Entry, workload: &str, value: Estimate, unit: &str) -> Bar {
        let figures = &entry.workloads[workload];
        let note = format!("{}{}", flags::mark(figures), figure(value.estimate));
        let tip = tip((&entry.name, workload), value, unit, &figures.flags);
        Bar {
            label: entry.name.clone(),
            value,
            colour: self.colour(entry),
            hollow: figures.spoiled,
            note,
            tip,
        }
    }

    pub(super) fn rates(&self, finding: &Finding, workload: &str) -> Option<Plot> {
        let scale = self.report.units.scale(workload);
        let bar = |entry: &Entry| {
            let figures = entry.workloads.get(workload)?;
            Some(self.bar(entry, workload, rate_in(scale, figures)?, scale.name))
        };
        let bars = finding.verdict.ranking.iter().filter_map(bar);
        let bars = bars
            .k_largest_by(MOST_BARS, |one, other| {
                one.value.estimate.total_cmp(&other.value.estimate)
            })
            .collect_vec();
        self.bars(finding, workload.into(), scale.name, bars)
    }

    /// It explains only what is drawn.
    pub(super) fn latency_caption(finding: &Finding) -> String {
        let is_drawn = |(which, _): &&(Metric, &str)| {
            let entries = Self::leaders(finding, MOST_ROWS);
            entries
                .flat_map(|entry| entry.workloads.values())
                .any(|one| one.estimate(*which).is_some())
        };
        let meanings = LATENCIES.iter().filter(is_drawn).map(|(_, meaning)| meaning).join(", ");
        format!("The time of one request, for the highest scores and the baseline: {meanings}.")
    }

    pub(super) fn latencies(&self, finding: &Finding, workload: &str) -> Option<Plot> {
        let spread = |entry: &Entry| {
            let figures = entry.workloads.get(workload)?;
            let marks = LATENCIES.map(|(which, _)| {
                let time = figures.estimate(which)?;
                let scale = Scale::of(Unit::Microseconds, time.estimate);
                let (what, shown) = (measure(workload, which), time.scaled(scale.factor));
                Some((time.estimate, tip((&entry.name, &what), shown, scale.name, &figures.flags)))
            });
            marks.iter().any(Option::is_some).then(|| Spread {
                label: entry.name.clone(),
                colour: self.colour(entry),
                marks,
            })
        };
        let rows = Self::leaders(finding, MOST_ROWS).filter_map(spread).collect_vec();
        (!rows.is_empty())
            .then(|| self.plot(finding, format!("{workload} latency"), Shape::Latencies(rows)))
    }

    pub(super) fn cpu(&self, finding: &Finding, workload: &str) -> Option<Plot> {
        let unit = "% of one core";
        let bar = |entry: &Entry| {
            let value = entry.workloads.get(workload)?.estimate(Metric::Cpu)?;
            Some(self.bar(entry, workload, value, unit))
        };
        let bars = Self::leaders(finding, MOST_ROWS).filter_map(bar).collect_vec();
        self.bars(finding, format!("{workload} CPU"), unit, bars)
    }
}
