//! What the SSDs buy and what they cost, by each tier against the same stack without them.

use itertools::Itertools;
use serde::Serialize;

use super::{answer::Answer, outlook};
use crate::{
    analysis::{Entry, Estimate, Verdict},
    model::{Axis, Metric, Tier, Workload},
    page::{Cell, Page, Row, Scale, Table, bracketed, change, figure, interval, odds},
};

/// What a stack without fast devices cannot share with one that has them.
const OF_A_TIER: [Axis; 4] =
    [Axis::Tier, Axis::TierMode, Axis::FastMembers, Axis::SpecialSmallBlocks];
/// md's journal takes the place of its bitmap.
const OF_A_BITMAP: [Axis; 2] = [Axis::Bitmap, Axis::BitmapChunk];

/// The best stack with one tier, and the same stack without it.
#[derive(Serialize)]
pub struct TierGain<'a> {
    stack: &'a str,
    against: &'a str,
    /// As ratios, where both have a figure that can be trusted.
    score: Estimate,
    workloads: indexmap::IndexMap<&'a str, Estimate>,
    #[serde(skip)]
    with: &'a Entry<'a>,
    #[serde(skip)]
    without: &'a Entry<'a>,
}

fn has_tier(entry: &Entry) -> bool {
    entry.configuration.typed(&Axis::Tier).is_some_and(|tier: Tier| !tier.is_none())
}

fn are_twins(with: &Entry, without: &Entry) -> bool {
    let has_journal = with.configuration.get(&Axis::Tier) == "md_journal";
    let differs = |it: &Axis| OF_A_TIER.contains(it) || has_journal && OF_A_BITMAP.contains(it);
    let rest = |entry: &Entry| entry.configuration.only(|axis| !differs(axis));
    !has_tier(without) && rest(with) == rest(without)
}

impl<'a> TierGain<'a> {
    /// One for each tier under each filesystem: the recommended first, then by rank.
    pub fn all(verdict: &'a Verdict) -> Vec<Self> {
        let tiered = verdict.recommendation().into_iter().chain(&verdict.ranking);
        let gains = tiered.filter(|entry| has_tier(entry)).filter_map(|with| {
            Self::between(with, verdict.ranking.iter().find(|other| are_twins(with, other))?)
        });
        let kind = |gain: &Self| {
            gain.with.configuration.only(|it| OF_A_TIER.contains(it) || *it == Axis::Filesystem)
        };
        gains.unique_by(kind).collect()
    }

    fn between(with: &'a Entry, without: &'a Entry) -> Option<Self> {
        let ratio =
            |name: &&'a str| Some((*name, with.sound(name)?.rate.over(without.sound(name)?.rate)));
        Some(Self {
            stack: &with.name,
            against: &without.name,
            score: with.score?.over(without.score?),
            workloads: with.workloads.keys().filter_map(ratio).collect(),
            with,
            without,
        })
    }

    /// Such as `the score by +40% (+31% to +50%), and db by +95%`.
    fn in_words(&self) -> String {
        let most = self.workloads.iter().max_by(|a, b| a.1.estimate.total_cmp(&b.1.estimate));
        let most = most.filter(|_| self.workloads.len() > 1);
        let most = most.map(|(name, ratio)| format!(", and {name} by {}", change(ratio.estimate)));
        let (score, range) = (change(self.score.estimate), bracketed(self.score, change));
        format!("the score by {score}{range}{}", most.unwrap_or_default())
    }

    fn added_price(&self) -> Option<f64> {
        Some(self.with.outlook.price? - self.without.outlook.price?)
    }

    /// Empty where the SSDs add nothing that is known.
    fn cost_in_words(&self) -> String {
        let chances = [self.without, self.with].map(|entry| entry.outlook.data_loss.map(odds));
        let risk = match chances {
            [Some(before), Some(after)] if before != after => {
                Some(format!("take the yearly chance of losing data from {before} to {after}"))
            }
            _ => None,
        };
        let price = self.added_price().map(|price| format!("add {price:.0} to the price"));
        let costs = risk.into_iter().chain(price).join(" and ");
        if costs.is_empty() { costs } else { format!(" They {costs}.") }
    }
}

/// Says what the recommended stack's SSDs buy, or that they are best left out.
pub fn tell(gains: &[TierGain], chosen: &Entry, answer: &mut Answer) {
    let by_gain =
        |one: &&TierGain, other: &&TierGain| one.score.estimate.total_cmp(&other.score.estimate);
    let own = gains.iter().find(|gain| gain.stack == chosen.name);
    let on_it = gains.iter().filter(|gain| gain.against == chosen.name).max_by(by_gain);
    answer.details.extend(match (own, on_it.or(gains.first())) {
        (Some(own), _) => {
            Some(format!("Its SSDs change {}.{}", own.in_words(), own.cost_in_words()))
        }
        (None, Some(best)) if !has_tier(chosen) => Some(format!(
            "Leave the SSDs out. In {} they change {}.{}",
            best.stack,
            best.in_words(),
            best.cost_in_words()
        )),
        _ => None,
    });
}

pub fn add(page: &mut Page, gains: &[TierGain]) {
    let mut costs = Table::new(["configuration", ">score", ">95% interval"]);
    costs.add_measure("any data lost", "without SSDs");
    costs.add_measure("any data lost", "with them");
    costs.add_columns([">survives", ">added price", ">SSD life"]);
    costs
        .note("Each is set against the same stack without its SSDs. The chances are for one year.");
    let cost = |gain: &TierGain| {
        let ([_, survives, _, _, with, _, _, life], [_, _, _, _, without, ..]) =
            (outlook::cells(&gain.with.outlook), outlook::cells(&gain.without.outlook));
        let price = Cell::number(gain.added_price(), |price| format!("{price:.0}"));
        let [score, range] = ratio_cells(gain.score);
        let cells = [gain.stack.into(), score, range, without, with, survives, price, life];
        Row { chosen: gain.with.is_decided, ..Row::new(cells) }
    };
    page.section("What the SSDs buy", costs, gains.iter().map(cost));
    if gains.is_empty() {
        return;
    }

    let mut each = Table::new(["configuration", "workload", ">rate", ">95% interval"]);
    each.add_measure("SSD served", "% of reads");
    each.add_measure("burst", "times the rate");
    each.note(
        "The rate is what the tier sustains. A burst lasts for as long as the tier has room.",
    );
    let rows = gains.iter().flat_map(|gain| {
        gain.workloads.iter().map(|(name, ratio)| {
            let average = |metric| gain.with.sound(name)?.average(metric);
            let served = Cell::scaled(average(Metric::TierHits), Scale { name: "%", factor: 1.0 });
            let ([rate, range], burst) = (ratio_cells(*ratio), average(Metric::Burst));
            let cells = [
                gain.stack.into(),
                (*name).into(),
                rate,
                range,
                served,
                Cell::number(burst, figure),
            ];
            Row { chosen: gain.with.is_decided, ..Row::new(cells) }
        })
    });
    page.table(each, rows.collect_vec().into_iter());
}

fn ratio_cells(ratio: Estimate) -> [Cell; 2] {
    [Cell::number(Some(ratio.estimate), change), interval(ratio, change).unwrap_or_default().into()]
}

/// Tells how large an SSD to buy, also where none was measured.
pub fn add_cache_sizes(page: &mut Page, workloads: &[Workload]) {
    for workload in workloads {
        if let Some(rates) = workload.recording().and_then(|one| one.hit_rates_in_words()) {
            page.heading(format!("How large a cache {} needs", workload.name));
            page.text(rates);
        }
    }
}
