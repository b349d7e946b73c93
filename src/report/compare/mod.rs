//! Two result folders side by side.

mod changes;
mod recommendation;
mod summary;

pub use recommendation::Recommendation;
pub use summary::{blind_spots, render};
