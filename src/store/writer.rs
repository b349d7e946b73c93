//! Writes a result folder, so that a crash or a full disk costs one trial at most.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{
    DISCARDED, Folder, LOG, Ledger, Log, MANIFEST, Manifest, OUTPUT, PAGE, PLOTS, RESERVED,
    RunState, SCRIPT, STATE, TORN, TRIALS,
};
use crate::{
    host::files,
    model::{Trial, bad_input, refuse},
};

/// Holds the folder's lock.
pub struct Writer {
    folder: PathBuf,
    trials: File,
    /// The folders that we made, innermost first.
    created: Vec<PathBuf>,
}

/// A file that a new result folder would overwrite.
fn foreign_file(folder: &Path) -> Option<&'static str> {
    // A run that was killed before its first trial has left only these.
    let was_started =
        RunState::read(folder).is_some_and(|run| run.pid.and(run.started_at).is_some());
    let is_taken = |name: &&str| {
        let exists = fs::symlink_metadata(folder.join(name)).is_ok_and(|file| file.len() > 0);
        exists && !(was_started && [LOG, STATE].contains(name))
    };
    RESERVED.into_iter().chain([PAGE, PLOTS]).find(is_taken)
}

impl Writer {
    /// Also returns what the folder already holds.
    pub fn open(folder: &Path) -> Result<(Self, Option<Folder>)> {
        let shown = folder.display();
        let resumes = Manifest::exists_in(folder);
        if resumes {
            Manifest::read(folder)?;
            let ledger = Ledger::of_folder(folder);
            [PAGE, SCRIPT]
                .iter()
                .try_for_each(|name| ledger.require_replaceable(&folder.join(name)))?;
        } else if let Some(name) = foreign_file(folder) {
            return Err(bad_input!("{shown} holds {name} but no {MANIFEST}; choose another --out"));
        }
        let missing = folder.ancestors().take_while(|above| *above != "" && !above.exists());
        let created = missing.map(PathBuf::from).collect();
        files::create_folder(folder)?;
        let trials = files::try_lock(&folder.join(TRIALS))?
            .ok_or_else(|| refuse!("another raidsweep is writing to {shown}"))?;
        let writer = Self { folder: folder.into(), trials, created };
        Ok((writer, resumes.then(|| Folder::read(folder)).transpose()?))
    }

    pub fn save(&mut self, manifest: &Manifest) -> Result<()> {
        self.mend_last_line()?;
        files::replace(&self.folder.join(MANIFEST), &serde_json::to_vec_pretty(manifest)?)
    }

    /// A torn line would swallow the next one, so it moves to a file of its own.
    fn mend_last_line(&mut self) -> Result<()> {
        let Log { torn, ends_a_line, .. } = Log::read(&self.folder)?;
        if let Some(torn) = torn {
            self.set_aside(TORN, &[torn.bytes.trim_ascii_end(), b"\n"].concat())?;
            self.trials.set_len(torn.offset)?;
        }
        if !ends_a_line {
            self.trials.write_all(b"\n")?;
        }
        Ok(())
    }

    fn set_aside(&self, name: &str, lines: &[u8]) -> Result<()> {
        let path = self.folder.join(name);
        let keep = |mut file: File| file.write_all(lines).and_then(|()| file.sync_all());
        let kept = File::options().create(true).append(true).open(&path).and_then(keep);
        kept.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn append(&mut self, trials: &[Trial]) -> Result<()> {
        self.append_from(|write| trials.iter().try_for_each(write))
    }

    /// Appends all that `source` writes, or none of it.
    pub fn append_from(
        &mut self,
        source: impl FnOnce(&mut dyn FnMut(&Trial) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        let before = self.trials.metadata()?.len();
        let written = source(&mut |trial| {
            let line = serde_json::to_string(trial)? + "\n";
            Ok(self.trials.write_all(line.as_bytes())?)
        });
        let written = written.and_then(|()| Ok(self.trials.sync_data()?));
        if written.is_err() {
            self.trials.set_len(before).ok();
        }
        written.with_context(|| {
            let path = self.folder.join(TRIALS);
            format!("cannot write {}; fix that, and run the same command to go on", path.display())
        })
    }

    /// All are set aside first, so that a crash in between loses none.
    pub fn keep_only(&mut self, trials: &[Trial]) -> Result<()> {
        self.discard_trials()?;
        self.append(trials)
    }

    /// Keeps what a workload's program printed.
    pub fn note_output(&self, heading: &str, text: &str) -> Result<()> {
        self.set_aside(OUTPUT, format!("==> {heading} <==\n{}\n\n", text.trim_end()).as_bytes())
    }

    /// For a rehearsal, or where every trial failed. They move to a file of their own.
    pub fn discard_trials(&mut self) -> Result<()> {
        self.mend_last_line()?;
        let lines = fs::read(self.folder.join(TRIALS))?;
        if !lines.is_empty() {
            self.set_aside(DISCARDED, &lines)?;
        }
        Ok(self.trials.set_len(0)?)
    }
}

impl Drop for Writer {
    /// A run that was refused leaves nothing behind.
    fn drop(&mut self) {
        if !Manifest::exists_in(&self.folder) {
            fs::remove_file(self.folder.join(TRIALS)).ok();
            self.created.iter().try_for_each(fs::remove_dir).ok();
        }
    }
}
