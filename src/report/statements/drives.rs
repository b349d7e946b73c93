//! What the drives themselves did to the figures: their health, and where the data lay on them.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    analysis::{Entry, Names, Verdict},
    model::{Checkup, Flag, Trial, Vitals, Zone, counted},
    page::{Page, Row, Table, some_of},
    stack::{Stack, Usage},
    store::Results,
};

/// Between two places this many percent of a hard disk apart, streams differ by about a tenth.
const FAR_APART: f64 = 20.0;

type Reader = fn(&Vitals) -> Option<i64>;
const COUNTS: [(&str, Reader); 4] = [
    ("reallocated sectors", |vitals| vitals.reallocated_sectors),
    ("pending sectors", |vitals| vitals.pending_sectors),
    ("media errors", |vitals| vitals.media_errors),
    ("wear in percent", |vitals| vitals.wear_percent),
];

/// Such a note has figures of its own trial, so a sweep has a table of them.
pub fn is_about_the_rate(note: &str) -> bool {
    note.starts_with("the rate ")
}

/// Each remark on some figure that is `wanted`, once. `place` says which of the trials it is about.
pub fn notes<'a>(
    trials: &'a [Trial],
    wanted: fn(&str) -> bool,
    place: impl Fn(Vec<&'a Trial>) -> String,
) -> Vec<String> {
    let all =
        trials.iter().flat_map(|trial| trial.measurements.iter().map(move |one| (trial, one)));
    let noted = all
        .flat_map(|(trial, one)| one.notes.iter().map(move |note| (note, (trial, &*one.workload))));
    let sentence = |(note, found): (_, Vec<_>)| {
        let (trials, workloads): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        format!("In {}{}: {note}.", some_of(workloads.into_iter().unique(), 4), place(trials))
    };
    let groups = noted.filter(|(note, _)| wanted(note)).into_group_map();
    groups.into_iter().sorted_by_key(|(note, _)| *note).map(sentence).collect()
}

/// Each drive's readings, in order.
fn histories(trials: &[Trial]) -> IndexMap<String, Vec<Vitals>> {
    let mut histories = IndexMap::<_, Vec<_>>::new();
    let several_hosts = !trials.iter().map(|trial| &trial.host).all_equal();
    for trial in
        trials.iter().filter(|one| !one.health.is_empty()).sorted_by_key(|one| &one.started_at)
    {
        let host =
            trial.host.iter().filter(|_| several_hosts).map(|host| format!(" of {host}")).join("");
        for Checkup { disk, before, after } in &trial.health {
            histories.entry(format!("{disk}{host}")).or_default().extend([*before, *after]);
        }
    }
    histories
}

/// The first and the last value.
fn course(history: &[Vitals], read: Reader) -> Option<(i64, i64)> {
    Some((history.iter().find_map(read)?, history.iter().rev().find_map(read)?))
}

fn hottest(history: &[Vitals]) -> Option<i64> {
    history.iter().filter_map(|vitals| vitals.celsius).max()
}

pub fn remarks(trials: &[Trial], names: &Names) -> Vec<String> {
    let place = |found: Vec<&Trial>| {
        let found =
            found.into_iter().unique_by(|one| (&one.configuration, one.series)).collect_vec();
        let all = trials.iter().unique_by(|one| (&one.configuration, one.series)).count();
        match found.len() < all {
            true => format!(" on {}", some_of(found.iter().map(|one| names.of_trial(one)), 1)),
            false => String::new(),
        }
    };
    let mut warnings = notes(trials, |note| !is_about_the_rate(note), place);
    let all =
        trials.iter().flat_map(|trial| trial.measurements.iter().map(move |one| (trial, one)));
    let unsteady = all.filter(|(_, one)| one.flags.contains(&Flag::Unsteady)).collect_vec();
    warnings.extend(unsteady.first().map(|(trial, first)| {
        let place = place(vec![trial]);
        let findings = first.notes.iter().filter(|note| is_about_the_rate(note)).join("; ");
        let others = match unsteady.len() - 1 {
            0 => String::new(),
            more => format!(
                " The same goes for {}, listed under How the rate held.",
                counted(more, "more figure")
            ),
        };
        format!(
            "{}{place} did not keep a steady rate, so its mean depends on how long it \
             ran: {findings}. Give it `until: steady`, or a `warmup`.{others}",
            first.workload
        )
    }));
    warnings
}

pub fn health(trials: &[Trial]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (disk, history) in histories(trials) {
        if history.iter().any(|vitals| vitals.passed == Some(false)) {
            warnings
                .push(format!("The drive {disk} fails its own health check; see `smartctl -x`."));
        }
        let mut changes = COUNTS.iter().filter_map(|(name, read)| {
            let (first, last) = course(&history, *read).filter(|(first, last)| first != last)?;
            Some(format!("{name} from {first} to {last}"))
        });
        let changes = changes.join(", ");
        if !changes.is_empty() {
            warnings.push(format!(
                "The health of the drive {disk} changed during the sweep: {changes}. Later trials \
                 may not compare with earlier ones. Check it with `smartctl -x` before it holds data."
            ));
        }
        let minutes = course(&history, |vitals| vitals.hot_minutes);
        if history.iter().any(|one| one.is_hot) || minutes.is_some_and(|(first, last)| last > first)
        {
            let peak = hottest(&history).map(|peak| format!(" (temperature up to {peak} °C)"));
            warnings.push(format!(
                "The drive {disk} was hot enough to throttle itself{}. Cool it, and measure again.",
                peak.unwrap_or_default()
            ));
        }
    }
    warnings
}

pub fn add_health(page: &mut Page, trials: &[Trial]) {
    let row = |(disk, history): (String, Vec<Vitals>)| {
        let shown = |read| match course(&history, read) {
            Some((first, last)) => [first, last].iter().dedup().join(" to "),
            None => String::new(),
        };
        let peak = hottest(&history).iter().join("");
        let heat = [disk, shown(|vitals| vitals.celsius), peak];
        Row::new(heat.into_iter().chain(COUNTS.map(|(_, read)| shown(read))))
    };

    let names = ["drive", "°C", "highest °C"].into_iter().chain(COUNTS.map(|(name, _)| name));
    let rows = histories(trials).into_iter().map(row);
    page.section("Drive health, before and after", Table::new(names), rows);
}

/// How far into the members a configuration's data lay, in percent, if they rotate and no zone
/// chose the tracks.
fn position(entry: &Entry, results: &Results) -> Option<f64> {
    let machine =
        results.machines.iter().find(|one| Some(&one.host) == entry.trial.host.as_ref())?;
    let stack = Stack::of(entry.configuration, &machine.disks, Usage::TRIAL)
        .filter(|stack| stack.conditions.zone == Zone::Any)?;
    let disk = stack.disks(&machine.disks).into_iter().find(|disk| disk.rotates)?;
    let used = stack.conditions.member_size.map_or(1.0, |size| size.0 as f64 / disk.size.0 as f64);
    let trials = results.trials.iter().filter(|trial| trial.configuration == *entry.configuration);
    let measurements = trials.flat_map(|trial| &trial.measurements);
    let places = measurements.filter_map(|one| one.position_percent).collect_vec();
    (!places.is_empty()).then(|| used * places.iter().sum::<f64>() / places.len() as f64)
}

pub fn placement_caution(verdict: &Verdict, results: &Results) -> Option<String> {
    let places =
        verdict.ranking.iter().filter_map(|one| Some((position(one, results)?, &one.name)));
    let ((outer, first), (inner, last)) =
        places.minmax_by(|one, other| one.0.total_cmp(&other.0)).into_option()?;
    (inner - outer >= FAR_APART).then(|| {
        format!(
            "The test files lay far apart: {outer:.0}% of the way into the disks for {first}, and \
             {inner:.0}% for {last}. A hard disk streams up to twice as fast at its start, so part \
             of the difference is where the file fell. `zone: all` or `zone: outer` puts all on \
             the same tracks."
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(readings: &[Vitals]) -> Vec<String> {
        let trial = |(&before, &after)| Trial {
            health: vec![Checkup { disk: "A".into(), before, after }],
            ..Trial::default()
        };
        health(&readings.iter().tuple_windows().map(trial).collect_vec())
    }

    #[test]
    fn a_change_or_heat_draws_a_warning_and_old_scars_do_not() {
        let scarred = Vitals {
            celsius: Some(40),
            hot_minutes: Some(9),
            reallocated_sectors: Some(8),
            ..Vitals::default()
        };
        assert_eq!(warnings(&[scarred, Vitals { celsius: Some(45), ..scarred }]), [""; 0]);
        for (changed, words) in [
            (
                Vitals { reallocated_sectors: Some(24), ..scarred },
                "reallocated sectors from 8 to 24",
            ),
            (Vitals { hot_minutes: Some(10), ..scarred }, "throttle"),
            (Vitals { passed: Some(false), ..scarred }, "fails its own"),
        ] {
            assert!(warnings(&[scarred, scarred, changed])[0].contains(words), "{words}");
        }
        let hot = Vitals { celsius: Some(74), is_hot: true, ..scarred };
        assert!(warnings(&[scarred, hot, scarred])[0].contains("up to 74 °C"));
    }
}
