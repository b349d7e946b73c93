//! How much a workload offers each second, whether or not the disks keep up.

use std::{str::FromStr, time::Duration};

use derive_more::Display;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::model::Size;

#[derive(Debug, Clone, Copy, PartialEq, SerializeDisplay, DeserializeFromStr, Display)]
#[display("{_0}/s")]
pub enum Rate {
    Requests(f64),
    Bytes(Size),
}

impl Rate {
    /// How long it takes to offer so many requests, of so many bytes in all.
    #[inline]
    pub fn time_for(self, requests: u64, bytes: u64) -> Duration {
        let seconds = match self {
            Self::Requests(each_second) => requests as f64 / each_second,
            Self::Bytes(each_second) => bytes as f64 / each_second.0 as f64,
        };
        Duration::from_secs_f64(seconds.min(u32::MAX.into()))
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed =
            || format!("`{text}` is not a rate; write requests like 200/s, or bytes like 50M/s");
        let (amount, _) = text
            .split_once('/')
            .filter(|(_, per)| ["s", "sec", "second"].contains(&&*per.trim().to_lowercase()))
            .ok_or_else(malformed)?;
        match (amount.trim().parse(), amount.parse()) {
            (Ok(requests @ 0.01..=1e8), _) => Ok(Self::Requests(requests)),
            (Ok(_), _) => Err(format!("`{text}` should be from 0.01/s to 100000000/s")),
            (_, Ok(bytes @ Size(1..))) => Ok(Self::Bytes(bytes)),
            _ => Err(malformed()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_number_counts_requests_and_a_unit_bytes() {
        assert_eq!("200/s".parse(), Ok(Rate::Requests(200.0)));
        assert_eq!("50 MiB / S".parse(), Ok(Rate::Bytes(Size::mib(50))));
        for text in ["200", "50M", "0/s", "0K/s", "-1/s", "nan/s", "inf/s", "200/min", "/s"] {
            assert!(text.parse::<Rate>().is_err(), "{text}");
        }
    }
}
