//! One trial on this machine: building a stack, measuring it and tearing it down, with a journal to
//! recover by.

mod build;
pub mod cleanup;
mod drive_health;
mod failures;
mod hooks;
mod journal;
mod live;
mod local;
pub mod rehearsal;
mod rig;
pub mod watchdog;
mod workloads;

pub use drive_health::WithCheckups;
pub use local::Local;
pub use rig::{Event, Rig, Stop, TrialOutcome, TrialRequest};
