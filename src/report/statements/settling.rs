//! How sure a recommendation is, and what would make it sure, in words.

use super::building::choose_command;
use crate::{
    analysis::{Across, Analysis, Verdict},
    model::{counted, roughly, shell_word},
    page::{percent, some_of},
};

/// The rest of an unsettled verdict's headline.
pub fn stake(verdict: &Verdict) -> String {
    let trials = counted(verdict.more_trials, "more trial");
    let time = verdict.more_seconds.map(|time| format!(" ({})", roughly(time))).unwrap_or_default();
    match verdict.could_lose {
        Some(loss) => {
            format!(
                "It could be up to {} behind the best; about {trials}{time} would settle it",
                percent(loss)
            )
        }
        None => format!(
            "How far behind the best it could be is not known; it takes at least {trials}{time} to tell"
        ),
    }
}

pub fn advice(verdict: &Verdict, analysis: &Analysis) -> Vec<String> {
    let (contenders, repeats) = &verdict.contenders;
    let mut sentences =
        Vec::from_iter((!contenders.is_empty()).then(|| {
            format!("The further trials would measure {} again.", some_of(contenders, 5))
        }));
    let most = analysis.results.settling().max_repeats as usize;
    if *repeats > most {
        sentences.push(format!(
            "That may take {repeats} repeats of one, and `max_repeats` is {most}. Raise it or \
             `tolerance`, or lengthen the workloads to lessen the noise."
        ));
    }
    sentences.extend(command(analysis));
    sentences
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
    let stake = match across.could_lose.filter(|_| !across.settled) {
        Some(loss) => {
            format!("Another choice's worst case could be up to {} better.", percent(loss))
        }
        None => "How much better another choice could be is not known yet.".into(),
    };
    [vec![stake], command(analysis)].concat()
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
