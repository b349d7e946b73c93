//! Measures one workload, inside the worker. Each kind of load is one file.

mod synthetic;

use std::fs::File;

use anyhow::Result;

use super::checks::Inspector;
use crate::{
    bench::{Bench, Observer},
    model::{Load, Measurement, Workload},
};

/// The process that owns the stack, and does for a load what it cannot do itself.
pub trait Parent {
    fn evict_metadata(&mut self) -> Result<()>;
    /// Returns once the timing may start.
    fn announce_start(&mut self) -> Result<()>;
}

/// Takes the checks right around the timing.
pub struct Watcher<'a> {
    pub parent: &'a mut dyn Parent,
    pub inspector: Inspector,
}

impl Observer for Watcher<'_> {
    fn evict_metadata(&mut self) -> Result<()> {
        self.parent.evict_metadata()
    }

    fn inspect(&mut self, file: &File) {
        self.inspector.inspect(file);
    }

    fn start(&mut self) -> Result<()> {
        self.parent.announce_start()?;
        self.inspector.start()
    }

    fn stop(&mut self) -> Result<()> {
        self.inspector.stop()
    }
}

pub fn measure(
    Workload { name, load }: &Workload,
    bench: &mut Bench,
    watcher: &mut Watcher,
) -> Result<Vec<Measurement>> {
    match load {
        Load::Synthetic(load) => synthetic::measure(name, load, bench, watcher),
    }
}
