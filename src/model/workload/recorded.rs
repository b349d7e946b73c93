//! A recording of a live device, which the embedded benchmark plays.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{BuiltIn, Effort, Kind, Space, Synthetic, Warmup};
use crate::model::{Recording, Size};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recorded {
    pub recording: Recording,
    /// The data file, the depth and the timing. The recording's requests take the place of its own.
    pub pattern: Synthetic,
}

impl Recorded {
    pub fn new(recording: Recording, duration: Duration) -> Self {
        let pattern = Synthetic {
            read_percent: recording.read_percent(),
            block: recording.longest(),
            depth: recording.depth,
            ..Synthetic::new(BuiltIn::Random, duration, 0)
        };
        Self { recording, pattern }
    }

    /// The rate at which playing it matches the peak in both requests and bytes. `None` without a
    /// peak, or if a `rate` holds it back.
    pub fn bytes_per_s_of_peak(&self) -> Option<f64> {
        let peak = self.recording.peak.filter(|_| self.pattern.rate.is_none())?;
        let request = self.recording.mean_of(|class| class.playable().size.0 as f64);
        Some(peak.bytes_per_s.max(peak.requests_per_s * request))
    }
}

impl Kind for Recorded {
    fn is_direct(&self) -> bool {
        self.pattern.direct
    }

    fn warmup(&self) -> Option<Warmup> {
        self.pattern.warmup
    }

    fn space(&self) -> Space {
        self.pattern.space()
    }

    fn effort(&self) -> Effort {
        self.pattern.effort()
    }

    fn duration(&self) -> Duration {
        self.pattern.duration()
    }

    fn take_size(&mut self, size: Size) -> Result<(), String> {
        let Synthetic { size: own, block, .. } = &mut self.pattern;
        if *own == Size(0) {
            *own =
                self.recording.footprint.map_or(size, |footprint| size.min(footprint.max(*block)));
        }
        match own < block {
            true => Err(format!("has {own} of data, and requests of {block}; raise `size`")),
            false => Ok(()),
        }
    }

    fn shrink(&mut self, size: Size, duration: Duration) {
        self.pattern.shrink(size, duration);
    }
}

impl fmt::Display for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recording = &self.recording;
        // The checksum stands for all of its figures, so that an edited one does not resume.
        let figures = serde_json::to_vec(recording).map_err(|_| fmt::Error)?;
        write!(
            f,
            "recording {:08x}, {:.0}% reads, {:.0}% sequential, requests of {} on average within {}",
            crc32fast::hash(&figures),
            recording.read_percent(),
            recording.sequential_percent(),
            recording.mean_request().rounded(),
            self.pattern.size
        )?;
        self.pattern.fmt_manner(f)
    }
}
