//! What a result folder says about itself. A change to it needs a line in `migration.rs`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::migration::{self, FOLDER_FORMAT};
use crate::model::{
    Benchmark, Budget, Choice, Configuration, Criteria, Defaults, DeviceKind, Hooks, Machine,
    Settling, Shard, Skip, Trial, Weights, bad_input,
};

pub const MANIFEST: &str = "manifest.json";

#[derive(Debug, Clone, Serialize, Deserialize, Default)]
pub struct Manifest {
    format: u64,
    written_by: String,
    pub name: String,
    /// `None` for imported runs.
    pub sweep: Option<SweepRecord>,
    /// One for each host that has run trials here.
    pub machines: Vec<Machine>,
    /// What was planned, so that a verdict can reckon with what has not been measured.
    pub candidates: Vec<Configuration>,
    pub skipped: Vec<Skip>,
    /// What `choose` has asked of the folder.
    pub choice: Choice,
    /// The folders whose trials its decision rests on too.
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
    pub hooks: Hooks,
    pub goal: Weights,
    pub criteria: Criteria,
    pub settling: Settling,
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
            format: FOLDER_FORMAT,
            written_by: Trial::OUR_TOOL.into(),
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn exists_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let (path, shown) = (folder.join(MANIFEST), folder.display());
        let bytes = fs::read(&path).map_err(|error| {
            bad_input!(
                "{shown} is not a result folder ({MANIFEST}: {error}); `run` and `import` make them"
            )
        })?;
        let damaged = |error| bad_input!("{} is damaged: {error}", path.display());
        let mut manifest: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if let Some(format) = manifest["format"].as_u64().filter(|format| *format > FOLDER_FORMAT) {
            return Err(bad_input!(
                "{shown} has result format {format}, which is newer than this raidsweep's format \
                 {FOLDER_FORMAT}; upgrade raidsweep"
            ));
        }
        migration::manifest(&mut manifest, &path);
        serde_json::from_value(manifest).map_err(damaged)
    }
}
