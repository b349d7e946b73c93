//! A teardown's patience, which lasts for as long as the disks are catching up with the cache.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use crate::{
    host::{BlockDevice, Patience, machine, signals},
    model::Size,
    trial::Event,
};

/// A shingled drive can sit on a request for a minute.
const WITH_WRITES_IN_FLIGHT: Duration = Duration::from_secs(180);
const WORTH_SAYING: (Duration, Size) = (Duration::from_secs(3), Size::mib(4));

/// Does `work`, and meanwhile watches the writeback to `disks` and tells of it.
pub fn attend<T: Send>(
    disks: &[BlockDevice],
    tell: &mut dyn FnMut(Event),
    work: impl FnOnce(&Patience) -> T + Send,
) -> T {
    let (start, backlog) = (Instant::now(), machine::dirty_cache());
    let patience = &Patience::lasting_until(start);
    let written = || disks.iter().filter_map(BlockDevice::traffic).map(|one| one.written).sum();
    let written_before: u64 = written();
    // Whoever else keeps writing must not keep us for ever. Parity and journals multiply a write.
    let allowance = (4 * backlog.0 + Size::mib(16).0) * disks.len() as u64;
    let (mut left, mut done, mut moved, mut said) = (backlog, 0, start, false);
    thread::scope(|scope| {
        let (working, ended) = mpsc::channel::<()>();
        let worker = scope.spawn(move || {
            let _until_the_end = working;
            work(patience)
        });
        while ended.recv_timeout(5 * signals::GLANCE) == Err(RecvTimeoutError::Timeout) {
            let so_far: u64 = written();
            let now = (left.min(machine::dirty_cache()), so_far.saturating_sub(written_before));
            let now = (now.0, now.1.clamp(done, allowance));
            let in_flight = disks.iter().any(BlockDevice::has_writes_in_flight);
            if now != (left, done) {
                ((left, done), moved) = (now, Instant::now());
                if start.elapsed() > WORTH_SAYING.0 && (said || left > WORTH_SAYING.1 && done > 0) {
                    if !std::mem::replace(&mut said, true) {
                        tell(Event::Warning(format!(
                            "waiting for the disks to take {} of cached writes, so that the stack \
                             can be taken down",
                            left.rounded()
                        )));
                        tell(Event::Activity("writeback".into()));
                    }
                    tell(Event::advance("writeback", backlog.0 - left.0, backlog.0));
                }
            }
            *patience.until() =
                moved + if in_flight { WITH_WRITES_IN_FLIGHT } else { Patience::USUAL };
        }
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
