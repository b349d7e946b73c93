//! The user's commands around a trial, and the end of what they leave running.

use anyhow::{Context, Result};
use itertools::Itertools;
use uuid::Uuid;

use super::{Event, TrialRequest, journal::Journal};
use crate::{
    host::{
        BlockDevice,
        offspring::{Ending, Tag},
        signals,
    },
    measure::Shell,
    model::{Hooks, Role, printable},
};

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
    pub fn tag(self, journal: &Journal) -> Result<Tag> {
        let name = journal.folder().file_name().and_then(|name| name.to_str()?.parse().ok());
        let (high, low) = Uuid::as_u64_pair(&name.context("the journal has been renamed")?);
        // Large, and short of the values that stand for no limit.
        Ok(Tag(1 << 62 | (high ^ low) >> 3 << 1 | self as u64))
    }
}

/// A shell that is told of the trial, its members and its fast devices.
pub fn shell(request: &TrialRequest, [members, fast]: [&[BlockDevice]; 2], tag: Tag) -> Shell {
    let axes = request.configuration.iter();
    axes.fold(Shell::new(tag, request.timeout), |shell, (axis, value)| {
        shell.with(axis.name(), value)
    })
    .with("repeat", request.repeat)
    .with("devices", members.iter().join(" "))
    .with("fast_devices", fast.iter().join(" "))
}

/// `devices` are all of the machine's, since no stack stands.
fn outer_shell(
    request: &TrialRequest,
    devices: &[BlockDevice],
    journal: &Journal,
) -> Result<Shell> {
    let members = devices.len().saturating_sub(Role::Fast.among(&request.disks).count());
    Ok(shell(request, devices.split_at(members).into(), Lifetime::Trial.tag(journal)?))
}

fn run(commands: &[String], shell: &Shell) -> Result<()> {
    commands.iter().try_for_each(|command| shell.program(command).succeed())
}

pub fn before(request: &TrialRequest, devices: &[BlockDevice], journal: &Journal) -> Result<()> {
    let shell = outer_shell(request, devices, journal)?;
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
    let shell = outer_shell(request, devices, journal)?;
    let run = |command: &String| shell.program(command).uninterruptible().succeed();
    let outcomes = request.hooks.after_trial.iter().map(run).collect_vec();
    if request.hooks != Hooks::default() && shell.tag.is_running() {
        // What the hook has just told to stop is no leftover.
        std::thread::sleep(2 * signals::GLANCE);
        let ending = shell.tag.end_all();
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
    let tags = [Lifetime::Stack, Lifetime::Trial].map(|lifetime| lifetime.tag(journal));
    let complaints = tags.into_iter().flatten().filter_map(|tag| survivors(&tag.end_all()));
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
