//! The page that sets two result folders side by side.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::{
    format::Format,
    numbers::{change, interval, rate},
    page::{Block, Cell, Depth, Page, Row, Table},
    warnings,
};
use crate::{
    analysis::{Change, Comparison, Direction},
    model::spelling::counted,
    store::Results,
};

#[derive(Serialize)]
struct Model<'a> {
    before: &'a str,
    after: &'a str,
    #[serde(flatten)]
    comparison: &'a Comparison<'a>,
    warnings: Vec<String>,
}

/// Each side comes with its folder's name.
pub fn render(
    comparison: &Comparison,
    sides: [(&str, &Results); 2],
    format: Format,
) -> Result<String> {
    let mut warnings = sides.iter().flat_map(|(_, results)| results.warnings.clone()).collect_vec();
    let unsure = comparison.changes.iter().filter(|change| change.ratio.low.is_none()).count();
    if unsure > 0 {
        warnings.push(format!(
            "Without repeats on both sides no change can be called clear. That holds for {}.",
            counted(unsure, "figure")
        ));
    }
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
    let model = Model { before: sides[0].0, after: sides[1].0, comparison, warnings };
    format.render(&model, |depth| model.page(depth), None)
}

impl Model<'_> {
    fn page(&self, depth: Depth) -> Page {
        let Comparison { changes, only_before, only_after, differences } = self.comparison;
        let mut page = Page::new(
            &format!("From {} to {}", self.before, self.after),
            counted(changes.len(), "matched figure"),
            depth,
        );
        let count = |direction| changes.iter().filter(|change| change.verdict == direction).count();
        let [slower, faster, unclear] =
            [Direction::Slower, Direction::Faster, Direction::NoClearChange].map(count);
        let (headline, details) = match changes.len() {
            0 => ("Nothing matches".into(), "The folders share no configuration and workload."),
            _ => (
                format!("{slower} slower, {faster} faster, {unclear} with no clear change"),
                "A change is clear when its 95% interval leaves out zero. Of twenty unchanged \
                 figures, about one does so by chance.",
            ),
        };
        page.add(Block::Answer {
            title: None,
            headline,
            details: vec![details.into()],
            cautions: self.warnings.clone(),
        });

        // Clear changes first, from the worst.
        let order = |change: &&Change| {
            (change.verdict == Direction::NoClearChange, change.ratio.estimate.to_bits())
        };
        let table = Table::new([
            "configuration",
            "workload",
            ">change",
            "",
            ">95% interval",
            ">before",
            ">after",
        ]);
        page.table(
            Table { interactive: true, optional_from: Some(4), ..table },
            changes.iter().sorted_by_key(order).map(row),
        );

        if !only_before.is_empty() || !only_after.is_empty() {
            page.heading("No match");
            let sides = [(self.before, only_before), (self.after, only_after)];
            let rows = sides
                .iter()
                .flat_map(|(side, items)| items.iter().map(|item| Row::new([*side, item])));
            page.table(Table::new(["only in", "what"]), rows.collect_vec().into_iter());
        }
        page.heading("What differs");
        let rows = differences.iter().map(|one| {
            Row::new(
                [Some(one.what.clone()), one.before.clone(), one.after.clone()]
                    .map(Option::unwrap_or_default),
            )
        });
        page.table(Table::new(["", "before", "after"]), rows);
        page.text(if differences.is_empty() {
            "Nothing that was recorded about the machines or the benchmarks."
        } else {
            ""
        });
        page
    }
}

fn row(one: &Change) -> Row {
    let verdict = match one.verdict {
        Direction::Faster => "faster".into(),
        Direction::Slower => "slower".into(),
        Direction::NoClearChange if one.spoiled_by.is_empty() => "no clear change".into(),
        Direction::NoClearChange => format!("no clear change: {}", one.spoiled_by.iter().join(" ")),
    };
    Row::new([
        one.label.as_str().into(),
        one.workload.into(),
        Cell::number(Some(one.ratio.estimate), change),
        verdict.into(),
        interval(one.ratio, change).unwrap_or_default().into(),
        Cell::number(Some(one.before), |value| rate(one.unit, value)),
        Cell::number(Some(one.after), |value| rate(one.unit, value)),
    ])
}
