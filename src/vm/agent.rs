//! The guest's side: takes the virtual disks, and runs the trials that the host orders.

use std::{io, path::Path, thread, time::Duration};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    host::{echo, files, receive, send},
    model::Axis,
    scratch,
    trial::{Event, Local, Rig, TrialOutcome, TrialRequest},
};

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Ready,
    Heartbeat,
    Event(Event),
    Outcome(Box<TrialOutcome>),
    Broken(String),
}

fn reply(reply: &Reply) -> Result<()> {
    send(&mut io::stdout().lock(), reply)
}

pub fn serve() -> Result<()> {
    work().or_else(|error| reply(&Reply::Broken(format!("{error:#}"))))
}

fn work() -> Result<()> {
    let mut local = Local::on_scratch(scratch::virtual_disks()?)?;
    reply(&Reply::Ready)?;
    echo::listen(|line| drop(reply(&Reply::Event(Event::Echo(line.into())))));
    thread::spawn(|| {
        while reply(&Reply::Heartbeat).is_ok() {
            thread::sleep(Duration::from_secs(1));
        }
    });
    while let Some(request) = receive::<TrialRequest>()? {
        let directory = request.configuration.get(&Axis::Directory);
        if !directory.is_empty() {
            // In a rehearsal. It is made in the guest's RAM, if the host has no such folder.
            files::create_folder(Path::new(directory))?;
        }
        let outcome = local.trial(&request, &mut |event| drop(reply(&Reply::Event(event))))?;
        reply(&Reply::Outcome(outcome.into()))?;
    }
    Ok(())
}
