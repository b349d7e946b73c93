//! How the user's own commands are run: hooks, and `command` workloads.

use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{TrialRequest, journal::Journal};
use crate::host::{BlockDevice, Program, offspring::Mark};

/// Until when the processes that a command leaves behind may run.
#[derive(Clone, Copy)]
pub enum Lifetime {
    /// Until the stack comes down, since they may be using it.
    Stack,
    /// Until the `after_trial` hook has run.
    Trial,
}

impl Lifetime {
    /// Taken from the journal's random name, so that `clean` arrives at the same one.
    pub fn mark(self, journal: &Journal) -> Result<Mark> {
        let name = journal.folder().file_name().and_then(|name| name.to_str()?.parse().ok());
        let (high, low) = Uuid::as_u64_pair(&name.context("the journal has been renamed")?);
        // Large, and short of the values that stand for no limit.
        Ok(Mark(1 << 62 | (high ^ low) >> 3 << 1 | self as u64))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Shell {
    /// Values reach the shell as variables, and never as part of the command.
    variables: Vec<(String, String)>,
    pub mark: Mark,
    pub limit: Duration,
}

impl Shell {
    pub fn new(request: &TrialRequest, devices: &[BlockDevice], mark: Mark) -> Self {
        let shell = Self { variables: Vec::new(), mark, limit: request.timeout };
        let axes = request.configuration.iter();
        axes.fold(shell, |shell, (axis, value)| shell.with(axis.name(), value))
            .with("repeat", request.repeat)
            .with("devices", devices.iter().join(" "))
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        let name = format!("RAIDSWEEP_{}", name.to_uppercase().replace('-', "_"));
        self.variables.push((name, value.to_string()));
        self
    }

    pub fn program(&self, command: &str) -> Program {
        Program::new("sh", ["-ec", command])
            .environment(self.variables.clone())
            .marked(self.mark)
            .limit(self.limit)
    }
}
