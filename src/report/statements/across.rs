//! The table across the conditions, and the choice that follows from it.

use itertools::{Itertools, izip};

use super::{answer::Answer, outlook, settling};
use crate::{
    analysis::{Across, Analysis, Contender},
    model::{Axis, counted},
    page::{Cell, Page, Row, Scale, Table, change, percent},
};

const MOST_CONTENDERS: usize = 12;

pub fn answer(across: &Across, analysis: &Analysis) -> Answer {
    let names = names(across, &analysis.axes);
    let first = across.contenders.first();
    let Some((chosen, loss)) = first.and_then(|one| Some((one, one.worst_loss?))) else {
        return Answer {
            headline: "No configuration has a score, and meets the rules, under all conditions"
                .into(),
            ..Answer::default()
        };
    };
    let is_sure = analysis.decision.as_ref().is_some_and(|decision| decision.settled);
    let all = match names.len() {
        2 => "both conditions".into(),
        count => format!("all {}", counted(count, "condition")),
    };
    let label = &chosen.label;
    let headline = match across.contenders.len() {
        1 => format!("Only {label} was measured, under {all}"),
        _ if analysis.choice.pick.is_some() => format!("For {all}, build {label}, as picked"),
        _ if is_sure => format!("For {all}, build {label}"),
        _ => format!("For {all}, the best bet so far is {label}"),
    };
    let mut answer = Answer { headline, ..Answer::default() };
    answer.details.extend(analysis.decision.iter().flat_map(|one| outlook::in_words(&one.outlook)));
    answer.details.extend(match chosen.worst_under.filter(|_| loss > 0.0005) {
        _ if across.contenders.len() == 1 => None,
        None => Some("It leads under each of them.".into()),
        Some(place) if across.for_safety => Some(format!(
            "Its worst case is {}: {} behind the best there. Another loses a little less, which is \
             too little to give up safety for.",
            names[place],
            percent(loss)
        )),
        Some(place) => Some(format!(
            "It loses least in its worst case, which is {}: {} behind the best there.",
            names[place],
            percent(loss)
        )),
    });
    if across.contenders.len() > 1 {
        answer.details.extend(settling::across(across, is_sure, analysis));
    }
    let mut scores = izip!(&names, chosen.scores.iter().flatten());
    answer.details.extend(scores.next().map(|(name, first)| {
        let others = scores.map(|(name, score)| format!("{} under {name}", change(score / first)));
        format!("Compared with its own score under {name}, it scores {}.", others.format(", "))
    }));
    answer
}

fn names(across: &Across, axes: &[Axis]) -> Vec<String> {
    across.conditions.iter().map(|one| one.label(axes)).collect()
}

pub fn add(page: &mut Page, across: &Across, answer: &Answer, axes: &[Axis]) {
    page.add(answer.block(None));
    let mut table = Table::new(["configuration"]);
    table.add_columns(names(across, axes).iter().map(|name| format!(">{name}")));
    table.add_columns([">worst loss", "standing"]);
    let row = |one: &Contender| {
        let chosen = across.recommended.as_ref() == Some(&one.configuration);
        let mut cells = vec![Cell::from(&one.label)];
        cells.extend(one.scores.iter().chain([&one.worst_loss]).map(|share| Cell {
            text: share.map(percent).unwrap_or_default(),
            ..Cell::scaled(*share, Scale::PERCENT)
        }));
        cells.push(Cell::from(match (chosen, one.ruled_out) {
            (true, _) => "recommended",
            (_, true) => "ruled out",
            _ => "",
        }));
        Row { chosen, ..Row::new(cells) }
    };
    page.table(table, across.contenders.iter().take(MOST_CONTENDERS).map(row));
    let more = Some(across.contenders.len()).filter(|count| *count > MOST_CONTENDERS);
    page.text(format!(
        "Each column is one condition, and 100% is the highest score under any. These are the scores \
         to expect, so they may differ a little from the measured ones in the rankings. The worst loss is the most by \
         which a configuration trails the best of a column.{}",
        more.map(|count| format!(" The JSON has all {count} configurations.")).unwrap_or_default()
    ));
}
