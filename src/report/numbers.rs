//! Numbers as people read them.

use itertools::Itertools;

use crate::analysis::{Estimate, Unit};

/// Three digits are more than any disk repeats.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..0.01 => format!("{value:.1e}"),
        ..0.9995 => format!("{value:.3}"),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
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

pub fn latency(microseconds: f64) -> String {
    let (size, unit) = match microseconds {
        ..999.5 => (1.0, "µs"),
        ..999_500.0 => (1e3, "ms"),
        _ => (1e6, "s"),
    };
    format!("{} {unit}", figure(microseconds / size))
}

/// The unit in which a column or an axis shows its rates.
#[derive(Clone, Copy)]
pub struct Scale {
    pub name: &'static str,
    pub factor: f64,
}

impl Scale {
    pub fn of(unit: Unit, largest: f64) -> Self {
        let (name, size) = match unit {
            Unit::Microseconds => ("µs", 1.0),
            Unit::OpsPerS => ("ops/s", 1.0),
            Unit::BytesPerS if largest < 1048576.0 => ("KiB/s", 1024.0),
            Unit::BytesPerS => ("MiB/s", 1048576.0),
        };
        Self { name, factor: 1.0 / size }
    }

    pub fn show(self, rate: f64) -> String {
        figure(rate * self.factor)
    }
}

pub fn rate(unit: Unit, rate: f64) -> String {
    let scale = Scale::of(unit, rate);
    format!("{} {}", scale.show(rate), scale.name)
}

/// The first few, and how many more there are.
pub fn some_of<'a>(names: impl IntoIterator<Item = &'a str>, most: usize) -> String {
    let names = names.into_iter().collect_vec();
    let shown = names.iter().take(most).join(", ");
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}
