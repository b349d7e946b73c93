//! The user's own commands: the one thing that a shell runs.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::TrialRequest;
use crate::host::{BlockDevice, Program};

/// Values reach the shell as variables, and never as part of the command.
fn environment(request: &TrialRequest, devices: &[BlockDevice]) -> Vec<(String, String)> {
    let axes = request
        .configuration
        .iter()
        .map(|(axis, value)| (axis.name().to_owned(), value.to_owned()));
    let rest = [
        ("repeat".into(), request.repeat.to_string()),
        ("devices".into(), devices.iter().join(" ")),
    ];
    let variable = |name: String| format!("RAIDSWEEP_{}", name.to_uppercase().replace('-', "_"));
    axes.chain(rest).map(|(name, value)| (variable(name), value)).collect()
}

fn program(command: &str, request: &TrialRequest, devices: &[BlockDevice]) -> Program {
    Program::new("sh", ["-ec", command])
        .environment(environment(request, devices))
        .limit(request.timeout)
}

pub fn before(request: &TrialRequest, devices: &[BlockDevice]) -> Result<()> {
    let mut commands = request.hooks.before_trial.iter();
    commands
        .try_for_each(|command| program(command, request, devices).run().map(drop))
        .context("before_trial")
}

/// Runs after a failure or Ctrl-C too, since it is what puts things back.
pub fn after(request: &TrialRequest, devices: &[BlockDevice]) -> Result<()> {
    let run =
        |command: &String| program(command, request, devices).uninterruptible().run().map(drop);
    let outcomes = request.hooks.after_trial.iter().map(run).collect_vec();
    outcomes.into_iter().collect::<Result<()>>().context("after_trial")
}
