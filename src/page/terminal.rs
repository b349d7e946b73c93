//! Lays a page out for a terminal, or for a pipe.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};
use console::{Term, measure_text_width, style};
use itertools::Itertools;

use super::{Block, Fact, Page, Table, table::Column};
use crate::model::printable;

/// Of the first column of a table, in letters.
const NARROWEST_NAME: usize = 20;
/// In a narrower terminal even a table's short columns may wrap.
const NARROWEST_UNWRAPPED: usize = 60;
/// Between two columns.
const GAP: usize = 2;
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
    let shown = shown_columns(table);
    match shown.split_first() {
        Some((names, figures)) if names.index == 0 && is_squeezed(names, figures) => {
            under_their_names(table, figures)
        }
        _ => grid(table, &shown, ContentArrangement::Dynamic),
    }
}

struct ShownColumn {
    index: usize,
    header: String,
    widest: usize,
}

/// All but the empty ones, and the optional ones for which there is no room.
fn shown_columns(table: &Table) -> Vec<ShownColumn> {
    let measured = |(index, column): (usize, &Column)| {
        // A unit goes under its workload's name.
        let header = [&*printable(&column.name)].into_iter().chain(column.unit).join("\n");
        let cells =
            table.rows.iter().filter_map(|row| row.cells.get(index)).map(|cell| &*cell.text);
        let widest = header.lines().chain(cells).map(measure_text_width).max().unwrap_or(0);
        ShownColumn { index, header, widest }
    };
    let mut room = width().map_or(usize::MAX, |width| width + GAP);
    let fits = |column: &ShownColumn| {
        let (left, short) = room.overflowing_sub(column.widest + GAP);
        room = if short { 0 } else { left };
        !short || table.optional_from.is_none_or(|first| column.index < first)
    };
    let columns = table.columns.iter().enumerate().map(measured);
    columns.filter(|column| column.widest > 0).take_while(fits).collect()
}

/// Whether the figures would leave long names only a narrow column.
fn is_squeezed(names: &ShownColumn, figures: &[ShownColumn]) -> bool {
    let needed = figures.iter().map(|column| column.widest + GAP).sum::<usize>() + NARROWEST_NAME;
    names.widest > NARROWEST_NAME
        && figures.iter().all(|column| column.widest <= NARROWEST_NAME)
        && width().is_some_and(|width| (NARROWEST_UNWRAPPED..needed).contains(&width))
}

/// Each row's name on a line of its own, and its figures on the next.
fn under_their_names(table: &Table, figures: &[ShownColumn]) -> String {
    let text = grid(table, figures, ContentArrangement::Disabled);
    let lines = text.lines().collect_vec();
    let (headers, rows) = lines.split_at(lines.len().saturating_sub(table.rows.len()));
    let names = table.rows.iter().map(|row| row.cells.first().map_or("", |cell| &cell.text));
    let rows = names.zip(rows).map(|(name, row)| format!("{}\n{row}", paragraph("", name)));
    headers.iter().map(|line| line.to_string()).chain(rows).join("\n")
}

fn grid(table: &Table, shown: &[ShownColumn], arrangement: ContentArrangement) -> String {
    let room = width().unwrap_or(if table.optional_from.is_some() { usize::MAX } else { 140 });
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_content_arrangement(arrangement);
    grid.set_width((room.min(9999) + GAP) as u16);
    grid.set_header(shown.iter().map(|column| &column.header));
    for row in &table.rows {
        grid.add_row(shown.iter().map(|column| {
            row.cells.get(column.index).map(|cell| printable(&cell.text)).unwrap_or_default()
        }));
    }
    let is_roomy = width().is_none_or(|width| width >= NARROWEST_UNWRAPPED);
    for (laid_out, column) in grid.column_iter_mut().zip(shown) {
        laid_out.set_padding((0, GAP as u16));
        if table.columns[column.index].numeric {
            laid_out.set_cell_alignment(CellAlignment::Right);
        }
        if column.widest <= 12 && is_roomy {
            laid_out.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    grid.trim_fmt()
}
