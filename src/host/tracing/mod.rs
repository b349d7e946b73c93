//! The requests to one disk, from the kernel's block tracepoints.

mod instance;
mod page;

use std::{
    fs::{self, File},
    io::Read,
    os::unix::fs::OpenOptionsExt,
};

use anyhow::{Context, Result};
use instance::Instance;
pub use instance::remove_abandoned;
use nix::{
    libc::{EAGAIN, EINTR, ENODEV, O_NONBLOCK},
    sys::stat::{major, minor},
};
use page::{Field, PageFormat};

use super::BlockDevice;
use crate::model::{Direction, Size};

/// For each processor: some 30,000 events.
const BUFFER: Size = Size::mib(2);
const LARGEST_PAGE: Size = Size::kib(64);
/// md and device-mapper complete bios, and plain disks the requests that bios were merged into.
const TRACEPOINTS: [(&str, Moment); 3] = [
    ("block_bio_queue", Moment::Queued),
    ("block_bio_complete", Moment::Completed),
    ("block_rq_complete", Moment::Completed),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Queued,
    Completed,
}

#[derive(Debug, Clone, Copy)]
pub struct BlockEvent {
    pub nanoseconds: u64,
    pub moment: Moment,
    /// `None` for a discard and its kind.
    pub direction: Option<Direction>,
    /// It asks for the drive's cache to be flushed, or written through.
    pub flushes: bool,
    /// In bytes, on the whole disk.
    pub offset: u64,
    pub length: u64,
}

struct Tracepoint {
    id: u64,
    moment: Moment,
    common_type: Field,
    sector: Field,
    sectors: Field,
    rwbs: Field,
}

impl Tracepoint {
    fn prepare(instance: &Instance, name: &str, moment: Moment, filter: &str) -> Result<Self> {
        let file = |file| format!("events/block/{name}/{file}");
        let format = instance.get(&file("format"))?;
        instance.set(&file("filter"), filter)?;
        Ok(Self {
            id: instance.get(&file("id"))?.trim().parse()?,
            moment,
            common_type: Field::find(&format, "common_type")?,
            sector: Field::find(&format, "sector")?,
            sectors: Field::find(&format, "nr_sector")?,
            rwbs: Field::find(&format, "rwbs")?,
        })
    }

    fn decode(&self, nanoseconds: u64, record: &[u8]) -> Option<BlockEvent> {
        self.common_type.number(record).filter(|id| *id == self.id)?;
        // An F before the operation's letter is a flush, and one after it forced unit access.
        let letters = self.rwbs.bytes(record)?.split(|letter| *letter == 0).next()?;
        let direction = match letters.strip_prefix(b"F").unwrap_or(letters).first() {
            Some(b'R') => Some(Direction::Read),
            Some(b'W') => Some(Direction::Write),
            _ => None,
        };
        Some(BlockEvent {
            nanoseconds,
            moment: self.moment,
            direction,
            flushes: letters.contains(&b'F'),
            // A request without data may have -1 here.
            offset: self.sector.number(record)?.checked_mul(Size::SECTOR).unwrap_or(0),
            length: self.sectors.number(record)? * Size::SECTOR,
        })
    }
}

pub struct BlockTrace {
    /// One for each processor. They close before the instance goes.
    pipes: Vec<File>,
    tracepoints: Vec<Tracepoint>,
    format: PageFormat,
    page: Vec<u8>,
    pending: Vec<BlockEvent>,
    is_on: bool,
    instance: Instance,
}

impl BlockTrace {
    pub fn start(disk: &BlockDevice) -> Result<Self> {
        let instance = Instance::create()?;
        instance.set("trace_clock", "mono")?;
        instance.set("buffer_size_kb", &BUFFER.in_kib().to_string())?;
        let number = disk.number()?;
        let filter = format!("dev == {}", major(number) << 20 | minor(number));
        let prepare = |(name, moment)| Tracepoint::prepare(&instance, name, moment, &filter);
        let tracepoints = TRACEPOINTS.into_iter().map(prepare).collect::<Result<_>>()?;
        let mut pipes = Vec::new();
        for processor in fs::read_dir(instance.path("per_cpu"))? {
            let path = processor?.path().join("trace_pipe_raw");
            let pipe = File::options().read(true).custom_flags(O_NONBLOCK).open(path);
            pipes.push(pipe.context("cannot open the trace")?);
        }
        // Older kernels answer only the first read of this file, however short that is.
        let mut page = vec![0; LARGEST_PAGE.0 as usize];
        let length = File::open(instance.path("events/header_page"))?.read(&mut page)?;
        let format = PageFormat::parse(&String::from_utf8_lossy(&page[..length]))?;
        let pending = Vec::new();
        let mut trace = Self { pipes, tracepoints, format, page, pending, is_on: false, instance };
        trace.switch(true)?;
        trace.instance.set("tracing_on", "1")?;
        Ok(trace)
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// A tracepoint that is off costs nothing. With only `tracing_on` at 0, its filter would run.
    pub fn switch(&mut self, on: bool) -> Result<()> {
        if std::mem::replace(&mut self.is_on, on) == on {
            return Ok(());
        }
        let value = if on { "1" } else { "0" };
        // Completions first, so that no request is seen to begin and not to end.
        let mut names = TRACEPOINTS.iter().rev().map(|(name, _)| name);
        names.try_for_each(|name| self.instance.set(&format!("events/block/{name}/enable"), value))
    }

    /// The events since the last call, in order of time.
    pub fn events(&mut self) -> Result<impl Iterator<Item = BlockEvent>> {
        self.read_pipes()?;
        let latest = self.pending.iter().map(|event| event.nanoseconds).max();
        // A processor that was read early may have got older events than one that was read late.
        self.read_pipes()?;
        self.pending.sort_by_key(|event| event.nanoseconds);
        let complete = self.pending.partition_point(|event| Some(event.nanoseconds) <= latest);
        Ok(self.pending.drain(..complete))
    }

    fn read_pipes(&mut self) -> Result<()> {
        for mut pipe in &self.pipes {
            // No more than the buffer holds, or a flood would never let go of us.
            let mut taken = 0;
            while taken < BUFFER.0 as usize {
                let length = match pipe.read(&mut self.page) {
                    Ok(0) => break,
                    Ok(length) => length,
                    // ENODEV is a processor that has never been online.
                    Err(error) if matches!(error.raw_os_error(), Some(EAGAIN | EINTR | ENODEV)) => {
                        break;
                    }
                    Err(error) => return Err(error).context("cannot read the trace"),
                };
                let records = self.format.records(&self.page[..length]);
                for (time, record) in records.context("a page of the trace is cut short")? {
                    let event = self.tracepoints.iter().find_map(|one| one.decode(time, record));
                    self.pending.extend(event);
                }
                taken += length;
            }
        }
        Ok(())
    }

    /// How many events the kernel overwrote or dropped before they were read.
    pub fn lost(&self) -> Result<u64> {
        let mut lost = 0;
        for processor in fs::read_dir(self.instance.path("per_cpu"))? {
            let stats = fs::read_to_string(processor?.path().join("stats"))?;
            for (name, count) in stats.lines().filter_map(|line| line.split_once(": ")) {
                if ["overrun", "commit overrun", "dropped events"].contains(&name) {
                    lost += count.trim().parse::<u64>()?;
                }
            }
        }
        Ok(lost)
    }
}
