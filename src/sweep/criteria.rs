//! The keys that say when a sweep has its answer: `tolerance`, `require`, `allow` and the repeats.

use anyhow::Result;

use super::document::{Fields, Node};
use crate::model::{Axis, Criteria, Requirement, Settling, spelling};

const MOST_REPEATS: u64 = 1000;

pub fn parse(top: &Fields, workloads: &[&str], baseline: &[(Axis, String)]) -> Result<Criteria> {
    let rule = |node: &Node| {
        node.parse(|text| {
            let rule: Requirement = text.parse()?;
            rule.terms(workloads).map(|_| rule)
        })
    };
    let rules = top.get("require").map(Node::items).transpose()?.unwrap_or_default();
    let risks = top.get("allow").map(Node::items).transpose()?.unwrap_or_default();
    let tolerance = top.parse("tolerance", Criteria::parse_tolerance)?;
    Ok(Criteria {
        tolerance: tolerance.unwrap_or(Criteria::default().tolerance),
        require: rules.iter().map(rule).collect::<Result<_>>()?,
        allow: risks.iter().map(|node| node.parse(spelling::variant)).collect::<Result<_>>()?,
        baseline: baseline.iter().cloned().collect(),
    })
}

/// The repeats that every configuration gets, and what may follow them.
pub fn repeats(benchmark: &Fields, usual: u32) -> Result<(u32, Settling)> {
    let fixed = benchmark.parse("repeats", |text| match text.eq_ignore_ascii_case("auto") {
        true => Ok(None),
        false => spelling::count(text, 1..=MOST_REPEATS)
            .map(|count| Some(count as u32))
            .map_err(|cause| cause + ", or auto"),
    })?;
    let fixed = fixed.unwrap_or(Some(usual));
    let first = fixed.unwrap_or(Settling::FIRST_REPEATS);
    let most = benchmark
        .parse("max_repeats", |text| spelling::count(text, first.into()..=MOST_REPEATS))?;
    let max_repeats =
        most.map_or(Settling::default().max_repeats.max(2 * first), |most| most as u32);
    Ok((first, Settling { auto: fixed.is_none(), max_repeats }))
}
