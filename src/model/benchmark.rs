//! How a sweep is measured, apart from its matrix.

use std::{str::FromStr, time::Duration};

use derive_more::Display;
use serde::{Deserialize, Serialize};

use super::{Size, Workload};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Benchmark {
    /// The data size of each workload that has none of its own.
    pub size: Size,
    pub repeats: u32,
    pub workloads: Vec<Workload>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Budget {
    Time(#[serde(with = "humantime_serde")] Duration),
    Trials(usize),
}

/// Shell commands of the user's own.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hooks {
    pub before_trial: Vec<String>,
    #[serde(default)]
    pub after_mount: Vec<String>,
    pub after_trial: Vec<String>,
}

/// Share `number` of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[display("{number}/{count}")]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, count)| {
            Some((number.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((number, count @ ..=10_000)) if (1..=count).contains(&number) => {
                Ok(Self { number, count })
            }
            _ => Err("write it as K/N with K from 1 to N, and N at most 10000, like 2/4".into()),
        }
    }
}
