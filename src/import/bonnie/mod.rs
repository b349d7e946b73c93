//! Bonnie and bonnie++. Lines and columns rarely survive a paste, so the text is read as a stream
//! of words, in which a row is a size followed by pairs of a rate and a CPU share.

mod csv_line;
mod heading;
mod row;
mod run;
mod scanner;
mod table_row;

use heading::{Heading, Section};
use run::{Phase, Run};

use super::{Found, Shapes};

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    /// In the whole text.
    offset: usize,
    /// The spaces before it, with a tab as eight; `None` at the start of a line.
    gap: Option<u8>,
}

fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let pieces = text.split_inclusive(char::is_whitespace);
    let (mut next, mut gap) = (0, None::<u8>);
    pieces.filter_map(move |piece| {
        let (text, offset) = (piece.trim_end(), next);
        let word = (!text.is_empty()).then(|| Word { text, offset, gap: gap.replace(0) });
        let width = if piece.ends_with('\t') { 8 } else { 1 };
        gap = gap.filter(|_| !piece.ends_with(['\n', '\r'])).map(|gap| gap.saturating_add(width));
        next += piece.len();
        word
    })
}

pub fn read(text: &str, found: &mut Found) {
    let (mut problems, mut incomplete) = (std::mem::take(&mut found.problems), Vec::new());
    let mut previous = None;
    for run in run::merge(scanner::scan(text, words(text), &mut problems)) {
        incomplete.extend(run.lost_file_rates.then_some(run.offset));
        let repeats = previous.is_some_and(|previous| run.repeats(&previous));
        found.push_run(run.trial(), repeats, Shapes::new());
        previous = Some(run);
    }
    for offset in incomplete {
        let note = "bonnie++ 1.98 and later print wrong file rates in their table, so those are \
                    left out; the CSV line has the true ones";
        problems.at(text, offset, || note.into());
    }
    found.problems = problems;
}
