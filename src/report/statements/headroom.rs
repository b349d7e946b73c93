//! How many times the peak of a recorded load each candidate can carry.

use itertools::Itertools;
use serde::Serialize;

use super::answer::Answer;
use crate::{
    analysis::{Estimate, Verdict},
    model::{Load, Workload},
    page::{Cell, Depth, Page, Row, Table, bracketed, figure, interval},
    store::Results,
};

const MOST_ROWS_IN_A_TERMINAL: usize = 12;

#[derive(Serialize)]
pub struct Headroom<'a> {
    workload: &'a str,
    /// In the order of the ranking, without those whose figures are flagged.
    candidates: Vec<Candidate<'a>>,
}

#[derive(Serialize)]
struct Candidate<'a> {
    label: &'a str,
    #[serde(rename = "stack")]
    name: &'a str,
    times_peak: Estimate,
    recommended: bool,
}

impl<'a> Headroom<'a> {
    pub fn all(verdict: &'a Verdict, results: &'a Results) -> Vec<Self> {
        let chosen = verdict.recommendation().map(|entry| &entry.name);
        let of = |Workload { name, load, .. }: &'a Workload| {
            let Load::Recorded(recorded) = load else { return None };
            let peak = recorded.bytes_per_s_of_peak()?;
            let candidates = verdict.ranking.iter().filter_map(|entry| {
                Some(Candidate {
                    label: &entry.label,
                    name: &entry.name,
                    times_peak: entry.sound(name)?.rate.scaled(1.0 / peak),
                    recommended: chosen == Some(&entry.name),
                })
            });
            let candidates = candidates.collect_vec();
            (!candidates.is_empty()).then_some(Self { workload: name, candidates })
        };
        results.declared().iter().filter_map(of).collect()
    }

    /// Says it of the recommended candidate, and as a caution if that falls short.
    pub fn tell(&self, answer: &mut Answer) {
        let Self { workload, candidates } = self;
        let Some(chosen) = candidates.iter().find(|one| one.recommended) else { return };
        let (times, range) = (chosen.times_peak.estimate, bracketed(chosen.times_peak, figure));
        let carried = format!("{} times the recorded peak of {workload}{range}", figure(times));
        if times < 1.0 {
            let (name, advice) = (chosen.name, "Sweep more disks, or faster ones");
            answer.cautions.push(format!("{name} carries only {carried}. {advice}."));
        } else {
            answer.details.push(format!("It carries {carried}."));
        }
    }
}

pub fn add(page: &mut Page, all: &[Headroom]) {
    let most = if page.depth == Depth::Terminal { MOST_ROWS_IN_A_TERMINAL } else { usize::MAX };
    let row = |one: &Candidate| {
        let times = Cell::estimate(Some(one.times_peak), "times");
        let range = interval(one.times_peak, figure).unwrap_or_default();
        Row { chosen: one.recommended, ..Row::new([one.name.into(), times, range.into()]) }
    };
    for Headroom { workload, candidates } in all {
        page.heading(format!("Headroom for {workload}"));
        let mut table = Table::new(["configuration", ">times the recorded peak", ">95% interval"]);
        table.note("This assumes that the peak has the mix and the depth of the whole recording.");
        page.table(table, candidates.iter().take(most).map(row));
    }
}
