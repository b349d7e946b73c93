//! What the checks can find wrong with a measurement.

use super::words;

words! {
    "snake_case";
    /// Each one's comment is its entry in the manual.
    #[derive(strum::EnumIter, strum::EnumMessage)]
    Flag {
        /// Under 90% of the bytes reached the device or, on ZFS, under 90% of the reads fetched a
        /// record.
        Cached,
        /// The benchmark took 90% of a core for each of its threads, or of all cores.
        CpuBound,
        /// It was timed for under half a second.
        TooShort,
        /// The array was syncing or rebuilding, and `state` did not ask for that.
        Syncing,
        /// Others' I/O on the same disks was over 10% of ours and over 2M, or they took over a
        /// quarter of the processors and over 0.4 cores.
        Busy,
        /// Direct or synced writes of whole stripes went to a file of which over 10% is out of step
        /// with the stripes.
        Misaligned,
        /// The devices were `vm` or `loop` devices.
        Emulated,
        /// There are no disk counters, as on tmpfs, or for the file tests on NFS.
        Unchecked,
        /// The workload synced each write, and a disk with its write cache on got no flush. That
        /// rules the stack out. The check needs Linux 5.5.
        Unflushed,
        /// An array lacked a member, and `state` did not ask for that.
        Degraded,
        /// One member was busy half of the time, and twice as busy and twice as slow as most
        /// others, for the same work.
        SlowMember,
        /// The rate fell to 60% of its earlier level, drifted by 30%, stalled for a second, or never
        /// levelled.
        Unsteady,
        /// A random load had under half of `depth` times `jobs` in flight.
        Shallow,
    }
}

impl Flag {
    /// From this share of a core on, the processor sets the pace rather than the disks.
    pub const CPU_BOUND_PERCENT: f64 = 90.0;

    /// Whether a figure that has it cannot be trusted, and so cannot win.
    pub fn costs_the_score(self) -> bool {
        matches!(self, Self::Cached | Self::Busy | Self::Shallow | Self::Syncing)
    }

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
