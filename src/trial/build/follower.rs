//! Waits for long work, and tells of its progress.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};

use crate::{host::signals, trial::Event};

pub struct Follower<'a> {
    pub limit: Duration,
    pub tell: &'a mut dyn FnMut(Event),
}

impl Follower<'_> {
    /// Waits for work that may take hours. The time limit applies to its standing still.
    pub fn follow(
        &mut self,
        name: &str,
        busy: impl Fn() -> bool,
        progress: impl Fn() -> Option<(u64, u64)>,
    ) -> Result<()> {
        (self.tell)(Event::Activity(name.into()));
        let (mut last, mut moved) = (None, Instant::now());
        while busy() {
            signals::check()?;
            let now = progress();
            if let Some((done, total)) = now.filter(|_| now != last) {
                (self.tell)(Event::advance(name, done, total));
                (last, moved) = (now, Instant::now());
            }
            if moved.elapsed() > self.limit {
                bail!("the {name} stood still for the time limit; `timeout:` sets it");
            }
            thread::sleep(signals::GLANCE);
        }
        Ok(())
    }
}
