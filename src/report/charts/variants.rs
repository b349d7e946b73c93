//! A workload's lists of block sizes, depths, jobs and rates as the axes of plots.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Charts, MOST_CONTENDERS, tip};
use crate::{
    analysis::{Entry, Figures},
    model::{Load, Metric, Synthetic, Workload},
    page::{Colour, Curve, Curves, Key, Line, Lines, Plot, Point, Scale, Shape, Stop, Tab},
    report::{Finding, rate_in},
};

const OPTIONS: [&str; 4] = ["block", "depth", "jobs", "rate"];
const MOST_PLOTS: usize = 24;

/// One value of a list.
#[derive(Clone)]
struct Variant<'a> {
    workload: &'a str,
    value: String,
    magnitude: f64,
}

/// The workloads that differ in one option alone, as one configuration did them.
struct Series<'a> {
    name: String,
    entry: &'a Entry<'a>,
    colour: Colour,
    variants: Vec<(Variant<'a>, &'a Figures)>,
}

fn measured<'a>(all: &'a [Series]) -> impl Iterator<Item = &'a (Variant<'a>, &'a Figures)> {
    all.iter().flat_map(|one| &one.variants)
}

fn value(load: &Synthetic, option: &str) -> Option<(String, f64)> {
    Some(match option {
        "block" => (load.block.to_string(), load.block.0 as f64),
        "depth" => (load.depth.to_string(), load.depth as f64),
        "jobs" => (load.jobs.to_string(), load.jobs as f64),
        _ => (
            load.rate?.to_string(),
            load.rate?.time_for(1000, 1000 * load.block.0).as_secs_f64().recip(),
        ),
    })
}

/// The name less what a list of this option added to it. `None` if there was no list.
fn without(name: &str, load: &Synthetic, option: &str) -> Option<String> {
    let suffix = load.suffix(option)?;
    let mut parts = name.split('-').collect_vec();
    parts.remove(parts.iter().rposition(|part| *part == suffix).filter(|place| *place > 0)?);
    Some(parts.join("-"))
}

/// By the name that all variants share, and then by the name that those of one line share.
fn families<'a>(
    workloads: &'a [Workload],
    option: &str,
) -> IndexMap<String, IndexMap<String, Vec<Variant<'a>>>> {
    let mut families = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
    for Workload { name, load, .. } in workloads {
        let load = match load {
            Load::Synthetic(load) => load,
            Load::Recorded(recorded) => &recorded.pattern,
            _ => continue,
        };
        let Some((line, (value, magnitude))) = without(name, load, option).zip(value(load, option))
        else {
            continue;
        };
        let stem = OPTIONS
            .iter()
            .fold(line.clone(), |name, other| without(&name, load, other).unwrap_or(name));
        families.entry(stem).or_default().entry(line).or_default().push(Variant {
            workload: name,
            value,
            magnitude,
        });
    }
    families.values_mut().for_each(|lines| lines.retain(|_, variants| variants.len() > 1));
    families
}

fn legend(all: &[Series]) -> Vec<Key> {
    all.iter().map(|one| Key { name: one.name.clone(), colour: one.colour }).collect()
}

impl<'a> Charts<'a> {
    pub(super) fn by_option(&self, finding: &'a Finding) -> Vec<Tab> {
        let mut tabs = Vec::new();
        for option in OPTIONS {
            let plots = self.series(finding, option);
            let rates =
                plots.iter().filter_map(|(name, all)| self.rate_by(finding, name, option, all));
            let caption = "For the highest scores and the baseline. Whiskers are 95% intervals.";
            let name = if option == "rate" { "offered rate" } else { option };
            tabs.push(Tab::new(&format!("By {name}"), caption, rates));
            let latencies = plots.iter().filter(|_| option != "block");
            let latencies =
                latencies.filter_map(|(name, all)| self.latency_by(finding, name, option, all));
            let caption = "Where a line turns upward, asking for more only makes requests wait.";
            tabs.push(Tab::new(&format!("Latency as {name} grows"), caption, latencies));
        }
        tabs
    }

    /// The lines of each plot, by its name. A family shares one plot while the colours last.
    fn series(&self, finding: &'a Finding, option: &str) -> Vec<(String, Vec<Series<'a>>)> {
        let entries = Self::leaders(finding, MOST_CONTENDERS).collect_vec();

        let mut plots = IndexMap::<_, Vec<Series>>::new();
        for (stem, lines) in families(self.report.results.declared(), option) {
            let are_together = lines.len() * entries.len() <= Colour::COUNT;
            for ((line, variants), entry) in lines.iter().cartesian_product(&entries) {
                let names = [
                    (entries.len() > 1).then_some(&entry.name),
                    (are_together && lines.len() > 1).then_some(line),
                ];
                let name = names.iter().flatten().join(", ");
                let name = if name.is_empty() { entry.name.clone() } else { name };
                let measured = variants
                    .iter()
                    .filter_map(|one| Some((one.clone(), entry.workloads.get(one.workload)?)));
                let variants = measured
                    .sorted_by(|one, other| one.0.magnitude.total_cmp(&other.0.magnitude))
                    .collect();
                let plot = if are_together { &stem } else { line };
                let all = plots.entry(plot.clone()).or_default();
                all.push(Series { name, entry, colour: Colour::nth(all.len()), variants });
            }
        }
        for all in plots.values_mut().filter(|_| entries.len() > 1) {
            let colours = self.colours(all.iter().map(|one| one.entry), finding);
            all.iter_mut().zip(colours).for_each(|(one, colour)| one.colour = colour);
        }
        plots.into_iter().take(MOST_PLOTS).collect()
    }

    fn scale_of(&self, option: &str, all: &[Series]) -> Scale {
        let scales = measured(all).map(|(one, _)| self.report.units.scale(one.workload));
        let shared = scales.into_iter().all_equal_value().ok();
        shared
            .filter(|scale| option != "block" || *scale != Scale::IOPS)
            .unwrap_or(self.report.units.bytes)
    }

    fn rate_by(&self, finding: &Finding, name: &str, option: &str, all: &[Series]) -> Option<Plot> {
        let variants = measured(all).map(|(variant, _)| variant);
        let ticks = variants
            .unique_by(|one| &one.value)
            .sorted_by(|one, other| one.magnitude.total_cmp(&other.magnitude))
            .collect_vec();
        let scale = self.scale_of(option, all);
        let line = |Series { entry, colour, variants, .. }: &Series| {
            let point = |(variant, figures): &(Variant, &Figures)| {
                let (tick, value) = (
                    ticks.iter().position(|tick| tick.value == variant.value)?,
                    rate_in(scale, figures)?,
                );
                let tip = tip((&entry.name, variant.workload), value, scale.name, &figures.flags);
                Some(Point { tick, value, extremes: None, hollow: figures.spoiled, tip })
            };
            Line { colour: *colour, points: variants.iter().filter_map(point).collect() }
        };
        let shape = Shape::Lines(Lines {
            axis: option.into(),
            ticks: ticks.iter().map(|tick| tick.value.clone()).collect(),
            magnitudes: Some(ticks.iter().map(|tick| tick.magnitude).collect()),
            unit: scale.name.into(),
            lines: all.iter().map(line).collect(),
        });
        (!ticks.is_empty())
            .then(|| Plot::new(finding.heading(&format!("{name} by {option}")), legend(all), shape))
    }

    fn latency_by(
        &self,
        finding: &Finding,
        name: &str,
        option: &str,
        all: &[Series],
    ) -> Option<Plot> {
        let times = measured(all).filter_map(|(_, figures)| figures.estimate(Metric::P99));
        let (rates, times) =
            (self.scale_of(option, all), Scale::of_times(times.map(|time| time.estimate)));
        let curve = |Series { entry, colour, variants, .. }: &Series| {
            let stop = |(variant, figures): &(Variant, &Figures)| {
                let (rate, time) = (rate_in(rates, figures)?, figures.estimate(Metric::P99)?);
                let tip = tip((&entry.name, variant.workload), rate, rates.name, &figures.flags);
                let tip = format!("{tip}\np99 latency: {}", times.read(time));
                Some(Stop {
                    at: (rate.estimate, time.estimate * times.factor),
                    hollow: figures.spoiled,
                    note: variant.value.clone(),
                    tip,
                })
            };
            Curve { colour: *colour, stops: variants.iter().filter_map(stop).collect() }
        };
        let curves = all.iter().map(curve).collect_vec();
        curves.iter().find(|curve| !curve.stops.is_empty())?;
        let (across, up) = (rates.name.into(), format!("p99 latency, {}", times.name));
        let shape = Shape::Curves(Curves { across, up, may_be_logarithmic: true, curves });
        Some(Plot::new(finding.heading(&format!("{name} latency by {option}")), legend(all), shape))
    }
}
