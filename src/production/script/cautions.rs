//! What to know before running build.sh.

use itertools::Itertools;

use crate::{
    analysis::Objections,
    model::{Axis, Flag},
    production::Buildable,
};

/// How far the measurements bear the decision out.
pub fn of_decision(Buildable { decision, .. }: &Buildable) -> Vec<String> {
    let mut cautions = Vec::new();
    if decision.partial {
        cautions.push("The results are partial, so the recommendation may yet change.".into());
    }
    if !decision.settled {
        cautions.push(match decision.could_lose {
            Some(loss) => format!(
                "The verdict is not settled: this is the best bet so far, and could be up to {:.0}% \
                 behind the best.",
                (100.0 * loss).ceil()
            ),
            None => "The verdict is not settled: this is only the best bet so far.".into(),
        });
    }
    if decision.trial.measurements.iter().any(|one| one.flags.contains(&Flag::Emulated)) {
        cautions
            .push("It was measured on virtual disks, which do not say what yours will do.".into());
    }
    if decision.picked {
        let Objections { breaches, unflushed, .. } = &decision.objections;
        let broken =
            breaches.iter().map(|one| format!(" It breaks the rule {}.", one.rule)).unique();
        let unflushed =
            unflushed.iter().map(|why| format!(" It can lose data at a power cut: {why}."));
        cautions.push(format!(
            "It was picked by hand, whatever the rules say.{}",
            broken.chain(unflushed).join("")
        ));
    }
    cautions
}

/// Where the script may build something other than what was measured.
pub fn of_settings(Buildable { decision, assumed, .. }: &Buildable) -> Vec<String> {
    let mut cautions = Vec::new();
    if !assumed.is_empty() {
        let values = assumed.iter().map(|(axis, value)| format!("{axis}={value}")).join(", ");
        cautions.push(format!(
            "The imported results leave some settings open, so build.sh takes {values}."
        ));
    }
    let own = decision.configuration.iter().filter(|(axis, _)| matches!(axis, Axis::Param(_)));
    cautions.extend(own.map(|(axis, value)| {
        format!(
            "It was measured with {axis} = {value}, which build.sh does not set. Do that yourself."
        )
    }));
    cautions
}
