//! The worker process, which runs one workload at a time and checks each figure against the kernel's
//! counters. It knows a folder or a device, and nothing of how the stack under that was built.

mod checks;
pub mod loads;
mod shell;
pub mod worker;

pub use checks::Backing;
pub use loads::Setup;
pub use shell::Shell;
