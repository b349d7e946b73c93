//! The only place that starts programs, and that reads or writes sysfs and procfs.

mod block;
pub mod boot;
mod channel;
pub mod drivers;
pub mod echo;
pub mod files;
mod kernel_log;
pub mod machine;
pub mod md;
pub mod mounts;
pub mod offspring;
mod patience;
pub mod presence;
pub mod processes;
mod program;
mod queue;
pub mod signals;
pub mod smart;
mod statistics;
pub mod syscalls;
pub mod sysfs;
pub mod tiers;
pub mod tracing;
mod transcript;
pub mod udev;
pub mod zfs;

pub use block::BlockDevice;
pub use channel::{ChildChannel, Heard, receive, send};
pub use kernel_log::KernelLog;
pub use patience::Patience;
pub use program::Program;
pub use statistics::{Statistics, Traffic};
pub use transcript::Transcript;
