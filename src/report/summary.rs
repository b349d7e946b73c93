//! The one screen on which a run ends: the top of the ranking, and what to build.

use super::{Report, across, ranking};
use crate::{
    model::counted,
    page::{Block, Depth, Page, Row, Table, terminal},
};

/// A terminal's 24, less the paths that follow and the prompt.
const MOST_LINES: usize = 21;
/// How many rows of the ranking and how many cautions to show, from the most to the least.
const LAYOUTS: [(usize, usize); 7] = [(5, 6), (3, 6), (4, 4), (4, 3), (4, 2), (3, 2), (3, 1)];

/// The fullest that fits.
pub fn text(report: &Report) -> String {
    let mut text = String::new();
    for (rows, cautions) in LAYOUTS {
        text = terminal::blocks(&page(report, rows, cautions).blocks);
        if text.lines().count() <= MOST_LINES {
            break;
        }
    }
    text
}

fn page(report: &Report, most_rows: usize, most_cautions: usize) -> Page {
    let mut page = Page::new(report.name, String::new(), Depth::Terminal);
    if let Some((table, rows)) = leaders(report, most_rows) {
        page.table(table, rows.into_iter());
    }
    report.answers().into_iter().for_each(|(title, answer)| page.add(answer.block(title)));
    let mut items = report.cautions.clone();
    if items.len() > most_cautions {
        let more = counted(items.len() - most_cautions, "more caution");
        items.splice(most_cautions.., [format!("Read the report for {more}.")]);
    }
    page.add(Block::Warnings { items });
    page.text(report.question.clone().unwrap_or_default());
    page
}

fn leaders(report: &Report, most: usize) -> Option<(Table, Vec<Row>)> {
    if let Some(overall) = &report.across {
        return Some(across::table(overall.table, report.names, most));
    }
    let verdicts = || report.verdicts.iter().map(|finding| finding.verdict);
    let verdict = verdicts().find(|one| one.decided().is_some()).or(verdicts().next())?;
    Some(ranking::leaders(report, verdict, most))
}
