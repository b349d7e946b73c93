//! People keep one file for each run, in folders named for what they varied. This makes a sweep of
//! such files.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;

use super::{Found, FullShelf, Labels, Series, Shape, Slip, Source};
use crate::model::{Axis, Skip, Status, Trial};

/// All files' trials as those of one file.
pub struct Arranged {
    pub skipped: Vec<Skip>,
    shelf: FullShelf,
    configured: Vec<(Rc<Source>, Slip)>,
    /// Those that are joined into the same trials are neighbours.
    series: Vec<Series>,
    /// How many series each such group has.
    group_sizes: Vec<usize>,
    has_pattern: bool,
}

impl Arranged {
    pub(super) fn new(found: Found, has_pattern: bool) -> Result<Self> {
        let Found { shelf, mut series, configured, skipped, .. } = found;
        let shelf = shelf.close()?;
        let is_a_sweep = has_pattern || !series.iter().map(|one| &one.source.path).all_equal();
        if is_a_sweep {
            tell_shapes_apart(&mut series);
        }
        let place = |series: &Series| (series.source.folder.clone(), series.configuration.clone());
        let places: IndexSet<_> = series.iter().map(place).collect();
        series.sort_by_cached_key(|series| places.get_index_of(&place(series)));
        let mut group_sizes = Vec::new();
        for group in series.chunk_by(|one, next| place(one) == place(next)) {
            match has_pattern || is_a_sweep && complement_each_other(group, &shelf)? {
                true => group_sizes.push(group.len()),
                false => group_sizes.extend(group.iter().map(|_| 1)),
            }
        }
        Ok(Self { skipped, shelf, configured, series, group_sizes, has_pattern })
    }

    fn groups(&self) -> impl Iterator<Item = &[Series]> {
        self.group_sizes.iter().scan(&self.series[..], |rest, size| rest.split_off(..*size))
    }

    /// Hands them over one at a time, since all of them may not fit in memory.
    pub fn each(&self, mut take: impl FnMut(Trial) -> Result<()>) -> Result<()> {
        for (source, slip) in &self.configured {
            take(fetch(&self.shelf, source, *slip)?)?;
        }
        let labels = Labels::new(self.groups(), &self.shelf)?;
        for (number, group) in (0..).zip(self.groups()) {
            let label = labels.of(group, &self.shelf)?;
            join(group, &self.shelf, |trial| {
                let trial = Trial { configuration: (*group[0].configuration).clone(), ..trial };
                take(match self.has_pattern {
                    // The name that a run gives itself is seldom a machine's.
                    true => Trial { series: None, host: None, label: None, ..trial },
                    false => Trial { series: Some(number), label: Some(label.clone()), ..trial },
                })
            })?;
        }
        Ok(())
    }
}

fn fetch(shelf: &FullShelf, source: &Source, slip: Slip) -> Result<Trial> {
    let mut trial = shelf.get(slip)?;
    trial.source.get_or_insert_with(|| source.shown.clone());
    Ok(trial)
}

fn fetch_renamed(shelf: &FullShelf, series: &Series, slip: Slip) -> Result<Trial> {
    let mut trial = fetch(shelf, &series.source, slip)?;
    for measurement in &mut trial.measurements {
        if let Some((_, new)) = series.renamed.iter().find(|(old, _)| *old == measurement.workload)
        {
            measurement.workload.clone_from(new);
        }
    }
    Ok(trial)
}

/// Where one workload name was run with several options, those go into the name. If nothing else
/// was varied they are what is being compared, and become axes.
fn tell_shapes_apart(all: &mut [Series]) {
    let is_one_place = all.iter().map(|one| (&one.source.folder, &one.configuration)).all_equal();
    // Folders that are named for these options differ in nothing else that could be compared.
    let seen = all.iter().flat_map(|one| {
        let place = (&one.source.folder, &one.configuration);
        one.shapes.iter().map(move |(name, shape)| (place, name, shape.values()))
    });
    if seen.unique().map(|(place, name, _)| (place, name)).all_unique() && !is_one_place {
        return;
    }
    let shapes = all
        .iter()
        .flat_map(|one| one.shapes.iter().map(|(name, shape)| (name.clone(), shape.values())));
    let varies = |values: &[[Option<String>; 4]]| -> [bool; 4] {
        std::array::from_fn(|key| !values.iter().filter_map(|one| one[key].as_ref()).all_equal())
    };
    let by_name = shapes.unique().into_group_map();
    let varying: HashMap<_, _> =
        by_name.iter().map(|(name, values)| (name, varies(values))).collect();
    for series in all {
        let is_uniform = series.shapes.iter().map(|(_, shape)| shape).all_equal();
        for (name, shape) in &series.shapes {
            let mut renamed = name.clone();
            let values = Shape::KEYS.into_iter().zip(shape.values()).zip(varying[name]);
            for (key, value) in
                values.filter_map(|((key, value), varies)| Some((key, value.filter(|_| varies)?)))
            {
                match key {
                    "pattern" => renamed += &format!("-{value}"),
                    _ if is_one_place && is_uniform => {
                        Rc::make_mut(&mut series.configuration).set(Axis::param(key), value)
                    }
                    "block" => renamed += &format!("-{value}"),
                    _ => renamed += &format!("-{key}{value}"),
                }
            }
            series.renamed.extend((renamed != *name).then(|| (name.clone(), renamed)));
        }
    }
}

/// They come from one tool on one machine, and no workload is in two of them.
fn complement_each_other(group: &[Series], shelf: &FullShelf) -> Result<bool> {
    let (mut origin, mut workloads) = (None, HashSet::new());
    for series in group {
        let Trial { host, tool, status, measurements, .. } =
            fetch_renamed(shelf, series, series.runs[0])?;
        let own = (host, tool);
        if *origin.get_or_insert_with(|| own.clone()) != own
            || status != Status::Ok
            || !measurements.into_iter().all(|one| workloads.insert(one.workload))
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Each run with the number of its trial: the first that lacks its workloads. Failed runs come last.
fn allot<'a>(group: &'a [Series], shelf: &FullShelf) -> Result<Vec<(u32, &'a Series, Slip)>> {
    let (mut allotted, mut failed) = (Vec::new(), Vec::new());
    let (mut trials, mut latest) = (0, HashMap::<String, u32>::new());
    for (series, slip) in group.iter().flat_map(|one| one.runs.iter().map(move |run| (one, *run))) {
        let run = fetch_renamed(shelf, series, slip)?;
        if run.status != Status::Ok {
            failed.push((series, slip));
            continue;
        }
        let names = || run.measurements.iter().map(|one| &one.workload);
        let repeat =
            names().map(|name| *latest.get(name).unwrap_or(&0)).max().unwrap_or(trials) + 1;
        latest.extend(names().map(|name| (name.clone(), repeat)));
        trials = trials.max(repeat);
        allotted.push((repeat, series, slip));
    }
    allotted.sort_by_key(|(repeat, ..)| *repeat);
    allotted
        .extend((trials + 1..).zip(failed).map(|(repeat, (series, slip))| (repeat, series, slip)));
    Ok(allotted)
}

fn join(
    group: &[Series],
    shelf: &FullShelf,
    mut take: impl FnMut(Trial) -> Result<()>,
) -> Result<()> {
    for runs in allot(group, shelf)?.chunk_by(|one, next| one.0 == next.0) {
        let (repeat, series, slip) = runs[0];
        let mut trial = Trial { repeat, ..fetch_renamed(shelf, series, slip)? };
        for (_, series, slip) in &runs[1..] {
            let run = fetch_renamed(shelf, series, *slip)?;
            trial.measurements.extend(run.measurements);
            trial.introduction = trial.introduction.take().or(run.introduction);
            if trial.source != run.source {
                trial.source = Some(trial.source.iter().chain(&run.source).join(", "));
            }
        }
        take(trial)?;
    }
    Ok(())
}
