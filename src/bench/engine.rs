//! One lane of requests against one open file. Nothing here allocates or locks once timing starts.

use std::{fs::File, os::unix::fs::FileExt, time::Instant};

use anyhow::{Context, Result};

use super::{Buffer, Gate, Operation, Request, Schedule, Tally, ring::Ring};
use crate::model::{Engine, bad_input};

/// The engine that `RAIDSWEEP_ENGINE` names, if any.
pub fn named_engine() -> Result<Option<Engine>> {
    let name = std::env::var("RAIDSWEEP_ENGINE").ok().filter(|name| !name.is_empty());
    let engine = name.map(|name| name.parse()).transpose();
    engine.map_err(|_| bad_input!("RAIDSWEEP_ENGINE should be io_uring or threads"))
}

/// What a lane needs to know of its requests beforehand.
#[derive(Clone, Copy)]
pub struct Shape {
    pub depth: usize,
    pub longest: u64,
    pub compressible_percent: f64,
    pub direct: bool,
}

pub struct Lane<'a, R> {
    file: &'a File,
    requests: R,
    shape: Shape,
    /// One request at a time needs no queue, and plain calls are what such programs make.
    ring: Option<Ring>,
}

impl<'a, R: Iterator<Item = Request>> Lane<'a, R> {
    /// Make all lanes before running any: rings and their buffers share the user's limit on locked
    /// memory, and only the buffers can do without.
    pub fn new(file: &'a File, requests: R, shape: Shape) -> Result<Self> {
        let ring = (shape.depth > 1).then(|| Ring::new(shape.depth)).transpose()?;
        Ok(Self { file, requests, shape, ring })
    }

    pub fn run(mut self, gate: Gate, tally: &mut Tally) -> Result<()> {
        let Shape { depth, longest, compressible_percent, direct } = self.shape;
        let buffer = if direct { Buffer::compressible } else { Buffer::skewed };
        let buffer = || buffer(longest, compressible_percent);
        let start = |tally: &mut Tally| {
            let schedule = gate.wait().staggered(longest);
            tally.start_tape();
            schedule
        };
        let (schedule, spent) = match self.ring.take() {
            None => {
                let mut buffer = Box::new(buffer());
                (self.run_plain(&mut buffer, start(tally), tally)?, buffer as Box<dyn Send>)
            }
            Some(ring) => {
                let mut queue = Box::new(ring.queue(self.file, (0..depth).map(|_| buffer()))?);
                (queue.run(self.requests, start(tally), tally)?, queue as Box<dyn Send>)
            }
        };
        schedule.count_backlog(Instant::now(), tally);
        tally.spent = Some(spent);
        Ok(())
    }

    fn run_plain(
        self,
        buffer: &mut Buffer,
        mut schedule: Schedule,
        tally: &mut Tally,
    ) -> Result<Schedule> {
        let begun = Instant::now();
        let mut now = schedule.rest(begun);
        if now > begun && now >= schedule.deadline {
            return Ok(schedule);
        }
        // The `_exact` and `_all` calls go on after a short transfer or a signal.
        for request @ Request { operation, offset, length } in self.requests {
            let start = schedule.take(request, now);
            if operation.reads() {
                let bytes = &mut buffer.bytes()[..length as usize];
                self.file.read_exact_at(bytes, offset).context("read")?;
            }
            if operation.writes() {
                self.file.write_all_at(buffer.fresh(length), offset).context("write")?;
            }
            if operation == Operation::Flush {
                self.file.sync_data().context("fsync")?;
            }
            let end = Instant::now();
            tally.complete(request, start, end);
            now = schedule.rest(end);
            if now >= schedule.deadline {
                break;
            }
        }
        Ok(schedule)
    }
}
