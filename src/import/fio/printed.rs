//! A figure as fio prints it: rounded, often to three digits, beside others that may tell more.

use super::sane;

#[derive(Debug, Clone, Copy)]
pub struct Printed {
    pub value: f64,
    /// What its last digit is worth.
    step: f64,
    /// What it may lack: fio 3 used to lose the carry in rounding, and print 11.99 as 11.0.
    carry: f64,
}

impl Printed {
    pub fn new(digits: &str, unit: f64) -> Option<Self> {
        let decimals = digits.split_once('.').map_or("", |(_, decimals)| decimals);
        let is_round = !decimals.is_empty() && decimals.bytes().all(|digit| digit == b'0');
        Some(Self {
            value: digits.parse::<f64>().ok().filter(|value| (0.0..1e18).contains(value))? * unit,
            step: unit / 10_f64.powi(decimals.len() as i32),
            carry: if is_round { unit } else { 0.0 },
        })
    }

    pub fn whole(count: f64, unit: f64) -> Self {
        Self { value: count * unit, step: unit, carry: 0.0 }
    }

    /// Such as `33.6k`, `131MiB` or `6833.2MB`. `base` is what a `k` without an `i` stands for.
    pub fn parse(text: &str, base: f64) -> Option<Self> {
        let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let (unit, each) = unit.strip_suffix("bit").map_or((unit, 1.0), |unit| (unit, 0.125));
        let power = unit.chars().next().and_then(|first| "kmgtp".find(first.to_ascii_lowercase()));
        let base: f64 = if unit.contains('i') { 1024.0 } else { base };
        Self::new(digits.trim(), each * base.powi(power.map_or(0, |power| power as i32 + 1)))
    }

    pub fn over(self, divisor: Self) -> Option<Self> {
        let value = sane(self.value / divisor.value)?;
        Some(Self { value, step: value * (self.doubt() + divisor.doubt()), carry: 0.0 })
    }

    /// A figure known to the last digit, such as a block size.
    pub fn exact(value: f64) -> Self {
        Self { value, step: 0.0, carry: 0.0 }
    }

    fn doubt(self) -> f64 {
        self.step / self.value
    }

    /// The most exact of `others` that this could have been printed for, if it tells more.
    pub fn refined(self, others: impl IntoIterator<Item = Option<Self>>) -> Self {
        let tells_more = |other: &Self| {
            let is_near = |value: f64| (other.value - value).abs() <= self.step + other.step;
            match is_near(self.value) {
                true => 2.0 * other.step < self.step,
                false => self.carry > 0.0 && is_near(self.value + self.carry),
            }
        };
        let others = others.into_iter().flatten().filter(tells_more);
        others.min_by(|one, other| one.step.total_cmp(&other.step)).unwrap_or(self)
    }
}
