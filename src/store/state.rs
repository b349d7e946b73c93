//! `run.json`: how far the latest run has come, for whoever looks on.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{host::presence, model::Forecast};

pub const STATE: &str = "run.json";
/// A run holds a lock on it for as long as it lives.
pub const LOG: &str = "run.log";

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct RunState {
    pub state: Life,
    pub host: Option<String>,
    pub pid: Option<u32>,
    pub done: usize,
    pub total: usize,
    /// The one in hand.
    pub trial: Option<String>,
    pub phase: Option<String>,
    /// Of a long phase.
    pub phase_percent: Option<u64>,
    pub failures: Vec<Failure>,
    /// The label of the best bet so far, and its name in words.
    pub leader: Option<String>,
    pub leader_stack: Option<String>,
    /// What stopped the run.
    pub error: Option<String>,
    #[serde(with = "humantime_serde")]
    pub started_at: Option<SystemTime>,
    #[serde(with = "humantime_serde")]
    pub updated_at: Option<SystemTime>,
    pub forecast: Option<Forecast>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Life {
    Running,
    #[default]
    Finished,
    Interrupted,
    /// By an error.
    Stopped,
    /// It was killed, or its machine went down.
    Died,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub trial: String,
    pub reason: String,
}

impl RunState {
    /// `None` for an import, or a folder from before there was such a file.
    pub fn read(folder: &Path) -> Option<Self> {
        // A run that ends, or starts, while the file is read is not taken for dead.
        let is_alive = || presence::is_announced(&folder.join(LOG));
        let was_alive = is_alive();
        let mut run: Self = serde_json::from_slice(&fs::read(folder.join(STATE)).ok()?).ok()?;
        if run.state == Life::Running && !was_alive && !is_alive() {
            run.state = Life::Died;
        }
        Some(run)
    }

    pub fn if_running(folder: &Path) -> Option<Self> {
        Self::read(folder).filter(|run| run.state == Life::Running)
    }

    pub fn time_left(&self) -> Option<Duration> {
        let forecast = self.forecast.filter(|_| self.state == Life::Running)?;
        Duration::try_from_secs_f64(forecast.seconds_left()).ok()
    }
}
