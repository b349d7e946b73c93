//! From a decision to a server: the script that builds it, and the check that it was built so.

mod buildable;
mod script;
pub mod verify;

pub use buildable::Buildable;
pub use script::Script;
