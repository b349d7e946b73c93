//! Any program of the user's as a workload.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Kind, Space};
use crate::model::{Better, Metric, Size, Unit, printable};

/// What the plan takes a command's time to be where the sweep gives no `duration`.
const GUESSED_TIME: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub prepare: Vec<String>,
    pub command: String,
    pub cleanup: Vec<String>,
    pub user: Option<String>,
    /// A regular expression whose first group finds the operations a second in the output.
    pub metric: Option<String>,
    #[serde(default)]
    pub metrics: Vec<Printed>,
    /// How long the user expects it to run.
    pub duration: Option<Duration>,
}

/// A further figure in a command's output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Printed {
    pub name: String,
    /// A regular expression whose first group finds it.
    pub pattern: String,
    pub unit: Option<String>,
    pub better: Better,
}

impl Printed {
    /// How many microseconds its unit is, if that is one of time.
    pub fn microseconds(&self) -> Option<f64> {
        let unit = self.unit.as_ref()?.replace(['µ', 'μ'], "u");
        Some(humantime::parse_duration(&format!("1{unit}")).ok()?.as_nanos() as f64 / 1e3)
    }

    pub fn metric(&self) -> Metric {
        let (unit, title) = match (self.microseconds(), &self.unit) {
            (Some(_), _) => (Unit::Microseconds, self.name.clone()),
            (None, Some(unit)) => (Unit::Number, format!("{} ({unit})", self.name)),
            (None, None) => (Unit::Number, self.name.clone()),
        };
        Metric::own(&self.name, &title, unit, self.better)
    }
}

impl Kind for Command {
    fn runs_programs(&self) -> bool {
        true
    }

    fn lacks(&self, metric: Metric) -> Option<&'static str> {
        (!matches!(metric, Metric::Rate | Metric::OpsPerS | Metric::Own(_)))
            .then_some("is a command, which has only a rate of operations and its `metrics`")
    }

    fn space(&self) -> Space {
        Space::default()
    }

    fn duration(&self) -> Duration {
        self.duration.unwrap_or(GUESSED_TIME)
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
        for Printed { name, pattern, unit, .. } in &self.metrics {
            let unit = unit.as_ref().map(|unit| format!(" in {unit}")).unwrap_or_default();
            write!(f, ", {name}{} from `{}`", printable(&unit), printable(pattern))?;
        }
        if self.prepare.len() + self.cleanup.len() > 0 {
            let around = [self.prepare.join("\0"), self.cleanup.join("\0")].join("\0\0");
            write!(f, ", prepare and cleanup {:08x}", crc32fast::hash(around.as_bytes()))?;
        }
        Ok(())
    }
}
