//! Fills or discards the members, all at once.

use std::{
    ops::Range,
    os::unix::fs::FileExt,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use strum::Display;

use super::follower::Follower;
use crate::{
    bench::Buffer,
    host::{signals, syscalls},
    model::Size,
    scratch::{Owned, Scratch},
    trial::live::LiveStack,
};

#[derive(Clone, Copy, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Treatment {
    Discard,
    Fill,
}

impl Treatment {
    /// A member's mark stays, so that it can be shown to be ours after a crash.
    pub fn give(
        self,
        devices: &[Owned],
        reach: Size,
        live: LiveStack,
        mut follower: Follower,
    ) -> Result<()> {
        let range = |owned: &Owned| {
            let member = live.member(owned.device());
            let all = member.map_or(0..owned.device().size().0, Scratch::interior);
            all.start..all.end.min(reach.0)
        };
        let ranges = devices.iter().map(range).collect_vec();
        let total = ranges.iter().map(|range| range.end - range.start).sum();
        let done = &AtomicU64::new(0);
        thread::scope(|scope| {
            let start = |(owned, range)| scope.spawn(move || self.treat(owned, range, done));
            let threads = devices.iter().zip(ranges).map(start).collect_vec();
            let busy = || threads.iter().any(|thread| !thread.is_finished());
            follower
                .follow(&self.to_string(), busy, || Some((done.load(Ordering::Relaxed), total)))?;
            devices.iter().zip(threads).try_for_each(|(owned, thread)| {
                let outcome = thread.join().map_err(|_| anyhow!("a thread panicked"))?;
                outcome.with_context(|| format!("cannot {self} {}", owned.device()))
            })
        })
    }

    fn treat(self, owned: &Owned, range: Range<u64>, done: &AtomicU64) -> Result<()> {
        let (file, fills) = (owned.open_for_writing()?, self == Self::Fill);
        let piece = if fills { Size::mib(4) } else { Size::mib(1024) }.0;
        let mut buffer = Buffer::compressible(if fills { piece } else { 0 }, 0.0);
        for offset in range.clone().step_by(piece as usize) {
            signals::check()?;
            let length = piece.min(range.end - offset);
            if fills {
                file.write_all_at(buffer.fresh(length), offset)?;
                // Little is left dirty, so that Ctrl-C need not wait for it.
                if (offset / piece) % 16 == 15 {
                    file.sync_data()?;
                }
            } else {
                syscalls::discard(&file, offset..offset + length)?;
            }
            done.fetch_add(length, Ordering::Relaxed);
        }
        Ok(file.sync_all()?)
    }
}
