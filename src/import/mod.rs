//! Other tools' output, and our own CSV, as trials. The content tells the format.

mod arrangement;
mod bonnie;
mod fio;
mod iozone;
mod path_pattern;
mod problems;
mod rows;
mod shape;
#[cfg(test)]
mod tests;
mod text;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use anyhow::Result;
pub use arrangement::arrange;
pub use path_pattern::PathPattern;
use problems::Problems;
use shape::{Shape, Shapes};
use text::{Pasted, introduction, pattern};

use crate::{
    host::files,
    model::{Axis, Size, Skip, Status, Trial, bad_input, spelling},
};

const LARGEST_FILE: Size = Size::mib(64);

#[derive(Default)]
pub struct Import {
    pub trials: Vec<Trial>,
    pub skipped: Vec<Skip>,
    /// By series.
    shapes: HashMap<u32, Shapes>,
    problems: Problems,
}

impl Import {
    /// Also returns the problems, each with its file and line.
    pub fn read(path: &Path) -> Result<(Self, Vec<String>)> {
        let source = path.display().to_string();
        let mut import = Self::parse(&files::read_text(path, LARGEST_FILE)?)
            .map_err(|(line, cause)| bad_input!("{source}:{line}: {cause}"))?;
        let mut problems = std::mem::take(&mut import.problems).messages(&source);
        if import.trials.is_empty() && import.skipped.is_empty() {
            problems.push(format!(
                "{source} holds no result. `import` reads the output of Bonnie, bonnie++, fio and \
                 iozone, and CSV with the columns trial, workload and a rate"
            ));
            return Err(bad_input!("{}", problems.join("\n")));
        }
        for trial in &mut import.trials {
            trial.source.get_or_insert_with(|| source.clone());
        }
        Ok((import, problems))
    }

    /// A table of our own columns is read whole or not at all.
    pub fn parse(text: &str) -> Result<Self, (usize, String)> {
        if let Some(table) = rows::read(text) {
            return table;
        }
        let (mut import, pasted) = (Self::default(), Pasted::new(text));
        fio::read(&pasted, &mut import);
        iozone::read(&pasted.plain, &mut import);
        bonnie::read(&pasted.plain, &mut import);
        Ok(import)
    }

    /// Adds a run of another tool, as a repeat of the last one or as the first of a new series.
    fn push_run(&mut self, mut trial: Trial, repeats_last: bool, shapes: Shapes) {
        // A pasted copy is no second measurement.
        let (series, repeat) = match self.trials.last().and_then(|last| Some((last.series?, last)))
        {
            Some((series, last)) if repeats_last && last.measurements != trial.measurements => {
                (series, last.repeat + 1)
            }
            last => (last.map_or(0, |(series, _)| series + 1), 1),
        };
        if !shapes.is_empty() {
            self.shapes.entry(series).or_insert(shapes);
        }
        trial.measurements.shrink_to_fit();
        self.trials.push(Trial { series: Some(series), repeat, ..trial });
    }
}

/// A value that no sweep could run today, such as `cfq`, may still have been measured once.
fn axis_value(axis: &Axis, text: &str, warn: impl FnOnce(String)) -> String {
    axis.parse(text).unwrap_or_else(|cause| {
        warn(format!("{axis} is kept as it is written, although {cause}"));
        spelling::printable(text)
    })
}

/// What two readings of one run have in common.
fn essence(trial: &Trial) -> Option<String> {
    let label = trial.label.clone().filter(|_| trial.series.is_none());
    serde_json::to_string(&Trial {
        series: None,
        repeat: 0,
        label,
        introduction: None,
        ..trial.clone()
    })
    .ok()
}

/// Removes the `earlier` trials that a table has since corrected, and counts them. That is so if it
/// still has some of its earlier trials, and a new one for each that it has lost.
pub fn remove_corrected(earlier: &mut Vec<Trial>, found: &[Trial], file: &str) -> usize {
    let is_its = |trial: &Trial| trial.series.is_none() && trial.source.as_deref() == Some(file);
    let [was, is] = [&earlier[..], found].map(|trials| {
        trials
            .iter()
            .filter(|trial| !earlier.is_empty() && is_its(trial))
            .map(essence)
            .collect::<HashSet<_>>()
    });
    if was.is_disjoint(&is) || is.len() < was.len() {
        return 0;
    }
    earlier.extract_if(.., |trial| is_its(trial) && !is.contains(&essence(trial))).count()
}

/// Numbers series and repeats so that no trial hides another, and leaves out what `earlier` has.
pub fn after(mut trials: Vec<Trial>, earlier: &[Trial]) -> Vec<Trial> {
    let known: HashSet<_> = earlier.iter().map(essence).collect();
    let first_series =
        earlier.iter().filter_map(|trial| trial.series).max().map_or(0, |last| last + 1);
    let mut taken: HashMap<_, std::collections::BTreeSet<u32>> = HashMap::new();
    let mut number = |trial: &Trial| {
        let repeats = taken
            .entry((trial.host.clone(), trial.configuration.clone(), trial.series))
            .or_default();
        let next = repeats.last().map_or(1, |last| last.saturating_add(1));
        let repeat =
            if trial.repeat == 0 || repeats.contains(&trial.repeat) { next } else { trial.repeat };
        // A later attempt may supersede a failed one.
        repeats.extend(Some(repeat).filter(|_| trial.status == Status::Ok || trial.repeat == 0));
        repeat
    };
    for trial in earlier {
        number(trial);
    }
    trials.retain(|trial| known.is_empty() || !known.contains(&essence(trial)));
    for trial in &mut trials {
        trial.series = trial.series.map(|series| series + first_series);
        trial.repeat = number(trial);
    }
    trials
}
