//! A rule that a configuration must meet to be recommended: `survives >= 2`, `db.p99 <= 50ms`.

use std::{cmp::Ordering, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Figure, Goal, Size, Term, spelling};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Requirement {
    pub subject: Subject,
    pub limit: f64,
    /// How a figure may stand to the limit.
    allowed: Vec<Ordering>,
    text: String,
}

/// What is limited. A workload is named as in a goal.
#[derive(Debug, Clone, PartialEq)]
pub enum Subject {
    Survives,
    /// In bytes.
    Usable,
    BytesPerS(String),
    OpsPerS(String),
    /// In microseconds.
    Latency(String),
}

const EXAMPLES: &str = "write it like `survives >= 2`, `usable >= 40T`, `db >= 2000/s`, \
                        `backup >= 500M/s` or `db.p99 <= 50ms`";

impl Requirement {
    pub fn admits(&self, figure: f64) -> bool {
        self.allowed.contains(&figure.total_cmp(&self.limit))
    }

    /// Whether it gives a size in decimal units, such as `TB`.
    pub fn is_decimal(&self) -> bool {
        self.binary_limit().is_some_and(|binary| binary != self.limit)
    }

    fn binary_limit(&self) -> Option<f64> {
        let value = self.text.splitn(3, ' ').last().filter(|_| self.subject == Subject::Usable)?;
        Some(value.parse::<Size>().ok()?.0 as f64)
    }

    /// With `TiB` for `TB`, as it was meant in a folder that was begun before those differed.
    pub fn in_binary_units(&self) -> Self {
        let respelled = format!("{}iB", self.text.trim_end_matches(['B', 'b']));
        respelled.parse().ok().filter(|_| self.is_decimal()).unwrap_or_else(|| self.clone())
    }

    /// The workloads that it is about, if any.
    pub fn terms(&self, workloads: &[&str]) -> Result<Vec<Term>, String> {
        match &self.subject {
            Subject::Survives | Subject::Usable => Ok(Vec::new()),
            Subject::BytesPerS(key) | Subject::OpsPerS(key) | Subject::Latency(key) => {
                Goal::terms(key, 1.0, workloads).map_err(|_| {
                    let known = [&["survives", "usable"], workloads].concat();
                    format!("`{self}` names no workload here; {}", spelling::hint(key, &known))
                })
            }
        }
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
        let figure = name.rsplit_once('.').and_then(|(_, figure)| figure.parse().ok());
        let (subject, limit) = match name.to_lowercase().as_str() {
            "" => return Err(malformed()),
            "survives" => (Subject::Survives, spelling::count(value, 0..=255)? as f64),
            "usable" => (Subject::Usable, Size::parse_capacity(value)?.0 as f64),
            _ if figure.unwrap_or(Figure::Rate) == Figure::Rate => rate(name, value)?,
            _ => (Subject::Latency(name.into()), microseconds(value)?),
        };
        let allowed = match sign {
            ">=" => vec![Greater, Equal],
            ">" => vec![Greater],
            "<=" => vec![Less, Equal],
            "<" => vec![Less],
            "=" | "==" if subject == Subject::Survives => vec![Equal],
            _ => return Err(malformed()),
        };
        let text = spelling::printable(&format!("{name} {sign} {value}"));
        Ok(Self { subject, limit, allowed, text })
    }
}

/// A size counts bytes, and a bare number operations.
fn rate(name: &str, text: &str) -> Result<(Subject, f64), String> {
    let lower = text.to_lowercase();
    let amount = lower.trim_end_matches("/s");
    let count = amount.trim_end_matches("iops").trim_end_matches("ops").trim();
    match (count.parse::<f64>(), amount.trim().parse::<Size>()) {
        (Ok(count), _) if (0.0..1e15).contains(&count) => {
            Ok((Subject::OpsPerS(name.into()), count))
        }
        (_, Ok(size)) => Ok((Subject::BytesPerS(name.into()), size.0 as f64)),
        _ => Err(format!("`{text}` is no rate for `{name}`; {EXAMPLES}")),
    }
}

fn microseconds(text: &str) -> Result<f64, String> {
    let span = humantime::parse_duration(&text.to_lowercase().replace(['µ', 'μ'], "u"));
    span.map(|span| span.as_nanos() as f64 / 1e3)
        .map_err(|_| format!("`{text}` is no latency with a unit; write it like 500us or 50ms"))
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_read_as_people_type_them() {
        for (text, subject, limit) in [
            ("Survives>=2", Subject::Survives, 2.0),
            ("usable ≥ 1.5 KiB", Subject::Usable, 1536.0),
            ("db > 200/s", Subject::OpsPerS("db".into()), 200.0),
            ("db.rate >= 200 IOPS", Subject::OpsPerS("db.rate".into()), 200.0),
            ("backup >= 2K/s", Subject::BytesPerS("backup".into()), 2048.0),
            ("db.p99 <= 0.5ms", Subject::Latency("db.p99".into()), 500.0),
            ("db.max<70µs", Subject::Latency("db.max".into()), 70.0),
        ] {
            let rule: Requirement = text.parse().unwrap();
            assert_eq!((&rule.subject, rule.limit), (&subject, limit));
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
