//! The guest's side: takes the virtual disks, and runs the trials that the host orders.

use std::{io, path::Path, thread, time::Duration};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    bench,
    host::{files, receive, send},
    model::{Axis, Engine},
    run::{Event, Local, Order, Outcome, Rig},
    scratch,
};

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Trial(Order),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Ready(Engine),
    Heartbeat,
    Event(Event),
    Outcome(Box<Outcome>),
    Broken(String),
}

fn report(report: &Report) -> Result<()> {
    send(&mut io::stdout().lock(), report)
}

pub fn serve() -> Result<()> {
    work().or_else(|error| report(&Report::Broken(format!("{error:#}"))))
}

fn work() -> Result<()> {
    let mut local = Local::on_scratch(scratch::virtual_disks()?)?;
    report(&Report::Ready(bench::best_engine()?))?;
    thread::spawn(|| {
        while report(&Report::Heartbeat).is_ok() {
            thread::sleep(Duration::from_secs(1));
        }
    });
    while let Some(Request::Trial(order)) = receive()? {
        let directory = order.configuration.get(&Axis::Directory);
        if !directory.is_empty() {
            // In a rehearsal. It is made in the guest's RAM, if the host has no such folder.
            files::create_folder(Path::new(directory))?;
        }
        let outcome = local.trial(&order, &mut |event| drop(report(&Report::Event(event))))?;
        report(&Report::Outcome(outcome.into()))?;
    }
    Ok(())
}
