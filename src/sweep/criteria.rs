//! The keys that say when a sweep has its answer: `tolerance`, `require`, `allow`, `assume` and the repeats.

use anyhow::Result;

use super::{Fields, Node};
use crate::model::{
    Assume, Assumptions, Available, Axis, Criteria, Requirement, Settling, spelling,
};

const MOST_REPEATS: u64 = 1000;

fn assume(node: &Node) -> Result<Assume> {
    let (mut typed, mut checked) = (Assume::new(), Assumptions::default());
    let mut take = |key: String, node: &Node| {
        node.parse(|text| Ok(typed.insert(checked.set(&key, text)?, text.into())))
    };
    let fields = node.fields(&[&Assumptions::DRIVES[..], &Assumptions::OTHERS].concat())?;
    for role in Assumptions::DRIVES {
        let Some(drive) = fields.get(role) else { continue };
        let drive = drive.fields(&Assumptions::OF_A_DRIVE)?;
        for name in Assumptions::OF_A_DRIVE {
            drive.read(name, |node| take(format!("{role}.{name}"), node))?;
        }
    }
    for name in Assumptions::OTHERS {
        fields.read(name, |node| take(name.into(), node))?;
    }
    Ok(typed)
}

pub fn parse(top: &Fields, available: &Available, baseline: &[(Axis, String)]) -> Result<Criteria> {
    let assume = top.read("assume", assume)?.unwrap_or_default();
    let assumptions = Assumptions::of(&assume).map_err(anyhow::Error::msg)?;
    let rule = |node: &Node| {
        node.parse(|text| {
            let rule: Requirement = text.parse()?;
            rule.require_inputs(&assumptions, available).and(rule.terms(available)).map(|_| rule)
        })
    };
    let rules = top.items("require")?;
    let risks = top.items("allow")?;
    let tolerance = top.parse("tolerance", Criteria::parse_tolerance)?;
    Ok(Criteria {
        tolerance: tolerance.unwrap_or(Criteria::default().tolerance),
        require: rules.iter().map(rule).collect::<Result<_>>()?,
        allow: risks.iter().map(|node| node.parse(spelling::variant)).collect::<Result<_>>()?,
        assume,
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
