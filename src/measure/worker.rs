//! The child process that runs the benchmark, with its checks taken right around the timing.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::OpenOptionsExt,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{
    checks::Inspector,
    loads::{self, Errand, Parent, Setup, Watcher},
};
use crate::{
    bench::{Bench, BenchTarget},
    host::{ChildChannel, Heard, Program, offspring, receive, send},
    model::{Measurement, Workload},
};

#[derive(Serialize, Deserialize)]
pub enum Command {
    Measure(Workload),
    /// Runs it until the worker is killed, and says `Start` once.
    Accompany(Workload),
    Proceed,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// This waits for `Proceed`.
    Errand(Errand),
    Measured(Vec<Measurement>),
    Failed(String),
}

pub fn serve() -> Result<()> {
    work().or_else(|error| send(&mut io::stdout(), &Reply::Failed(format!("{error:#}"))))
}

fn work() -> Result<()> {
    let setup: Setup = receive()?.context("the parent has gone")?;
    offspring::adopt_orphans()?;
    let (mut bench, mut exclusive) = (Bench::new(setup.target.clone(), setup.engine), None);
    let mut measure = |workload: &Workload, parent: &mut dyn Parent| {
        let inspector = Inspector::new(&setup.target, setup.parity_stripe)?;
        loads::measure(workload, &mut bench, &mut Watcher::new(parent, inspector, &setup))
    };
    loop {
        match receive()? {
            Some(Command::Measure(workload)) => {
                let exclusive = &mut exclusive;
                let mut trial =
                    Trial { setup: &setup, workload: &workload, companion: None, exclusive };
                trial.hold_device()?;
                let measured = measure(&workload, &mut trial);
                let dismissed = trial.dismiss_companion();
                let tidied = loads::tidy(&workload, &setup.target, &setup.shell);
                let measured = measured.and_then(|rows| dismissed.and(tidied).map(|()| rows))?;
                send(&mut io::stdout(), &Reply::Measured(measured))?;
            }
            Some(Command::Accompany(workload)) => {
                let mut parent = OtherWorker { is_waiting: true };
                loop {
                    measure(&workload, &mut parent)?;
                }
            }
            _ => return Ok(()),
        }
    }
}

/// The run, at the other end of our standard input and output.
struct Trial<'a> {
    setup: &'a Setup,
    workload: &'a Workload,
    /// A second worker, which runs the load beside this one.
    companion: Option<ChildChannel>,
    /// Keeps others from taking a raw device.
    exclusive: &'a mut Option<File>,
}

impl Trial<'_> {
    fn hold_device(&mut self) -> Result<()> {
        if let (BenchTarget::Device { path, .. }, None) = (&self.setup.target, &self.exclusive) {
            let flags = nix::libc::O_EXCL;
            *self.exclusive = Some(File::options().read(true).custom_flags(flags).open(path)?);
        }
        Ok(())
    }

    /// Returns once the other load has been prepared, and runs.
    fn summon_companion(&mut self, other: &Workload) -> Result<()> {
        let alone = Workload { beside: None, ..self.workload.clone() };
        let target = self.setup.target.neighbour(Workload::space_for([&alone]));
        if let Some((ours, theirs)) = self.setup.target.folder().zip(target.folder()) {
            fs::create_dir(theirs)?;
            loads::let_through(ours)?;
        }
        let companion =
            self.companion.insert(ChildChannel::start(&Program::myself("worker"), None)?);
        companion.say(&Setup { target, ..self.setup.clone() })?;
        companion.say(&Command::Accompany(other.clone()))?;
        self.require_companion(Duration::MAX)
    }

    fn require_companion(&self, patience: Duration) -> Result<()> {
        let (Some(companion), Some(other)) = (&self.companion, &self.workload.beside) else {
            return Ok(());
        };
        match companion.hear(patience)? {
            Heard::Message(Reply::Failed(cause)) => bail!("{} beside it: {cause}", other.name),
            Heard::HungUp => bail!("{} beside it died", other.name),
            _ => Ok(()),
        }
    }

    /// An error if it did not last until now.
    fn dismiss_companion(&mut self) -> Result<()> {
        let lasted = self.require_companion(Duration::ZERO);
        self.companion = None;
        lasted
    }
}

impl Parent for Trial<'_> {
    fn ask(&mut self, errand: Errand) -> Result<()> {
        match (&errand, &self.workload.beside, &self.companion) {
            // It would keep the filesystem from being mounted anew.
            (Errand::Evict, _, Some(_)) => {
                self.dismiss_companion()?;
                loads::tidy(self.workload, &self.setup.target, &self.setup.shell)?;
            }
            (Errand::Start, Some(other), None) => self.summon_companion(other)?,
            _ => {}
        }
        // The device is made anew.
        self.exclusive.take_if(|_| matches!(errand, Errand::Evict));
        send(&mut io::stdout(), &Reply::Errand(errand))?;
        ensure!(matches!(receive()?, Some(Command::Proceed)), "the parent has gone");
        self.hold_device()
    }

    fn is_endless(&self) -> bool {
        false
    }
}

/// The worker that measures the load beside ours.
struct OtherWorker {
    is_waiting: bool,
}

impl Parent for OtherWorker {
    fn ask(&mut self, errand: Errand) -> Result<()> {
        let is_news = matches!(errand, Errand::Start) && std::mem::take(&mut self.is_waiting);
        if is_news { send(&mut io::stdout(), &Reply::Errand(errand)) } else { Ok(()) }
    }

    fn is_endless(&self) -> bool {
        true
    }
}
