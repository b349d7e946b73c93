//! Retries that last until a deadline which another thread may put off.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;

use super::signals;

pub struct Patience {
    until: Mutex<Instant>,
}

impl Patience {
    /// It is long enough for a process that is still dying, or for udev's probe, to let go.
    pub const USUAL: Duration = Duration::from_secs(10);

    pub fn lasting_until(deadline: Instant) -> Self {
        Self { until: Mutex::new(deadline) }
    }

    pub fn until(&self) -> MutexGuard<'_, Instant> {
        self.until.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tries until it works, for the usual time and then for as long as the deadline allows.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match signals::retry(Self::USUAL, &mut attempt) {
                Err(_) if Instant::now() < *self.until() => {}
                outcome => return outcome,
            }
        }
    }
}
