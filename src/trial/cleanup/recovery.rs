//! Undoes what killed runs left on this machine.

use std::{path::Path, time::Duration};

use anyhow::{Context, Error, Result};

use super::{absent, tear_down};
use crate::{
    scratch::{Scratch, loops},
    trial::{Event, hooks, journal::Journal},
};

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
    recover_in(&Journal::usual_place()?, tell)
}

fn recover_in(runs: &Path, tell: &mut dyn FnMut(Event)) -> Result<Recovery> {
    let mut recovery = Recovery::default();
    for journal in Journal::abandoned(runs)? {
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
pub fn close(journal: Journal, members: Vec<Scratch>) -> Result<Vec<Error>> {
    let lost = members.iter().filter_map(|member| member.seal().err()).collect();
    loops::detach_all(journal.folder()).context("cannot remove the loop devices")?;
    journal.close()?;
    Ok(lost)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;
    use crate::model::Token;

    #[test]
    fn a_killed_run_of_any_format_is_cleaned_and_a_live_or_newer_one_is_left() {
        let [runs, work] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let leave = |format: u64| {
            let (journal, folder) =
                (Journal::begin_in(runs.path()).unwrap(), work.path().join(format.to_string()));
            fs::create_dir(&folder).unwrap();
            let mut entries = json!({"format": format, "boot_id": "earlier", "members": [], "trial": {
                "token": Token::random(), "marks": [], "pending": [], "work_folder": folder
            }});
            if format > 1 {
                (entries["awaits_members"], entries["trial"]["signing"]) =
                    (json!(false), json!(false));
            }
            fs::write(journal.folder().join("journal.json"), entries.to_string()).unwrap();
            (journal, folder)
        };
        let (killed, newer, (live, its_folder)) = (leave(1).1, leave(99).1, leave(2));
        let recovery = recover_in(runs.path(), &mut |_| {}).unwrap();
        assert_eq!((recovery.runs_cleaned, recovery.failures.len()), (1, 1));
        assert_eq!([&killed, &newer, &its_folder].map(|one| one.exists()), [false, true, true]);
        drop(live);
        assert_eq!(recover_in(runs.path(), &mut |_| {}).unwrap().runs_cleaned, 1);
        assert!(!its_folder.exists());
    }
}
