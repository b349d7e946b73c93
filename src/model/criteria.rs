//! What a sweep asks of its answer, beside the goal, and how far it measures to get one.

use serde::{Deserialize, Serialize};

use super::{Allowance, Assume, Configuration, Requirement, spelling};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Criteria {
    /// A difference that does not matter, as a share of the best score.
    pub tolerance: f64,
    pub require: Vec<Requirement>,
    #[serde(default)]
    pub allow: Vec<Allowance>,
    #[serde(default)]
    pub assume: Assume,
    /// As much of the baseline as the user chose.
    pub baseline: Configuration,
}

impl Criteria {
    pub fn parse_tolerance(text: &str) -> Result<f64, String> {
        match spelling::percentage(text)? {
            percent @ 0.1..=50.0 => Ok(percent / 100.0),
            _ => Err(format!("`{text}` should be from 0.1% to 50%")),
        }
    }
}

impl Default for Criteria {
    fn default() -> Self {
        Self {
            tolerance: 0.03,
            require: Vec::new(),
            allow: Vec::new(),
            assume: Assume::new(),
            baseline: Configuration::default(),
        }
    }
}

/// The trials beyond those that every configuration gets.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Settling {
    /// `repeats: auto`: every run goes on until its verdicts are settled.
    pub auto: bool,
    pub max_repeats: u32,
}

impl Settling {
    /// What every configuration gets under `repeats: auto`.
    pub const FIRST_REPEATS: u32 = 1;
    /// The same in shards, where it takes a configuration on two hosts to tell them apart.
    pub const SHARDED_REPEATS: u32 = 2;

    /// How many trials it usually takes after that, for so many configurations.
    pub fn usual_trials(self, configurations: usize, conditions: usize) -> usize {
        let usual = (configurations / 3 + 4 * conditions).min(2 * configurations);
        usual.min(configurations * (self.max_repeats as usize).saturating_sub(1))
    }
}

impl Default for Settling {
    fn default() -> Self {
        Self { auto: false, max_repeats: 12 }
    }
}
