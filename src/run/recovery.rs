//! Undoes what killed runs left on this machine.

use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};

use super::{journal::Journal, teardown::tear_down};
use crate::scratch::{Scratch, loops};

const STEP_LIMIT: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Recovery {
    pub runs_cleaned: usize,
    /// Claims that were lost on the way, and settings that would not go back.
    pub troubles: Vec<Error>,
    /// Runs whose leftovers are still there.
    pub failures: Vec<Error>,
}

pub fn recover() -> Result<Recovery> {
    let mut recovery = Recovery::default();
    for journal in Journal::abandoned()? {
        match journal.and_then(|journal| recover_one(journal, &mut recovery.troubles)) {
            Ok(()) => recovery.runs_cleaned += 1,
            Err(error) => {
                recovery.failures.push(error.context("cannot clean up after a killed run"))
            }
        }
    }
    Ok(recovery)
}

fn recover_one(mut journal: Journal, troubles: &mut Vec<Error>) -> Result<()> {
    let token = journal.entries.trial.as_ref().map(|trial| trial.token);
    let mut found = Vec::new();
    for member in &journal.entries.members {
        match member.recover(token, &found)? {
            Some(scratch) => found.push(scratch),
            None if member.give_up()? => {
                troubles.push(anyhow!("{} is missing, so its claim is void", member.name()))
            }
            None => {}
        }
    }
    troubles.extend(tear_down(&mut journal, &found, STEP_LIMIT)?);
    troubles.extend(close(journal, found)?);
    Ok(())
}

/// Ends a run that has no trial open. Returns the claims that could not be kept.
pub(super) fn close(journal: Journal, members: Vec<Scratch>) -> Result<Vec<Error>> {
    let lost = members.iter().filter_map(|member| member.seal().err()).collect();
    loops::detach_all(journal.folder()).context("cannot remove the loop devices")?;
    journal.close()?;
    Ok(lost)
}
