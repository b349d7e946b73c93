//! Words, counts and durations as people type them.

use std::{ops::RangeInclusive, str::FromStr, time::Duration};

use strum::VariantNames;

/// Letter case and the choice of `-`, `_` or a space never matter in a name.
pub fn same_name(one: &str, other: &str) -> bool {
    let fold = |letter: u8| match letter {
        b'-' | b' ' => b'_',
        _ => letter.to_ascii_lowercase(),
    };
    one.bytes().map(fold).eq(other.bytes().map(fold))
}

/// The likely fix for a name that is not among `known`.
pub fn hint(text: &str, known: &[impl AsRef<str>]) -> String {
    let typed: String = text.chars().take(64).collect::<String>().to_lowercase();
    let names = known.iter().map(AsRef::as_ref);
    let nearest = names
        .clone()
        .map(|name| (strsim::jaro_winkler(&typed, name), name))
        .max_by(|one, other| one.0.total_cmp(&other.0));
    let all = names.take(30).collect::<Vec<_>>().join(", ");
    match nearest {
        Some((likeness, name)) if likeness > 0.8 => {
            format!("did you mean `{name}`? The choices are: {all}")
        }
        _ => format!("the choices are: {all}"),
    }
}

/// The canonical spelling of one of `words`.
pub fn word<'a>(text: &str, words: &[&'a str]) -> Result<&'a str, String> {
    words
        .iter()
        .copied()
        .find(|word| same_name(word, text))
        .ok_or_else(|| format!("`{text}` is unknown; {}", hint(text, words)))
}

pub fn variant<T: VariantNames + FromStr>(text: &str) -> Result<T, String> {
    let name = word(text, T::VARIANTS)?;
    name.parse().map_err(|_| format!("`{text}` is unknown"))
}

pub fn switch(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "true" | "yes" => Ok(true),
        "off" | "false" | "no" => Ok(false),
        _ => Err(format!("`{text}` should be on or off")),
    }
}

pub fn count(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    text.parse().ok().filter(|count| range.contains(count)).ok_or_else(|| {
        let (least, most) = range.into_inner();
        format!("`{text}` should be a whole number from {least} to {most}")
    })
}

pub fn percentage(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').trim();
    match number.parse::<f64>() {
        Ok(share) if number == text && share > 0.0 && share <= 1.0 => Err(format!(
            "`{text}` could be {share}% or {}%; write the one you mean with its % sign",
            share * 100.0
        )),
        Ok(share) if (0.0..=100.0).contains(&share) => Ok(share),
        _ => Err(format!("`{text}` should be a percentage from 0% to 100%")),
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    match humantime::parse_duration(&text.to_ascii_lowercase()) {
        Ok(span) if (Duration::from_millis(1)..=YEAR).contains(&span) => Ok(span),
        Ok(_) => Err(format!("`{text}` should lie between 1ms and a year")),
        Err(_) => {
            Err(format!("`{text}` is not a duration with a unit; write it like 20s, 5m or 8h"))
        }
    }
}

/// As `duration`, but it may be zero or many years.
pub fn time_span(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(&text.to_ascii_lowercase())
        .map_err(|_| format!("`{text}` is not a time with a unit; write it like 48h, 2d or 5y"))
}

/// From 0 to 1, out of `0.5%` or `1 in 200`.
pub fn chance(text: &str) -> Result<f64, String> {
    let odds =
        text.strip_prefix("1 in ").and_then(|odds| odds.replace(',', "").parse::<f64>().ok());
    match odds {
        Some(odds @ 1.0..) => Ok(odds.recip()),
        _ if text.ends_with('%') => Ok(percentage(text)? / 100.0),
        _ => Err(format!("`{text}` is no chance; write it like 1.5% or `1 in 10000`")),
    }
}

/// Prices have no currency, so the sign of one is passed over.
pub fn price(text: &str) -> Result<f64, String> {
    let price = text.trim_matches(['$', '€', '£', '¥', ' ']).parse().ok();
    price.filter(|price| (0.0..1e15).contains(price)).ok_or_else(|| {
        format!("`{text}` is no price; write a plain number of 0 or more, like 280 or 279.90")
    })
}

/// A name that is safe in a path, a column and an environment variable.
pub fn identifier(text: &str) -> Result<String, String> {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    if (1..=64).contains(&text.len()) && text.chars().all(allowed) {
        Ok(text.to_owned())
    } else {
        Err(format!("`{text}` should be at most 64 letters, digits, `_` and `-`"))
    }
}

/// Users' text on one line, with nothing that a terminal or an XML parser would act on.
pub fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

/// Whether a spreadsheet would run this cell, once any apostrophes before it are gone.
fn is_formula(text: &str) -> bool {
    text.trim_start_matches('\'')
        .trim_start_matches(' ')
        .starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

/// A CSV cell that stays text in a spreadsheet.
pub fn disarm(text: String) -> String {
    if is_formula(&text) { format!("'{text}") } else { text }
}

/// Undoes [`disarm`].
pub fn rearm(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// `1 trial`, `2 trials`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A span of time for people.
pub fn roughly(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{:.0} s", seconds.abs()),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ => format!("{:.1} days", seconds / 86400.0),
    }
}

/// One word for a shell, quoted only where it has to be.
pub fn shell_word(text: &str) -> std::borrow::Cow<'_, str> {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=,.:/%+@".contains(letter);
    if !text.is_empty() && text.chars().all(plain) {
        return text.into();
    }
    // The one thing that cannot be quoted is a NUL.
    shlex::try_quote(text).unwrap_or("''".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capital_m_is_minutes_not_months() {
        assert_eq!(duration("5M"), Ok(Duration::from_secs(300)));
        assert_eq!(duration("1.5 h"), Ok(Duration::from_secs(5400)));
        assert!(duration("20").is_err());
    }

    #[test]
    fn a_bare_fraction_is_not_guessed_to_be_a_percentage() {
        assert_eq!(percentage("70"), Ok(70.0));
        assert_eq!(percentage("0.7 %"), Ok(0.7));
        assert!(percentage("0.7").is_err());
    }
}
