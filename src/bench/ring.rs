//! Many requests in flight from one thread, through io_uring.
#![allow(unsafe_code)]

use std::{fs::File, io, os::fd::AsRawFd, time::Instant};

use anyhow::{Context, Result};
use io_uring::{IoUring, opcode, types::Fixed};
use nix::libc::{EAGAIN, EINTR, iovec};

use super::{
    Buffer, Tally,
    requests::{Operation, Request, Requests},
    stopwatch::Gate,
};

/// One buffer, and the request that is using it.
struct Slot {
    buffer: Buffer,
    request: Request,
    /// Bytes transferred so far, since a transfer may come back short.
    done: usize,
    started: Instant,
}

struct Queue {
    ring: IoUring,
    slots: Vec<Slot>,
    registered: bool,
    in_flight: usize,
}

pub fn run(
    file: &File,
    mut requests: Requests,
    buffers: Vec<Buffer>,
    gate: Gate,
    tally: &mut Tally,
) -> Result<()> {
    let mut queue = Queue::new(file, buffers).context("cannot set up io_uring")?;
    let mut completed = Vec::with_capacity(queue.slots.len());
    let deadline = gate.wait();
    let start = Instant::now();
    for index in 0..queue.slots.len() {
        queue.begin(index, &mut requests, start)?;
    }
    while queue.in_flight > 0 {
        // One call submits all that is queued, and reaps all that has finished.
        match queue.ring.submit_and_wait(1) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error.into()),
            _ => {}
        }
        let now = Instant::now();
        completed.extend(
            queue.ring.completion().map(|entry| (entry.user_data() as usize, entry.result())),
        );
        queue.in_flight -= completed.len();
        for (index, result) in completed.drain(..) {
            if queue.advance(index, result, &mut requests, tally)? {
                tally.count(queue.slots[index].started, now);
                if now < deadline {
                    queue.begin(index, &mut requests, now)?;
                }
            }
        }
    }
    Ok(())
}

impl Queue {
    fn new(file: &File, buffers: Vec<Buffer>) -> io::Result<Self> {
        let entries = buffers.len() as u32;
        // Since Linux 6.1 completions can wait until we ask, rather than interrupt us.
        let deferred =
            IoUring::builder().setup_single_issuer().setup_defer_taskrun().build(entries);
        let ring = deferred.or_else(|_| IoUring::new(entries))?;
        ring.submitter().register_files(&[file.as_raw_fd()])?;
        let request = Request { operation: Operation::Read, offset: 0 };
        let slot = |buffer| Slot { buffer, request, done: 0, started: Instant::now() };
        let mut slots: Vec<_> = buffers.into_iter().map(slot).collect();
        let span = |slot: &mut Slot| {
            let bytes = slot.buffer.bytes();
            iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() }
        };
        let spans: Vec<_> = slots.iter_mut().map(span).collect();
        // SAFETY: the buffers are on the heap and never resized, and outlive the ring, which is
        // dropped first. A user's limit on locked memory may refuse them; they work unregistered.
        let registered = unsafe { ring.submitter().register_buffers(&spans) }.is_ok();
        Ok(Self { ring, slots, registered, in_flight: 0 })
    }

    #[inline]
    fn begin(&mut self, index: usize, requests: &mut Requests, now: Instant) -> Result<()> {
        let Some(request) = requests.next() else { return Ok(()) };
        let slot = &mut self.slots[index];
        (slot.request, slot.done, slot.started) = (request, 0, now);
        if request.operation == Operation::Write {
            slot.buffer.refresh(requests.key());
        }
        self.push(index)
    }

    /// Takes a completion, and says whether that was the end of its request.
    #[inline]
    fn advance(
        &mut self,
        index: usize,
        result: i32,
        requests: &mut Requests,
        tally: &mut Tally,
    ) -> Result<bool> {
        let slot = &mut self.slots[index];
        let writing = slot.request.operation == Operation::Write;
        let failure = |error: io::Error| Err(error).context(if writing { "write" } else { "read" });
        match result {
            1.. => slot.done += result as usize,
            0 => return failure(io::ErrorKind::UnexpectedEof.into()),
            _ if matches!(-result, EINTR | EAGAIN) => {}
            _ => return failure(io::Error::from_raw_os_error(-result)),
        }
        if slot.done as u64 == requests.block {
            *(if writing { &mut tally.written } else { &mut tally.read }) += requests.block;
            if slot.request.operation != Operation::Rewrite {
                return Ok(true);
            }
            (slot.request.operation, slot.done) = (Operation::Write, 0);
            slot.buffer.refresh(requests.key());
        }
        self.push(index).map(|()| false)
    }

    #[inline]
    fn push(&mut self, index: usize) -> Result<()> {
        let slot = &mut self.slots[index];
        let rest = &mut slot.buffer.bytes()[slot.done..];
        let (file, at, length) = (Fixed(0), rest.as_mut_ptr(), rest.len() as u32);
        let (offset, buffer) = (slot.request.offset + slot.done as u64, index as u16);
        let entry = match (slot.request.operation == Operation::Write, self.registered) {
            (true, true) => {
                opcode::WriteFixed::new(file, at, length, buffer).offset(offset).build()
            }
            (true, false) => opcode::Write::new(file, at, length).offset(offset).build(),
            (false, true) => {
                opcode::ReadFixed::new(file, at, length, buffer).offset(offset).build()
            }
            (false, false) => opcode::Read::new(file, at, length).offset(offset).build(),
        };
        // SAFETY: the slot's buffer is not touched again until this entry completes, and `drop`
        // leaks the buffers rather than free them under a request in flight.
        unsafe { self.ring.submission().push(&entry.user_data(index as u64)) }?;
        self.in_flight += 1;
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.in_flight > 0 {
            std::mem::forget(std::mem::take(&mut self.slots));
        }
    }
}
