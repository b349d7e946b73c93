//! Which trial to run next, where that depends on the scores so far. The answer follows from the
//! seed and the trials alone, so a search resumes by itself.

use settle::Allowance;

#[cfg(test)]
mod calibration;
mod landscape;
mod replay;
mod settle;
mod stages;
mod strategy;
mod surrogate;

pub use replay::Replay;
pub use settle::{settle, trials_to_settle};
pub use stages::{Search, is_needed};
