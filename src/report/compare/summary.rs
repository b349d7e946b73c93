//! The page that sets two result folders side by side.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::{Recommendation, changes};
use crate::{
    analysis::{Change, Comparison, Direction, Pattern, Unmatched},
    model::{Metric, counted},
    page::{Block, Depth, Format, Page, Row, Table, figure, percent, some_of},
    report::{Units, warnings},
    store::Results,
};

#[derive(Serialize)]
struct Model<'a> {
    before: &'a str,
    after: &'a str,
    recommendation: Option<Recommendation>,
    #[serde(flatten)]
    comparison: &'a Comparison<'a>,
    warnings: Vec<String>,
    #[serde(skip)]
    units: Units<'a>,
}

/// Each side comes with its folder's name.
pub fn render(
    comparison: &Comparison,
    sides: [(&str, &Results); 2],
    recommendation: Option<Recommendation>,
    format: Format,
) -> Result<String> {
    let mut warnings = sides.iter().flat_map(|(_, results)| results.warnings.clone()).collect_vec();
    warnings
        .extend(blind_spots(comparison).into_iter().map(|spot| format!("Cannot tell: {spot}.")));
    if comparison
        .differences
        .iter()
        .any(|one| one.what.starts_with("workload ") && one.before.is_some() && one.after.is_some())
    {
        warnings.push(
            "Workloads of the same name had different settings, which may be what changed their \
             figures."
                .into(),
        );
    }
    warnings.extend(warnings::incomparable(sides.iter().flat_map(|(_, results)| &results.trials)));
    let model = Model {
        before: sides[0].0,
        after: sides[1].0,
        recommendation,
        comparison,
        warnings,
        units: Units::of(&sides.map(|(_, results)| results)),
    };
    format.render(&model, |depth| model.page(depth), None)
}

impl Model<'_> {
    fn page(&self, depth: Depth) -> Page {
        let Comparison { patterns, changes, only_before, only_after, differences } =
            self.comparison;
        let mut page = Page::new(
            &format!("From {} to {}", self.before, self.after),
            counted(changes.len(), "matched figure"),
            depth,
        );
        let count = |direction| changes.iter().filter(|change| change.verdict == direction).count();
        let [slower, faster, unclear] =
            [Direction::Slower, Direction::Faster, Direction::NoClearChange].map(count);
        let slower_first = patterns.iter().sorted_by_key(|one| one.direction != Direction::Slower);
        let mut details = slower_first.map(sentence).collect_vec();
        let untested = changes.iter().filter(|change| change.p_value.is_none()).count();
        details.extend(
            (untested > 0).then(|| format!("Cannot tell for {}", counted(untested, "figure"))),
        );
        details.extend(match changes.len() {
            0 => ["Nothing matches".into(), "The folders share no configuration and workload".into()],
            _ => [
                format!("{slower} slower, {faster} faster, {unclear} with no clear change"),
                "Of the changes that are called clear, at most one in twenty is expected to be chance".into(),
            ],
        });
        let headline = match &self.recommendation {
            Some(recommendation) => recommendation.headline.clone(),
            None => details.remove(0),
        };
        let reason = self.recommendation.iter().map(|one| one.reason.clone());
        let details = reason.chain(details.into_iter().map(|detail| detail + ".")).collect();
        page.add(Block::Answer { title: None, headline, facts: Vec::new(), details });
        page.add(Block::Warnings { items: self.warnings.clone() });

        if depth == Depth::Full {
            changes::add_slower(&mut page, changes, patterns, &self.units);
        }
        changes::add_all(&mut page, changes, &self.units);
        page.heading("What differs between the machines");
        let rows = differences.iter().map(|one| {
            let sides =
                [&one.before, &one.after].map(|side| side.clone().unwrap_or("not recorded".into()));
            Row::new([one.what.clone()].into_iter().chain(sides))
        });
        page.table(Table::new(["what", "before", "after"]), rows);
        if differences.is_empty() {
            page.text(
                "No difference was recorded. Imported runs bring no record of their machines.",
            );
        }
        let sides = [(self.before, only_before), (self.after, only_after)];
        let rows = sides
            .iter()
            .flat_map(|(side, items)| items.iter().map(|item| Row::new([*side, &item.name])));
        page.section("No match", Table::new(["only in", "what"]), rows);
        page
    }
}

fn name(change: &Change) -> String {
    match change.figure {
        Metric::Rate => change.workload.into(),
        figure => format!("{}.{figure}", change.workload),
    }
}

fn sentence(pattern: &Pattern) -> String {
    let Pattern { direction, ratio, figures, of, .. } = *pattern;
    let workload = pattern.workload.unwrap_or("every workload");
    let amount = match ratio {
        2.0.. => format!("{} times", figure(ratio)),
        _ => percent((ratio - 1.0).abs()),
    };
    let what = match (pattern.figure, direction) {
        (Metric::Rate, Direction::Slower) => format!("{workload} is {amount} slower"),
        (Metric::Rate, _) => format!("{workload} is {amount} faster"),
        (latency, Direction::Slower) => {
            format!("The {latency} latency of {workload} is {amount} higher")
        }
        (latency, _) => format!("The {latency} latency of {workload} is {amount} lower"),
    };
    let place = match (&pattern.name, pattern.setting) {
        (Some(label), _) => label.clone(),
        (None, Some((axis, value))) => format!("every {} configuration", axis.label(value)),
        (None, None) => "every configuration".into(),
    };
    let exceptions = (figures < of).then(|| format!(", but for {} of {of} figures", of - figures));
    format!("{what} on {place}{}", exceptions.unwrap_or_default())
}

/// What could hide a regression: figures that are flagged, without repeats, or on one side only.
pub fn blind_spots(comparison: &Comparison) -> Vec<String> {
    let untested = comparison.changes.iter().filter(|change| change.p_value.is_none());
    let (once, flagged): (Vec<_>, Vec<_>) =
        untested.partition(|change| change.spoiled_by.is_empty());
    let flags = flagged.iter().flat_map(|change| &change.spoiled_by).unique().join(", ");
    let names = |changes: &[&Change]| {
        changes.iter().map(|change| format!("{}: {}", change.name, name(change))).collect_vec()
    };
    let unmatched = |all: &[Unmatched]| all.iter().map(|one| one.name.clone()).collect();
    let spots = [
        (format!("flagged {flags}"), names(&flagged)),
        ("without repeats".into(), names(&once)),
        ("missing after".into(), unmatched(&comparison.only_before)),
        ("missing before".into(), unmatched(&comparison.only_after)),
    ];
    let spots = spots.into_iter().filter(|(_, names)| !names.is_empty());
    spots.map(|(why, names)| format!("{why} ({})", some_of(names, 4))).collect()
}
