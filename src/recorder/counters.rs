//! What the disk counters tell, which anyone may read.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Findings, Mix, Place, Source, Totals};
use crate::{
    host::{BlockDevice, Statistics, Traffic, md},
    model::Direction,
};

/// One device's, since we began to look.
pub struct Counters {
    device: BlockDevice,
    last: Statistics,
    /// Added up step by step, since the times wrap at 32 bits.
    pub sum: Statistics,
}

impl Counters {
    pub fn of(device: &BlockDevice) -> Option<Self> {
        Some(Self {
            device: device.clone(),
            last: device.statistics()?,
            sum: Statistics::default(),
        })
    }

    /// How far they have moved since the last call.
    pub fn step(&mut self) -> Option<Statistics> {
        let now = self.device.statistics()?;
        let step = now - std::mem::replace(&mut self.last, now);
        self.sum = self.sum + step;
        Some(step)
    }
}

pub struct Coarse {
    top: Counters,
    /// md and device-mapper count no flushes, but pass each on to their disks.
    disks: Vec<Counters>,
}

impl Coarse {
    pub fn start(device: &BlockDevice) -> Result<Self> {
        let top = Counters::of(device).with_context(|| {
            let switch = device.whole_disk().sysfs().join("queue/iostats");
            format!("the kernel keeps no counters for {device}; see {}", switch.display())
        })?;
        let disks = device.with_lower_layers().into_iter().map(|layer| layer.whole_disk());
        Ok(Self { top, disks: disks.unique().filter_map(|disk| Counters::of(&disk)).collect() })
    }
}

impl Source for Coarse {
    fn collect(&mut self, mix: &mut Mix) -> Result<()> {
        let step = self.top.step().context("the device's counters have gone")?;
        let (Traffic { read, written }, [reads, writes]) =
            (step.traffic(), step.requests_each_way());
        mix.add(Direction::Read, Totals { requests: reads, bytes: read }, Place::Unknown);
        mix.add(Direction::Write, Totals { requests: writes, bytes: written }, Place::Unknown);
        Ok(())
    }

    fn finish(&mut self) -> Result<Findings> {
        let flushes = self.disks.iter_mut().filter_map(|disk| Some(disk.step()?.flushes())).max();
        let mut blind_spots = vec![
            "The counters cannot tell how much is sequential, or the footprint, so it all plays \
             as random. Each size is a mean over a moment, which blurs a mix of sizes. Flushes \
             are the whole disk's, and are counted since Linux 5.5."
                .to_owned(),
        ];
        blind_spots.extend(md::is_array(&self.top.device.whole_disk()).then(|| {
            "md counts a request that spans chunks as several, so sizes may be too small and the \
             depth too great."
                .into()
        }));
        let (depth, flushes) = (self.top.sum.depth(), flushes.unwrap_or(0));
        Ok(Findings { depth, flushes, locality: None, blind_spots })
    }
}
