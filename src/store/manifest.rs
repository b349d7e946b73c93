//! What a result folder says about itself. Fields may be added, never changed.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Benchmark, Budget, Choice, Configuration, Criteria, Defaults, DeviceKind, Hooks, Machine,
        Settling, Shard, Skip, Trial, Weights, bad_input,
    },
    plan,
    sweep::Sweep,
};

pub const MANIFEST: &str = "manifest.json";
const FORMAT: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    written_by: String,
    pub name: String,
    /// `None` for imported runs.
    pub sweep: Option<SweepRecord>,
    /// One for each host that has run trials here.
    pub machines: Vec<Machine>,
    /// What was planned, so that a verdict can reckon with what has not been measured.
    #[serde(default)]
    pub candidates: Vec<Configuration>,
    pub skipped: Vec<Skip>,
    /// What `choose` has asked of the folder.
    #[serde(default)]
    pub choice: Choice,
    /// The folders whose trials its decision rests on too.
    #[serde(default)]
    pub pooled_with: Vec<Pooled>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pooled {
    /// From the parent of the folder that keeps the decision.
    pub path: PathBuf,
    /// How many it had when the decision was made.
    pub trials: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SweepRecord {
    pub description: Option<String>,
    /// The sweep file as last run.
    pub text: String,
    /// As it was typed.
    pub path: Option<String>,
    /// Its axes, `exclude` and `include` in canonical form, only ever compared.
    pub matrix: serde_json::Value,
    pub seed: u64,
    pub devices: DeviceKind,
    pub benchmark: Benchmark,
    #[serde(default)]
    pub hooks: Hooks,
    pub goal: Weights,
    #[serde(default)]
    pub criteria: Criteria,
    #[serde(default)]
    pub settling: Settling,
    #[serde(default)]
    pub defaults: Defaults,
    pub baselines: Vec<Configuration>,
    /// How many were planned, the skipped ones apart.
    pub configurations: usize,
    pub budget: Option<Budget>,
    pub shard: Option<Shard>,
    pub rehearsal: bool,
}

impl Manifest {
    pub fn new(name: &str) -> Self {
        Self {
            format: FORMAT,
            written_by: Trial::OUR_TOOL.into(),
            name: name.into(),
            sweep: None,
            machines: Vec::new(),
            candidates: Vec::new(),
            skipped: Vec::new(),
            choice: Choice::default(),
            pooled_with: Vec::new(),
        }
    }

    pub fn exists_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }

    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let (path, shown) = (folder.join(MANIFEST), folder.display());
        let bytes = fs::read(&path).map_err(|error| {
            bad_input!(
                "{shown} is not a result folder ({MANIFEST}: {error}); `run` and `import` make them"
            )
        })?;
        let damaged = |error| bad_input!("{} is damaged: {error}", path.display());
        let Versioned { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format > FORMAT.into() {
            return Err(bad_input!(
                "{shown} has result format {format}, which is newer than this raidsweep's format \
                 {FORMAT}; upgrade raidsweep"
            ));
        }
        let mut manifest: Self = serde_json::from_slice(&bytes).map_err(damaged)?;
        if format == 1 {
            manifest.upgrade(&path);
        }
        Ok(manifest)
    }

    /// Format 1 had these only in the sweep's text.
    fn upgrade(&mut self, path: &Path) {
        self.format = FORMAT;
        if let Some(record) = self.sweep.as_mut().filter(|record| !record.rehearsal)
            && let Ok(sweep) = Sweep::parse(path, &record.text)
        {
            let disks = self.machines.first().map_or(0, |machine| machine.disks.len());
            let mut planned = plan::expand(&sweep, disks, &record.defaults).unwrap_or_default();
            planned.retain(|one| self.skipped.iter().all(|skip| skip.configuration != *one));
            if planned.len() == record.configurations {
                self.candidates = planned;
            }
            record.hooks = sweep.hooks;
            (record.criteria, record.settling) = (sweep.criteria, sweep.settings.settling);
        }
    }
}
