//! Reads one result folder.

use std::{
    collections::HashSet,
    fs::File,
    io::{BufRead, BufReader, ErrorKind},
    path::Path,
};

use anyhow::{Context, Result};

use super::{Manifest, TRIALS};
use crate::model::Trial;

pub struct Folder {
    pub manifest: Manifest,
    /// In the order run, without the attempts that a later one superseded.
    pub trials: Vec<Trial>,
    pub warnings: Vec<String>,
}

impl Folder {
    pub fn read(folder: &Path) -> Result<Self> {
        let manifest = Manifest::read(folder)?;
        let path = folder.join(TRIALS);
        let (mut trials, mut warnings) = (Vec::<Trial>::new(), Vec::new());
        let cannot = || format!("cannot read {}", path.display());
        let file = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            other => Some(other.with_context(cannot)?),
        };
        for (index, line) in
            file.into_iter().flat_map(|file| BufReader::new(file).split(b'\n')).enumerate()
        {
            match serde_json::from_slice(&line.with_context(cannot)?) {
                Ok(trial) => trials.push(trial),
                Err(_) => warnings.push(format!(
                    "line {} of {} is torn or damaged, so that one trial is left out",
                    index + 1,
                    path.display()
                )),
            }
        }
        let mut seen = HashSet::new();
        let mut is_latest: Vec<bool> = trials
            .iter()
            .rev()
            .map(|trial| {
                seen.insert((&trial.host, &trial.configuration, trial.series, trial.repeat))
            })
            .collect();
        trials.retain(|_| is_latest.pop().unwrap_or(true));
        Ok(Self { manifest, trials, warnings })
    }
}
