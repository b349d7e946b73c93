//! Other tools' output, and our own CSV, as trials. The content tells the format.

mod arrangement;
mod bonnie;
mod earlier;
mod fio;
mod found;
mod iozone;
mod labels;
mod path_pattern;
mod problems;
mod rows;
mod shape;
mod shelf;
#[cfg(test)]
mod tests;
mod text;

use std::{collections::HashSet, mem::take, path::Path, rc::Rc};

use anyhow::{Result, anyhow};
pub use arrangement::Arranged;
pub use earlier::{Newcomers, remove_corrected};
use found::{Found, Series, Source, fingerprint};
use labels::Labels;
pub use path_pattern::PathPattern;
use problems::Problems;
use shape::{Shape, Shapes};
use shelf::{FullShelf, Shelf, Slip};
use text::{Pasted, introduction, pattern};

use crate::{
    host::files,
    model::{Axis, Size, Trial, bad_input, spelling},
};

const LARGEST_FILE: Size = Size::mib(64);

pub struct Import {
    found: Found,
    pattern: Option<PathPattern>,
    /// About the paths. Many files may share one.
    warned: HashSet<String>,
}

impl Import {
    /// A large one needs a temporary file in `folder`.
    pub fn new(folder: &Path, pattern: Option<PathPattern>) -> Self {
        Self { found: Found::new(Shelf::new(folder)), pattern, warned: HashSet::new() }
    }

    /// Returns how many runs the file holds, and its problems, each with the file and the line.
    pub fn read(&mut self, path: &Path) -> Result<(usize, Vec<String>)> {
        let (shown, text) = (path.display().to_string(), files::read_text(path, LARGEST_FILE)?);
        let (path, mut warnings) = (std::path::absolute(path)?, Vec::new());
        let configuration = self.pattern.as_ref().map(|one| one.read(&path, &mut warnings));
        let found = &mut self.found;
        found.source = Rc::new(Source {
            shown: shown.clone(),
            folder: path.parent().filter(|_| self.pattern.is_none()).map(Path::to_owned),
            configuration: Rc::new(configuration.transpose()?.unwrap_or_default()),
            path,
        });
        let before = (found.series.len(), found.configured.len(), found.skipped.len());
        parse(text, found).map_err(|(line, cause)| bad_input!("{shown}:{line}: {cause}"))?;
        let runs: usize = found.series[before.0..].iter().map(|series| series.runs.len()).sum();
        let runs = runs + found.configured.len() - before.1;
        let mut problems = take(&mut found.problems).messages(&shown);
        if runs == 0 && found.skipped.len() == before.2 {
            problems.push(format!(
                "{shown} holds no result. `import` reads the output of Bonnie, bonnie++, fio and \
                 iozone, and CSV with the columns trial, workload and a rate"
            ));
            return Err(bad_input!("{}", problems.join("\n")));
        }
        problems.extend(warnings.into_iter().filter(|one| self.warned.insert(one.clone())));
        Ok((runs, problems))
    }

    pub fn arrange(self) -> Result<Arranged> {
        Arranged::new(self.found, self.pattern.is_some())
    }
}

/// For a short text, such as what a program has just printed.
pub fn trials_in(text: &str) -> Result<Vec<Trial>> {
    let (mut import, mut trials) = (Import::new(&std::env::temp_dir(), None), Vec::new());
    parse(text.into(), &mut import.found).map_err(|(_, cause)| anyhow!(cause))?;
    import.arrange()?.each(|trial| {
        trials.push(trial);
        Ok(())
    })?;
    Ok(trials)
}

/// A table of our own columns is read whole or not at all.
fn parse(text: String, found: &mut Found) -> Result<(), (usize, String)> {
    if let Some(outcome) = rows::read(&text, found) {
        return outcome;
    }
    let pasted = Pasted::new(text);
    fio::read(&pasted, found);
    iozone::read(&pasted.plain, found);
    bonnie::read(&pasted.plain, found);
    Ok(())
}

/// A value that no sweep could run today, such as `cfq`, may still have been measured once.
fn axis_value(axis: &Axis, text: &str, warn: impl FnOnce(String)) -> String {
    axis.parse(text).unwrap_or_else(|cause| {
        warn(format!("{axis} is kept as it is written, although {cause}"));
        spelling::printable(text)
    })
}
