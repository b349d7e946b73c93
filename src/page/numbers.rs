//! Numbers as people read them.

use itertools::Itertools;

use crate::{
    analysis::Estimate,
    model::{Metric, Unit, roughly},
};

fn with_digits(digits: i32, value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    // 9.996 has the digits of 10.0.
    let rounded_up = value.abs() * (1.0 + 0.5 * 10_f64.powi(-digits));
    let decimals = (digits - 1 - rounded_up.log10().floor() as i32).clamp(0, 9) as usize;
    format!("{value:.decimals$}")
}

/// Three digits are more than any disk repeats.
pub fn figure(value: f64) -> String {
    with_digits(3, value)
}

/// For whoever asks for one value.
pub fn exact(value: f64) -> String {
    with_digits(5, value)
}

pub fn percent(share: f64) -> String {
    let percent = 100.0 * share;
    if percent.abs() < 9.95 { format!("{percent:.1}%") } else { format!("{percent:.0}%") }
}

/// A ratio as a signed percentage.
pub fn change(ratio: f64) -> String {
    match ratio - 1.0 {
        ..-0.0005 => percent(ratio - 1.0),
        ..0.0005 => "0.0%".into(),
        gain => format!("+{}", percent(gain)),
    }
}

pub fn interval(estimate: Estimate, show: impl Fn(f64) -> String) -> Option<String> {
    Some(format!("{} to {}", show(estimate.low?), show(estimate.high?)))
}

/// The interval in brackets, to follow its value. It is empty without one.
pub fn bracketed(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    interval(estimate, show).map(|range| format!(" (95% interval {range})")).unwrap_or_default()
}

/// A value in full, with its interval or the reason for having none.
pub fn reading(value: Estimate, unit: &str) -> String {
    let space = if unit.starts_with('%') { "" } else { " " };
    let range = interval(value, exact).map(|range| format!("95% interval {range}"));
    let range = range.as_deref().unwrap_or("no interval without repeats");
    format!("{}{space}{unit} ({range})", exact(value.estimate))
}

/// A workload's figure by name: `db`, or `db p99 latency`.
pub fn measure(workload: &str, figure: Metric) -> String {
    match figure {
        Metric::Rate => workload.into(),
        _ => format!("{workload} {}", figure.declaration().title),
    }
}

/// The unit in which a column or an axis shows its values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    pub name: &'static str,
    pub factor: f64,
}

impl Scale {
    pub const IOPS: Self = Self { name: "IOPS", factor: 1.0 };
    pub const PERCENT: Self = Self { name: "%", factor: 100.0 };

    pub fn of(unit: Unit, typical: f64) -> Self {
        let (name, size) = match (unit, typical) {
            (Unit::Microseconds, ..999.5) => ("µs", 1.0),
            (Unit::Microseconds, ..999_500.0) => ("ms", 1e3),
            (Unit::Microseconds, _) => ("s", 1e6),
            (Unit::OpsPerS, _) => ("ops/s", 1.0),
            (Unit::BytesPerS, ..1048576.0) => ("KiB/s", 1024.0),
            (Unit::BytesPerS, _) => ("MiB/s", 1048576.0),
            (Unit::Seconds, _) => ("s", 1.0),
            (Unit::Bytes, _) => return Self::of_sizes([typical]),
            (Unit::Percent, _) => ("%", 1.0),
            (Unit::Hours, _) => ("h", 1.0),
            (Unit::Years, _) => ("years", 1.0),
            (Unit::Chance, _) => return Self::PERCENT,
            (Unit::Number | Unit::Money, _) => ("", 1.0),
        };
        Self { name, factor: 1.0 / size }
    }

    /// One unit for all of these microseconds.
    pub fn of_times(times: impl IntoIterator<Item = f64>) -> Self {
        let (least, most) = times.into_iter().minmax().into_option().unwrap_or_default();
        Self::of(Unit::Microseconds, (least * most).sqrt())
    }

    /// One unit for all of these bytes.
    pub fn of_sizes(sizes: impl IntoIterator<Item = f64>) -> Self {
        let least = sizes.into_iter().reduce(f64::min).unwrap_or(1.0);
        let power = (least.log(1024.0) + 1e-9).clamp(0.0, 5.0) as usize;
        let name = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"][power];
        Self { name, factor: 1024_f64.powi(-(power as i32)) }
    }

    /// The same in the decimal units in which disks are sold.
    pub fn of_capacities(sizes: impl IntoIterator<Item = f64>) -> Self {
        let least = sizes.into_iter().reduce(f64::min).unwrap_or(1.0);
        let power = (least.log(1000.0) + 1e-9).clamp(2.0, 5.0) as usize;
        Self { name: ["MB", "GB", "TB", "PB"][power - 2], factor: 1000_f64.powi(-(power as i32)) }
    }

    pub fn show(self, value: f64) -> String {
        figure(value * self.factor)
    }

    pub fn read(self, value: Estimate) -> String {
        reading(value.scaled(self.factor), self.name)
    }
}

/// A value with its unit.
pub fn amount(unit: Unit, value: f64) -> String {
    let scale = Scale::of(unit, value);
    match unit {
        Unit::Hours => hours(value),
        Unit::Years if value >= 100.0 => "over 100 years".into(),
        Unit::Years => format!("{} years", with_digits(2, value)),
        Unit::Chance => format!("{} a year", odds(value)),
        Unit::Money => format!("{value:.0}"),
        _ => format!("{} {}", scale.show(value), scale.name).trim_end().into(),
    }
}

/// With two digits, since such a time is scaled up from a slice.
fn hours(hours: f64) -> String {
    match hours {
        ..1.0 => roughly(3600.0 * hours),
        ..100.0 => format!("{} h", with_digits(2, hours)),
        _ => format!("{} days", with_digits(2, hours / 24.0)),
    }
}

/// A chance as `1 in 9,000`, with two digits.
pub fn odds(chance: f64) -> String {
    let odds = chance.recip();
    let step = 10_f64.powi((odds.log10().floor() as i32 - 1).max(0));
    let rounded = (odds / step).round() * step;
    let count = match rounded {
        ..1e3 => format!("{rounded:.0}"),
        ..1e6 => format!("{:.0},{:03.0}", (rounded / 1e3).floor(), rounded % 1e3),
        ..1e9 => format!("{} million", rounded / 1e6),
        ..1e12 => format!("{} billion", rounded / 1e9),
        _ => return "under 1 in a trillion".into(),
    };
    format!("1 in {count}")
}

/// The first few, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item: ToString>, most: usize) -> String {
    let names = names.into_iter().map(|name| name.to_string()).collect_vec();
    let are_long = names.iter().any(|name| name.split(' ').count() > 2);
    let shown = names.iter().take(most).join(if are_long { "; " } else { ", " });
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chance_is_one_in_a_round_number() {
        let shown = [0.1131, 0.0143, 1.117e-4, 4.453e-8, 1.0 / 999_600.0, 0.0].map(odds);
        let counts = ["1 in 9", "1 in 70", "1 in 9,000", "1 in 22 million", "1 in 1 million"];
        assert_eq!(shown[..5], counts);
        assert_eq!(shown[5], "under 1 in a trillion");
    }

    #[test]
    fn a_figure_has_three_digits_and_no_exponent() {
        let shown = [0.0, 0.001234, 0.9996, 9.994, 9.996, 99.96, 123456.7].map(figure);
        assert_eq!(shown, ["0", "0.00123", "1.00", "9.99", "10.0", "100", "123457"]);
    }
}
