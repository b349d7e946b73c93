//! Ctrl-C and its kind only raise a flag, so that the stack can be torn down in order.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::model::Fault;

/// How long any wait goes without looking at the flag.
pub const GLANCE: Duration = Duration::from_millis(100);

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub fn catch() -> Result<()> {
    let ignored = procfs::process::Process::myself()?.status()?.sigign;
    let under_nohup = ignored & 1 << (SIGHUP - 1) != 0;
    for signal in [SIGINT, SIGTERM, SIGQUIT, SIGHUP] {
        if signal != SIGHUP || !under_nohup {
            signal_hook::flag::register(signal, STOP.clone())?;
        }
    }
    Ok(())
}

pub fn check() -> Result<()> {
    if STOP.load(Ordering::Relaxed) { Err(Fault::Interrupted.into()) } else { Ok(()) }
}

/// Slurm and systemd signal every process of a job, so a child can die just before we are told.
pub fn is_coming() -> bool {
    std::thread::sleep(2 * GLANCE);
    check().is_err()
}

/// Tries until it works or `patience` is up. Teardown uses it, so a signal does not end it.
pub fn retry<T>(patience: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let mut pause = Duration::from_millis(5);
    loop {
        match attempt() {
            Err(_) if start.elapsed() < patience => std::thread::sleep(pause),
            outcome => return outcome,
        }
        pause = (pause * 2).min(Duration::from_millis(500));
    }
}
