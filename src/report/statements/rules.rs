//! Why a configuration is ruled out, in words.

use itertools::Itertools;

use crate::{
    analysis::{Analysis, Breach, Entry, Objections, Verdict},
    model::{Metric, Pick, Requirement, Size, Unit, counted, shell_word},
    outlook::Outlook,
    page::{Page, Row, Table, amount, change},
};

fn fact(Breach { rule, workload, metric, figure }: &Breach) -> String {
    let workload = workload.as_deref().unwrap_or_default();
    match (*metric, *figure) {
        (Metric::Survives, Some(count)) => {
            format!("it survives {}", counted(count as usize, "failed disk"))
        }
        (Metric::Survives, None) => "its level is not known".into(),
        (Metric::Usable, Some(bytes)) if rule.is_decimal() => {
            format!("{} are usable", Size(bytes as u64).as_capacity())
        }
        (Metric::Usable, Some(bytes)) => format!("{} are usable", Size(bytes as u64).rounded()),
        (metric, None) if metric.is_of_configuration() => {
            format!("its {} is not known", metric.declaration().title)
        }
        (metric, Some(value)) if metric.is_of_configuration() => {
            format!("its {} is {}", metric.declaration().title, amount(metric.unit(), value))
        }
        (metric, Some(value)) => format!("{workload} has {}", amount(metric.unit(), value)),
        (_, None) => format!("{workload} has no such figure that can be trusted"),
    }
}

pub fn reason(entry: &Entry) -> String {
    let Objections { breaches, fragile, risky, unflushed, unplanned } = &entry.objections;
    let mut reasons = Vec::from_iter(unplanned.then(|| "it is no longer in the sweep".to_owned()));
    reasons.extend(
        breaches.iter().map(|one| format!("{}, which breaks the rule {}", fact(one), one.rule)),
    );
    reasons.extend(fragile.then(|| "it survives no failed disk".to_owned()));
    reasons.extend(risky.map(|chance| {
        let (chance, limit) = (amount(Unit::Chance, chance), 100.0 * Outlook::USUAL_LIMIT);
        format!("its chance of losing data is {chance}, which is over {limit}%")
    }));
    reasons.extend(
        unflushed.iter().map(|why| format!("it can lose data at a power cut, since {why}")),
    );
    reasons.join("; ")
}

const ALLOW_UNFLUSHED: &str = "If every write cache has a battery, add `allow: [unflushed]` to the sweep, or \
                               `--allow unflushed`.";

fn planned_and_scored<'a>(verdict: &'a Verdict) -> impl Iterator<Item = &'a Entry<'a>> + Clone {
    verdict.ranking.iter().filter(|entry| entry.score.is_some() && !entry.objections.unplanned)
}

/// The end of a headline, and its details, where trials have scores and nothing can be recommended.
pub fn why_none(verdict: &Verdict, analysis: &Analysis) -> (String, Vec<String>) {
    if let Some(pick) = &analysis.choice.pick {
        let advice = "`raidsweep choose` with `--reset` drops the pick.";
        return (format!("nothing that matches the pick {pick} has a score"), vec![advice.into()]);
    }
    let planned = planned_and_scored(verdict);
    let only_unflushed = |entry: &&Entry| {
        entry.objections.unflushed.is_some() && entry.objections.breaches.is_empty()
    };
    if let Some(entry) = planned.clone().find(only_unflushed) {
        let detail = format!("{} is ruled out: {}. {ALLOW_UNFLUSHED}", entry.name, reason(entry));
        ("nothing that was measured is safe at a power cut".into(), vec![detail])
    } else if planned.count() == 0 {
        ("nothing that is still in the sweep has a score yet".into(), Vec::new())
    } else if analysis.criteria.require.is_empty() {
        ("nothing that survives a failed disk has a score yet".into(), Vec::new())
    } else {
        (
            "nothing that was measured meets the requirements".into(),
            nearest(verdict, &analysis.criteria.require),
        )
    }
}

/// Against the best that nothing rules out.
pub fn cost_of_pick(pick: &Pick, verdict: &Verdict, chosen: &Entry) -> String {
    let allowed = verdict.ranking.iter().filter(|entry| !entry.objections.any());
    let best = allowed
        .filter_map(|entry| Some((entry, entry.expected?)))
        .max_by(|one, other| one.1.total_cmp(&other.1));
    let cost = match best.zip(chosen.expected) {
        None => "Nothing meets the rules, so there is nothing to set it against.".into(),
        Some(((best, _), _)) if std::ptr::eq(best, chosen) => {
            "That costs nothing: it is the best anyway.".into()
        }
        Some(((best, top), own)) => {
            format!(
                "It scores {} against {}, the best that meets the rules.",
                change(own / top),
                best.name
            )
        }
    };
    format!("It was picked as the best with {pick}. {cost}")
}

pub fn overruled(chosen: &Entry) -> Option<String> {
    chosen.objections.any().then(|| {
        format!(
            "Without the pick it would be ruled out: {}. `raidsweep choose` with \
                 `--reset` drops the pick.",
            reason(chosen)
        )
    })
}

pub fn add(page: &mut Page, verdict: &Verdict) {
    let ruled_out = verdict.ranking.iter().filter(|entry| entry.is_ruled_out());
    let rows = ruled_out.map(|entry| Row::new([entry.name.clone(), reason(entry)]));
    page.section("Ruled out", Table::new(["configuration", "reason"]), rows);
}

/// Where no configuration meets them all: the nearest to each rule that none meets, or to all.
fn nearest(verdict: &Verdict, rules: &[Requirement]) -> Vec<String> {
    let nearest_to = |rules: &[Requirement]| {
        let shortfall = |entry: &Entry| -> f64 {
            entry
                .objections
                .breaches
                .iter()
                .filter(|one| rules.contains(&one.rule))
                .map(Breach::shortfall)
                .sum()
        };
        planned_and_scored(verdict).min_by(|one, other| shortfall(one).total_cmp(&shortfall(other)))
    };
    let unmet = |rule: &Requirement| {
        let entry = nearest_to(std::slice::from_ref(rule))?;
        let breach = entry.objections.breaches.iter().find(|one| one.rule == *rule)?;
        Some(match breach.figure {
            Some(_) => {
                format!("Nothing meets {rule}. The nearest is {}: {}.", entry.name, fact(breach))
            }
            None => format!(
                "Nothing can be shown to meet {rule}. For {}, {}.",
                entry.name,
                fact(breach)
            ),
        })
    };
    let sentences = rules.iter().filter_map(unmet).collect_vec();
    if !sentences.is_empty() {
        return sentences;
    }
    Vec::from_iter(nearest_to(rules).map(|entry| {
        format!(
            "Each rule is met somewhere, but not all at once. The nearest is {}: {}.",
            entry.name,
            reason(entry)
        )
    }))
}

/// The options that add a rule. They replace the rules that are in force, so those are given again.
pub fn with_another(rules: &[Requirement], added: String) -> String {
    let all = rules.iter().map(ToString::to_string).chain([added]);
    all.map(|rule| format!("--require {}", shell_word(&rule))).join(" ")
}

/// Of a configuration that scored higher than the recommendation.
pub fn passed_over(entry: &Entry, rules: &[Requirement]) -> String {
    let options = |added| with_another(rules, added);
    let advice = match &entry.objections {
        Objections { unplanned: true, .. } => String::new(),
        Objections { breaches, .. } if !breaches.is_empty() => String::new(),
        Objections { fragile: true, .. } => {
            format!(" To allow that, add `{}`.", options("survives>=0".into()))
        }
        Objections { risky: Some(chance), .. } => {
            let rule = format!("data_loss<={:.0}%", (100.0 * chance).ceil());
            format!(" To accept that, add `{}`.", options(rule))
        }
        _ => format!(" {ALLOW_UNFLUSHED}"),
    };
    format!("{} scores higher, but is ruled out: {}.{advice}", entry.name, reason(entry))
}
