//! What the text of an import said of each run.

use std::{collections::HashMap, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use crate::{
    analysis::Entry,
    model::Trial,
    page::{Page, Row, Table},
    report::Report,
};

static HARDWARE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)\b(?:hardware|ram|cpu)\b|\d ?[gm]hz\b").ok());

/// People describe a machine once, and then only what they changed. For each series that follows
/// another of the same name, this has the words that described the machine.
pub struct Descriptions(HashMap<u32, String>);

impl Descriptions {
    pub fn of(report: &Report) -> Self {
        let runs = report.results.trials.iter().filter(|trial| trial.series.is_some());
        let runs = runs.unique_by(|run| run.series).collect_vec();
        let is_whole = |words: &str| HARDWARE.as_ref().is_some_and(|found| found.is_match(words));
        let mut earlier = HashMap::new();
        for chain in
            runs.chunk_by(|one, next| (&one.label, &one.source) == (&next.label, &next.source))
        {
            let mut described: Option<&Trial> = None;
            for run in chain {
                let own = run.introduction.as_deref();
                match described {
                    Some(first) if !own.is_some_and(is_whole) => {
                        let (name, words) =
                            (report.names.of_trial(first), first.introduction.iter().format(""));
                        earlier.extend(
                            run.series.map(|series| (series, format!("Follows {name}: {words}"))),
                        );
                    }
                    _ => described = own.map(|_| *run),
                }
            }
        }
        Self(earlier)
    }

    fn earlier(&self, entry: &Entry) -> Option<&String> {
        self.0.get(&entry.trial.series?)
    }

    /// Its own words, and then those of the run that it follows.
    pub fn whole(&self, entry: &Entry) -> Option<String> {
        let parts = entry.introduction.into_iter().chain(self.earlier(entry));
        Some(parts.format(" · ").to_string()).filter(|text| !text.is_empty())
    }
}

pub fn add(page: &mut Page, report: &Report) {
    let descriptions = Descriptions::of(report);
    let row = |entry: &Entry| {
        let words = [entry.introduction, descriptions.earlier(entry)];
        let cells = [Some(&entry.name)]
            .into_iter()
            .chain(words)
            .map(|text| text.cloned().unwrap_or_default());
        words.iter().any(Option::is_some).then(|| Row::new(cells))
    };
    let table = Table {
        filter: Some("descriptions"),
        ..Table::new(["run", "the words before it", "the earlier run of that name"])
    };
    page.section("What was said of each run", table, report.entries().filter_map(row));
}
