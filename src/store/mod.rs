//! The result folder: a manifest, and one line of JSON for each trial.

mod folder;
mod manifest;
mod results;
mod writer;

pub use folder::Folder;
pub use manifest::{Manifest, SweepRecord};
pub use results::Results;
pub use writer::Writer;

const MANIFEST: &str = "manifest.json";
const TRIALS: &str = "trials.jsonl";
