//! How sure a recommendation is, and what would make it sure, in words.

use itertools::Itertools;

use super::numbers::{percent, some_of};
use crate::{
    analysis::Verdict,
    model::spelling::{counted, roughly},
    stack::shell_word,
    store::Results,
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

pub fn advice(verdict: &Verdict, results: &Results) -> Vec<String> {
    let (contenders, repeats) = &verdict.contenders;
    let mut sentences = Vec::from_iter((!contenders.is_empty()).then(|| {
        format!(
            "The further trials would measure {} again.",
            some_of(contenders.iter().map(String::as_str), 5)
        )
    }));
    let most = results.settling().max_repeats as usize;
    if *repeats > most {
        sentences.push(format!(
            "That may take {repeats} repeats of one, and `max_repeats` is {most}. Raise it or \
             `tolerance`, or lengthen the workloads to lessen the noise."
        ));
    }
    if results.running.is_some() {
        return sentences;
    }
    sentences.push(match results.sweep.as_ref().zip(results.folders.first()) {
        Some((sweep, folder)) => {
            let file = sweep.path.clone().unwrap_or_else(|| format!("{}.yaml", results.name));
            let words = ["raidsweep", "run", &file, "--settle", "--out", &folder.to_string_lossy()]
                .map(|word| shell_word(word).to_string());
            format!("To settle it: {}", words.iter().format(" "))
        }
        None => {
            "To settle it, on the folder that measured these: raidsweep run SWEEP --settle".into()
        }
    });
    sentences
}
