//! A rule that a configuration must meet to be recommended: `survives >= 2`, `db.p99 <= 50ms`.

use std::{cmp::Ordering, str::FromStr};

use derive_more::Display;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Assumptions, Available, Goal, Metric, Size, Term, Unit, spelling};

#[derive(Debug, Clone, PartialEq, Display, SerializeDisplay, DeserializeFromStr)]
#[display("{text}")]
pub struct Requirement {
    pub metric: Metric,
    /// What stands before the sign. It names a workload as a goal does, or the metric itself.
    key: String,
    /// In the unit of the metric.
    pub limit: f64,
    /// How a figure may stand to the limit.
    allowed: Vec<Ordering>,
    text: String,
}

const EXAMPLES: &str = "write it like `survives >= 2`, `usable >= 40T`, `db >= 2000/s`, \
                        `backup >= 500M/s`, `db.p99 <= 50ms`, `rebuild_time <= 24h`, `data_loss <= 1%` \
                        or `price <= 3000`";

impl Requirement {
    pub fn admits(&self, figure: f64) -> bool {
        self.allowed.contains(&figure.total_cmp(&self.limit))
    }

    /// Whether it gives a size in decimal units, such as `TB`.
    pub fn is_decimal(&self) -> bool {
        self.binary_limit().is_some_and(|binary| binary != self.limit)
    }

    fn binary_limit(&self) -> Option<f64> {
        let value =
            self.text.splitn(3, ' ').last().filter(|_| self.metric.unit() == Unit::Bytes)?;
        Some(value.parse::<Size>().ok()?.0 as f64)
    }

    /// With `TiB` for `TB`, as it was meant in a folder that was begun before those differed.
    pub fn in_binary_units(&self) -> Self {
        let respelled = format!("{}iB", self.text.trim_end_matches(['B', 'b']));
        respelled.parse().ok().filter(|_| self.is_decimal()).unwrap_or_else(|| self.clone())
    }

    /// Refuses a rule on a figure that rests on an assumption which nobody has made.
    pub fn require_inputs(
        &self,
        assumed: &Assumptions,
        available: &Available,
    ) -> Result<(), String> {
        let lacking = match self.metric {
            Metric::Price | Metric::PricePerTb if assumed.disks.price.is_none() => "disks.price",
            Metric::SsdLife if assumed.daily_writes(available.declared).is_none() => {
                "writes_per_day"
            }
            _ => return Ok(()),
        };
        Err(format!(
            "`{self}` cannot be judged without `{lacking}`; give that under `assume`, or with --assume"
        ))
    }

    /// The workloads that it is about, if any.
    pub fn terms(&self, available: &Available) -> Result<Vec<Term>, String> {
        if self.metric.is_of_configuration() {
            return Ok(Vec::new());
        }
        let mut terms = Goal::terms(&self.key, 1.0, available).map_err(|_| {
            let own = Metric::directed().filter(|metric| metric.is_of_configuration());
            let known: Vec<_> = own.map(|one| one.to_string()).chain(available.names()).collect();
            format!("`{self}` names no workload here; {}", spelling::hint(&self.key, &known))
        })?;
        for term in &mut terms {
            let is_time = self.metric.unit() == Unit::Microseconds;
            if is_time != (term.figure.unit() == Unit::Microseconds) {
                let kind = if is_time {
                    "is no time"
                } else {
                    "is a time, so give its limit a unit such as ms"
                };
                return Err(format!("in `{self}`, `{}` {kind}", self.key));
            }
            if term.figure == Metric::Rate {
                term.figure = self.metric;
            }
        }
        Ok(terms)
    }
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        use Ordering::{Equal, Greater, Less};
        let text = typed.replace('≥', ">=").replace('≤', "<=");
        let is_sign = |letter| matches!(letter, '<' | '>' | '=');
        let malformed = || format!("`{typed}` is no rule; {EXAMPLES}");
        let (name, rest) = text.split_at(text.find(is_sign).ok_or_else(malformed)?);
        let (sign, value) = rest.split_at(rest.find(|one| !is_sign(one)).ok_or_else(malformed)?);
        let (name, value) = (name.trim(), value.trim());
        let own = Metric::named(name).filter(|metric| metric.is_of_configuration());
        let (metric, limit) = match own.unwrap_or(Goal::split(name).1) {
            _ if name.is_empty() => return Err(malformed()),
            // It may be a command's own metric, which only the sweep can tell.
            Metric::Rate
                if name.contains('.')
                    && microseconds(value).is_ok()
                    && rate(name, value).is_err() =>
            {
                (Metric::Max, microseconds(value)?)
            }
            Metric::Rate => rate(name, value)?,
            metric => (metric, limit(metric.unit(), value)?),
        };
        let allowed = match sign {
            ">=" => vec![Greater, Equal],
            ">" => vec![Greater],
            "<=" => vec![Less, Equal],
            "<" => vec![Less],
            "=" | "==" if metric == Metric::Survives => vec![Equal],
            _ => return Err(malformed()),
        };
        let text = spelling::printable(&format!("{name} {sign} {value}"));
        Ok(Self { metric, key: name.into(), limit, allowed, text })
    }
}

fn limit(unit: Unit, text: &str) -> Result<f64, String> {
    match unit {
        Unit::Bytes => Ok(Size::parse_capacity(text)?.0 as f64),
        Unit::Microseconds => microseconds(text),
        Unit::Hours => Ok(spelling::time_span(text)?.as_secs_f64() / 3600.0),
        Unit::Years => Ok(spelling::time_span(text)?.as_secs_f64() / (365.25 * 86400.0)),
        Unit::Chance => spelling::chance(text),
        Unit::Money => spelling::price(text),
        _ => Ok(spelling::count(text, 0..=255)? as f64),
    }
}

/// A size counts bytes, and a bare number operations.
fn rate(name: &str, text: &str) -> Result<(Metric, f64), String> {
    let lower = text.to_lowercase();
    let amount = lower.trim_end_matches("/s");
    let count = amount.trim_end_matches("iops").trim_end_matches("ops").trim();
    match (count.parse::<f64>(), amount.trim().parse::<Size>()) {
        (Ok(count), _) if (0.0..1e15).contains(&count) => Ok((Metric::OpsPerS, count)),
        (_, Ok(size)) => Ok((Metric::BytesPerS, size.0 as f64)),
        _ => Err(format!("`{text}` is no rate for `{name}`; {EXAMPLES}")),
    }
}

fn microseconds(text: &str) -> Result<f64, String> {
    let span = humantime::parse_duration(&text.to_lowercase().replace(['µ', 'μ'], "u"));
    span.map(|span| span.as_nanos() as f64 / 1e3)
        .map_err(|_| format!("`{text}` is no latency with a unit; write it like 500us or 50ms"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_read_as_people_type_them() {
        for (text, metric, limit) in [
            ("Survives>=2", Metric::Survives, 2.0),
            ("usable ≥ 1.5 KiB", Metric::Usable, 1536.0),
            ("db > 200/s", Metric::OpsPerS, 200.0),
            ("db.rate >= 200 IOPS", Metric::OpsPerS, 200.0),
            ("backup >= 2K/s", Metric::BytesPerS, 2048.0),
            ("db.p99 <= 0.5ms", Metric::P99, 500.0),
            ("db.max<70µs", Metric::Max, 70.0),
        ] {
            let rule: Requirement = text.parse().unwrap();
            assert_eq!((rule.metric, rule.limit), (metric, limit));
            assert_eq!(rule.admits(limit), rule.to_string().contains('='), "{text}");
            assert_eq!(rule.to_string().parse(), Ok(rule));
        }
        for text in
            ["", "survives", "survives >=", ">= 2", "usable >= 40", "db.p99 <= 50", "db => 5"]
        {
            assert!(text.parse::<Requirement>().is_err(), "{text}");
        }
    }
}
