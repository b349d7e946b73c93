//! The user's commands around a trial, and the end of what they leave running.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{
    Event, TrialRequest,
    journal::Journal,
    shell::{Lifetime, Shell},
};
use crate::{
    host::{BlockDevice, offspring::Ending, signals},
    model::{Hooks, spelling::printable},
};

fn run(commands: &[String], shell: &Shell) -> Result<()> {
    commands.iter().try_for_each(|command| shell.program(command).succeed())
}

pub fn before(request: &TrialRequest, devices: &[BlockDevice], journal: &Journal) -> Result<()> {
    let shell = Shell::new(request, devices, Lifetime::Trial.mark(journal)?);
    run(&request.hooks.before_trial, &shell).context("before_trial")
}

pub fn after_mount(request: &TrialRequest, shell: &Shell) -> Result<()> {
    run(&request.hooks.after_mount, shell).context("after_mount")
}

/// Runs after a failure or Ctrl-C too, since it is what puts things back.
pub fn after(
    request: &TrialRequest,
    devices: &[BlockDevice],
    journal: &Journal,
    tell: &mut dyn FnMut(Event),
) -> Result<()> {
    let shell = Shell::new(request, devices, Lifetime::Trial.mark(journal)?);
    let run = |command: &String| shell.program(command).uninterruptible().succeed();
    let outcomes = request.hooks.after_trial.iter().map(run).collect_vec();
    if request.hooks != Hooks::default() && shell.mark.is_running() {
        // What the hook has just told to stop is no leftover.
        std::thread::sleep(2 * signals::GLANCE);
        let ending = shell.mark.end_all();
        let ended = (!ending.found.is_empty()).then(|| {
            format!(
                "a hook left {} running, so it was ended; start what should stay with systemctl",
                listed(&ending.found)
            )
        });
        survivors(&ending).or(ended).into_iter().for_each(|text| tell(Event::Warning(text)));
    }
    outcomes.into_iter().collect::<Result<()>>().context("after_trial")
}

/// Ends what a killed run's hooks and commands left running. Returns what would not end.
pub fn end_leftovers(journal: &Journal) -> Vec<anyhow::Error> {
    let marks = [Lifetime::Stack, Lifetime::Trial].map(|lifetime| lifetime.mark(journal));
    let complaints = marks.into_iter().flatten().filter_map(|mark| survivors(&mark.end_all()));
    complaints.map(anyhow::Error::msg).collect()
}

pub fn survivors(ending: &Ending) -> Option<String> {
    (!ending.survivors.is_empty()).then(|| {
        format!("{}, started by a hook or a command, would not end", listed(&ending.survivors))
    })
}

fn listed(programs: &[String]) -> String {
    printable(&programs.iter().unique().take(5).map(|name| format!("`{name}`")).join(", "))
}
