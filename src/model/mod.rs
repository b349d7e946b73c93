//! The vocabulary that every other folder shares. Nothing here touches the machine.

mod ageing;
mod assumptions;
mod axis;
mod baseline;
mod benchmark;
mod choice;
mod choices;
mod compression;
mod configuration;
mod criteria;
mod defaults;
mod drive_health;
mod fault;
mod flag;
mod forecast;
mod goal;
mod level;
mod machine;
#[cfg(test)]
pub mod mangle;
mod metric;
mod options;
mod record;
mod recording;
mod requirement;
mod site;
mod size;
mod skew;
pub mod spelling;
mod tier;
mod timeline;
mod token;
mod tracks;
mod words;
mod workload;

pub use ageing::AgeingSchedule;
pub use assumptions::{Assume, Assumptions, Drive};
pub use axis::{Axis, Domain};
pub use baseline::baselines;
pub use benchmark::{Benchmark, Budget, Hooks, Shard};
pub use choice::{Choice, Pick};
pub use choices::{
    Age, Allowance, ArrayState, Bitmap, Encryption, Filesystem, InitialSync, Lvm, Precondition,
    RaidBy, Stride, Zone,
};
pub use compression::Compression;
pub use configuration::{Configuration, varying_axes};
pub use criteria::{Criteria, Settling};
pub use defaults::{Defaults, Method};
pub use drive_health::{Checkup, Vitals};
pub use fault::{Fault, exit_status};
pub(crate) use fault::{bad_input, refuse};
pub use flag::Flag;
pub use forecast::Forecast;
pub use goal::{Available, Goal, Term, Weights};
pub use level::{Layout, Level};
pub use machine::{DeviceKind, Disk, Machine, Queue, Role};
pub use metric::{Average, Better, Measurement, Metric, Unit};
pub use record::{Engine, Redundancy, Skip, Stage, Status, Trial};
pub use recording::{Direction, Recording, RequestClass, Throughput};
pub use requirement::Requirement;
pub use site::{MountPoint, Site, StackName};
pub use size::Size;
pub use skew::{HotSet, Skew};
pub use spelling::{counted, printable, roughly, shell_word};
pub use tier::{Tier, TierKind, TierMode};
pub use timeline::{Moment, Timeline};
pub use token::Token;
pub use tracks::{Tracks, scattering_stride};
use words::words;
pub use workload::{
    BuiltIn, Command, Effort, Fio, FioJob, Fsync, Load, Maintenance, Printed, Rate, Recorded,
    Synthetic, Task, Warmup, Workload,
};
