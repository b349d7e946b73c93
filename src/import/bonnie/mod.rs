//! Bonnie and bonnie++. Lines and columns rarely survive a paste, so the text is read as a stream
//! of words, in which a row is a size followed by pairs of a rate and a CPU share.

mod csv_line;
mod heading;
mod row;
mod run;
mod scanner;
mod table_row;

use itertools::Itertools;

use super::{
    Import,
    text::{Line, without_markup},
};

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    line: u32,
    /// The spaces before it, with a tab as eight; `None` at the start of a line.
    gap: Option<u8>,
}

pub fn read(lines: &[Line], import: &mut Import) {
    let plain =
        lines.iter().map(|line| (line.number as u32, without_markup(&line.text))).collect_vec();
    let mut words = Vec::new();
    for (line, text) in
        plain.iter().flat_map(|(number, text)| text.lines().map(|text| (*number, text)))
    {
        let mut gap = None::<u8>;
        for piece in text.trim_start().split_inclusive(char::is_whitespace) {
            let text = piece.trim_end();
            if !text.is_empty() {
                words.push(Word { text, line, gap: gap.replace(0) });
            }
            gap = gap.map(|gap| gap.saturating_add(if piece.ends_with('\t') { 8 } else { 1 }));
        }
    }
    let runs = run::merge(scanner::scan(&words, &mut import.problems));
    for (previous, run) in std::iter::once(None).chain(runs.iter().map(Some)).zip(&runs) {
        if run.lost_file_rates {
            let note = "bonnie++ 1.98 and later print wrong file rates in their table, so those \
                        are left out; the CSV line has the true ones";
            import.problems.push((run.line, note.into()));
        }
        import.push_run(run.trial(), previous.is_some_and(|previous| run.repeats(previous)));
    }
}
