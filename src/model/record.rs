//! What was measured. These types are the result format: fields may be added, never changed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Checkup, Configuration, Measurement, words};

words! {
    "snake_case";
    #[derive(Default)]
    Status {
        #[default]
        Ok,
        Failed,
        Skipped,
    }

    /// How the benchmark keeps more than one request in flight.
    #[derive(Default)]
    Engine {
        /// One thread submits a job's requests. Some filesystems then serve them one at a time.
        IoUring,
        /// Each request in flight has a thread of its own, as a server's clients have.
        #[default]
        Threads,
    }

    /// Why a trial ran that the plan did not ask for.
    Stage {
        Search,
        /// To settle a verdict, or to measure a search's baseline.
        Final,
    }
}

/// What a level gives in exchange for its speed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Redundancy {
    /// Usable space, in members.
    pub data_members: f64,
    /// Any this many members may fail.
    pub failures_survived: u64,
}

/// One stack, built and measured once; or one imported run.
#[skip_serializing_none]
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    pub host: Option<String>,
    pub label: Option<String>,
    pub configuration: Configuration,
    /// Imported runs without a configuration are repeats of each other if they share a series.
    pub series: Option<u32>,
    pub repeat: u32,
    pub stage: Option<Stage>,
    pub started_at: Option<String>,
    /// Building, measuring and tearing down.
    pub seconds: Option<f64>,
    pub tool: Option<String>,
    pub engine: Option<String>,
    pub source: Option<String>,
    /// The prose that came before an imported run.
    pub introduction: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    /// The values in force, as read back.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub effective: BTreeMap<String, String>,
    /// How the stack was built, for people to read. Nothing interprets it, so its form may change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<serde_json::Value>,
    pub measurements: Vec<Measurement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub health: Vec<Checkup>,
}

impl Trial {
    pub const OUR_TOOL: &str = concat!("raidsweep ", env!("CARGO_PKG_VERSION"));

    pub fn measurement(&self, workload: &str) -> Option<&Measurement> {
        self.measurements.iter().find(|one| one.workload == workload)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub configuration: Configuration,
    pub reason: String,
}
