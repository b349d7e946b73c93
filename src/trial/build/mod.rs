//! Takes the steps of a stack.

mod ageing;
mod bcache;
mod chunks;
mod executor;
mod follower;
mod precondition;

pub use executor::Executor;
