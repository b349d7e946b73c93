//! What the trial loop asks of the machine that runs its trials, be it this one or a guest.

use std::time::Duration;

use anyhow::{Error, Result, anyhow};
use serde::{Deserialize, Serialize};

use crate::model::{Configuration, Disk, Engine, Fault, Forecast, Hooks, Method, Trial, Workload};

pub trait Rig {
    /// An error means that the rig itself is lost.
    fn trial(
        &mut self,
        request: &TrialRequest,
        tell: &mut dyn FnMut(Event),
    ) -> Result<TrialOutcome>;
    /// Gives back the devices.
    fn finish(self: Box<Self>) -> Result<()>;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrialRequest {
    pub host: String,
    pub configuration: Configuration,
    /// The machine's, in the order in which the rig holds them.
    pub disks: Vec<Disk>,
    pub repeat: u32,
    pub workloads: Vec<Workload>,
    pub engine: Engine,
    pub method: Method,
    pub timeout: Duration,
    pub hooks: Hooks,
    pub emulated: bool,
    pub rehearsal: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TrialOutcome {
    /// `None` if it was interrupted or refused, which says nothing about the configuration.
    pub trial: Option<Trial>,
    pub stop: Option<Stop>,
}

/// Why the sweep cannot go on.
#[derive(Debug, Serialize, Deserialize)]
pub enum Stop {
    Fault(Fault),
    Failure(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Event {
    TrialStarted {
        label: String,
        repeat: u32,
        done: usize,
        total: usize,
        forecast: Forecast,
    },
    /// The step or workload in hand.
    Activity(String),
    /// A long phase, such as a sync, and how far it has come. It needs no `Activity` before it.
    Advance {
        phase: String,
        percent: u64,
    },
    TrialEnded {
        failure: Option<String>,
    },
    Warning(String),
    /// What a workload's program printed.
    Printed {
        workload: String,
        text: String,
    },
    /// A guest's command, or its error, for the log.
    Echo(String),
}

impl Event {
    /// `done` and `total` are in any one unit. It may be told as often as they are read.
    pub fn advance(phase: &str, done: u64, total: u64) -> Self {
        let percent = (100.0 * done as f64 / total.max(1) as f64) as u64;
        Self::Advance { phase: phase.into(), percent: percent.min(100) }
    }
}

impl TrialRequest {
    pub fn blank_trial(&self) -> Trial {
        let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now());
        Trial {
            host: Some(self.host.clone()),
            configuration: self.configuration.clone(),
            repeat: self.repeat,
            started_at: Some(now.to_string()),
            tool: Some(Trial::OUR_TOOL.into()),
            engine: Some(self.engine.to_string()),
            ..Trial::default()
        }
    }
}

impl Stop {
    pub fn into_error(self) -> Error {
        match self {
            Self::Fault(fault) => fault.into(),
            Self::Failure(cause) => anyhow!("the sweep stops: {cause}"),
        }
    }
}
