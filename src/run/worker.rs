//! The child process that runs the benchmark, with its checks taken right around the timing.

use std::{fs::File, io, os::unix::fs::OpenOptionsExt};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    checks::Inspector,
    loads::{self, Parent, Watcher},
};
use crate::{
    bench::{Bench, BenchTarget},
    host::{receive, send},
    model::{Engine, Measurement, Size, Workload},
};

#[derive(Serialize, Deserialize)]
pub(super) struct Setup {
    pub target: BenchTarget,
    pub engine: Engine,
    pub parity_stripe: Option<Size>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Command {
    Measure(Workload),
    Proceed,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// These two wait for `Proceed`.
    Evict,
    Starting,
    Measured(Vec<Measurement>),
    Failed(String),
}

/// At the other end of our standard input and output.
struct Trial;

fn ask(request: &Reply) -> Result<()> {
    send(&mut io::stdout(), request)?;
    ensure!(matches!(receive()?, Some(Command::Proceed)), "the parent has gone");
    Ok(())
}

impl Parent for Trial {
    fn evict_metadata(&mut self) -> Result<()> {
        ask(&Reply::Evict)
    }

    fn announce_start(&mut self) -> Result<()> {
        ask(&Reply::Starting)
    }
}

pub fn serve() -> Result<()> {
    work().or_else(|error| send(&mut io::stdout(), &Reply::Failed(format!("{error:#}"))))
}

fn work() -> Result<()> {
    let Setup { target, engine, parity_stripe } = receive()?.context("the parent has gone")?;
    let _exclusive = match &target {
        BenchTarget::Device { path, .. } => {
            Some(File::options().read(true).custom_flags(nix::libc::O_EXCL).open(path)?)
        }
        BenchTarget::Folder(_) => None,
    };
    let mut bench = Bench::new(target.clone(), engine);
    while let Some(Command::Measure(workload)) = receive()? {
        let inspector = Inspector::new(&target, parity_stripe)?;
        let mut watcher = Watcher { parent: &mut Trial, inspector };
        let measured = loads::measure(&workload, &mut bench, &mut watcher)?;
        send(&mut io::stdout(), &Reply::Measured(measured))?;
    }
    Ok(())
}
