//! Takes the steps of a stack.

mod ageing;
mod executor;
mod follower;
mod precondition;

pub use executor::Executor;
