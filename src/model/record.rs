//! What was measured. These types are the result format: fields may be added, never changed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::{Display, EnumString, VariantNames};

use super::{Checkup, Configuration, Disk, Size, Step, Timeline};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Flag {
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

impl Flag {
    /// From this share of a core on, the processor sets the pace rather than the disks.
    pub const CPU_BOUND_PERCENT: f64 = 90.0;

    /// What goes on from a workload's name.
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

#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Display,
    EnumString,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Failed,
    Skipped,
}

/// How the benchmark keeps more than one request in flight.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, Display, EnumString, Serialize, Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// One thread submits a job's requests. Some filesystems then serve them one at a time.
    IoUring,
    /// Each request in flight has a thread of its own, as a server's clients have.
    #[default]
    Threads,
}

/// Why a trial ran that the plan did not ask for.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames, Serialize, Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Search,
    /// To settle a verdict, or to measure a search's baseline.
    Final,
}

/// One workload's figures. What was not measured is `None`.
#[skip_serializing_none]
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    pub workload: String,
    pub bytes_per_s: Option<f64>,
    pub ops_per_s: Option<f64>,
    pub seconds: Option<f64>,
    pub cpu_percent: Option<f64>,
    pub latency_p50_us: Option<f64>,
    pub latency_p99_us: Option<f64>,
    pub latency_p999_us: Option<f64>,
    pub latency_max_us: Option<f64>,
    pub flags: BTreeSet<Flag>,
    /// What a flag has no room for, such as the name of a slow member.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub disk_read_bytes: Option<f64>,
    pub disk_written_bytes: Option<f64>,
    /// What the members read beyond what the array was asked for.
    pub parity_read_bytes: Option<f64>,
    /// Bytes written to the members for each byte that the workload wrote.
    pub write_amplification: Option<f64>,
    /// The least loaded member's traffic over the busiest one's.
    pub member_balance: Option<f64>,
    /// How much of the device lies between the data file's first and last block.
    pub span_percent: Option<f64>,
    /// How far into the device the data file lay, on average.
    pub position_percent: Option<f64>,
    pub rebuild_bytes_per_s: Option<f64>,
    /// What `fullness` reached, as df counts it.
    pub fullness_percent: Option<f64>,
    /// The data file's unbroken runs of blocks.
    pub extents_per_gib: Option<f64>,
    /// How many requests were in flight, on average.
    pub concurrency: Option<f64>,
    pub size: Option<Size>,
    pub files: Option<u64>,
    pub timeline: Option<Box<Timeline>>,
}

/// One of a measurement's numbers, by its column's name.
pub struct Field {
    pub name: &'static str,
    pub get: fn(&Measurement) -> Option<f64>,
    pub set: fn(&mut Measurement, Option<f64>),
}

macro_rules! fields {
    ($($name:ident),+) => {
        &[$(Field {
            name: stringify!($name),
            get: |one| one.$name,
            set: |one, value| one.$name = value,
        }),+]
    };
}

impl Measurement {
    pub const FIGURES: &[Field] = fields![
        bytes_per_s,
        ops_per_s,
        seconds,
        cpu_percent,
        latency_p50_us,
        latency_p99_us,
        latency_p999_us,
        latency_max_us,
        disk_read_bytes,
        disk_written_bytes,
        parity_read_bytes,
        write_amplification,
        member_balance,
        span_percent,
        rebuild_bytes_per_s,
        position_percent,
        fullness_percent,
        extents_per_gib,
        concurrency
    ];

    pub fn request_bytes(&self) -> Option<f64> {
        Some(self.bytes_per_s? / self.ops_per_s.filter(|rate| *rate > 0.0)?)
    }

    pub fn rate(&self) -> Option<f64> {
        self.bytes_per_s.or(self.ops_per_s).filter(|rate| *rate > 0.0)
    }
}

/// What a level gives in exchange for its speed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Redundancy {
    /// Usable space, in members.
    pub data_members: f64,
    /// Any this many members may fail.
    pub failures_survived: u64,
}

impl Redundancy {
    /// On these members. A disk that fails takes all of its partitions with it.
    pub fn on<'a>(self, members: impl IntoIterator<Item = &'a Disk>) -> Self {
        let shared = members.into_iter().filter_map(|member| member.part_of.as_ref()).counts();
        let losses = shared.into_values().sorted().rev().chain(std::iter::repeat(1));
        let lost = losses.scan(0, |lost, more| {
            *lost += more as u64;
            Some(*lost)
        });
        let survived = lost.take_while(|lost| *lost <= self.failures_survived).count();
        Self { failures_survived: survived as u64, ..self }
    }
}

/// One stack, built and measured once; or one imported run.
#[skip_serializing_none]
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    pub host: Option<String>,
    pub label: Option<String>,
    pub configuration: Configuration,
    /// Imported runs without a configuration are repeats of each other if they share a series.
    pub series: Option<u32>,
    pub repeat: u32,
    pub stage: Option<Stage>,
    pub started_at: Option<String>,
    /// Building, measuring and tearing down.
    pub seconds: Option<f64>,
    pub tool: Option<String>,
    pub engine: Option<String>,
    pub source: Option<String>,
    /// The prose that came before an imported run.
    pub introduction: Option<String>,
    pub status: Status,
    pub reason: Option<String>,
    /// The values in force, as read back.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub effective: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    pub measurements: Vec<Measurement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub health: Vec<Checkup>,
}

impl Trial {
    pub const OUR_TOOL: &str = concat!("raidsweep ", env!("CARGO_PKG_VERSION"));

    pub fn measurement(&self, workload: &str) -> Option<&Measurement> {
        self.measurements.iter().find(|one| one.workload == workload)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Skip {
    pub configuration: Configuration,
    pub reason: String,
}
