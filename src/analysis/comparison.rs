//! Like for like across two result folders.

use indexmap::IndexMap;
use itertools::{Itertools, izip};
use serde::{Serialize, Serializer};

use super::{
    Change, Figures, Names, Pattern,
    change::{self, COMPARED, Noises},
    entry, table,
};
use crate::{
    model::{Axis, Configuration, Metric, Status, Trial, varying_axes},
    store::Results,
};

#[derive(Default, Serialize)]
pub struct Comparison<'a> {
    pub patterns: Vec<Pattern<'a>>,
    /// The rates, and then the latencies.
    pub changes: Vec<Change<'a>>,
    pub only_before: Vec<Unmatched>,
    pub only_after: Vec<Unmatched>,
    /// What differs between the machines and the benchmarks.
    pub differences: Vec<Difference>,
}

/// A configuration, or some of its figures, that the other folder lacks.
pub struct Unmatched {
    label: String,
    pub name: String,
}

impl Serialize for Unmatched {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.label)
    }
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
    pub fn of(before: &'a Results, after: &'a Results) -> Self {
        let [old, new] = sides([before, after]);
        let axes =
            varying_axes(old.values().chain(new.values()).map(|trials| &trials[0].configuration));
        let names = Names::of(&[before, after]);
        let call = |trial: &Trial| match &trial.label {
            Some(name) if trial.series.is_some() => [name.clone(), name.clone()],
            _ => [trial.configuration.label(&axes), names.with_conditions(&trial.configuration)],
        };
        let summarise =
            |side: &Side<'a>| table::summarise(&side.values().cloned().collect_vec(), None, &[]);
        let (old_figures, new_figures) = (summarise(&old), summarise(&new));
        let mut comparison = Self { differences: differences(before, after), ..Self::default() };
        comparison.only_before = unmatched((&old, &old_figures), (&new, &new_figures), &call);
        comparison.only_after = unmatched((&new, &new_figures), (&old, &old_figures), &call);

        let [old_noise, new_noise] =
            [&old_figures, &new_figures].map(|all| Noises::of(all.iter().flatten()));
        let matches = old.iter().zip(&old_figures).filter_map(|((key, trials), figures)| {
            let (index, _, theirs) = new.get_full(key)?;
            let sides = [trials[0], theirs[0]].map(&call);
            let both =
                [0, 1].map(|which| sides.iter().map(|side| &side[which]).dedup().join(" to "));
            Some((both, trials, figures, index))
        });
        let mut matches = matches.collect_vec();
        for which in [0, 1] {
            entry::number_namesakes(matches.iter_mut().map(|one| &mut one.0[which]));
        }
        for (figure, (called, trials, figures, index)) in
            COMPARED.into_iter().cartesian_product(&matches)
        {
            let change = |(workload, was): (&&'a str, &Figures)| {
                let is = new_figures[*index].get(workload).filter(|is| is.unit == was.unit)?;
                let sides = [(was, &old_noise), (is, &new_noise)];
                Change::of((called, &trials[0].configuration), (workload, figure), sides)
            };
            comparison.changes.extend(figures.iter().filter_map(change));
        }
        change::judge(&mut comparison.changes);
        comparison.patterns = Pattern::find(&comparison.changes);
        comparison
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

/// `call` gives the label and the name of a trial.
fn unmatched(
    ours: (&Side, &Summaries),
    theirs: (&Side, &Summaries),
    call: &dyn Fn(&Trial) -> [String; 2],
) -> Vec<Unmatched> {
    let lines = izip!(ours.0, ours.1).filter_map(|((key, trials), figures)| {
        let [label, name] = call(trials[0]);
        let Some(index) = theirs.0.get_index_of(key) else {
            return Some(Unmatched { label, name });
        };
        let alone = |(name, own): (&&str, &Figures)| {
            let Some(other) = theirs.1[index].get(name).filter(|other| other.unit == own.unit)
            else {
                return vec![name.to_string()];
            };
            let lost = |figure: &&Metric| {
                own.sample_of(**figure).is_some() && other.sample_of(**figure).is_none()
            };
            COMPARED.iter().filter(lost).map(|figure| format!("{name}.{figure}")).collect()
        };
        let alone = figures.iter().flat_map(alone).join(", ");
        let [label, name] = [label, name].map(|whose| format!("{whose}: {alone}"));
        (!alone.is_empty()).then_some(Unmatched { label, name })
    });
    lines.collect()
}

fn differences(before: &Results, after: &Results) -> Vec<Difference> {
    let [old, new] = [before, after].map(|results| {
        let mut facts: IndexMap<String, Vec<String>> = IndexMap::new();
        let workloads = results
            .declared()
            .iter()
            .map(|one| (format!("workload {}", one.name), one.to_string()));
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
