//! Any program of the user's as a workload.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Effort, Kind, Space};
use crate::model::{Metric, Size, spelling::printable};

/// Nothing tells how long a command takes, until earlier trials correct the plan's estimate.
const GUESSED_TIME: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub prepare: Vec<String>,
    pub command: String,
    pub cleanup: Vec<String>,
    pub user: Option<String>,
    /// A regular expression whose first group finds the operations a second in the output.
    pub metric: Option<String>,
}

impl Kind for Command {
    fn needs_filesystem(&self) -> bool {
        true
    }

    fn runs_programs(&self) -> bool {
        true
    }

    fn lacks(&self, metric: Metric) -> Option<&'static str> {
        (!matches!(metric, Metric::Rate | Metric::OpsPerS))
            .then_some("is a command, which has only a rate of operations")
    }

    fn space(&self) -> Space {
        Space::default()
    }

    fn effort(&self) -> Effort {
        Effort::Time(GUESSED_TIME)
    }

    fn duration(&self) -> Duration {
        GUESSED_TIME
    }

    fn take_size(&mut self, _: Size) -> Result<(), String> {
        Ok(())
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", printable(&self.command))?;
        if let Some(user) = &self.user {
            write!(f, " as {user}")?;
        }
        if let Some(metric) = &self.metric {
            write!(f, ", scored by `{}`", printable(metric))?;
        }
        if self.prepare.len() + self.cleanup.len() > 0 {
            let around = [self.prepare.join("\0"), self.cleanup.join("\0")].join("\0\0");
            write!(f, ", prepare and cleanup {:08x}", crc32fast::hash(around.as_bytes()))?;
        }
        Ok(())
    }
}
