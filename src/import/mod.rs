//! Other tools' output, and our own CSV, as trials. The content tells the format.

mod bonnie;
mod fio;
mod rows;
#[cfg(test)]
mod tests;
mod text;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::files,
    model::{Size, Skip, Status, Trial, bad_input},
};

const LARGEST_FILE: Size = Size::mib(64);
const MOST_PROBLEMS: usize = 50;

#[derive(Default)]
pub struct Import {
    pub trials: Vec<Trial>,
    pub skipped: Vec<Skip>,
    /// What looked like a result and could not be read, by line.
    problems: Vec<(usize, String)>,
}

impl Import {
    /// Also returns the problems, each with its file and line.
    pub fn read(path: &Path) -> Result<(Self, Vec<String>)> {
        let source = path.display().to_string();
        let mut import = Self::parse(&files::read_text(path, LARGEST_FILE)?)
            .map_err(|(line, cause)| bad_input!("{source}:{line}: {cause}"))?;
        import.problems.sort();
        let mut problems = import
            .problems
            .iter()
            .take(MOST_PROBLEMS)
            .map(|(line, what)| format!("{source}:{line}: {what}"))
            .collect_vec();
        let more = import.problems.len().saturating_sub(MOST_PROBLEMS);
        problems.extend((more > 0).then(|| format!("{source}: {more} more places are like these")));
        if import.trials.is_empty() && import.skipped.is_empty() {
            problems.push(format!(
                "{source} holds no result. `import` reads Bonnie and bonnie++ tables and CSV, \
                 fio's --output-format=json, and CSV with the columns trial, workload and a rate"
            ));
            return Err(bad_input!("{}", problems.join("\n")));
        }
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        for trial in &mut import.trials {
            trial.source.get_or_insert_with(|| source.clone());
            if trial.series.is_some() && trial.label.is_none() {
                trial.label = trial.host.clone().or(Some(stem.to_string()));
            }
        }
        Ok((import, problems))
    }

    /// A table of our own columns is read whole or not at all.
    pub fn parse(text: &str) -> Result<Self, (usize, String)> {
        if let Some(table) = rows::read(text) {
            return table;
        }
        let (mut import, lines) = (Self::default(), text::unquoted_lines(text));
        fio::read(&lines, &mut import);
        bonnie::read(&lines, &mut import);
        Ok(import)
    }

    /// Adds a run of another tool, as a repeat of the last one or as the first of a new series.
    fn push_run(&mut self, trial: Trial, repeats_last: bool) {
        // A pasted copy is no second measurement.
        let (series, repeat) = match self.trials.last() {
            Some(last) if repeats_last && last.measurements != trial.measurements => {
                (last.series, last.repeat + 1)
            }
            last => (Some(last.and_then(|last| last.series).map_or(0, |series| series + 1)), 1),
        };
        self.trials.push(Trial { series, repeat, ..trial });
    }

    /// Numbers series and repeats so that no trial hides another, and leaves out what `earlier` has.
    pub fn after(self, earlier: &[Trial]) -> Vec<Trial> {
        let essence = |trial: &Trial| {
            serde_json::to_string(&Trial { series: None, repeat: 0, ..trial.clone() }).ok()
        };
        let known: HashSet<_> = earlier.iter().map(essence).collect();
        let first_series =
            earlier.iter().filter_map(|trial| trial.series).max().map_or(0, |last| last + 1);
        let mut taken: HashMap<_, std::collections::BTreeSet<u32>> = HashMap::new();
        let mut number = |trial: &Trial| {
            let repeats = taken
                .entry((trial.host.clone(), trial.configuration.clone(), trial.series))
                .or_default();
            let next = repeats.last().map_or(1, |last| last.saturating_add(1));
            let repeat = if trial.repeat == 0 || repeats.contains(&trial.repeat) {
                next
            } else {
                trial.repeat
            };
            // A later attempt may supersede a failed one.
            repeats
                .extend(Some(repeat).filter(|_| trial.status == Status::Ok || trial.repeat == 0));
            repeat
        };
        for trial in earlier {
            number(trial);
        }
        let new = self
            .trials
            .into_iter()
            .filter(|trial| known.is_empty() || !known.contains(&essence(trial)));
        let renumber = |mut trial: Trial| {
            trial.series = trial.series.map(|series| series + first_series);
            Trial { repeat: number(&trial), ..trial }
        };
        new.map(renumber).collect()
    }
}
