//! What a report says, each topic in its own words.

pub mod across;
pub mod answer;
pub mod building;
pub mod drives;
mod encryption;
pub mod flags;
pub mod headroom;
pub mod outlook;
pub mod rules;
mod settling;
pub mod standing;
pub mod warnings;
