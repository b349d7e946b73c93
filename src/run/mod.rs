//! A whole sweep: which trial comes next, how long the rest will take, and resuming.

mod pace;
pub mod resume;
mod retakes;
mod schedule;
mod trials;

pub use pace::Pace;
pub use schedule::{Extent, Schedule, Tally};
pub use trials::run_trials;
