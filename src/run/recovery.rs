//! Undoes what killed runs left on this machine.

use std::time::Duration;

use anyhow::{Context, Error, Result};

use super::{Event, absent, hooks, journal::Journal, teardown::tear_down};
use crate::scratch::{Scratch, loops};

const STEP_LIMIT: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Recovery {
    pub runs_cleaned: usize,
    /// Claims that were lost on the way, and settings that would not go back.
    pub troubles: Vec<Error>,
    /// Runs whose leftovers are still there.
    pub failures: Vec<Error>,
    /// Disks that went away earlier with a setting changed, and are still not back.
    pub awaited: Vec<Error>,
}

pub fn recover(tell: &mut dyn FnMut(Event)) -> Result<Recovery> {
    let mut recovery = Recovery::default();
    for journal in Journal::abandoned()? {
        if let Err(error) = journal.and_then(|journal| recovery.take_on(journal, tell)) {
            recovery.failures.push(error.context("cannot clean up after a killed run"));
        }
    }
    Ok(recovery)
}

impl Recovery {
    fn take_on(&mut self, mut journal: Journal, tell: &mut dyn FnMut(Event)) -> Result<()> {
        self.troubles.extend(hooks::end_leftovers(&journal));
        let mut found = Vec::new();
        if journal.entries.awaits_members
            && let Some(lost) = absent::gather(&journal, &mut found)?.first()
        {
            self.awaited.push(lost.awaited(&journal));
            return Ok(());
        }
        self.troubles.extend(tear_down(&mut journal, &mut found, STEP_LIMIT, tell)?);
        self.troubles.extend(close(journal, found)?);
        self.runs_cleaned += 1;
        Ok(())
    }
}

/// Ends a run that has no trial open. Returns the claims that could not be kept.
pub(super) fn close(journal: Journal, members: Vec<Scratch>) -> Result<Vec<Error>> {
    let lost = members.iter().filter_map(|member| member.seal().err()).collect();
    loops::detach_all(journal.folder()).context("cannot remove the loop devices")?;
    journal.close()?;
    Ok(lost)
}
