//! Lays a page out for a terminal, or for a pipe.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};
use console::{Term, measure_text_width, style};
use itertools::Itertools;

use super::{Block, Fact, Page, Table, table::Column};
use crate::model::printable;

/// Of the first column of a table, in letters.
const NARROWEST_NAME: usize = 20;
const LONGEST_LINE: usize = 100;

fn width() -> Option<usize> {
    let asked = || std::env::var("COLUMNS").ok()?.parse().ok();
    let terminal = || Term::stdout().size_checked().map(|(_, columns)| columns.into());
    asked().or_else(terminal).map(|width: usize| width.max(20))
}

/// Wrapped, with `lead` before its first line.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(width().unwrap_or(usize::MAX).min(LONGEST_LINE));
    let options = options.initial_indent(lead).subsequent_indent(&indent).break_words(false);
    textwrap::fill(&printable(text), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

pub fn page(page: &Page) -> String {
    let (title, subtitle) = (paragraph("", &page.title), paragraph("", &page.subtitle));
    format!("{}\n{}\n\n{}", style(title).bold(), style(subtitle).dim(), blocks(&page.blocks))
}

pub fn blocks(blocks: &[Block]) -> String {
    let mut text = String::new();
    for block in blocks {
        let part = match block {
            Block::Answer { title, headline, facts, details } => {
                let headline = paragraph("", &title.iter().chain([headline]).join(": "));
                let width = facts.iter().map(|fact| fact.name.len()).max().unwrap_or(0);
                let fact =
                    |fact: &Fact| paragraph(&format!("  {:width$}  ", fact.name), &fact.text());
                std::iter::once(style(headline).green().bold().to_string())
                    .chain(facts.iter().map(fact))
                    .chain(details.iter().map(|detail| sentence("  ", detail)))
                    .join("\n")
            }
            Block::Heading { text, .. } => {
                style(paragraph("", text)).bold().underlined().to_string()
            }
            Block::Text { text } | Block::Download { text, .. } => sentence("", text),
            Block::Warnings { items } => {
                items.iter().map(|item| style(sentence("! ", item)).yellow()).join("\n")
            }
            Block::Code { text, .. } => {
                text.lines().map(|line| format!("  {}", printable(line))).join("\n")
            }
            Block::Table(rows) if rows.caption.is_empty() => table(rows),
            Block::Table(rows) => {
                format!("{}\n{}", table(rows), style(paragraph("", &rows.caption)).dim())
            }
            Block::Plots { .. } | Block::Pairs { .. } => continue,
        };
        // Warnings are about what stands above them.
        let is_apart = !text.is_empty() && !matches!(block, Block::Warnings { .. });
        text += &format!("{}{part}\n", if is_apart { "\n" } else { "" });
    }
    text
}

/// A command at its end stays on one line, so that it can be copied.
fn sentence(lead: &str, text: &str) -> String {
    let wrapped = paragraph(lead, text);
    let ours = text.find(": raidsweep ").map(|at| (&text[..at], &text[at + 2..]));
    let quoted =
        || text.strip_suffix('`')?.rsplit_once(": `").filter(|(_, end)| !end.contains('`'));
    match ours.or_else(quoted).filter(|_| wrapped.contains('\n')) {
        Some((words, command)) => {
            format!("{}:\n    {}", paragraph(lead, words), printable(command))
        }
        None => wrapped,
    }
}

pub fn table(table: &Table) -> String {
    // A unit goes under its workload's name.
    let header =
        |column: &Column| [&*printable(&column.name)].into_iter().chain(column.unit).join("\n");
    let headers = table.columns.iter().map(header).collect_vec();
    let widest = |index: usize| {
        let cells =
            table.rows.iter().filter_map(|row| row.cells.get(index)).map(|cell| &*cell.text);
        headers[index].lines().chain(cells).map(measure_text_width).max().unwrap_or(0)
    };
    let mut room = width().unwrap_or(usize::MAX) + if width().is_some() { 2 } else { 0 };
    let fits = |index: &usize| {
        let (left, short) = room.overflowing_sub(widest(*index) + 2);
        room = if short { 0 } else { left };
        !short || table.optional_from.is_none_or(|first| *index < first)
    };
    let shown =
        (0..headers.len()).filter(|index| widest(*index) > 0).take_while(fits).collect_vec();

    // Names that the figures would squeeze into a narrow column get lines of their own.
    let figures = shown.iter().skip(1).map(|index| widest(*index)).collect_vec();
    let needed = figures.iter().map(|own| own + 2).sum::<usize>() + NARROWEST_NAME;
    let has_names_apart = widest(0) > NARROWEST_NAME
        && figures.iter().all(|own| *own <= NARROWEST_NAME)
        && width().is_some_and(|width| width >= 60 && width < needed);
    let shown = &shown[usize::from(has_names_apart)..];

    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_content_arrangement(match has_names_apart {
        true => ContentArrangement::Disabled,
        false => ContentArrangement::Dynamic,
    });
    grid.set_width(
        width().unwrap_or(if table.optional_from.is_some() { usize::MAX } else { 140 }).min(9999)
            as u16
            + 2,
    );
    grid.set_header(shown.iter().map(|index| &headers[*index]));
    for row in &table.rows {
        grid.add_row(shown.iter().map(|index| {
            row.cells.get(*index).map(|cell| printable(&cell.text)).unwrap_or_default()
        }));
    }
    for (column, index) in grid.column_iter_mut().zip(shown) {
        column.set_padding((0, 2));
        if table.columns[*index].numeric {
            column.set_cell_alignment(CellAlignment::Right);
        }
        if widest(*index) <= 12 && width().is_none_or(|width| width >= 60) {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    let text = grid.trim_fmt();
    if has_names_apart { under_their_names(&text, table) } else { text }
}

/// The last lines of the `text` are the table's rows, without their first cells.
fn under_their_names(text: &str, table: &Table) -> String {
    let lines = text.lines().collect_vec();
    let (headers, rows) = lines.split_at(lines.len().saturating_sub(table.rows.len()));
    let names = table.rows.iter().map(|row| row.cells.first().map_or("", |cell| &cell.text));
    let rows = names.zip(rows).map(|(name, row)| format!("{}\n{row}", paragraph("", name)));
    headers.iter().map(|line| line.to_string()).chain(rows).join("\n")
}
