//! A process that outlives a killed run just long enough to end what its hooks and programs started.
//!
//! The kernel ends our own children with us, but not theirs, such as fio's jobs or a server.

use std::{io, time::Duration};

use anyhow::{Result, ensure};

use super::{hooks::Lifetime, journal::Journal};
use crate::host::{ChildChannel, Heard, Program, offspring::Tag, receive, send};

/// It is killed when this is dropped, and then does nothing.
pub fn start(journal: &Journal) -> Result<ChildChannel> {
    let mut watchdog = ChildChannel::start(&Program::myself("watchdog"), None)?;
    watchdog.say(&[Lifetime::Stack.tag(journal)?, Lifetime::Trial.tag(journal)?])?;
    let is_ready = matches!(watchdog.hear(Duration::from_secs(120))?, Heard::Message(()));
    ensure!(is_ready, "the watchdog process did not start");
    Ok(watchdog)
}

pub fn serve() -> Result<()> {
    nix::sys::prctl::set_pdeathsig(None)?;
    let tags: Vec<Tag> = receive()?.unwrap_or_default();
    send(&mut io::stdout(), &())?;
    // Nothing more is ever sent: this returns when the run has gone.
    receive::<()>().ok();
    for tag in tags {
        tag.end_all();
    }
    Ok(())
}
