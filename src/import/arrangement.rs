//! People keep one file for each run, in folders named for what they varied. This makes a sweep of
//! such files.

use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Import, PathPattern, Shape, Shapes};
use crate::model::{Axis, Configuration, Status, Trial};

/// A run of another tool, with its repeats.
struct Series {
    path: PathBuf,
    /// The folder, unless a pattern gives the configuration.
    folder: Option<PathBuf>,
    configuration: Configuration,
    shapes: Shapes,
    trials: Vec<Trial>,
}

/// All files' trials as those of one file, and what to know about the paths.
pub fn arrange(
    files: Vec<(&Path, Import)>,
    pattern: Option<&PathPattern>,
) -> Result<(Vec<Trial>, Vec<String>)> {
    let (mut all, mut others, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    for (path, Import { trials, mut shapes, .. }) in files {
        let whole = std::path::absolute(path)?;
        let configuration = pattern.map(|one| one.read(&whole, &mut warnings)).transpose()?;
        let (runs, configured): (Vec<_>, Vec<_>) =
            trials.into_iter().partition(|trial| trial.series.is_some());
        others.extend(configured);
        let mut by_series = IndexMap::<_, Vec<_>>::new();
        runs.into_iter().for_each(|run| by_series.entry(run.series).or_default().push(run));
        all.extend(by_series.into_iter().map(|(series, trials)| Series {
            folder: whole.parent().filter(|_| pattern.is_none()).map(Path::to_owned),
            path: whole.clone(),
            configuration: configuration.clone().unwrap_or_default(),
            shapes: series.and_then(|series| shapes.remove(&series)).unwrap_or_default(),
            trials,
        }));
    }
    let is_a_sweep = pattern.is_some() || !all.iter().map(|one| &one.path).all_equal();
    if is_a_sweep {
        tell_shapes_apart(&mut all);
    }
    let mut groups = IndexMap::<_, Vec<Series>>::new();
    for series in all {
        groups
            .entry((series.folder.clone(), series.configuration.clone()))
            .or_default()
            .push(series);
    }
    let groups = groups.into_values().flat_map(|group| {
        match pattern.is_some() || is_a_sweep && complement_each_other(&group) {
            true => vec![group],
            false => group.into_iter().map(|series| vec![series]).collect(),
        }
    });
    let groups = groups.collect_vec();
    let labels = labels(&groups);
    for ((number, group), label) in (0..).zip(groups).zip(labels) {
        let configuration = group[0].configuration.clone();
        others.extend(join(group).into_iter().map(|trial| match pattern {
            // The name that a run gives itself is seldom a machine's.
            Some(_) => Trial {
                configuration: configuration.clone(),
                series: None,
                host: None,
                label: None,
                ..trial
            },
            None => Trial {
                configuration: configuration.clone(),
                series: Some(number),
                label: Some(label.clone()),
                ..trial
            },
        }));
    }
    Ok((others, warnings.into_iter().unique().collect()))
}

/// Where one workload name was run with several options, those go into the name. If nothing else
/// was varied they are what is being compared, and become axes.
fn tell_shapes_apart(all: &mut [Series]) {
    let is_one_place = all.iter().map(|one| (&one.folder, &one.configuration)).all_equal();
    // Folders that are named for these options differ in nothing else that could be compared.
    let seen = all.iter().flat_map(|one| {
        one.shapes
            .iter()
            .map(move |(name, shape)| (&one.folder, &one.configuration, name, shape.values()))
    });
    let mut per_place =
        seen.unique().map(|(folder, configuration, name, _)| (folder, configuration, name));
    if per_place.all_unique() && !is_one_place {
        return;
    }
    let shapes = all
        .iter()
        .flat_map(|one| one.shapes.iter().map(|(name, shape)| (name.clone(), shape.values())));
    let varies = |values: &[[Option<String>; 4]]| -> [bool; 4] {
        std::array::from_fn(|key| !values.iter().filter_map(|one| one[key].as_ref()).all_equal())
    };
    let by_name = shapes.into_group_map();
    let varying: IndexMap<_, _> =
        by_name.iter().map(|(name, values)| (name, varies(values))).collect();
    for series in all {
        let is_uniform = series.shapes.values().all_equal();
        for (name, shape) in &series.shapes {
            let mut renamed = name.clone();
            let values = Shape::KEYS.into_iter().zip(shape.values()).zip(varying[name]);
            for (key, value) in
                values.filter_map(|((key, value), varies)| Some((key, value.filter(|_| varies)?)))
            {
                match key {
                    "pattern" => renamed += &format!("-{value}"),
                    _ if is_one_place && is_uniform => {
                        series.configuration.set(Axis::param(key), value)
                    }
                    "block" => renamed += &format!("-{value}"),
                    _ => renamed += &format!("-{key}{value}"),
                }
            }
            let measurements = series.trials.iter_mut().flat_map(|trial| &mut trial.measurements);
            measurements
                .filter(|one| one.workload == *name)
                .for_each(|one| one.workload.clone_from(&renamed));
        }
    }
}

/// They come from one tool on one machine, and no workload is in two of them.
fn complement_each_other(group: &[Series]) -> bool {
    let runs = || group.iter().map(|series| &series.trials[0]);
    runs().map(|run| (&run.host, &run.tool)).all_equal()
        && runs().all(|run| run.status == Status::Ok)
        && runs().flat_map(|run| &run.measurements).map(|one| &one.workload).all_unique()
}

/// Each run goes into the first trial that lacks its workloads.
fn join(group: Vec<Series>) -> Vec<Trial> {
    let (mut trials, mut failed) = (Vec::<Trial>::new(), Vec::new());
    let mut counts = IndexMap::<String, usize>::new();
    for run in group.into_iter().flat_map(|series| series.trials) {
        if run.status != Status::Ok {
            failed.push(run);
            continue;
        }
        let names = || run.measurements.iter().map(|one| &one.workload);
        let place = names().filter_map(|name| counts.get(name)).max().copied();
        let place = place.unwrap_or(if names().next().is_some() { 0 } else { trials.len() });
        counts.extend(names().map(|name| (name.clone(), place + 1)));
        match trials.get_mut(place) {
            None => trials.push(run),
            Some(trial) => {
                trial.measurements.extend(run.measurements);
                trial.introduction = trial.introduction.take().or(run.introduction);
                if trial.source != run.source {
                    trial.source = Some(trial.source.iter().chain(&run.source).join(", "));
                }
            }
        }
    }
    (1..)
        .zip(trials.into_iter().chain(failed))
        .map(|(repeat, trial)| Trial { repeat, ..trial })
        .collect()
}

/// A run's own name where it has one, and what its path does not share with its namesakes'.
fn labels(groups: &[Vec<Series>]) -> Vec<String> {
    let own = |group: &[Series]| {
        let run = &group[0].trials[0];
        run.label.clone().or(run.host.clone())
    };
    let place = |group: &[Series]| {
        let is_one_file = group.iter().map(|series| &series.path).all_equal();
        let path = group[0].path.with_extension("");
        let path = if is_one_file { &path } else { path.parent().unwrap_or(&path) };
        path.iter().map(|part| part.to_string_lossy().into_owned()).collect_vec()
    };
    let namesakes = groups.iter().map(|group| (own(group), place(group))).unique().into_group_map();
    let shared: IndexMap<_, _> =
        namesakes.iter().map(|(name, places)| (name, shared_ends(places))).collect();
    let label = |group: &Vec<Series>| {
        let (own, parts) = (own(group), place(group));
        let axes =
            group[0].configuration.iter().map(|(axis, value)| axis.label(value)).collect_vec();
        let difference = match shared[&own] {
            Some((before, after)) => Some(parts[before..parts.len() - after].join("/")),
            None => parts.last().filter(|_| own.is_none() && axes.is_empty()).cloned(),
        };
        own.into_iter().chain(difference).chain(axes).join(" ")
    };
    groups.iter().map(label).collect()
}

/// How many parts all paths have in common at their start and at their end. `None` for one path.
fn shared_ends(paths: &[Vec<String>]) -> Option<(usize, usize)> {
    let spare = paths.iter().map(Vec::len).min().filter(|_| paths.len() > 1)?.saturating_sub(1);
    let before = (0..spare).take_while(|at| paths.iter().map(|one| &one[*at]).all_equal()).count();
    let is_shared = |back: &usize| paths.iter().map(|one| &one[one.len() - 1 - back]).all_equal();
    Some((before, (0..spare - before).take_while(is_shared).count()))
}
