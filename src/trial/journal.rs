//! What a run has done to the machine and not yet undone. Each entry is on disk before its step.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    host::{files, machine},
    model::Token,
    scratch::{Member, Ownership, state},
    stack::Undo,
    store::migration::{self, JOURNAL_FORMAT},
};

const ENTRIES: &str = "journal.json";
const LOCK: &str = "lock";

pub struct Journal {
    folder: PathBuf,
    pub entries: Entries,
    /// Held for as long as the run lives, which is how `clean` tells the dead from the living.
    _lock: File,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Entries {
    format: u64,
    pub boot_id: String,
    pub members: Vec<Member>,
    pub trial: Option<OpenTrial>,
    /// All that is left is to put the members' write caches back, and the members have gone.
    pub awaits_members: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OpenTrial {
    pub token: Token,
    /// The members that it uses, by their marks.
    pub marks: Vec<Uuid>,
    /// A step is under way that swaps a member's mark for a signature, or back.
    pub signing: bool,
    /// To be undone from the last to the first.
    pub pending: Vec<Pending>,
    /// Our own folder inside the user's directory.
    pub work_folder: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Pending {
    pub undo: Undo,
    /// For a setting, each member's earlier value.
    pub saved: Vec<(Uuid, String)>,
}

impl Journal {
    /// The folder that holds this user's journals.
    pub fn usual_place() -> Result<PathBuf> {
        state::folder("runs")
    }

    pub fn begin() -> Result<Self> {
        Self::begin_in(&Self::usual_place()?)
    }

    pub fn begin_in(runs: &Path) -> Result<Self> {
        let _guard = Self::guard(runs)?;
        let folder = runs.join(Uuid::new_v4().to_string());
        files::create_folder(&folder)?;
        let lock =
            files::try_lock(&folder.join(LOCK))?.context("a new journal is already locked")?;
        let entries =
            Entries { format: JOURNAL_FORMAT, boot_id: machine::boot_id()?, ..Entries::default() };
        Ok(Self { folder, entries, _lock: lock })
    }

    /// Keeps a journal that is being made or removed from passing for an abandoned one.
    fn guard(runs: &Path) -> Result<File> {
        let runs = File::open(runs)?;
        runs.lock()?;
        Ok(runs)
    }

    /// The journals of runs that are no longer alive.
    pub fn abandoned(runs: &Path) -> Result<Vec<Result<Self>>> {
        let _guard = Self::guard(runs)?;
        let folders = fs::read_dir(runs)?.flatten().map(|entry| entry.path());
        Ok(folders
            .filter(|path| path.is_dir())
            .filter_map(|folder| Self::take_over(folder).transpose())
            .collect())
    }

    fn take_over(folder: PathBuf) -> Result<Option<Self>> {
        let Some(lock) = files::try_lock(&folder.join(LOCK))? else { return Ok(None) };
        let path = folder.join(ENTRIES);
        let read = || migration::journal(&fs::read(&path)?);
        let entries = if path.exists() { read() } else { Ok(Entries::default()) };
        let entries = entries.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Some(Self {
            folder,
            entries: Entries { format: JOURNAL_FORMAT, ..entries },
            _lock: lock,
        }))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn save(&self) -> Result<()> {
        files::replace(&self.folder.join(ENTRIES), &serde_json::to_vec(&self.entries)?)
    }

    pub fn trial(&mut self) -> Result<&mut OpenTrial> {
        self.entries.trial.as_mut().context("no trial is open")
    }

    pub fn ownership(&self) -> Ownership {
        let of = |trial: &OpenTrial| Ownership { token: Some(trial.token), signing: trial.signing };
        self.entries.trial.as_ref().map_or(Ownership::AT_REST, of)
    }

    pub fn set_signing(&mut self, signing: bool) -> Result<()> {
        let changed = std::mem::replace(&mut self.trial()?.signing, signing) != signing;
        if changed { self.save() } else { Ok(()) }
    }

    /// Once nothing is left to undo.
    pub fn close(self) -> Result<()> {
        let _guard = Self::guard(&self.folder.with_file_name(""))?;
        Ok(fs::remove_dir_all(&self.folder)?)
    }
}
