//! Fits an import to what the result folder already holds.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::{Arranged, fingerprint};
use crate::model::{Status, Trial};

/// What two readings of one run have in common.
fn essence(trial: &Trial) -> u64 {
    let label = trial.label.clone().filter(|_| trial.series.is_none());
    let bare = Trial { series: None, repeat: 0, label, introduction: None, ..trial.clone() };
    fingerprint(serde_json::to_string(&bare).ok())
}

/// Removes the `earlier` trials that a table has since corrected, and counts them. That is so if it
/// still has some of its earlier trials, and a new one for each that it has lost.
pub fn remove_corrected(
    earlier: &mut Vec<Trial>,
    found: &Arranged,
    files: &HashSet<String>,
) -> Result<usize> {
    let table = |trial: &Trial| {
        trial.source.clone().filter(|file| trial.series.is_none() && files.contains(file))
    };
    let mut tables = HashMap::<String, [HashSet<u64>; 2]>::new();
    for (file, trial) in earlier.iter().filter_map(|trial| Some((table(trial)?, trial))) {
        tables.entry(file).or_default()[0].insert(essence(trial));
    }
    if tables.is_empty() {
        return Ok(0);
    }
    found.each(|trial| {
        if let Some([_, is]) = table(&trial).and_then(|file| tables.get_mut(&file)) {
            is.insert(essence(&trial));
        }
        Ok(())
    })?;
    tables.retain(|_, [was, is]| !was.is_disjoint(is) && is.len() >= was.len());
    let is_corrected = |trial: &mut Trial| {
        let versions = table(trial).and_then(|file| tables.get(&file));
        versions.is_some_and(|[_, is]| !is.contains(&essence(trial)))
    };
    Ok(earlier.extract_if(.., is_corrected).count())
}

/// Numbers series and repeats so that no trial hides another.
pub struct Newcomers {
    known: HashSet<u64>,
    first_series: u32,
    /// The fingerprint of a host and a configuration, with each of its repeats.
    taken: BTreeSet<(u64, u32)>,
}

impl Newcomers {
    pub fn after(earlier: &[Trial]) -> Self {
        let last_series = earlier.iter().filter_map(|trial| trial.series).max();
        let mut new = Self {
            known: earlier.iter().map(essence).collect(),
            first_series: last_series.map_or(0, |last| last + 1),
            taken: BTreeSet::new(),
        };
        for trial in earlier.iter().filter(|trial| trial.series.is_none()) {
            new.take_repeat(trial);
        }
        new
    }

    /// `None` if the folder already has it.
    pub fn admit(&mut self, trial: Trial) -> Option<Trial> {
        if !self.known.is_empty() && self.known.contains(&essence(&trial)) {
            return None;
        }
        Some(match trial.series {
            Some(series) => Trial { series: Some(series + self.first_series), ..trial },
            None => Trial { repeat: self.take_repeat(&trial), ..trial },
        })
    }

    fn take_repeat(&mut self, trial: &Trial) -> u32 {
        let own = fingerprint((&trial.host, &trial.configuration));
        let last = self.taken.range((own, 0)..=(own, u32::MAX)).next_back();
        let next = last.map_or(1, |(_, last)| last.saturating_add(1));
        let is_free = trial.repeat > 0 && !self.taken.contains(&(own, trial.repeat));
        let repeat = if is_free { trial.repeat } else { next };
        // A later attempt may supersede a failed one.
        if trial.status == Status::Ok || trial.repeat == 0 {
            self.taken.insert((own, repeat));
        }
        repeat
    }
}
