//! The table across the conditions, and the choice that follows from it.

use itertools::{Itertools, izip};

use super::{
    answer::{self, Answer},
    outlook, settling,
};
use crate::{
    analysis::{Across, Analysis, Contender, Names},
    model::counted,
    page::{Cell, Fact, Row, Scale, Table, change, percent},
};

pub fn answer(across: &Across, analysis: &Analysis) -> Answer {
    let conditions = conditions(across, &analysis.names);
    let first = across.contenders.first();
    let Some((chosen, loss)) = first.and_then(|one| Some((one, one.worst_loss?))) else {
        return Answer {
            headline: "No configuration has a score, and meets the rules, under all conditions"
                .into(),
            ..Answer::default()
        };
    };
    let is_sure = analysis.decision.as_ref().is_some_and(|decision| decision.settled);
    let all = match conditions.len() {
        2 => "both conditions".into(),
        count => format!("all {}", counted(count, "condition")),
    };
    let (name, order) = (&chosen.name, answer::order(&chosen.configuration, &chosen.name));
    let headline = match across.contenders.len() {
        1 => format!("Only {name} was measured, under {all}"),
        _ if analysis.choice.pick.is_some() => format!("{order}, as picked"),
        _ if is_sure || across.too_close.is_some() => order,
        _ => format!("The best bet so far is {name}"),
    };
    let mut answer = Answer { headline, ..Answer::default() };
    if let Some(decision) = &analysis.decision {
        answer.facts = outlook::facts(&decision.outlook, gain(across, chosen, analysis));
    }
    if across.contenders.len() > 1 {
        let worst = chosen.worst_under.filter(|_| loss > 0.0005);
        let worst = worst
            .map(|place| format!("{} behind the best, under {}", percent(loss), conditions[place]));
        answer.details.push(match worst {
            None => format!("Under {all} it is the fastest that is not ruled out."),
            Some(worst) if across.too_close.is_some() => {
                format!("Over {all}, its worst case is {worst}.")
            }
            Some(worst) if across.for_safety => format!(
                "Over {all}, its worst case is {worst}. Another loses a little less, which is too \
                 little to give up safety for."
            ),
            Some(worst) => format!("Over {all} it has the least bad worst case: {worst}."),
        });
        answer.details.extend(settling::across(across, is_sure, analysis));
    }
    let mut scores = izip!(&conditions, chosen.scores.iter().flatten());
    answer.background.extend(scores.next().map(|(name, first)| {
        let others = scores.map(|(name, score)| format!("{} under {name}", percent(score / first)));
        format!("Of the speed that it has under {name}, it has {}.", others.format(", "))
    }));
    answer
}

/// From the least to the most that it gains under any conditions.
fn gain(across: &Across, chosen: &Contender, analysis: &Analysis) -> Option<Fact> {
    let baseline = analysis.verdicts.iter().find_map(|verdict| verdict.baseline.as_ref())?;
    let baseline = across.contenders.iter().find(|one| one.configuration == *baseline)?;
    if std::ptr::eq(baseline, chosen) {
        return (across.contenders.len() > 1).then(answer::no_gain);
    }
    let ratios =
        izip!(&chosen.scores, &baseline.scores).filter_map(|(own, base)| Some((*own)? / (*base)?));
    let (least, most) = ratios.minmax().into_option()?;
    Some(Fact {
        name: "speed",
        value: [least, most].map(change).iter().dedup().join(" to "),
        note: format!("against the baseline, {}, depending on the conditions", baseline.name),
    })
}

fn conditions(across: &Across, names: &Names) -> Vec<String> {
    across.conditions.iter().map(|one| names.conditions(one).unwrap_or_default()).collect()
}

/// Of the first few contenders.
pub fn table(across: &Across, names: &Names, most: usize) -> (Table, Vec<Row>) {
    let mut table = Table::new(["configuration"]);
    table.add_columns(conditions(across, names).iter().map(|name| format!(">{name}")));
    table.add_columns([">worst loss", "standing"]);
    let row = |one: &Contender| {
        let chosen = across.recommended.as_ref() == Some(&one.configuration);
        let mut cells = vec![Cell::from(&one.name)];
        cells.extend(one.scores.iter().chain([&one.worst_loss]).map(|share| Cell {
            text: share.map(percent).unwrap_or_default(),
            ..Cell::scaled(*share, Scale::PERCENT)
        }));
        cells.push(Cell::from(match (chosen, one.ruled_out) {
            (true, _) => "recommended",
            (_, true) => "ruled out",
            _ if one.worst_loss.is_none() => "lacks a score",
            _ => "",
        }));
        Row { chosen, ..Row::new(cells) }
    };
    table.note(
        "100% is the highest score under any condition. The worst loss is the most by which one \
         trails the best of a column.",
    );
    (table, across.contenders.iter().take(most).map(row).collect())
}
