//! What a workload does before its timing starts.

use std::{str::FromStr, time::Duration};

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::model::{Size, spelling};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum Warmup {
    #[display("{}", humantime::format_duration(*_0))]
    Duration(#[serde(with = "humantime_serde")] Duration),
    Size(Size),
}

impl FromStr for Warmup {
    type Err = String;

    /// `5m` is minutes, and `5M` megabytes.
    fn from_str(text: &str) -> Result<Self, String> {
        let size = text.parse().ok().filter(|_| !text.ends_with('m'));
        size.map(Self::Size).or(spelling::duration(text).ok().map(Self::Duration)).ok_or_else(
            || format!("`{text}` is neither a duration, like 30s, nor a size, like 20G"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_tells_a_time_from_a_size() {
        let read = |text: &str| text.parse().ok();
        assert_eq!(read("5m"), Some(Warmup::Duration(Duration::from_secs(300))));
        assert_eq!(read("5M"), Some(Warmup::Size(Size::mib(5))));
        assert_eq!(read("2 GiB"), Some(Warmup::Size(Size::mib(2048))));
        assert_eq!([read("5"), read("soon")], [None, None]);
    }
}
