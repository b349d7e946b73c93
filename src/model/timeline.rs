//! A workload's rate and tail latency over time.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Timeline {
    /// From one point to the next.
    pub step_s: f64,
    pub bytes_per_s: Vec<u64>,
    /// Zero where no request ended.
    pub latency_p99_us: Vec<u32>,
    /// The rate is the disks' own, since a cache stood between them and the workload's writes.
    pub at_disks: bool,
}

#[derive(Clone, Copy)]
pub struct Moment {
    /// The middle of its step.
    pub seconds: f64,
    pub bytes_per_s: f64,
    pub latency_p99_us: Option<f64>,
}

impl Timeline {
    pub fn moments(&self) -> impl Iterator<Item = Moment> {
        self.bytes_per_s.iter().enumerate().map(|(index, rate)| Moment {
            seconds: (index as f64 + 0.5) * self.step_s,
            bytes_per_s: *rate as f64,
            latency_p99_us: self
                .latency_p99_us
                .get(index)
                .filter(|us| **us > 0)
                .map(|us| (*us).into()),
        })
    }
}
