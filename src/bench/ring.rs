//! Many requests in flight from one thread, through io_uring.
#![allow(unsafe_code)]

use std::{
    fs::File,
    io,
    os::fd::AsRawFd,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use io_uring::{
    IoUring, opcode,
    types::{Fixed, FsyncFlags, SubmitArgs, Timespec},
};
use nix::libc::{EAGAIN, EINTR, ETIME, iovec};

use super::{Buffer, Operation, Request, Schedule, Tally};
use crate::host::signals;

/// A ring that no thread has taken yet.
pub struct Ring {
    ring: IoUring,
    disabled: bool,
}

impl Ring {
    pub fn new(depth: usize) -> Result<Self> {
        // The kernel frees the last pass's rings in its own time.
        signals::retry(Duration::from_secs(2), || Ok(Self::attempt(depth)?)).context(
            "cannot set up io_uring; allow it and raise `ulimit -l`, or start afresh without it",
        )
    }

    fn attempt(depth: usize) -> io::Result<Self> {
        // Since Linux 6.1 completions can wait until we ask, rather than interrupt us. Such a ring
        // belongs to the thread that enables it.
        let mut deferred = IoUring::builder();
        deferred.setup_single_issuer().setup_defer_taskrun().setup_r_disabled();
        match deferred.build(depth as u32) {
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
                Ok(Self { ring: IoUring::new(depth as u32)?, disabled: false })
            }
            built => Ok(Self { ring: built?, disabled: true }),
        }
    }

    /// Gives the ring to this thread, with a slot for each buffer.
    pub fn queue(self, file: &File, buffers: impl Iterator<Item = Buffer>) -> Result<Queue> {
        let Self { ring, disabled } = self;
        if disabled {
            ring.submitter().register_enable_rings().context("cannot set up io_uring")?;
        }
        ring.submitter().register_files(&[file.as_raw_fd()]).context("cannot set up io_uring")?;
        let operation = Operation::Read;
        let request = Request { operation, offset: 0, length: 0 };
        let slot = |buffer| Slot { buffer, request, operation, done: 0, started: Instant::now() };
        let mut slots: Vec<_> = buffers.map(slot).collect();
        let span = |slot: &mut Slot| {
            let bytes = slot.buffer.bytes();
            iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() }
        };
        let spans: Vec<_> = slots.iter_mut().map(span).collect();
        // SAFETY: the buffers are on the heap and never resized, and outlive the ring, which is
        // dropped first. A user's limit on locked memory may refuse them; they work unregistered.
        let registered = unsafe { ring.submitter().register_buffers(&spans) }.is_ok();
        Ok(Queue { ring, idle: (0..slots.len()).rev().collect(), slots, registered })
    }
}

/// One buffer, and the request that is using it.
struct Slot {
    buffer: Buffer,
    request: Request,
    /// The request's own, until a rewrite comes to its write.
    operation: Operation,
    /// Bytes transferred so far, since a transfer may come back short.
    done: u64,
    started: Instant,
}

pub struct Queue {
    ring: IoUring,
    slots: Vec<Slot>,
    idle: Vec<usize>,
    registered: bool,
}

impl Queue {
    pub fn run(
        &mut self,
        mut requests: impl Iterator<Item = Request>,
        mut schedule: Schedule,
        tally: &mut Tally,
    ) -> Result<Schedule> {
        let mut completed = Vec::with_capacity(self.slots.len());
        let (mut now, mut open) = (Instant::now(), true);
        loop {
            while open
                && schedule.pause(now).is_none()
                && let Some(&index) = self.idle.last()
            {
                match requests.next() {
                    Some(request) => self.begin(index, request, schedule.take(request, now))?,
                    None => open = false,
                }
            }
            if !open && self.is_idle() {
                return Ok(schedule);
            }
            self.wait(schedule.pause(now).filter(|_| open && !self.idle.is_empty()))?;
            now = Instant::now();
            open &= now < schedule.deadline;
            completed.extend(
                self.ring.completion().map(|entry| (entry.user_data() as usize, entry.result())),
            );
            for (index, result) in completed.drain(..) {
                if self.advance(index, result)? {
                    tally.complete(self.slots[index].request, self.slots[index].started, now);
                    self.idle.push(index);
                }
            }
        }
    }

    fn is_idle(&self) -> bool {
        self.idle.len() == self.slots.len()
    }

    /// One call submits all that is queued, and reaps all that has finished.
    #[inline]
    fn wait(&self, at_most: Option<Duration>) -> Result<()> {
        let waited = match at_most.map(Timespec::from) {
            None => self.ring.submit_and_wait(1),
            Some(limit) => {
                ensure!(
                    self.ring.params().is_feature_ext_arg(),
                    "`rate` with `depth` needs Linux 5.11 under io_uring"
                );
                self.ring.submitter().submit_with_args(1, &SubmitArgs::new().timespec(&limit))
            }
        };
        match waited {
            Err(error) if !matches!(error.raw_os_error(), Some(EINTR | ETIME)) => Err(error.into()),
            _ => Ok(()),
        }
    }

    #[inline]
    fn begin(&mut self, index: usize, request: Request, started: Instant) -> Result<()> {
        self.idle.pop();
        let slot = &mut self.slots[index];
        (slot.request, slot.operation) = (request, request.operation);
        (slot.done, slot.started) = (0, started);
        if request.operation == Operation::Write {
            slot.buffer.fresh(request.length);
        }
        self.push(index)
    }

    /// Takes a completion, and says whether that was the end of its request.
    #[inline]
    fn advance(&mut self, index: usize, result: i32) -> Result<bool> {
        let slot = &mut self.slots[index];
        let verb = match slot.operation {
            Operation::Read | Operation::Rewrite => "read",
            Operation::Write => "write",
            Operation::Flush => "fsync",
        };
        match result {
            1.. => slot.done += result as u64,
            0 if slot.operation == Operation::Flush => {}
            0 => return Err(io::Error::from(io::ErrorKind::UnexpectedEof)).context(verb),
            _ if matches!(-result, EINTR | EAGAIN) => return self.push(index).map(|()| false),
            _ => return Err(io::Error::from_raw_os_error(-result)).context(verb),
        }
        if slot.done == slot.request.length {
            if slot.operation != Operation::Rewrite {
                return Ok(true);
            }
            (slot.operation, slot.done) = (Operation::Write, 0);
            slot.buffer.fresh(slot.request.length);
        }
        self.push(index).map(|()| false)
    }

    #[inline]
    fn push(&mut self, index: usize) -> Result<()> {
        let slot = &mut self.slots[index];
        let rest = &mut slot.buffer.bytes()[slot.done as usize..slot.request.length as usize];
        let (file, at, length) = (Fixed(0), rest.as_mut_ptr(), rest.len() as u32);
        let (offset, buffer) = (slot.request.offset + slot.done, index as u16);
        let entry = match (slot.operation, self.registered) {
            (Operation::Flush, _) => opcode::Fsync::new(file).flags(FsyncFlags::DATASYNC).build(),
            (Operation::Write, true) => {
                opcode::WriteFixed::new(file, at, length, buffer).offset(offset).build()
            }
            (Operation::Write, false) => {
                opcode::Write::new(file, at, length).offset(offset).build()
            }
            (_, true) => opcode::ReadFixed::new(file, at, length, buffer).offset(offset).build(),
            (_, false) => opcode::Read::new(file, at, length).offset(offset).build(),
        };
        // SAFETY: the slot's buffer is not touched again until this entry completes, and `drop`
        // leaks the buffers rather than free them under a request in flight.
        unsafe { self.ring.submission().push(&entry.user_data(index as u64)) }?;
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if !self.is_idle() {
            std::mem::forget(std::mem::take(&mut self.slots));
        }
    }
}
