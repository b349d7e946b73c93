//! Writes what onlookers read: `run.log` and `run.json`. Neither is synced, since a flush would be
//! load of its own, and the trials are safe without them.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};

use super::{LOG, Manifest, RunState, STATE};
use crate::{
    host::{echo, presence},
    model::printable,
};

pub struct Logbook {
    folder: PathBuf,
    log: File,
    is_new: bool,
}

impl Logbook {
    /// From here on the run counts as alive, and its commands are logged. The folder must be held
    /// by a `Writer`.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(LOG);
        let cannot = || format!("cannot write {}", path.display());
        let is_new = !path.exists();
        let log = File::options().create(true).append(true).open(&path).with_context(cannot)?;
        presence::announce(&log).with_context(cannot)?;
        let copy = log.try_clone()?;
        echo::listen(move |line| drop(append(&copy, &format!("    {line}"))));
        Ok(Self { folder: folder.into(), log, is_new })
    }

    pub fn note(&self, line: &str) -> io::Result<()> {
        append(&self.log, line)
    }

    pub fn publish(&self, run: &RunState) -> io::Result<()> {
        let draft = self.folder.join(format!(".{STATE}"));
        fs::write(&draft, serde_json::to_vec_pretty(run)?)?;
        fs::rename(draft, self.folder.join(STATE))
    }
}

fn append(mut log: &File, line: &str) -> io::Result<()> {
    let now = humantime::format_rfc3339_millis(SystemTime::now());
    log.write_all(format!("{now} {}\n", printable(line)).as_bytes())
}

impl Drop for Logbook {
    /// A run that was refused leaves nothing behind.
    fn drop(&mut self) {
        if self.is_new && !Manifest::exists_in(&self.folder) {
            for name in [LOG, STATE] {
                fs::remove_file(self.folder.join(name)).ok();
            }
        }
    }
}
