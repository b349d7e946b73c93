//! One run's twelve phases, whether from a table or from a CSV line.

use std::collections::VecDeque;

use itertools::izip;

use crate::model::{BuiltIn, Flag, Measurement, Size, Trial};

/// How many runs away a table may be from its CSV line.
const REACH: usize = 128;

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub struct Phase {
    /// In KiB or operations a second.
    pub rate: Option<f64>,
    /// How far rounding may have moved the rate.
    pub rounding: f64,
    /// `+++++`
    pub too_fast: bool,
    pub cpu: Option<f64>,
    pub latency_us: Option<f64>,
}

#[derive(Default)]
pub struct Run {
    pub offset: usize,
    pub introduction: Option<String>,
    pub name: String,
    pub tool: String,
    pub size: Option<Size>,
    pub files: Option<u64>,
    /// The size and the files as printed, with their options.
    pub settings: String,
    /// In the order of [`BuiltIn::BONNIE`].
    pub phases: [Phase; 12],
    pub from_csv: bool,
    pub lost_file_rates: bool,
    /// How many words that are not bonnie's own came before it.
    pub prose: usize,
}

impl Run {
    /// With any words between two runs, something may have been changed.
    pub fn repeats(&self, previous: &Self) -> bool {
        let setup =
            |run: &Self| (run.name.clone(), run.tool.clone(), run.settings.clone(), run.prose);
        setup(self) == setup(previous)
    }

    /// The share of the figures in both that are the same.
    fn likeness(&self, other: &Self) -> f64 {
        let pairs = || izip!(&self.phases, &other.phases);
        let rates =
            pairs().filter_map(|(a, b)| Some((a.rate? - b.rate?).abs() <= a.rounding + b.rounding));
        let latencies = pairs().filter_map(|(a, b)| Some(a.latency_us? == b.latency_us?));
        let (same, all) = rates
            .chain(latencies)
            .fold((0.0, 0.0), |(same, all), agrees| (same + f64::from(agrees), all + 1.0));
        if all > 0.0 { same / all } else { f64::from(self.phases == other.phases) }
    }

    pub fn trial(&self) -> Trial {
        let measurement = |(kind, phase): (BuiltIn, &Phase)| {
            let rate = phase.rate.filter(|rate| *rate > 0.0);
            let cpu_bound = phase.cpu.is_some_and(|cpu| cpu >= Flag::CPU_BOUND_PERCENT);
            let flags =
                [cpu_bound.then_some(Flag::CpuBound), phase.too_fast.then_some(Flag::TooShort)];
            (*phase != Phase::default()).then(|| Measurement {
                workload: kind.to_string(),
                bytes_per_s: rate.filter(|_| !kind.counts_operations()).map(|kib| kib * 1024.0),
                ops_per_s: rate.filter(|_| kind.counts_operations()),
                cpu_percent: phase.cpu,
                latency_max_us: phase.latency_us,
                flags: flags.into_iter().flatten().collect(),
                size: self.size.filter(|size| !kind.is_metadata() && size.0 > 0),
                files: self.files.filter(|_| kind.is_metadata()),
                ..Measurement::default()
            })
        };
        let name = Some(self.name.clone()).filter(|name| !name.is_empty());
        Trial {
            host: name.clone(),
            label: name,
            introduction: self.introduction.clone(),
            tool: Some(self.tool.clone()),
            measurements: izip!(BuiltIn::BONNIE, &self.phases).filter_map(measurement).collect(),
            ..Trial::default()
        }
    }
}

/// A table and its own CSV line are one run, with the CSV's figures, in the table's place.
pub fn merge(mut runs: impl Iterator<Item = Run>) -> impl Iterator<Item = Run> {
    let (mut near, mut index) = (VecDeque::new(), 0);
    let settled = std::iter::from_fn(move || {
        while index <= REACH {
            near.extend(runs.by_ref().take(index + REACH - near.len()).map(Some));
            if index == near.len() {
                break;
            }
            join_its_table(&mut near, index);
            index += 1;
        }
        index = index.checked_sub(1)?;
        near.pop_front()
    });
    settled.flatten()
}

fn join_its_table(runs: &mut VecDeque<Option<Run>>, index: usize) {
    let Some(csv) = runs[index].take_if(|run| run.from_csv) else { return };
    let near = (index.saturating_sub(REACH)..runs.len().min(index + REACH)).rev();
    let tables = near
        .filter_map(|at| Some((at, runs[at].as_ref().filter(|run| !run.from_csv)?.likeness(&csv))));
    let twin = tables
        .filter(|(_, likeness)| *likeness > 0.5)
        .max_by(|one, other| one.1.total_cmp(&other.1));
    // A merged run that lies ahead would look for a second table.
    let place = twin.map_or(index, |(at, _)| at.min(index));
    runs[place] = Some(match twin.and_then(|(at, _)| runs[at].take()) {
        // The older CSV does not name its version.
        Some(table) if csv.tool.ends_with('x') && table.tool.contains(' ') => {
            Run { tool: table.tool, prose: table.prose, introduction: table.introduction, ..csv }
        }
        Some(table) => Run { prose: table.prose, introduction: table.introduction, ..csv },
        None => csv,
    });
}
