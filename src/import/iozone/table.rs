//! The rows of one of iozone's tables, in which the tests that were not run leave blanks.

use std::ops::Range;

use itertools::Itertools;

use crate::{
    import::{Problems, pattern},
    model::Size,
};

/// A table's columns in their order, each with the `-i` that runs it.
const COLUMNS: [(&str, u32); 13] = [
    ("write", 0),
    ("rewrite", 0),
    ("read", 1),
    ("reread", 1),
    ("random_read", 2),
    ("random_write", 2),
    ("bkwd_read", 3),
    ("record_rewrite", 4),
    ("stride_read", 5),
    ("fwrite", 6),
    ("frewrite", 6),
    ("fread", 7),
    ("freread", 7),
];
/// A longer figure is two that ran together.
const MOST_DIGITS: usize = 9;
/// Far more than `iozone -a` prints.
const MOST_CELLS: usize = 1 << 16;

pub struct Row<'a> {
    pub file: Size,
    pub record: Size,
    /// By the name of their column.
    pub figures: Vec<(&'a str, f64)>,
}

/// A word of a table, and the column of the text at which it ends.
#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    offset: usize,
    end: usize,
    starts_line: bool,
}

fn cells(text: &str, from: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
    let line_start = text[..from].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let words = text[from..].split_whitespace();
    words.scan((line_start, from), move |(line_start, unread), word| {
        let offset = word.as_ptr().addr() - text.as_ptr().addr();
        let line_break = text[*unread..offset].rfind(['\n', '\r']).map(|at| *unread + at + 1);
        (*line_start, *unread) = (line_break.unwrap_or(*line_start), offset + word.len());
        Some(Cell {
            text: word,
            offset,
            end: *unread - *line_start,
            starts_line: line_break.is_some(),
        })
    })
}

/// Up to a line that begins with no figure, and without the notes that people write beside a line.
fn figures(text: &str, from: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
    let marked = cells(text, from).scan(false, |in_note, cell| {
        let is_figure = cell.text.bytes().all(|letter| letter.is_ascii_digit());
        *in_note = *in_note && !cell.starts_line || !is_figure;
        (is_figure || !cell.starts_line).then_some((!*in_note).then_some(cell))
    });
    marked.take(MOST_CELLS).flatten()
}

/// The sizes of the file and of its records, if a row can begin with these cells.
fn sizes(first: &Cell, second: &Cell) -> Option<[Size; 2]> {
    let [file, record] = [first, second].map(|cell| cell.text.parse::<u64>().ok());
    let (file, record) = (file.filter(|kib| *kib < 1 << 40)?, record?);
    (record > 0 && file >= record && file % record == 0).then(|| [file, record].map(Size::kib))
}

/// The rows under a heading, and where they end.
pub fn read<'a>(
    text: &'a str,
    heading: Range<usize>,
    command: &str,
    problems: &mut Problems,
) -> (Vec<Row<'a>>, usize) {
    let titles = cells(text, heading.start).take_while(|cell| cell.offset < heading.end);
    let titles = titles.take(64).collect_vec();
    let mut rest = figures(text, heading.end);
    let (mut rows, mut end) = (Vec::new(), heading.end);
    while let Some((first, second)) = rest.next_tuple() {
        let Some([file, record]) = sizes(&first, &second) else { break };
        let mut row = vec![first, second];
        // A wrapped row goes on in the next line.
        while row.len() < titles.len() {
            let mut ahead = rest.clone();
            let Some(next) = ahead.next() else { break };
            if next.starts_line && ahead.next().is_some_and(|after| sizes(&next, &after).is_some())
            {
                break;
            }
            row.extend(rest.next());
        }
        end = row.last().map_or(end, |cell| cell.offset + cell.text.len());
        match places(&row, &titles, command) {
            Some(places) => {
                let figures = row[2..].iter().map(|cell| cell.text.parse().unwrap_or(0.0));
                let name = |place: usize| {
                    COLUMNS.get(place).map_or(titles[place + 2].text, |column| column.0)
                };
                rows.push(Row {
                    file,
                    record,
                    figures: places.into_iter().map(name).zip(figures).collect(),
                });
            }
            None => problems.at(text, first.offset, || {
                "this row of iozone's cannot be read: its figures run together, or some are \
                     missing and nothing tells which"
                    .into()
            }),
        }
    }
    if let Some(cell) = cells(text, end).next().filter(|_| rows.is_empty() && end == heading.end) {
        problems.at(text, cell.offset, || "iozone's table has no row".into());
    }
    (rows, end)
}

/// The places of the columns that a command line fills.
fn asked_for(command: &str) -> Vec<usize> {
    let tests = pattern!(r"-i\s*(\d+)").captures_iter(command);
    let tests: Vec<u32> = tests.filter_map(|test| test[1].parse().ok()).collect();
    COLUMNS.iter().positions(|(_, test)| tests.contains(test)).collect()
}

/// The column of each figure. Tests that were not run leave blanks, or nothing.
fn places(row: &[Cell], titles: &[Cell], command: &str) -> Option<Vec<usize>> {
    let (figures, columns) = (&row[2..], &titles[2..]);
    let in_order = columns.iter().zip(COLUMNS).all(|(title, (name, _))| name.ends_with(title.text));
    if !in_order || figures.is_empty() || figures.iter().any(|cell| cell.text.len() > MOST_DIGITS) {
        return None;
    }
    let asked = asked_for(command);
    if figures.len() == columns.len()
        || figures.len() <= 2 && asked.first().is_none_or(|first| *first == 0)
    {
        return Some((0..figures.len()).collect());
    }
    if figures.len() == asked.len() && asked.last().is_some_and(|last| *last < columns.len()) {
        return Some(asked);
    }
    // Figures and titles are both set flush right, unless the spaces have been collapsed.
    titles.windows(2).find(|pair| pair[1].offset > pair[0].offset + pair[0].text.len() + 1)?;
    let under = |cell: &Cell| {
        let is_above =
            |title: &Cell| (title.end + row[1].end).abs_diff(cell.end + titles[1].end) <= 3;
        columns.iter().position(is_above)
    };
    let places: Vec<_> = figures.iter().map(under).collect::<Option<_>>()?;
    places.is_sorted_by(|one, next| one < next).then_some(places)
}
