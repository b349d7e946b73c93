//! Several result folders as one.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Differences, Folder, Manifest, RunState, SweepRecord};
use crate::model::{
    Average, Choice, Configuration, Defaults, DeviceKind, Machine, Measurement, Settling, Shard,
    Skip, Status, Trial, Workload, bad_input, baselines,
};

#[derive(Default)]
pub struct Results {
    pub name: String,
    /// Where they were read from, if they were pooled for a verdict.
    pub folders: Vec<PathBuf>,
    pub sweep: Option<SweepRecord>,
    /// That of the first folder.
    pub choice: Choice,
    pub machines: Vec<Machine>,
    pub trials: Vec<Trial>,
    /// How many configurations could have been run.
    pub planned: usize,
    /// Those configurations. Imports have no such list.
    pub candidates: Vec<Configuration>,
    /// One for each combination of conditions.
    pub baselines: Vec<Configuration>,
    /// The configurations that no host ran.
    pub skipped: Vec<Skip>,
    pub missing_shards: Vec<Shard>,
    pub warnings: Vec<String>,
    /// Why the decision may no longer be the one that build.sh was written for.
    pub outdated: Option<String>,
    /// A run that is still adding to one of the folders.
    pub running: Option<RunState>,
}

impl Results {
    /// For a verdict, which is about one sweep. One folder brings those that its decision rests on.
    pub fn merge(paths: &[PathBuf]) -> Result<Self> {
        let mut folders: Vec<_> = paths.iter().map(|path| Folder::read(path)).try_collect()?;
        let mut paths = paths.to_vec();
        let mut outdated = None;
        if let ([own], [Folder { manifest, .. }]) = (&paths[..], &folders[..]) {
            let (own, manifest) = (own.canonicalize()?, manifest.clone());
            let is_alike = |other: &Folder| {
                let sweeps = manifest.sweep.as_ref().zip(other.manifest.sweep.as_ref());
                sweeps.is_none_or(|(own, other)| own.difference_from(other).is_none())
            };
            for pooled in &manifest.pooled_with {
                let path = own.with_file_name("").join(&pooled.path);
                let other = Folder::read(&path).ok().filter(is_alike);
                if other.as_ref().is_none_or(|other| other.trials.len() != pooled.trials) {
                    outdated = Some(format!(
                        "build.sh was written from the trials of {} too, which has changed or is \
                         gone. To decide again: raidsweep choose {}",
                        path.display(),
                        own.display()
                    ));
                }
                paths.extend(other.as_ref().map(|_| path));
                folders.extend(other);
            }
        }
        let mut results = Self::pool(&paths, folders)?;
        results.warnings.extend(outdated.clone());
        Ok(Self { outdated, ..results })
    }

    /// For when the decision is about to be made again, from the trials as they are now.
    pub fn forget_earlier_decision(&mut self) {
        let outdated = self.outdated.take();
        self.warnings.retain(|warning| Some(warning) != outdated.as_ref());
    }

    /// As `merge`, of folders that have been read.
    pub fn pool(paths: &[PathBuf], folders: Vec<Folder>) -> Result<Self> {
        let sweeps = paths
            .iter()
            .zip(&folders)
            .filter_map(|(path, one)| Some((path, one.manifest.sweep.as_ref()?)));
        for ((one_path, one), (other_path, other)) in sweeps.tuple_windows() {
            if let Some(difference) = one.difference_from(other) {
                return Err(bad_input!(
                    "{} and {} cannot be pooled, because their sweeps differ in {difference}\n\
                     `raidsweep compare` sets two folders side by side",
                    one_path.display(),
                    other_path.display()
                ));
            }
        }
        let running = paths.iter().find_map(|path| RunState::if_running(path));
        let unlike = unlike_machines(&folders);
        let mut results = Self { folders: paths.to_vec(), running, ..Self::join(folders)? };
        results.warnings.extend(unlike);
        Ok(results)
    }

    /// Those that the sweep was begun with. Imported results have today's.
    pub fn defaults(&self) -> Defaults {
        self.sweep.as_ref().map_or_else(|| Defaults::for_disks(&[]), |sweep| sweep.defaults.clone())
    }

    /// A test of whether the sweep, as it was last run, has a configuration.
    pub fn planned_ones(&self) -> impl Fn(&Configuration) -> bool {
        let planned: HashSet<_> = self.candidates.iter().collect();
        move |configuration| planned.is_empty() || planned.contains(configuration)
    }

    /// For an export, which takes any rows.
    pub fn gather(paths: &[PathBuf]) -> Result<Self> {
        Self::join(paths.iter().map(|path| Folder::read(path)).try_collect()?)
    }

    pub fn measurements(&self) -> impl Iterator<Item = &Measurement> {
        self.trials.iter().flat_map(|trial| &trial.measurements)
    }

    /// The sweep's workloads. Imported results have none.
    pub fn declared(&self) -> &[Workload] {
        self.sweep.as_ref().map_or(&[], |sweep| &sweep.benchmark.workloads)
    }

    /// The rebuilds and scrubs among them.
    pub fn tasks(&self) -> impl Iterator<Item = &Workload> {
        self.declared().iter().filter(|one| one.task().is_some())
    }

    /// The planned ones, and then any others that were measured.
    pub fn workloads(&self) -> Vec<&str> {
        let planned = self.declared().iter();
        let measured = self.measurements().map(|one| &*one.workload);
        planned.flat_map(|one| one.rows()).map(String::as_str).chain(measured).unique().collect()
    }

    /// How many of the plan's own trials have run, and how many it has, unless all have.
    pub fn shortfall(&self) -> Option<(usize, usize)> {
        let sweep = self.sweep.as_ref().filter(|sweep| sweep.budget.is_none())?;
        let repeats = sweep.benchmark.repeats;
        let is_planned = self.planned_ones();
        let counts = |trial: &&Trial| trial.repeat <= repeats && is_planned(&trial.configuration);
        let ran = self.trials.iter().filter(counts).count();
        let planned = sweep.configurations * repeats as usize;
        (ran < planned && self.missing_shards.is_empty()).then_some((ran, planned))
    }

    pub fn is_sharded(&self) -> bool {
        self.sweep.as_ref().is_some_and(|sweep| sweep.shard.is_some())
    }

    pub fn settling(&self) -> Settling {
        self.sweep.as_ref().map(|sweep| sweep.settling).unwrap_or_default()
    }

    /// The median. An imported table has only the times at which its trials started.
    pub fn seconds_per_trial(&self) -> Option<f64> {
        let finished = self.trials.iter().filter(|trial| trial.status == Status::Ok);
        let mut times = finished.clone().filter_map(|trial| trial.seconds).collect_vec();
        if times.is_empty() {
            let starts =
                finished.filter_map(|one| humantime::parse_rfc3339(one.started_at.as_ref()?).ok());
            let gaps =
                starts.tuple_windows().filter_map(|(one, next)| next.duration_since(one).ok());
            times.extend(gaps.map(|gap| gap.as_secs_f64()));
        }
        Average::Median.of(times)
    }

    pub fn join(folders: Vec<Folder>) -> Result<Self> {
        let first = &folders.first().context("no result folder was named")?.manifest;
        let sweeps = folders.iter().filter_map(|folder| folder.manifest.sweep.as_ref());
        let shards = sweeps.clone().filter_map(|sweep| sweep.shard).collect_vec();
        let count = shards.first().map_or(0, |shard| shard.count);
        let all = (1..=count).map(|number| Shard { number, count });
        let candidates = folders.iter().flat_map(|one| &one.manifest.candidates);
        let mut results = Self {
            name: first.name.clone(),
            sweep: sweeps.clone().next().cloned(),
            choice: first.choice.clone(),
            missing_shards: all.filter(|shard| !shards.contains(shard)).collect(),

            candidates: candidates.unique().cloned().collect(),
            ..Self::default()
        };
        let mut copies = HashSet::new();
        for Folder { manifest: Manifest { machines, skipped, .. }, trials, warnings } in folders {
            // A folder named twice, or a copy of one, adds no evidence.
            if !results.trials.is_empty() && copies.is_empty() {
                copies.extend(
                    results.trials.iter().filter_map(|trial| serde_json::to_string(trial).ok()),
                );
            }
            results.add(trials, &mut copies);
            results.skipped.extend(skipped);
            results.warnings.extend(warnings);
            for machine in machines {
                if results.machines.iter().all(|known| known.host != machine.host) {
                    results.machines.push(machine);
                }
            }
        }
        let mut covered: HashSet<_> =
            results.trials.iter().map(|trial| &trial.configuration).collect();
        let skipped = results.skipped.iter().filter(|skip| covered.insert(&skip.configuration));
        results.skipped = skipped.cloned().collect();
        let measured = results.trials.iter().map(|trial| &trial.configuration).unique();
        (results.planned, results.baselines) = match &results.sweep {
            Some(sweep) => (sweep.configurations, sweep.baselines.clone()),
            None => {
                let named = measured.clone().filter(|one| !one.is_empty());
                (measured.count(), baselines(named, &[], &Defaults::default()))
            }
        };
        Ok(results)
    }

    /// A second run of a sweep on one host becomes further repeats, so that no trial hides another.
    fn add(&mut self, trials: Vec<Trial>, copies: &mut HashSet<String>) {
        if self.trials.is_empty() {
            self.trials = trials;
            return;
        }
        let series_offset =
            self.trials.iter().filter_map(|trial| trial.series).max().map_or(0, |last| last + 1);
        let mut repeats: HashMap<_, Vec<u32>> = HashMap::new();
        let key = |trial: &Trial| (trial.host.clone(), trial.configuration.clone(), trial.series);
        for trial in &self.trials {
            repeats.entry(key(trial)).or_default().push(trial.repeat);
        }
        for mut trial in trials {
            if serde_json::to_string(&trial).is_ok_and(|text| !copies.insert(text)) {
                continue;
            }
            trial.series = trial.series.map(|series| series + series_offset);
            let taken = repeats.entry(key(&trial)).or_default();
            if taken.contains(&trial.repeat) {
                trial.repeat = taken.iter().max().map_or(1, |last| last + 1);
            }
            taken.push(trial.repeat);
            self.trials.push(trial);
        }
    }
}

/// Hosts may differ in their hardware, whose effect is taken out. A host may not differ from itself.
fn unlike_machines(folders: &[Folder]) -> Option<String> {
    let machines = folders.iter().flat_map(|folder| &folder.manifest.machines);

    let mut differences = Differences::default();
    let sweeps = folders.iter().filter_map(|folder| folder.manifest.sweep.as_ref());
    let devices = sweeps.clone().next().map_or(DeviceKind::Disks, |sweep| sweep.devices);
    for (one, other) in sweeps.map(|sweep| sweep.defaults.method).tuple_windows() {
        differences.compare("raidsweep's method", one, other);
    }
    for [one, other] in machines.array_combinations() {
        differences.compare_software(one, other);
        if one.host == other.host {
            differences.compare_hardware(one, other, devices);
        }
    }
    (!differences.is_empty()).then(|| {
        format!(
            "These trials are pooled although they differ in {}. The verdict may hold \
             for neither; `raidsweep compare` sets two folders side by side.",
            differences.in_brief()
        )
    })
}

impl SweepRecord {
    /// What keeps this sweep's trials from being pooled with those of `other`.
    fn difference_from(&self, other: &Self) -> Option<String> {
        let shards = |sweep: &Self| sweep.shard.map(|shard| (shard.count, sweep.seed));
        match Differences::between(self, other) {
            differences if !differences.is_empty() => {
                Some(format!("what they measure:{differences}"))
            }
            _ if self.matrix != other.matrix => Some("the matrix".into()),
            _ if shards(self) != shards(other) => Some("how the shards were dealt".into()),
            _ => None,
        }
    }
}
