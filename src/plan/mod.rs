//! From a sweep and a machine to configurations, skips and ordered trials. Touches nothing.

mod advice;
pub mod estimate;
mod expand;
mod fit;
mod order;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
pub use expand::expand;
use itertools::Itertools;
pub use order::Slot;

use crate::{
    model::{
        Axis, Benchmark, Configuration, Defaults, Filesystem, Machine, Role, Size, Skip, baselines,
    },
    stack::{Stack, Usage},
    sweep::Sweep,
};

pub struct Plan {
    pub configurations: Vec<Configuration>,
    pub skipped: Vec<Skip>,
    pub benchmark: Benchmark,
    pub defaults: Defaults,
    /// One for each combination of conditions.
    pub baselines: Vec<Configuration>,
    /// What the user should know before spending the time.
    pub notes: Vec<String>,
    seed: u64,
    /// Each configuration's place in the expansion, which is the same on every host.
    places: Vec<usize>,
}

impl Plan {
    pub fn new(sweep: &Sweep, machine: &Machine) -> Result<Self> {
        Self::under(sweep, machine, Self::defaults(sweep, machine), None)
    }

    /// What a new result folder begins with.
    pub fn defaults(sweep: &Sweep, machine: &Machine) -> Defaults {
        Defaults::for_disks(&machine.disks)
            .with_footprint(sweep.settings.footprint(), &machine.disks)
    }

    /// As guessed, for one trial of each configuration.
    pub fn seconds_per_round(&self, machine: &Machine) -> f64 {
        self.configurations.iter().map(|one| estimate::guess(one, &self.benchmark, machine)).sum()
    }

    /// `earlier_size` is the data size of the trials that this plan goes on from.
    pub fn under(
        sweep: &Sweep,
        machine: &Machine,
        defaults: Defaults,
        earlier_size: Option<Size>,
    ) -> Result<Self> {
        let expanded = expand(sweep, Role::Member.among(&machine.disks).count(), &defaults)?;
        let wanted =
            sweep.baseline.iter().filter(|(_, value)| !value.is_empty()).cloned().collect_vec();
        let matches =
            |one: &Configuration| wanted.iter().all(|(axis, value)| one.get(axis) == value);
        if !expanded.iter().any(matches) {
            return Err(sweep
                .error(&["baseline"], "it matches no configuration; use values that are swept"));
        }

        let flaw = |one| fit::flaw(one, machine).map(|(axis, reason)| (Some(axis), reason));
        let mut flaws = expanded.iter().map(flaw).collect_vec();
        let buildable = expanded.iter().zip(&flaws).filter(|(_, flaw)| flaw.is_none());
        let size = sweep.settings.size.or(earlier_size);
        let size =
            size.unwrap_or_else(|| fit::default_size(buildable.map(|(one, _)| one), machine));
        let benchmark = sweep.settings.with_size(size);
        let benchmark =
            benchmark.map_err(|error| sweep.error(&["benchmark", "size"], error.to_string()))?;
        for (configuration, flaw) in
            expanded.iter().zip(&mut flaws).filter(|(_, flaw)| flaw.is_none())
        {
            // What only the filling crowds out is no mistake in the file, and is skipped below.
            let empty = configuration.only(|axis| *axis != Axis::Fullness);
            *flaw = fit::data_misfit(&empty, &benchmark, machine).map(|reason| (None, reason));
        }
        refuse_values_valid_nowhere(sweep, &expanded, &flaws)?;

        let (mut configurations, mut places, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (place, (configuration, flaw)) in expanded.into_iter().zip(flaws).enumerate() {
            let lack = || {
                let stack =
                    Stack::of(&configuration, &machine.disks, Usage::Trial(defaults.method))?;
                fit::lack(&stack, machine)
                    .or_else(|| fit::data_misfit(&configuration, &benchmark, machine))
                    .or_else(|| fit::limit(&stack, &benchmark, machine))
            };
            match flaw.map(|(_, reason)| reason).or_else(lack) {
                Some(reason) => skipped.push(Skip { configuration, reason }),
                None => {
                    configurations.push(configuration);
                    places.push(place);
                }
            }
        }
        let is_raw = |one: &Configuration| fit::filesystem(one).is_some_and(Filesystem::is_raw);
        if !configurations.is_empty() && configurations.iter().all(is_raw) {
            sweep.require_figures(|workload, _| {
                workload.needs_filesystem().then_some("needs files, and the raw device has none")
            })?;
        }
        let (baselines, seed) = (baselines(&configurations, &wanted, &defaults), sweep.seed);
        let notes = Vec::new();
        let plan =
            Self { configurations, skipped, benchmark, defaults, baselines, notes, seed, places };
        Ok(Self { notes: advice::notes(sweep, &plan, machine), ..plan })
    }
}

/// Why a configuration cannot be, with the axis to blame; no axis stands for the data size.
type Flaw = Option<(Option<Axis>, String)>;

fn refuse_values_valid_nowhere(
    sweep: &Sweep,
    expanded: &[Configuration],
    flaws: &[Flaw],
) -> Result<()> {
    let mut valid = HashSet::new();
    let mut suspects = BTreeMap::new();
    for (configuration, flaw) in expanded.iter().zip(flaws) {
        match flaw {
            None => valid.extend(configuration.iter()),
            Some(flaw) => configuration.iter().for_each(|value| {
                suspects.entry(value).or_insert(flaw);
            }),
        }
    }
    let culprit = suspects
        .into_iter()
        .find(|(value, _)| !valid.contains(value) && sweep.matrix.names(value.0, value.1));
    let Some(((axis, value), (blamed, reason))) = culprit else { return Ok(()) };
    Err(match blamed {
        None => sweep.error(&["benchmark", "size"], reason),
        Some(blamed) if blamed == axis || valid.is_empty() => {
            sweep.error(&["matrix", blamed.name()], reason)
        }
        Some(_) => {
            sweep.error(&["matrix", axis.name()], format!("`{value}` is valid nowhere: {reason}"))
        }
    })
}
