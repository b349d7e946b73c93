//! How the user's own commands are run: hooks, and `command` workloads.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::host::{Program, offspring::Tag};

#[derive(Clone, Serialize, Deserialize)]
pub struct Shell {
    /// Values reach the shell as variables, and never as part of the command.
    variables: Vec<(String, String)>,
    pub tag: Tag,
    pub limit: Duration,
}

impl Shell {
    pub fn new(tag: Tag, limit: Duration) -> Self {
        Self { variables: Vec::new(), tag, limit }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        let name = format!("RAIDSWEEP_{}", name.to_uppercase().replace('-', "_"));
        self.variables.push((name, value.to_string()));
        self
    }

    pub fn program(&self, command: &str) -> Program {
        Program::new("sh", ["-ec", command])
            .environment(self.variables.clone())
            .tagged(self.tag)
            .limit(self.limit)
    }
}
