//! Two result folders side by side.

mod changes;
mod summary;

pub use summary::{blind_spots, render};
