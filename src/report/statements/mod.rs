//! What a report says, each topic in its own words.

pub mod across;
pub mod answer;
pub mod building;
mod cautions;
pub mod drives;
mod encryption;
pub mod flags;
pub mod headroom;
pub mod outlook;
pub mod reasons;
pub mod rules;
pub mod settling;
pub mod standing;
pub mod tiers;
pub mod warnings;
