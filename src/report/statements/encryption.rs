//! What encryption costs, by the configurations that were measured both with it and without.

use std::collections::HashMap;

use itertools::Itertools;

use crate::{
    analysis::{Entry, Estimate, Verdict},
    model::Axis,
    page::{bracketed, change, percent},
};

pub fn cost(verdict: &Verdict) -> Option<String> {
    verdict.axes.iter().find(|axis| **axis == Axis::Encryption)?;
    let rest = |entry: &Entry| entry.configuration.only(|axis| *axis != Axis::Encryption);
    let (plain, encrypted): (Vec<_>, Vec<_>) = verdict
        .ranking
        .iter()
        .partition(|entry| entry.configuration.get(&Axis::Encryption) == "none");
    let plain: HashMap<_, _> = plain.into_iter().map(|entry| (rest(entry), entry)).collect();
    let pairs = encrypted
        .iter()
        .filter_map(|entry| Some((*entry, *plain.get(&rest(entry))?)))
        .collect_vec();
    let ratio = |figure: &dyn Fn(&Entry) -> Option<Estimate>| {
        let ratios =
            pairs.iter().filter_map(|(with, without)| Some(figure(with)?.over(figure(without)?)));
        Some(ratios.collect_vec())
            .filter(|ratios| !ratios.is_empty())
            .map(|ratios| Estimate::mean(&ratios))
    };
    let overall = ratio(&|entry| entry.score)?;
    let workloads = pairs.first()?.0.workloads.keys();
    let each = workloads
        .filter_map(|name| Some((name, ratio(&|entry| Some(entry.sound(name)?.rate))?)))
        .collect_vec();
    let worst = each.iter().filter(|(_, ratio)| {
        each.len() > 1 && ratio.estimate < 1.0 && ratio.is_clear() != Some(false)
    });
    let worst = worst.min_by(|one, other| one.1.estimate.total_cmp(&other.1.estimate));
    let worst = worst.map(|(name, ratio)| {
        format!(" It slows {name} most, by {}.", percent(1.0 - ratio.estimate))
    });
    let range = bracketed(overall, change);
    let cost = match overall.is_clear() {
        Some(false) => format!("Encryption makes no clear difference to the score{range}."),
        _ => format!("Encryption changes the score by {}{range}.", change(overall.estimate)),
    };
    Some(cost + &worst.unwrap_or_default())
}
