//! The result folder: a manifest, and one line of JSON for each trial.

use ledger::{OUTPUT, RESERVED};
use log::{DISCARDED, Log, TORN, TRIALS};
use manifest::MANIFEST;
use state::STATE;

mod differences;
mod folder;
mod ledger;
mod log;
mod logbook;
mod manifest;
pub mod migration;
mod results;
mod shards;
mod state;
mod writer;

pub use differences::Differences;
pub use folder::Folder;
pub use ledger::{Ledger, PAGE, PLOTS, SCRIPT, SCRIPT_START};
pub use logbook::Logbook;
pub use manifest::{Manifest, SweepRecord};
pub use results::Results;
pub use shards::ShardFolder;
pub use state::{Failure, LOG, Life, RunState};
pub use writer::Writer;
