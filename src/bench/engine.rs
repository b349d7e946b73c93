//! One lane of requests against one open file. Nothing here allocates or locks once timing starts.

use std::{fs::File, os::unix::fs::FileExt, time::Instant};

use anyhow::{Context, Result, bail};

use super::{
    Buffer, Tally,
    requests::{Operation, Request, Requests},
    ring,
    stopwatch::Gate,
};
use crate::model::{Engine, bad_input};

/// io_uring where the kernel allows it. `RAIDSWEEP_ENGINE` overrides the choice.
pub fn best_engine() -> Result<Engine> {
    let available = io_uring::IoUring::new(2).is_ok();
    match std::env::var("RAIDSWEEP_ENGINE").ok().filter(|name| !name.is_empty()) {
        None if available => Ok(Engine::IoUring),
        None => Ok(Engine::Threads),
        Some(name) => match name.parse() {
            Ok(Engine::IoUring) if !available => bail!("this kernel forbids io_uring"),
            Ok(engine) => Ok(engine),
            Err(_) => Err(bad_input!("RAIDSWEEP_ENGINE should be io_uring or threads")),
        },
    }
}

pub struct Lane<'a> {
    pub file: &'a File,
    pub requests: Requests,
    pub depth: usize,
}

impl Lane<'_> {
    pub fn run(mut self, gate: Gate, tally: &mut Tally) -> Result<()> {
        let block = self.requests.block as usize;
        let mut buffers: Vec<_> =
            (0..self.depth).map(|_| Buffer::random(block, &mut self.requests.random)).collect();
        match &mut buffers[..] {
            // One request at a time needs no queue, and plain calls are what such programs make.
            [buffer] => self.run_plain(buffer, gate, tally),
            _ => ring::run(self.file, self.requests, buffers, gate, tally),
        }
    }

    fn run_plain(mut self, buffer: &mut Buffer, gate: Gate, tally: &mut Tally) -> Result<()> {
        let deadline = gate.wait();
        let mut start = Instant::now();
        // The `_exact` and `_all` calls go on after a short transfer or a signal.
        while let Some(Request { operation, offset }) = self.requests.next() {
            if operation != Operation::Write {
                self.file.read_exact_at(buffer.bytes(), offset).context("read")?;
                tally.read += self.requests.block;
            }
            if operation != Operation::Read {
                buffer.refresh(self.requests.key());
                self.file.write_all_at(buffer.bytes(), offset).context("write")?;
                tally.written += self.requests.block;
            }
            let end = Instant::now();
            tally.count(start, end);
            if end >= deadline {
                break;
            }
            start = end;
        }
        Ok(())
    }
}
