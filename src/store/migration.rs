//! Brings what earlier releases wrote up to today's formats, so that no other code knows of them.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    model::{Criteria, Defaults, Hooks, Settling, Skip},
    plan,
    sweep::Sweep,
};

pub const FOLDER_FORMAT: u64 = 2;
pub const JOURNAL_FORMAT: u64 = 2;

/// Gives an object the fields that it lacks.
fn complete(object: Option<&mut Value>, fields: Value) {
    if let (Some(Value::Object(object)), Value::Object(fields)) = (object, fields) {
        for (name, value) in fields {
            object.entry(name).or_insert(value);
        }
    }
}

pub fn journal<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut journal: Value = serde_json::from_slice(bytes)?;
    ensure!(journal["format"].as_u64() <= Some(JOURNAL_FORMAT), "it is from a newer raidsweep");
    complete(Some(&mut journal), json!({"awaits_members": false}));
    complete(journal.get_mut("trial"), json!({"signing": false}));
    Ok(serde_json::from_value(journal)?)
}

pub(super) fn manifest(manifest: &mut Value, path: &Path) {
    if manifest["format"] == 1 {
        manifest["format"] = FOLDER_FORMAT.into();
        recover_from_text(manifest, path);
    }
    complete(Some(manifest), json!({"candidates": [], "choice": {}, "pooled_with": []}));
    let (criteria, settling) = (Criteria::default(), Settling::default());
    let sweep = json!({"hooks": Hooks::default(), "criteria": criteria, "settling": settling, "defaults": {}});
    complete(manifest.get_mut("sweep"), sweep);
}

/// Format 1 had the hooks, the criteria and the planned configurations only in the sweep's text.
fn recover_from_text(manifest: &mut Value, path: &Path) -> Option<()> {
    let record = Some(&manifest["sweep"]).filter(|record| record["rehearsal"] == false)?;
    let sweep = Sweep::parse(path, record["text"].as_str()?).ok()?;
    let disks = manifest["machines"][0]["disks"].as_array().map_or(0, Vec::len);
    let skipped: Vec<Skip> = serde_json::from_value(manifest["skipped"].clone()).ok()?;
    let mut planned = plan::expand(&sweep, disks, &Defaults::default()).unwrap_or_default();
    planned.retain(|one| skipped.iter().all(|skip| skip.configuration != *one));
    if record["configurations"] == planned.len() {
        manifest["candidates"] = json!(planned);
    }
    let (criteria, settling) = (sweep.criteria, sweep.settings.settling);
    let fields = json!({"hooks": sweep.hooks, "criteria": criteria, "settling": settling});
    complete(manifest.get_mut("sweep"), fields);
    Some(())
}
