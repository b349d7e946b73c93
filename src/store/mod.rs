//! The result folder: a manifest, and one line of JSON for each trial.

mod differences;
mod folder;
mod log;
mod manifest;
mod results;
mod shards;
mod writer;

pub use differences::Differences;
pub use folder::Folder;
pub use manifest::{Manifest, SweepRecord};
pub use results::Results;
pub use shards::ShardFolder;
pub use writer::Writer;
