//! Why a configuration is ruled out, in words.

use itertools::Itertools;

use super::{
    numbers::{latency, rate},
    page::Page,
    table::{Row, Table},
};
use crate::{
    analysis::{Breach, Entry, Unit, Verdict},
    model::{Requirement, Size, Subject, spelling::counted},
};

fn fact(Breach { rule, workload, figure }: &Breach) -> String {
    let workload = workload.as_deref().unwrap_or_default();
    match (&rule.subject, *figure) {
        (Subject::Survives, Some(count)) => {
            format!("it survives {}", counted(count as usize, "failed disk"))
        }
        (Subject::Survives, None) => "its level is not known".into(),
        (Subject::Usable, Some(bytes)) => format!("{} are usable", Size(bytes as u64).rounded()),
        (Subject::Usable, None) => "its usable size is not known".into(),
        (Subject::BytesPerS(_), Some(bytes)) => {
            format!("{workload} has {}", rate(Unit::BytesPerS, bytes))
        }
        (Subject::OpsPerS(_), Some(count)) => {
            format!("{workload} has {}", rate(Unit::OpsPerS, count))
        }
        (Subject::Latency(_), Some(time)) => format!("{workload} has {}", latency(time)),
        (_, None) => format!("{workload} has no such figure that can be trusted"),
    }
}

fn reason(entry: &Entry) -> String {
    let broken = entry.breaches.iter().map(|one| format!("{}, but {}", one.rule, fact(one)));
    let fragile = entry.fragile.then(|| "it survives no failed disk".to_owned());
    broken.chain(fragile).join("; ")
}

pub fn add(page: &mut Page, verdict: &Verdict) {
    let ruled_out = verdict.ranking.iter().filter(|entry| entry.is_ruled_out()).collect_vec();
    if !ruled_out.is_empty() {
        page.heading("Ruled out");
        let rows =
            ruled_out.into_iter().map(|entry| Row::new([entry.label.clone(), reason(entry)]));
        page.table(Table::new(["configuration", "reason"]), rows);
    }
}

/// Where no configuration meets them all: the nearest to each rule that none meets, or to all.
pub fn nearest(verdict: &Verdict, rules: &[Requirement]) -> Vec<String> {
    let nearest_to = |rules: &[Requirement]| {
        let shortfall = |entry: &Entry| -> f64 {
            entry
                .breaches
                .iter()
                .filter(|one| rules.contains(&one.rule))
                .map(Breach::shortfall)
                .sum()
        };
        let scored = verdict.ranking.iter().filter(|entry| entry.score.is_some());
        scored.min_by(|one, other| shortfall(one).total_cmp(&shortfall(other)))
    };
    let unmet = |rule: &Requirement| {
        let entry = nearest_to(std::slice::from_ref(rule))?;
        let breach = entry.breaches.iter().find(|one| one.rule == *rule)?;
        Some(match breach.figure {
            Some(_) => {
                format!("Nothing meets {rule}. The nearest is {}: {}.", entry.label, fact(breach))
            }
            None => format!(
                "Nothing can be shown to meet {rule}. For {}, {}.",
                entry.label,
                fact(breach)
            ),
        })
    };
    let sentences = rules.iter().filter_map(unmet).collect_vec();
    if !sentences.is_empty() {
        return sentences;
    }
    Vec::from_iter(nearest_to(rules).map(|entry| {
        format!(
            "Each rule is met somewhere, but not all at once. The nearest is {}: {}.",
            entry.label,
            reason(entry)
        )
    }))
}

/// Of a configuration that scored higher than the recommendation.
pub fn passed_over(entry: &Entry) -> String {
    let advice = if entry.breaches.is_empty() {
        " To allow that, add `--require 'survives>=0'`."
    } else {
        ""
    };
    format!("{} scores higher, and is ruled out: {}.{advice}", entry.label, reason(entry))
}
