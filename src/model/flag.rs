//! What the checks can find wrong with a measurement.

use super::words;

words! {
    "snake_case";
    Flag {
        Cached,
        CpuBound,
        TooShort,
        Syncing,
        Busy,
        Misaligned,
        Emulated,
        Unchecked,
        Unflushed,
        Degraded,
        SlowMember,
        Unsteady,
        Shallow,
    }
}

impl Flag {
    /// From this share of a core on, the processor sets the pace rather than the disks.
    pub const CPU_BOUND_PERCENT: f64 = 90.0;

    /// The rest of a sentence that starts with a workload's name.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Cached => "was served from memory, not by the disks",
            Self::CpuBound => "was held back by the processor",
            Self::TooShort => "was over too soon to be timed well",
            Self::Syncing => "ran while the array was syncing",
            Self::Busy => "ran while something else used the disks or the processors",
            Self::Misaligned => "wrote out of step with the stripes",
            Self::Emulated => "ran on virtual disks",
            Self::Unchecked => "could not be checked against any disk's counters",
            Self::Unflushed => "synced data that stayed in a drive's cache",
            Self::Degraded => "ran on an array that lacks a disk",
            Self::SlowMember => "waited for one slow disk",
            Self::Unsteady => "did not keep a steady rate",
            Self::Shallow => "had far fewer requests in flight than it was meant to",
        }
    }
}
