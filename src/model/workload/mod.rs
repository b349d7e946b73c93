//! What the benchmark is asked to do, with every option filled in. Each kind of load is one file.

mod built_in;
mod command;
mod fio;
mod fio_job;
mod maintenance;
mod rate;
mod recorded;
mod synthetic;
mod warmup;

use std::{fmt, time::Duration};

pub use built_in::BuiltIn;
pub use command::{Command, Printed};
pub use fio::Fio;
pub use fio_job::FioJob;
pub use maintenance::{Maintenance, Task};
pub use rate::Rate;
pub use recorded::Recorded;
use serde::{Deserialize, Serialize};
pub use synthetic::{Fsync, Synthetic};
pub use warmup::Warmup;

use super::{Metric, Recording, Size};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub name: String,
    #[serde(flatten)]
    pub load: Load,
    /// Kept running while this one is measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beside: Option<Box<Self>>,
}

/// Stored without a tag, as in format 1, so each kind needs a field that no other has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Load {
    Synthetic(Synthetic),
    Command(Command),
    Fio(Fio),
    Recorded(Recorded),
    Maintenance(Maintenance),
}

/// What planning asks of each kind of load. Its `Display` tells any two apart that would measure
/// differently.
trait Kind: fmt::Display {
    fn space(&self) -> Space;

    /// The longest that it is meant to run, as far as is known before its size is.
    fn duration(&self) -> Duration;
    /// Takes the benchmark's data size, unless it has its own. An error goes on from its name.
    fn take_size(&mut self, size: Size) -> Result<(), String>;
    fn runs_programs(&self) -> bool {
        false
    }

    fn needs_filesystem(&self) -> bool {
        self.runs_programs()
    }

    fn effort(&self) -> Effort {
        Effort::Time(self.duration())
    }
    fn warmup(&self) -> Option<Warmup> {
        None
    }
    /// Makes it tiny for a rehearsal.
    fn shrink(&mut self, _size: Size, _duration: Duration) {}
    /// The size that its direct requests have, or are a multiple of.
    fn direct_block(&self) -> Option<Size> {
        None
    }
    /// Whether it asks to bypass the cache.
    fn is_direct(&self) -> bool {
        self.direct_block().is_some()
    }
    /// About how much it writes, to disks that stream so many bytes a second.
    fn written(&self, bytes_per_s: f64) -> Size {
        Size((self.duration().as_secs_f64() * bytes_per_s / 2.0) as u64)
    }
    /// Why it has no such figure, in words that go on from its name.
    fn lacks(&self, _: Metric) -> Option<&'static str> {
        None
    }
    /// The names of its measurements, unless it gives one under the workload's name.
    fn rows(&self) -> Option<&[String]> {
        None
    }
}

macro_rules! each_kind {
    ($load:expr) => {
        match $load {
            Load::Synthetic(kind) => kind,
            Load::Command(kind) => kind,
            Load::Fio(kind) => kind,
            Load::Recorded(kind) => kind,
            Load::Maintenance(kind) => kind,
        }
    };
}

/// One data file at a time lies beside one set of empty files.
#[derive(Default)]
struct Space {
    data: Size,
    files: Size,
}

/// What a workload's time depends on.
#[derive(Debug, Clone, Copy)]
pub enum Effort {
    Time(Duration),
    /// So many bytes, in order.
    Stream(Size),
    Files(u64),
}

impl Workload {
    pub fn new(name: String, load: Load) -> Self {
        Self { name, load, beside: None }
    }

    /// Itself, and what runs beside it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.beside.as_deref())
    }

    fn kind(&self) -> &dyn Kind {
        each_kind!(&self.load)
    }

    fn kind_mut(&mut self) -> &mut dyn Kind {
        each_kind!(&mut self.load)
    }

    /// Such a workload is left out on a raw device.
    pub fn needs_filesystem(&self) -> bool {
        self.parts().any(|part| part.kind().needs_filesystem())
    }

    /// Such a workload is left out of a rehearsal, since it cannot be made tiny or harmless.
    pub fn runs_programs(&self) -> bool {
        self.parts().any(|part| part.kind().runs_programs())
    }

    /// The names of its measurements, which goals and reports go by.
    pub fn rows(&self) -> &[String] {
        self.kind().rows().unwrap_or(std::slice::from_ref(&self.name))
    }

    pub fn task(&self) -> Option<Task> {
        if let Load::Maintenance(load) = &self.load { Some(load.task) } else { None }
    }

    pub fn recording(&self) -> Option<&Recording> {
        if let Load::Recorded(load) = &self.load { Some(&load.recording) } else { None }
    }

    /// Its random requests, if the embedded benchmark makes them. Only these can warm a cache.
    pub fn random_pattern(&self) -> Option<&Synthetic> {
        match &self.load {
            Load::Synthetic(pattern) | Load::Recorded(Recorded { pattern, .. }) => {
                Some(pattern).filter(|pattern| pattern.kind.is_random())
            }
            _ => None,
        }
    }

    /// The metrics that the sweep file declares for it.
    pub fn own_metrics(&self) -> Vec<Metric> {
        let Load::Command(load) = &self.load else { return Vec::new() };
        load.metrics.iter().map(Printed::metric).collect()
    }

    pub fn lacks(&self, metric: Metric) -> Option<&'static str> {
        self.kind().lacks(metric)
    }

    pub fn direct_block(&self) -> Option<Size> {
        self.kind().direct_block()
    }

    pub fn is_direct(&self) -> bool {
        self.kind().is_direct()
    }

    pub fn written(&self, bytes_per_s: f64) -> Size {
        let timed = self.kind().written(bytes_per_s).0;
        Size(match self.kind().warmup().filter(|_| timed > 0) {
            Some(Warmup::Size(size)) => timed + size.0,
            _ => {
                (timed as f64 * self.duration().div_duration_f64(self.kind().duration()).max(1.0))
                    as u64
            }
        })
    }

    /// Of its warmup, and of what is timed.
    pub fn efforts(&self) -> impl Iterator<Item = Effort> {
        let warmup = self.kind().warmup().map(|warmup| match warmup {
            Warmup::Duration(duration) => Effort::Time(duration),
            Warmup::Size(size) => Effort::Stream(size),
        });
        warmup.into_iter().chain([self.kind().effort()])
    }

    /// With its warmup, as far as that is a time.
    pub fn duration(&self) -> Duration {
        match self.kind().warmup() {
            Some(Warmup::Duration(warmup)) => self.kind().duration() + warmup,
            _ => self.kind().duration(),
        }
    }

    pub fn take_size(&mut self, size: Size) -> Result<(), String> {
        self.beside.iter_mut().try_for_each(|other| other.take_size(size))?;
        self.kind_mut().take_size(size).map_err(|cause| format!("`{}` {cause}", self.name))
    }

    /// Makes it tiny for a rehearsal.
    pub fn shrink(&mut self, size: Size, duration: Duration) {
        self.beside.iter_mut().for_each(|other| other.shrink(size, duration));
        self.kind_mut().shrink(size, duration);
    }

    /// The space that these take, one after another.
    pub fn space_for<'a>(workloads: impl IntoIterator<Item = &'a Self>) -> Size {
        let (mut data, mut files, mut beside) = (0, 0, 0);
        for workload in workloads {
            let space = workload.kind().space();
            (data, files) = (data.max(space.data.0), files.max(space.files.0));
            if let Some(other) = workload.beside.as_deref() {
                beside = beside.max(Self::space_for([other]).0);
            }
        }
        Size(data + files + beside)
    }

    /// What a tier is scaled by. The data of a rebuild or a scrub is only there to be repaired.
    pub fn space_behind_tier(workloads: &[Self]) -> Size {
        Self::space_for(workloads.iter().filter_map(|one| match one.task() {
            Some(_) => one.beside.as_deref(),
            None => Some(one),
        }))
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)?;
        self.beside.iter().try_for_each(|other| write!(f, ", beside {}", other.name))
    }
}
