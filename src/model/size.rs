//! A number of bytes. Every multiplier is 1024, however it is typed, except in a capacity.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

const UNITS: [&str; 6] = ["B", "K", "M", "G", "T", "P"];

#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Size(pub u64);

impl Size {
    pub const SECTOR: u64 = 512;

    pub const fn kib(count: u64) -> Self {
        Self(count << 10)
    }

    pub const fn mib(count: u64) -> Self {
        Self(count << 20)
    }

    pub const fn in_kib(self) -> u64 {
        self.0 >> 10
    }

    pub const fn round_down(self, unit: Self) -> Self {
        Self(self.0 / unit.0 * unit.0)
    }

    /// As mdadm and sysfs read it: a bare number is KiB.
    pub fn parse_bare_as_kib(text: &str) -> Result<Self, String> {
        if text.ends_with(|last: char| last.is_ascii_digit()) {
            format!("{text}K").parse()
        } else {
            text.parse()
        }
    }

    /// As disks are sold: `TB` and `GB` are decimal, while `T` and `TiB` stay binary.
    pub fn parse_capacity(text: &str) -> Result<Self, String> {
        let binary: Self = text.parse()?;
        let unit = text.trim_start_matches(|letter: char| !letter.is_alphabetic()).to_uppercase();
        let power = UNITS.iter().position(|letter| unit.trim().strip_prefix(letter) == Some("B"));
        let shrunk = binary.0 as f64 / 1.024_f64.powi(power.unwrap_or(0) as i32);
        Ok(Self(shrunk.round() as u64))
    }

    /// Rounded for people, in the decimal units in which disks are sold.
    pub fn as_capacity(self) -> String {
        let power = (self.0.max(1).ilog(1000) as usize).clamp(2, UNITS.len() - 1);
        format!("{:.1} {}B", self.0 as f64 / 1000_f64.powi(power as i32), UNITS[power])
    }

    /// Rounded for people, where `Display` is exact.
    pub fn rounded(self) -> String {
        let power = (self.0.max(1).ilog(1024) as usize).min(UNITS.len() - 1);
        let count = self.0 as f64 / 1024_f64.powi(power as i32);
        match power {
            0 => format!("{count} B"),
            _ if count < 100.0 => format!("{count:.1} {}iB", UNITS[power]),
            _ => format!("{count:.0} {}iB", UNITS[power]),
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let malformed = || format!("`{text}` is not a size; write it like 64K, 512M or 1.5G");
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let number = number.trim();
        let count: f64 = number.parse().map_err(|_| malformed())?;
        let unit = unit.trim().to_ascii_uppercase();
        if unit.is_empty() {
            return Err(format!(
                "`{text}` needs a unit, such as {number}B, {number}K or {number}M"
            ));
        }
        let spells = |letter: &&str| {
            unit.strip_prefix(*letter)
                .is_some_and(|rest| matches!(rest, "" | "B" | "I" | "IB" | "YTES"))
        };
        let power = UNITS.iter().position(spells).ok_or_else(malformed)?;
        let bytes = count * 1024_f64.powi(power as i32);
        if !(0.0..=2_f64.powi(53)).contains(&bytes) {
            return Err(format!("`{text}` is outside the sizes from 0B to 8P"));
        }
        Ok(Self(bytes as u64))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = match self.0 {
            0 => 1,
            bytes => (bytes.trailing_zeros() as usize / 10).min(UNITS.len() - 1),
        };
        write!(f, "{}{}", self.0 >> (10 * power), UNITS[power])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_1024_based() {
        for text in ["64k", "64 KB", "64KiB", "65536B", "0.0625M", "65536 bytes"] {
            assert_eq!(text.parse(), Ok(Size(65536)), "{text}");
        }
        assert_eq!(Size::parse_bare_as_kib("64"), Ok(Size(65536)));
    }

    #[test]
    fn only_a_capacity_in_tb_or_gb_is_decimal() {
        let sizes = ["90TB", "1.5 gb", "90T", "90TiB", "7B"]
            .map(|text| Size::parse_capacity(text).unwrap().0);
        assert_eq!(sizes, [90_000_000_000_000, 1_500_000_000, 90 << 40, 90 << 40, 7]);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "64", "-1K", "K", "1,5G", "64 kilos", "9999P", "1e3K"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }

    #[test]
    fn canonical_text_uses_the_largest_exact_unit() {
        let shown = [512, 1 << 20, 1536 << 10, 0].map(|bytes| Size(bytes).to_string());
        assert_eq!(shown, ["512B", "1M", "1536K", "0K"]);
    }
}
