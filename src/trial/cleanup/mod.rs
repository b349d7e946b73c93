//! Undoes what a journal holds: at the end of a trial, or after a run was killed.

mod absent;
mod recovery;
mod teardown;
mod writeback;

pub(super) use recovery::close;
pub use recovery::{Recovery, recover};
pub(super) use teardown::tear_down;
