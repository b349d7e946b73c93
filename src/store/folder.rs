//! Reads one result folder.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{Log, Manifest, RunState, TRIALS, manifest::Pooled};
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
        let Log { mut trials, torn, .. } = Log::read(folder)?;
        // A live run may be in the middle of writing it.
        let torn = torn.filter(|_| RunState::if_running(folder).is_none());
        let warnings = Vec::from_iter(torn.map(|torn| {
            let path = folder.join(TRIALS);
            format!(
                "line {} of {} is torn, so that one trial is left out",
                torn.number,
                path.display()
            )
        }));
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

impl Manifest {
    /// Notes that the decision of `folder` rests on these too, as they are now.
    pub fn pool_with(&mut self, folder: &Path, others: &[PathBuf]) -> Result<()> {
        let own = folder.canonicalize()?;
        self.pooled_with.clear();
        for other in others {
            let other = other.canonicalize()?;
            // A sibling goes by its name alone, so that the set can be moved.
            let sibling = other.file_name().filter(|_| other.parent() == own.parent());
            self.pooled_with.push(Pooled {
                path: sibling.map_or(other.clone(), PathBuf::from),
                trials: Folder::read(&other)?.trials.len(),
            });
        }
        Ok(())
    }
}
