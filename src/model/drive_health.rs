//! What a drive says of its own health.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// What it does not tell is `None`.
#[skip_serializing_none]
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Vitals {
    /// Its own verdict.
    pub passed: Option<bool>,
    pub celsius: Option<i64>,
    /// Whether it is at a heat at which drives slow down.
    pub is_hot: bool,
    /// In all its life.
    pub hot_minutes: Option<i64>,
    pub reallocated_sectors: Option<i64>,
    pub pending_sectors: Option<i64>,
    pub media_errors: Option<i64>,
    /// The share of its rated writes that is used up.
    pub wear_percent: Option<i64>,
}

/// One drive, around one trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkup {
    pub disk: String,
    pub before: Vitals,
    pub after: Vitals,
}
