//! The vocabulary that every other folder shares. Nothing here touches the machine.

mod axis;
mod benchmark;
mod choice;
mod choices;
mod compression;
mod configuration;
mod course;
mod criteria;
mod defaults;
mod fault;
mod goal;
mod level;
mod machine;
#[cfg(test)]
pub mod mangle;
mod options;
mod record;
mod recording;
mod requirement;
mod site;
mod size;
pub mod spelling;
mod step;
mod timeline;
mod token;
mod tracks;
mod vitals;
mod workload;

pub use axis::{Axis, Domain};
pub use benchmark::{Benchmark, Budget, Hooks, Shard};
pub use choice::{Choice, Pick};
pub use choices::{
    Age, Allowance, ArrayState, Bitmap, Encryption, Filesystem, InitialSync, Lvm, Precondition,
    RaidBy, Stride, Zone,
};
pub use compression::Compression;
pub use configuration::{Configuration, baselines, varying_axes};
pub use course::Course;
pub use criteria::{Criteria, Settling};
pub use defaults::{Defaults, Method};
pub use fault::{Fault, exit_status};
pub(crate) use fault::{bad_input, refuse};
pub use goal::{Figure, Goal, Term, Weights};
pub use level::{Layout, Level};
pub use machine::{DeviceKind, Disk, Machine, Queue};
pub use record::{Engine, Field, Flag, Measurement, Redundancy, Skip, Stage, Status, Trial};
pub use recording::{Direction, Recording, RequestClass, Throughput};
pub use requirement::{Requirement, Subject};
pub use site::{MountPoint, Site, StackName};
pub use size::Size;
pub use step::{Action, Arg, Check, Phase, Step, Target, Undo, Vdev, Write};
pub use timeline::{Moment, Timeline};
pub use token::Token;
pub use tracks::Tracks;
pub use vitals::{Checkup, Vitals};
pub use workload::{
    BuiltIn, Command, Effort, Fio, FioJob, Fsync, Load, Quantity, Rate, Recorded, Synthetic,
    Warmup, Workload,
};
