//! How sure a recommendation is, and what would make it sure, in words.

use super::{building::choose_command, reasons};
use crate::{
    analysis::{Across, Analysis, CloseCall, Merit, Verdict},
    model::{counted, roughly, shell_word},
    page::percent,
};

pub fn of_verdict(verdict: &Verdict, analysis: &Analysis) -> Vec<String> {
    if verdict.settled {
        let rivals = verdict.recommendation().and_then(|one| reasons::rivals(verdict, one).next());
        let among = if analysis.choice.pick.is_some() { " that matches" } else { "" };
        let tolerance = percent(analysis.criteria.tolerance);
        return Vec::from_iter(rivals.map(|_| {
            format!(
                "This is settled: it is within {tolerance} of the best{among}, with 95% confidence."
            )
        }));
    }
    if verdict.too_close.is_some() {
        return vec![stake(verdict)];
    }
    let most = analysis.results.settling().max_repeats as usize;
    let limit = (verdict.most_repeats > most).then(|| {
        format!(
            "First raise `max_repeats` from {most} to {}, or accept a larger `tolerance`.",
            verdict.most_repeats
        )
    });
    [stake(verdict)].into_iter().chain(limit).chain(command(analysis)).collect()
}

/// Of a verdict that is not settled.
pub fn stake(verdict: &Verdict) -> String {
    let time = verdict.more_seconds.map(|time| format!(" ({})", roughly(time))).unwrap_or_default();
    let trials = format!("{}{time}", counted(verdict.more_trials, "more trial"));
    match (verdict.too_close, verdict.could_lose, verdict.noise) {
        (Some(call), loss, _) => {
            let loss =
                loss.map(|loss| format!(" It could be up to {} behind the best.", percent(loss)));
            too_close(call, &format!("about {trials}")) + &loss.unwrap_or_default()
        }
        (None, Some(loss), _) => format!(
            "This is not settled: it could be up to {} behind the best. About {trials} would \
             settle it.",
            percent(loss)
        ),
        (None, None, None) => {
            "With one trial each, no confidence can be given: the order may be noise.".into()
        }
        (None, None, Some(_)) => {
            format!("This is not settled, and it takes at least {trials} to say how close it is.")
        }
    }
}

/// `cost` is what settling would take.
pub fn too_close(CloseCall { leaders, decided_by }: CloseCall, cost: &str) -> String {
    let merit = match decided_by {
        Some(Merit::Safety) => "is the safest",
        Some(Merit::Space) => "has the most space",
        Some(Merit::Price) => "is the cheapest",
        None => "is the likeliest to be the fastest",
    };
    format!(
        "The {leaders} leaders are too close to tell apart: that would take {cost}. Of them, this \
         one {merit}."
    )
}

/// The same for the choice across conditions.
pub fn across(across: &Across, is_sure: bool, analysis: &Analysis) -> Vec<String> {
    if is_sure {
        let tolerance = percent(analysis.criteria.tolerance);
        return vec![format!(
            "This is settled: no other choice has a worst case that is over {tolerance} better, with \
             95% confidence."
        )];
    }
    if let Some(call) = across.too_close {
        return vec![too_close(call, "more than a night")];
    }
    let stake = match across.could_lose.filter(|_| !across.settled) {
        Some(loss) => {
            format!("another choice's worst case could be up to {} better", percent(loss))
        }
        None => "how much better another choice could be is not known yet".into(),
    };
    [vec![format!("This is not settled: {stake}.")], command(analysis)].concat()
}

fn command(analysis: &Analysis) -> Vec<String> {
    let results = analysis.results;
    if results.running.is_some() {
        return Vec::new();
    }
    let Some((sweep, folder)) = results.sweep.as_ref().zip(results.folders.first()) else {
        return vec![
            "To settle it, on the folder that measured these: raidsweep run SWEEP --settle".into(),
        ];
    };
    let file = sweep.path.clone().unwrap_or_else(|| format!("{}.yaml", results.name));
    let words = ["raidsweep", "run", &file, "--settle", "--out", &folder.to_string_lossy()];
    let mut sentences = Vec::from_iter(analysis.asked.asks_a_question().then(|| {
        format!(
            "A run settles the folder's own question, so first keep this one: {}",
            choose_command(results, &analysis.asked)
        )
    }));
    sentences.push(format!(
        "To settle it: {}",
        words.map(|word| shell_word(word).into_owned()).join(" ")
    ));
    sentences
}
