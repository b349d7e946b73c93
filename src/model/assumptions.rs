//! What an outlook takes for granted, where nothing can be measured.

use std::{collections::BTreeMap, time::Duration};

use serde::Serialize;

use super::{Direction, RequestClass, Role, Size, Workload, spelling};

/// As typed, by keys such as `disks.price`. Each has been checked by [`Assumptions::set`].
pub type Assume = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Assumptions {
    pub disks: Drive,
    pub fast: Drive,
    /// From a failure to the start of the rebuild.
    #[serde(with = "humantime_serde")]
    pub replacement: Duration,
    /// From 0 to 1.
    pub fullness: f64,
    /// The bytes a second of one disk, where no rebuild was measured.
    pub rebuild_rate: Option<Size>,
    pub writes_per_day: Option<Size>,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Drive {
    pub price: Option<f64>,
    /// Of each drive in a year.
    pub failures: f64,
    /// Unreadable sectors for each bit that is read.
    pub unreadable: f64,
    /// The bytes that an SSD is rated to write.
    pub endurance: Option<Size>,
}

impl Default for Assumptions {
    fn default() -> Self {
        let disks = Drive { price: None, failures: 0.015, unreadable: 1e-15, endurance: None };
        Self {
            disks,
            fast: Drive { failures: 0.01, endurance: Some(Size(1_400_000_000_000_000)), ..disks },
            replacement: Duration::from_secs(48 * 3600),
            fullness: 0.8,
            rebuild_rate: None,
            writes_per_day: None,
        }
    }
}

impl Assumptions {
    pub const OF_A_DRIVE: [&str; 4] = ["price", "failures", "unreadable", "endurance"];
    pub const DRIVES: [&str; 2] = ["disks", "fast"];
    pub const OTHERS: [&str; 4] = ["replacement", "fullness", "rebuild_rate", "writes_per_day"];

    pub fn of(typed: &Assume) -> Result<Self, String> {
        let mut assumptions = Self::default();
        for (key, text) in typed {
            assumptions.set(key, text)?;
        }
        Ok(assumptions)
    }

    pub fn drive(&self, role: Role) -> Drive {
        if role == Role::Fast { self.fast } else { self.disks }
    }

    /// The bytes written in a day: as assumed, or else by the mean of a recorded load.
    pub fn daily_writes(&self, workloads: &[Workload]) -> Option<f64> {
        let recorded = |workload: &Workload| {
            let recording = workload.recording()?;
            let written = |class: &RequestClass| {
                if class.direction == Direction::Write { class.size.0 as f64 } else { 0.0 }
            };
            let share = recording.mean_of(written) / recording.mean_request().0 as f64;
            Some(recording.mean?.bytes_per_s * share * 86400.0)
        };
        self.writes_per_day
            .map(|size| size.0 as f64)
            .or_else(|| workloads.iter().find_map(recorded))
    }

    /// Returns the key in its canonical spelling.
    pub fn set(&mut self, key: &str, text: &str) -> Result<String, String> {
        let of_drives = Self::DRIVES
            .iter()
            .flat_map(|role| Self::OF_A_DRIVE.map(|name| format!("{role}.{name}")));
        let keys: Vec<_> = of_drives.chain(Self::OTHERS.map(str::to_owned)).collect();
        let key = spelling::word(key, &keys.iter().map(String::as_str).collect::<Vec<_>>())?;
        let (role, name) = key.split_once('.').unwrap_or(("", key));
        let drive = if role == "fast" { &mut self.fast } else { &mut self.disks };
        match name {
            "price" => drive.price = Some(spelling::price(text)?),
            "failures" => drive.failures = share(text)?,
            "unreadable" => drive.unreadable = error_rate(text)?,
            "endurance" => drive.endurance = Some(amount(text.trim_end_matches(['W', 'w']))?),
            "replacement" => self.replacement = wait(text)?,
            "fullness" => self.fullness = share(text)?,
            "rebuild_rate" => self.rebuild_rate = Some(amount(text.trim_end_matches("/s"))?),
            _ => self.writes_per_day = Some(amount(text)?),
        }
        Ok(key.into())
    }
}

fn share(text: &str) -> Result<f64, String> {
    match spelling::percentage(text)? {
        0.0 => Err(format!("`{text}` should be above 0%")),
        percent => Ok(percent / 100.0),
    }
}

fn error_rate(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|rate| (0.0..=1e-9).contains(rate)).ok_or_else(|| {
        format!(
            "`{text}` is no rate of unreadable sectors; a data sheet's 1 in 10^15 bits is 1e-15"
        )
    })
}

fn wait(text: &str) -> Result<Duration, String> {
    match spelling::time_span(text)? {
        wait if wait.as_secs() <= 365 * 86400 => Ok(wait),
        _ => Err(format!("`{text}` should be a year at most")),
    }
}

fn amount(text: &str) -> Result<Size, String> {
    match Size::parse_capacity(text)? {
        Size(0) => Err(format!("`{text}` should be above 0")),
        size => Ok(size),
    }
}
