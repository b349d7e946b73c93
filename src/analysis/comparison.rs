//! Like for like across two result folders.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde::Serialize;

use super::{Estimate, Figures, Unit, entry, noise::Noise, table};
use crate::{
    model::{Axis, Configuration, Flag, Status, Trial, varying_axes},
    store::Results,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Faster,
    Slower,
    NoClearChange,
}

#[derive(Serialize)]
pub struct Change<'a> {
    pub label: String,
    pub configuration: &'a Configuration,
    pub workload: &'a str,
    pub unit: Unit,
    pub before: f64,
    pub after: f64,
    /// After over before.
    pub ratio: Estimate,
    pub verdict: Direction,
    /// The flags of a side whose figure cannot be trusted. Such a change is never clear.
    pub spoiled_by: Vec<Flag>,
}

#[derive(Default, Serialize)]
pub struct Comparison<'a> {
    pub changes: Vec<Change<'a>>,
    pub only_before: Vec<String>,
    pub only_after: Vec<String>,
    /// What differs between the machines and the benchmarks.
    pub differences: Vec<Difference>,
}

#[derive(Serialize)]
pub struct Difference {
    pub what: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Trials match by their configuration, and imported runs by their name.
type Side<'a> = IndexMap<(Configuration, Option<&'a str>), Vec<&'a Trial>>;

impl<'a> Comparison<'a> {
    pub fn of(before: &'a Results, after: &'a Results) -> Result<Self> {
        let [old, new] = sides([before, after]);
        let axes =
            varying_axes(old.values().chain(new.values()).map(|trials| &trials[0].configuration));
        let summarise =
            |side: &Side<'a>| table::summarise(&side.values().cloned().collect_vec(), None);
        let (old_figures, new_figures) = (summarise(&old)?, summarise(&new)?);
        let mut comparison = Self { differences: differences(before, after), ..Self::default() };
        comparison.only_before = unmatched((&old, &old_figures), (&new, &new_figures), &axes);
        comparison.only_after = unmatched((&new, &new_figures), (&old, &old_figures), &axes);

        let (old_noise, new_noise) = (noise(&old_figures), noise(&new_figures));
        for ((key, trials), figures) in izip!(&old, &old_figures) {
            let Some((index, _, theirs)) = new.get_full(key) else { continue };
            let names = [trials[0], theirs[0]].map(|trial| entry::label(trial, &axes));
            for (workload, was) in figures {
                let Some(is) = new_figures[index].get(workload).filter(|is| is.unit == was.unit)
                else {
                    continue;
                };
                let own = |noise: &IndexMap<&str, Noise>, figures: &Figures| {
                    noise.get(workload).copied().filter(|_| figures.rate.low.is_some())
                };
                let noises = own(&old_noise, was).zip(own(&new_noise, is));
                let half_width = noises.and_then(|(old, new)| welch([(old, was), (new, is)]));
                let ratio = Estimate::from_log(is.sample.mean - was.sample.mean, half_width);
                let spoiled = [was, is].into_iter().filter(|figures| figures.spoiled);
                let spoiled_by =
                    spoiled.flat_map(|figures| &figures.flags).copied().unique().collect_vec();
                comparison.changes.push(Change {
                    label: names.iter().dedup().join(" to "),
                    configuration: &trials[0].configuration,
                    workload,
                    unit: was.unit,
                    before: was.rate.estimate,
                    after: is.rate.estimate,
                    verdict: match ratio {
                        _ if !spoiled_by.is_empty() => Direction::NoClearChange,
                        Estimate { low: Some(low), .. } if low > 1.0 + 1e-9 => Direction::Faster,
                        Estimate { high: Some(high), .. } if high < 1.0 - 1e-9 => Direction::Slower,
                        _ => Direction::NoClearChange,
                    },
                    ratio,
                    spoiled_by,
                });
            }
        }
        Ok(comparison)
    }
}

fn sides(folders: [&Results; 2]) -> [Side<'_>; 2] {
    let trials = folders
        .map(|one| one.trials.iter().filter(|trial| trial.status == Status::Ok).collect_vec());
    // A folder's one directory is where it was measured, like its disks, rather than a setting.
    let one_place = |trials: &Vec<&Trial>| {
        trials.iter().map(|trial| trial.configuration.get(&Axis::Directory)).all_equal()
    };
    let by_directory = !trials.iter().all(one_place);
    // With one machine on each side the names need not agree, and fio's are only file names.
    let one_machine = |trials: &Vec<&Trial>| {
        let from_fio =
            |trial: &&Trial| trial.tool.as_ref().is_some_and(|tool| tool.starts_with("fio"));
        trials.iter().map(|trial| &trial.label).all_equal() || trials.iter().all(from_fio)
    };
    let names =
        |side: usize| trials[side].iter().map(|trial| &trial.label).unique().sorted().collect_vec();
    let shared = names(0).iter().any(|name| names(1).binary_search(name).is_ok());
    let numbered = |trials: &Vec<&Trial>| {
        let stems = trials
            .iter()
            .map(|trial| trial.label.as_ref().map(|name| name.replace(char::is_numeric, "")));
        stems.into_iter().all_equal()
    };
    let by_name = !trials.iter().all(|side| one_machine(side) && (!shared || numbered(side)));
    trials.map(|trials| {
        let mut side = Side::new();
        for trial in trials {
            let configuration =
                trial.configuration.only(|axis| by_directory || *axis != Axis::Directory);
            let name = trial.label.as_deref().filter(|_| by_name && trial.series.is_some());
            side.entry((configuration, name)).or_default().push(trial);
        }
        side
    })
}

type Summaries<'a> = [IndexMap<&'a str, Figures>];

fn unmatched(ours: (&Side, &Summaries), theirs: (&Side, &Summaries), axes: &[Axis]) -> Vec<String> {
    let lines = izip!(ours.0, ours.1).filter_map(|((key, trials), figures)| {
        let label = entry::label(trials[0], axes);
        let Some(index) = theirs.0.get_index_of(key) else { return Some(label) };
        let matches =
            |name: &str, unit| theirs.1[index].get(name).is_some_and(|other| other.unit == unit);
        let alone = figures
            .iter()
            .filter(|(name, own)| !matches(name, own.unit))
            .map(|(name, _)| name)
            .join(", ");
        (!alone.is_empty()).then(|| format!("{label}: {alone}"))
    });
    lines.collect()
}

fn noise<'a>(summaries: &Summaries<'a>) -> IndexMap<&'a str, Noise> {
    let samples =
        summaries.iter().flatten().map(|(workload, figures)| (*workload, &figures.sample));
    let pooled = |(workload, samples)| Some((workload, Noise::pool(samples, 0)?));
    samples.into_group_map().into_iter().filter_map(pooled).collect()
}

/// Half the interval of a difference, where each side has a noise of its own.
fn welch(sides: [(Noise, &Figures); 2]) -> Option<f64> {
    let parts = sides.map(|(noise, figures)| {
        ((noise.variance / figures.sample.count).max(1e-30), noise.freedom)
    });
    let variance = parts[0].0 + parts[1].0;
    let freedom =
        variance.powi(2) / parts.iter().map(|(part, freedom)| part.powi(2) / freedom).sum::<f64>();
    Some(Noise::new(variance, freedom)?.half_width(1.0))
}

fn differences(before: &Results, after: &Results) -> Vec<Difference> {
    let [old, new] = [before, after].map(|results| {
        let mut facts: IndexMap<String, Vec<String>> = IndexMap::new();
        let workloads = results.sweep.iter().flat_map(|sweep| &sweep.benchmark.workloads);
        let workloads = workloads.map(|one| (format!("workload {}", one.name), one.to_string()));
        let tools =
            results.trials.iter().filter_map(|trial| Some(("tool".into(), trial.tool.clone()?)));
        for (what, value) in results
            .machines
            .iter()
            .flat_map(|one| one.facts())
            .chain(tools)
            .chain(workloads)
            .unique()
        {
            facts.entry(what).or_default().push(value);
        }
        facts
    });
    let difference = |what: &String| {
        let [before, after] =
            [&old, &new].map(|facts| facts.get(what).map(|values| values.join("; ")));
        (before != after).then(|| Difference { what: what.clone(), before, after })
    };
    old.keys().chain(new.keys()).unique().filter_map(difference).collect()
}
