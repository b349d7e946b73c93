//! Follows the disks' counters through a pass whose writes go to a cache first.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crate::{bench::RateSeries, host::BlockDevice};

const PERIOD: Duration = Duration::from_millis(100);

pub struct Sampler {
    /// Dropping it ends the thread.
    running: mpsc::Sender<()>,
    thread: JoinHandle<RateSeries>,
}

/// The bytes of all, and the busy time of the busiest.
fn read(disks: &[BlockDevice]) -> (u64, Vec<Duration>) {
    let counters = disks.iter().filter_map(BlockDevice::statistics);
    let (bytes, busy): (Vec<_>, _) =
        counters.map(|one| (one.traffic().total(), one.busy())).unzip();
    (bytes.iter().sum(), busy)
}

impl Sampler {
    /// `earlier` is what the passes before this one took.
    pub fn start(disks: Vec<BlockDevice>, earlier: Duration) -> Self {
        let ((running, stopped), start) = (mpsc::channel(), Instant::now());
        let mut before = (earlier, read(&disks));
        let follow = move || {
            let mut series = RateSeries::starting_at(earlier);
            loop {
                let goes_on = stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout);
                let (now, (bytes, busy)) = (earlier + start.elapsed(), read(&disks));
                let (then, (bytes_then, busy_then)) = &before;
                let busy_for =
                    busy.iter().zip(busy_then).map(|(now, then)| now.saturating_sub(*then));
                // While the disks wait for the cache, they are not what sets the pace.
                if busy_for.max().unwrap_or_default() * 2 < now - *then {
                    series.skip_to(now.as_nanos() as u64);
                }
                if bytes > *bytes_then {
                    series.record(now.as_nanos() as u64, bytes - bytes_then);
                }
                if !goes_on {
                    return series;
                }
                before = (now, (bytes, busy));
            }
        };
        Self { running, thread: thread::spawn(follow) }
    }

    pub fn stop(self) -> Option<RateSeries> {
        drop(self.running);
        self.thread.join().ok()
    }
}
