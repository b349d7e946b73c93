//! What the benchmark is asked to do, with every option settled. Each kind of load is one file.

mod built_in;
mod rate;
mod synthetic;

use std::{fmt, time::Duration};

pub use built_in::BuiltIn;
pub use rate::Rate;
use serde::{Deserialize, Serialize};
pub use synthetic::{Fsync, Synthetic};

use super::Size;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub name: String,
    #[serde(flatten)]
    pub load: Load,
}

/// Stored without a tag, as in format 1, so each kind needs a field that no other has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Load {
    Synthetic(Synthetic),
}

/// What planning asks of each kind of load. Its `Display` tells any two apart that would measure
/// differently.
trait Kind: fmt::Display {
    fn needs_filesystem(&self) -> bool;
    fn space(&self) -> Space;
    fn effort(&self) -> Effort;
    /// The longest that it is meant to run, as far as is known before its size is.
    fn duration(&self) -> Duration;
    /// Takes the benchmark's data size, unless it has its own. An error goes on from its name.
    fn take_size(&mut self, size: Size) -> Result<(), String>;
    /// Makes it tiny for a rehearsal, or says that it cannot be.
    fn shrink(&mut self, size: Size, duration: Duration) -> bool;
    /// The size that its direct requests have, or are a multiple of.
    fn direct_block(&self) -> Option<Size> {
        None
    }
    /// About how much it writes, to disks that stream so many bytes a second.
    fn written(&self, bytes_per_s: f64) -> Size {
        Size((self.duration().as_secs_f64() * bytes_per_s / 2.0) as u64)
    }
    /// The names of the measurements that it gives.
    fn rows(&self, name: &str) -> Vec<String> {
        vec![name.into()]
    }
}

macro_rules! each_kind {
    ($load:expr) => {
        match $load {
            Load::Synthetic(kind) => kind,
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
    fn kind(&self) -> &dyn Kind {
        each_kind!(&self.load)
    }

    fn kind_mut(&mut self) -> &mut dyn Kind {
        each_kind!(&mut self.load)
    }

    /// Such a workload is left out on a raw device.
    pub fn needs_filesystem(&self) -> bool {
        self.kind().needs_filesystem()
    }

    /// The names of its measurements, which goals and reports go by.
    pub fn rows(&self) -> Vec<String> {
        self.kind().rows(&self.name)
    }

    pub fn direct_block(&self) -> Option<Size> {
        self.kind().direct_block()
    }

    pub fn written(&self, bytes_per_s: f64) -> Size {
        self.kind().written(bytes_per_s)
    }

    pub fn effort(&self) -> Effort {
        self.kind().effort()
    }

    pub fn duration(&self) -> Duration {
        self.kind().duration()
    }

    pub fn take_size(&mut self, size: Size) -> Result<(), String> {
        self.kind_mut().take_size(size).map_err(|cause| format!("`{}` {cause}", self.name))
    }

    /// Makes it tiny for a rehearsal. False if it cannot be, and has to be left out.
    pub fn shrink(&mut self, size: Size, duration: Duration) -> bool {
        self.kind_mut().shrink(size, duration)
    }

    /// The space that these take, one after another.
    pub fn space_for<'a>(workloads: impl IntoIterator<Item = &'a Self>) -> Size {
        let mut most = Space::default();
        for Space { data, files } in workloads.into_iter().map(|one| one.kind().space()) {
            most = Space { data: most.data.max(data), files: most.files.max(files) };
        }
        Size(most.data.0 + most.files.0)
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}
