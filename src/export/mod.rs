//! Trials as files for other programs.

mod bonnie;
mod rows;

pub use rows::{Format, column_names, write, write_timelines};
