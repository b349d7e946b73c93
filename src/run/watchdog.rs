//! A process that outlives a killed run just long enough to end what its hooks and programs started.
//!
//! The kernel ends our own children with us, but not theirs, such as fio's jobs or a server.

use std::{io, time::Duration};

use anyhow::{Result, ensure};

use super::{journal::Journal, shell::Lifetime};
use crate::host::{ChildChannel, Heard, Program, offspring::Mark, receive, send};

/// It is killed when this is dropped, and then does nothing.
pub fn start(journal: &Journal) -> Result<ChildChannel> {
    let mut watchdog = ChildChannel::start(&Program::myself("watchdog"), None)?;
    watchdog.say(&[Lifetime::Stack.mark(journal)?, Lifetime::Trial.mark(journal)?])?;
    let is_ready = matches!(watchdog.hear(Duration::from_secs(120))?, Heard::Message(()));
    ensure!(is_ready, "the watchdog process did not start");
    Ok(watchdog)
}

pub fn serve() -> Result<()> {
    nix::sys::prctl::set_pdeathsig(None)?;
    let marks: Vec<Mark> = receive()?.unwrap_or_default();
    send(&mut io::stdout(), &())?;
    // Nothing more is ever sent: this returns when the run has gone.
    receive::<()>().ok();
    for mark in marks {
        mark.end_all();
    }
    Ok(())
}
