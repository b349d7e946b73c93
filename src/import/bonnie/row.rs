//! The cells of bonnie's tables and CSV lines.

use super::Phase;
use crate::model::Size;

/// A process may use many cores, but no share has more digits than this.
const MOST_CPU: f64 = 9999.0;

/// Digits with at most a decimal point, which is narrower than what `parse` takes.
pub fn number(text: &str) -> Option<f64> {
    let plain = text.len() < 20
        && text.bytes().all(|letter| letter.is_ascii_digit() || letter == b'.')
        && !text.ends_with('.');
    text.parse().ok().filter(|_| plain)
}

pub fn is_pluses(text: &str) -> bool {
    text.len() >= 3 && text.bytes().all(|letter| letter == b'+')
}

pub fn has_suffix(text: &str) -> bool {
    text.ends_with(['k', 'm', 'g'])
}

/// A rate, and how far rounding may have moved it.
fn rate(text: &str) -> Option<(f64, f64)> {
    let (digits, unit) = match text.as_bytes().last()? {
        b'k' => (&text[..text.len() - 1], 1.0),
        b'm' => (&text[..text.len() - 1], 1024.0),
        b'g' => (&text[..text.len() - 1], 1024.0 * 1024.0),
        _ => (text, 1.0),
    };
    Some((number(digits)? * unit, unit * if digits.contains('.') { 0.051 } else { 0.51 }))
}

/// What a coarse clock makes of a small CPU share: nothing with a sign, or no number at all.
fn odd_share(text: &str) -> Option<Option<f64>> {
    match text {
        "-0" | "-0.0" => Some(Some(0.0)),
        "nan" | "-nan" | "NaN" | "inf" | "Inf" => Some(None),
        _ => None,
    }
}

pub fn is_figure(text: &str) -> bool {
    is_pluses(text) || rate(text).is_some() || odd_share(text).is_some()
}

/// Empty cells stand for what was not measured.
pub fn phase(rate_cell: &str, cpu_cell: &str) -> Option<Phase> {
    let cpu = match cpu_cell {
        "" => None,
        pluses if is_pluses(pluses) => None,
        share => odd_share(share)
            .or_else(|| number(share).filter(|share| *share <= MOST_CPU).map(Some))?,
    };
    if rate_cell.is_empty() || is_pluses(rate_cell) {
        return Some(Phase { too_fast: !rate_cell.is_empty(), ..Phase::default() });
    }
    let (rate, rounding) = rate(rate_cell).filter(|_| !is_pluses(cpu_cell))?;
    Some(Phase { rate: Some(rate), rounding, cpu, ..Phase::default() })
}

pub fn latency_us(text: &str) -> Option<f64> {
    let units = [("us", 1.0), ("µs", 1.0), ("ms", 1e3), ("s", 1e6)];
    units.iter().find_map(|(unit, factor)| Some(number(text.strip_suffix(unit)?)? * factor))
}

/// `16G` or `2G:32k`, with any letters of the name that run into it.
pub fn size(text: &str) -> Option<(&str, Size)> {
    let first = text.split(':').next()?;
    let digits = first.strip_suffix(['M', 'G', 'T'])?;
    let name = digits.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    Some((name, first[name.len()..].parse().ok()?))
}

/// `16` or `16:100000:16/64`, which count in units of 1024.
pub fn files(text: &str) -> Option<u64> {
    let count = number(text.split([':', '/']).next()?)?;
    Some((count * 1024.0) as u64)
}
