//! The workloads that read and write a data file, or a raw device in its place.

use std::{
    fs::{self, File},
    io::ErrorKind,
    iter::Take,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use anyhow::{Context, Result, anyhow};
use itertools::{Either, Itertools};
use nix::{
    fcntl::{PosixFadviseAdvice, posix_fadvise},
    libc::{O_DIRECT, O_DSYNC},
};
use rand::{SeedableRng, distr::Bernoulli};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    Bench, BenchTarget, Buffer, Gate, HotData, Observer, Operation, Stopwatch, Tally, Untouched,
    engine::{Lane, Shape},
    playback::Playback,
    requests::{Mix, Requests},
};
use crate::model::{BuiltIn, Engine, Fsync, Recording, Size, Skew, Synthetic};

/// As in bonnie++: a system call for each byte gets no further than this.
const CHARACTERS: Size = Size::mib(3);
const REWRITTEN_SEEKS: f64 = 0.1;

type Stream = Take<Either<Playback, Requests>>;

struct Pass {
    blocks_per_job: u64,
    /// The block of its part at which a sequential job starts.
    first: u64,
    wraps: bool,
    shares_file: bool,
    most_bytes: Option<u64>,
    /// No random request goes to a record of this size that an earlier one has brought into memory.
    record: Option<u64>,
}

impl Bench {
    pub(super) fn data_pass(
        &mut self,
        workload: &Synthetic,
        recording: Option<&Recording>,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        let Synthetic { kind, block, jobs, .. } = *workload;
        let size =
            if kind.is_per_character() { workload.size.min(CHARACTERS) } else { workload.size };
        let blocks_per_job = (size.0 / block.0 / jobs).max(1);
        let bytes = blocks_per_job * jobs * block.0;
        let creates = matches!(kind, BuiltIn::CharWrite | BuiltIn::BlockWrite | BuiltIn::SyncWrite);
        let becomes_data = kind == BuiltIn::BlockWrite && jobs == 1 && !workload.direct;
        let paths = match &self.target {
            BenchTarget::Folder(folder) if creates && !becomes_data => {
                (0..jobs).map(|job| folder.join(format!("stream{job}"))).collect()
            }
            _ => vec![self.data_path()],
        };
        if !creates {
            self.write_data(bytes, workload.compressible_percent)?;
        } else if kind != BuiltIn::CharWrite {
            self.remove_data()?;
        }
        self.flush()?;
        if !creates {
            stopwatch.observer.evict_data()?;
        }

        // A descriptor for each job, so that each has its own read-ahead.
        let mut files = Vec::new();
        for path in paths.iter().cycle().take(jobs as usize) {
            files.push(self.open(path, workload, &mut stopwatch.timing.direct_refused)?);
        }
        let distinct = &files[..paths.len()];
        for file in distinct {
            posix_fadvise(file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED)?;
        }
        // A stream that a round or the warmup cut short goes on from where it was.
        let resumes = kind.is_pattern() && (workload.until_steady || workload.warmup.is_some());
        let record = stopwatch.observer.cached_record().filter(|_| workload.direct);
        // A drive recovers in any pause, and direct I/O needs none to empty a cache.
        stopwatch.rolls_on = resumes
            && workload.direct
            && !stopwatch.timing.direct_refused
            && workload.until_steady
            && record.is_none();
        let syncs = workload.writes() && workload.fsync == Fsync::End;
        let finish = |observer: &dyn Observer| {
            // How long an fsync takes is the very thing that `sync_write` measures.
            if (syncs && kind != BuiltIn::SyncWrite)
                || (workload.writes() && observer.defers_synced_writes())
            {
                observer.drain()?;
            }
            if syncs { sync_together(distinct) } else { Ok(()) }
        };
        loop {
            let pass = Pass {
                blocks_per_job,
                first: if resumes {
                    stopwatch.operations_so_far() / jobs % blocks_per_job
                } else {
                    0
                },
                wraps: stopwatch.rolls_on,
                shares_file: paths.len() == 1,
                most_bytes: stopwatch.bytes_left().filter(|_| !creates),
                record: record.map(|record| record.0),
            };
            let lanes = self.lanes(workload, recording, &files, pass)?;
            let lanes = lanes
                .into_iter()
                .map(|lane| move |gate: Gate, tally: &mut Tally| lane.run(gate, tally));
            stopwatch.time(lanes.collect(), finish)?;
            if !stopwatch.is_rolling() {
                break;
            }
        }

        files[0].sync_all().context("fsync")?;
        stopwatch.observer.inspect(&files[0]);
        drop(files);
        if becomes_data {
            let whole = fs::metadata(self.data_path())?.len().min(bytes);
            (self.written, self.compressible_percent) = (whole, workload.compressible_percent);
        } else if workload.writes() && workload.compressible_percent != self.compressible_percent {
            self.remove_data()?;
            self.written = 0;
        }
        paths.iter().filter(|path| **path != self.data_path()).try_for_each(fs::remove_file)?;
        Ok(())
    }

    fn lanes<'a>(
        &self,
        workload: &Synthetic,
        recording: Option<&Recording>,
        files: &'a [File],
        Pass { blocks_per_job, first: resumed, wraps, shares_file, most_bytes, record }: Pass,
    ) -> Result<Vec<Lane<'a, Stream>>> {
        let (lanes_per_job, depth) = match self.engine {
            Engine::IoUring => (1, workload.depth as usize),
            Engine::Threads => (workload.depth, 1),
        };
        let Synthetic { block, compressible_percent, direct, .. } = *workload;
        let shape = Shape { depth, longest: block.0, compressible_percent, direct };
        let (mix, random) = (mix(workload)?, workload.kind.is_random());
        let bytes = self.origin()..self.origin() + blocks_per_job * block.0;
        let all = bytes.start..bytes.start + blocks_per_job * workload.jobs * block.0;
        let hot = HotData::new(&workload.hot, Skew::REGION, all.end - all.start, block.0, record)
            .map(Arc::new);
        let untouched = record.filter(|_| random && recording.is_none());
        let untouched = untouched.map(|record| Arc::new(Untouched::new(all, record, block.0)));
        let playback = recording.map(|recording| Playback::lanes(recording, bytes, record));
        let mut playback = playback.into_iter().flatten();
        let each = |bytes: u64| bytes.div_ceil(block.0 * workload.jobs * lanes_per_job) as usize;
        let most_requests = most_bytes.map_or(usize::MAX, each);
        let lane = |((job, file), lane): ((u64, &'a File), u64)| {
            let first = if shares_file { job * blocks_per_job } else { 0 };
            let whole = 0..blocks_per_job * workload.jobs;
            let requests = Requests {
                region: if random { whole } else { first + resumed + lane..first + blocks_per_job },
                step: (!random).then_some(lanes_per_job),
                again_from: wraps.then_some(first + lane),
                block: workload.block.0,
                origin: self.origin(),
                mix,
                untouched: untouched.clone(),
                hot: hot.clone(),
                random: Xoshiro256PlusPlus::from_rng(&mut rand::rng()),
            };
            let requests = playback.next().map_or(Either::Right(requests), Either::Left);
            Lane::new(file, requests.take(most_requests), shape)
        };
        (0..).zip(files).cartesian_product(0..lanes_per_job).map(lane).collect()
    }

    fn data_path(&self) -> PathBuf {
        match &self.target {
            BenchTarget::Folder(folder) => folder.join("data"),
            BenchTarget::Device { path, .. } => path.clone(),
        }
    }

    fn origin(&self) -> u64 {
        match self.target {
            BenchTarget::Folder(_) => 0,
            BenchTarget::Device { offset, .. } => offset,
        }
    }

    fn options(&self, writes: bool) -> fs::OpenOptions {
        let mut options = File::options();
        options
            .read(true)
            .write(writes)
            .create(writes && matches!(self.target, BenchTarget::Folder(_)));
        options
    }

    fn open(&self, path: &Path, workload: &Synthetic, direct_refused: &mut bool) -> Result<File> {
        let flags = if workload.fsync == Fsync::Each { O_DSYNC } else { 0 };
        let open = |flags| self.options(workload.writes()).custom_flags(flags).open(path);
        let file = match open(if workload.direct { flags | O_DIRECT } else { flags }) {
            Err(error) if error.kind() == ErrorKind::InvalidInput && workload.direct => {
                *direct_refused = true;
                open(flags)
            }
            other => other,
        };
        let file = file.with_context(|| format!("cannot open {}", path.display()))?;
        if workload.kind.is_random() {
            // Read-ahead would move the disks' counters, and hide hits in the cache.
            posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_RANDOM)?;
        }
        Ok(file)
    }

    pub(super) fn remove_data(&mut self) -> Result<()> {
        if matches!(self.target, BenchTarget::Folder(_)) && std::mem::take(&mut self.written) > 0 {
            fs::remove_file(self.data_path())?;
        }
        Ok(())
    }

    /// Writes every block: holes and preallocated extents are read without any I/O.
    pub(super) fn write_data(&mut self, bytes: u64, compressible_percent: f64) -> Result<()> {
        if self.written >= bytes && self.compressible_percent == compressible_percent {
            return Ok(());
        }
        self.remove_data()?;
        let file =
            self.options(true).open(self.data_path()).context("cannot create the data file")?;
        Buffer::compressible(Size::mib(1).0, compressible_percent)
            .write_over(&file, self.origin()..self.origin() + bytes)
            .and_then(|()| file.sync_all())
            .context("cannot write the data file")?;
        (self.written, self.compressible_percent) = (bytes, compressible_percent);
        Ok(())
    }
}

fn mix(workload: &Synthetic) -> Result<Mix> {
    let only = |usual| Mix { usual, other: None };
    let reads_but = |other, share| {
        anyhow::Ok(Mix { usual: Operation::Read, other: Some((other, Bernoulli::new(share)?)) })
    };
    Ok(match workload.kind {
        _ if !workload.writes() => only(Operation::Read),
        BuiltIn::Rewrite => only(Operation::Rewrite),
        BuiltIn::Seeks => reads_but(Operation::Rewrite, REWRITTEN_SEEKS)?,
        kind if kind.is_pattern() => {
            reads_but(Operation::Write, 1.0 - workload.read_percent / 100.0)?
        }
        _ => only(Operation::Write),
    })
}

/// At once, so that two streams stay two streams to the end.
fn sync_together(files: &[File]) -> Result<()> {
    thread::scope(|scope| {
        let syncs = files.iter().map(|file| scope.spawn(|| file.sync_all())).collect_vec();
        syncs.into_iter().try_for_each(|sync| {
            sync.join().map_err(|_| anyhow!("fsync panicked"))?.context("fsync")
        })
    })
}
