//! A filesystem's compression, as ZFS spells it: `zstd`, `zstd-9`.

use std::{fmt, str::FromStr};

use super::spelling;

/// Each with its highest level.
const ALGORITHMS: [(&str, u64); 10] = [
    ("off", 0),
    ("on", 0),
    ("lz4", 0),
    ("lzjb", 0),
    ("lzo", 0),
    ("zle", 0),
    ("gzip", 9),
    ("zlib", 9),
    ("zstd", 19),
    ("zstd-fast", 1000),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Compression {
    pub algorithm: &'static str,
    pub level: Option<u64>,
}

impl FromStr for Compression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbered = text.rsplit_once(['-', ':']).filter(|(_, end)| end.parse::<u64>().is_ok());
        let name = match spelling::switch(text) {
            Ok(true) => "on",
            Ok(false) => "off",
            Err(_) if text.eq_ignore_ascii_case("none") => "off",
            Err(_) => numbered.map_or(text, |(name, _)| name),
        };
        let algorithm = spelling::word(name, &ALGORITHMS.map(|(name, _)| name))?;
        let highest = ALGORITHMS.iter().find(|one| one.0 == algorithm).map_or(0, |one| one.1);
        let level = match numbered {
            Some(_) if highest == 0 => return Err(format!("{algorithm} has no levels")),
            Some((_, level)) => Some(spelling::count(level, 1..=highest)?),
            None => None,
        };
        Ok(Self { algorithm, level })
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.algorithm)?;
        self.level.iter().try_for_each(|level| write!(f, "-{level}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_filesystems_spellings_are_one_value() {
        let read = |text: &str| text.parse::<Compression>().map(|one| one.to_string()).ok();
        let typed = ["ZSTD:3", "zstd-3", "no", "zstd-fast-10", "lz4-2", "gzip-10", "rar"];
        let canonical = ["zstd-3", "zstd-3", "off", "zstd-fast-10", "", "", ""];
        assert_eq!(typed.map(|text| read(text).unwrap_or_default()), canonical);
    }
}
