//! The table of every configuration under every condition, and the choice that follows from it.

use itertools::{Itertools, izip};
use serde::Serialize;

use super::{CloseCall, Merit, Minimax, Names, number_namesakes};
use crate::model::{Configuration, varying_axes};

#[derive(Serialize)]
pub struct Across {
    pub conditions: Vec<Configuration>,
    /// `None` if no configuration has a score, and meets the rules, under all conditions.
    pub recommended: Option<Configuration>,
    /// Its worst loss is within the tolerance of the least, with 95% confidence.
    pub settled: bool,
    /// Another loses a little less, and is less safe.
    pub for_safety: bool,
    /// The share by which its worst loss exceeds the least at most, with the same confidence.
    pub could_lose: Option<f64>,
    /// Set where settling would take more than a night, so that speed does not decide.
    pub too_close: Option<CloseCall>,
    /// The recommended one first, and the others by their worst loss.
    pub contenders: Vec<Contender>,
}

#[derive(Serialize)]
pub struct Contender {
    pub label: String,
    #[serde(rename = "stack")]
    pub name: String,
    pub configuration: Configuration,
    /// Under each condition, its expected score over the highest under any.
    pub scores: Vec<Option<f64>>,
    /// The largest share by which it trails the best under the same conditions.
    pub worst_loss: Option<f64>,
    /// The place of the conditions under which it does.
    pub worst_under: Option<usize>,
    pub ruled_out: bool,
}

impl Across {
    pub(super) fn of(minimax: &Minimax, names: &Names) -> Self {
        let selections = &minimax.selections;
        let highest = selections
            .iter()
            .flat_map(|selection| &selection.expected)
            .flatten()
            .fold(f64::MIN, |most, log| most.max(*log));
        let mut contenders = Vec::new();
        for (row, loss) in izip!(&minimax.rows, minimax.expected_losses()) {
            let cells = row
                .places
                .iter()
                .enumerate()
                .filter_map(|(selection, place)| Some((selection, (*place)?)));
            let candidates = cells.map(|cell| minimax.candidate(cell)).collect_vec();
            if candidates.iter().all(|one| one.finished().is_empty()) {
                continue;
            }
            let logs = izip!(selections, &row.places)
                .map(|(selection, place)| selection.expected[(*place)?]);
            contenders.push(Contender {
                label: String::new(),
                name: names.stack(&row.choices),
                configuration: row.choices.clone(),
                scores: logs.map(|log| log.map(|log| (log - highest).exp())).collect(),
                worst_loss: loss.as_ref().map(|loss| 1.0 - (-loss.size).exp()),
                worst_under: loss.map(|loss| loss.own.0),
                ruled_out: candidates.iter().any(|one| one.objections.any() && !one.is_eligible),
            });
        }
        let axes = varying_axes(contenders.iter().map(|one| &one.configuration));
        contenders.iter_mut().for_each(|one| one.label = one.configuration.label(&axes));
        number_namesakes(contenders.iter_mut().map(|one| &mut one.label));
        let loss = |one: &Contender| one.worst_loss.unwrap_or(f64::MAX);
        contenders.sort_by(|one, other| loss(one).total_cmp(&loss(other)));
        let recommended = minimax.choice.map(|row| minimax.rows[row].choices.clone());
        contenders.sort_by_key(|one| Some(&one.configuration) != recommended.as_ref());
        let confidence = minimax.confidence();
        Self {
            conditions: selections
                .iter()
                .map(|selection| selection.set.conditions.clone())
                .collect(),
            recommended,
            for_safety: match minimax.close_call {
                Some(call) => call.decided_by == Some(Merit::Safety),
                None => minimax.is_for_safety,
            },
            too_close: minimax.close_call,
            settled: confidence.is_settled && minimax.close_call.is_none(),
            could_lose: confidence.could_lose,
            contenders,
        }
    }
}
