//! Trials as files for other programs.

mod bonnie;
mod rows;

pub use rows::{Format, write, write_timelines};
