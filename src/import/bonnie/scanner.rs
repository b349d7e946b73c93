//! Walks over the words, and puts rows, latencies and CSV lines together as runs.

use std::collections::VecDeque;

use itertools::Itertools;

use super::{
    Heading, Run, Section, Word, csv_line, heading, row,
    table_row::{self, FAST_PHASES, Subject, TableRow},
};
use crate::import::{Problems, introduction};

const MOST_NAME_WORDS: usize = 8;
/// So many figures in a row, under a heading, look like a result.
const SUSPICIOUS: usize = 6;
/// So many words are held at once, and a step looks no further from its own than `REACH`.
const WINDOW: usize = 1 << 16;
const REACH: usize = 128;
/// So many runs can wait for their row of the file table.
const HELD: usize = 1 << 14;

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    /// Those around the one in hand.
    words: Vec<Word<'a>>,
    /// Where the text after the last result starts, and where bonnie's own words begin in it.
    aside: (usize, Option<usize>),
    heading: Heading,
    /// The latest runs. Each is known by its number in the whole text.
    runs: VecDeque<Run>,
    handed_over: usize,
    /// The rows of the last I/O table that have no row in a file table yet.
    waiting: VecDeque<usize>,
    /// The run of the last row, and its first phase.
    last_row: Option<(usize, usize)>,
    /// The first word after the last row or heading.
    unread: usize,
    prose: usize,
    suffixed: bool,
}

pub fn scan<'a>(
    text: &'a str,
    mut words: impl Iterator<Item = Word<'a>>,
    problems: &mut Problems,
) -> impl Iterator<Item = Run> {
    let (mut scanner, mut at) = (Scanner { text, ..Scanner::default() }, 0);
    std::iter::from_fn(move || {
        while scanner.runs.len() < HELD {
            if at + REACH >= scanner.words.len() {
                at -= scanner.forget(at.saturating_sub(REACH));
                scanner.words.extend(words.by_ref().take(WINDOW));
            }
            let Some(Word { offset, .. }) = scanner.words.get(at).copied() else { break };
            at += scanner.step(at).unwrap_or_else(|(cause, length)| {
                problems.at(text, offset, || cause);
                // Its neighbours must not take its place in the other table.
                if scanner.heading.section == Section::Io {
                    scanner.waiting.push_back(usize::MAX);
                } else {
                    scanner.waiting.pop_front();
                }
                scanner.last_row = None;
                scanner.take_words(at + length);
                length
            });
        }
        scanner.runs.pop_front().inspect(|_| scanner.handed_over += 1)
    })
}

impl<'a> Scanner<'a> {
    /// Returns its number.
    fn push(&mut self, run: Run) -> usize {
        self.runs.push_back(run);
        self.handed_over + self.runs.len() - 1
    }

    fn run(&self, number: usize) -> Option<&Run> {
        self.runs.get(number.checked_sub(self.handed_over)?)
    }

    fn forget(&mut self, count: usize) -> usize {
        self.count_prose(count.max(self.unread));
        self.words.drain(..count);
        self.unread -= count;
        count
    }

    fn take_words(&mut self, until: usize) {
        let last = self.words[until - 1];
        (self.unread, self.aside) = (until, (last.offset + last.text.len(), None));
    }

    fn introduction(&self, at: usize) -> Option<String> {
        let (start, end) = (self.aside.0, self.aside.1.unwrap_or(self.words[at].offset));
        introduction(self.text.get(start..end)?)
    }

    /// Says how many words it took.
    fn step(&mut self, at: usize) -> Result<usize, (String, usize)> {
        let rest = &self.words[at..];
        let length = if let Some((run, length)) = csv_line::read(rest) {
            self.add_csv(run.map_err(|cause| (cause, length))?, at);
            length
        } else if let Some(row) = table_row::read(rest, &self.heading) {
            let length = row.length;
            self.add_row(row, at);
            length
        } else if rest[0].text == "Latency" {
            self.add_latencies(at + 1) + 1
        } else {
            return self.pass_over(at);
        };
        self.take_words(at + length);
        Ok(length)
    }

    fn pass_over(&mut self, at: usize) -> Result<usize, (String, usize)> {
        let rest = &self.words[at..];
        if csv_line::is_lookalike(rest[0].text) {
            return Err(("this looks like bonnie++'s CSV, but has no known layout".into(), 1));
        }
        // A name may be a number, so a row may still begin at the next word.
        if row::is_figure(rest[0].text) && table_row::read(&rest[1..], &self.heading).is_none() {
            let on_its_line = rest[1..]
                .iter()
                .take(REACH / 2)
                .take_while(|word| word.gap.is_some() && row::is_figure(word.text));
            let figures = &rest[..=on_its_line.count()];
            let after_a_size = at > 0 && row::size(self.words[at - 1].text).is_some();
            let expected =
                self.heading.section != Section::None || after_a_size && figures.len() > SUSPICIOUS;
            let too_fast = figures
                .iter()
                .tuple_windows()
                .any(|(rate, cpu)| (rate.text, cpu.text) == ("+++++", "+++"));
            if figures.len() >= SUSPICIOUS && expected || too_fast {
                // A page whose line breaks were lost is one line, so its number says little.
                let start = figures.iter().take(SUSPICIOUS).map(|word| word.text).join(" ");
                let cause = format!(
                    "`{start} ...` looks like a row of bonnie's, but its figures do not fit: a row \
                     has a size and 12 figures, or 8 with -f"
                );
                return Err((cause, figures.len()));
            }
        }
        let word = rest[0];
        if heading::opens_a_run(rest) {
            self.aside.1.get_or_insert(word.offset);
        }
        if self.heading.read(&self.words, at) == Some(Section::Io) {
            self.waiting.clear();
        }
        if heading::ends_a_heading(word.text) {
            self.count_prose(at + 1);
        }
        Ok(1)
    }

    fn count_prose(&mut self, until: usize) {
        let passed = self.words[self.unread.min(until)..until].iter();
        self.prose += passed
            .filter(|word| word.text != self.heading.name && !heading::is_bonnies_own(word.text))
            .count();
        self.unread = until;
    }

    /// The words before a row's size, back to the start of its line.
    fn take_name(&mut self, at: usize) -> (String, usize) {
        let from = self.unread.max(at.saturating_sub(MOST_NAME_WORDS));
        let line_start = (from..=at).rfind(|index| self.words[*index].gap.is_none());
        let start = line_start.unwrap_or(if from == self.unread { from } else { at - 1 });
        self.count_prose(start);
        // Bonnie 1.x may print its volumes apart from their size.
        let name = self.words[start..at]
            .iter()
            .map(|word| word.text)
            .filter(|text| !text.ends_with('*'))
            .join(" ");
        (name, start)
    }

    fn add_csv(&mut self, mut run: Run, at: usize) {
        // The older lines begin with the name, which may hold spaces.
        let before = self.words[self.unread..at]
            .iter()
            .rev()
            .take(3)
            .take_while(|word| !word.text.contains([',', ':', '$']));
        let start = before
            .clone()
            .position(|word| word.gap.is_none())
            .filter(|_| self.words[at].gap.is_some() && run.tool.ends_with('x'));
        let lead = start.map_or(0, |start| start + 1);
        let name = std::mem::take(&mut run.name);
        run.name = self.words[at - lead..at].iter().map(|word| word.text).chain([&*name]).join(" ");
        self.count_prose(at - lead);
        self.push(Run {
            offset: self.words[at].offset,
            introduction: self.introduction(at - lead),
            prose: self.prose,
            ..run
        });
        self.waiting.clear();
        self.last_row = None;
    }

    fn add_row(&mut self, row: TableRow<'a>, at: usize) {
        let ((name, start), word) = (self.take_name(at), self.words[at]);
        let blank = Run {
            offset: word.offset,
            introduction: self.introduction(start),
            tool: self.heading.tool(false),
            prose: self.prose,
            ..Run::default()
        };
        let (index, first) = match row.subject {
            Subject::Data { size, name: end, classic } => {
                let name = [&*name, end].join(" ").trim().into();
                let number = self.push(Run {
                    name,
                    size: Some(size),
                    tool: self.heading.tool(classic),
                    ..blank
                });
                self.waiting.push_back(number);
                self.suffixed = row.suffixed;
                (number, 0)
            }
            Subject::Files(count) => {
                let name = if name.is_empty() { self.heading.name.clone() } else { name };
                let index = self.partner(&name).unwrap_or_else(|| self.push(blank));
                let run = &mut self.runs[index - self.handed_over];
                run.files = Some(count);
                // The I/O table cuts the name shorter.
                if name.starts_with(&run.name) {
                    run.name = name;
                }
                (index, 6)
            }
        };
        let run = &mut self.runs[index - self.handed_over];
        run.settings += word.text;
        run.phases[first..first + 6].copy_from_slice(&row.phases);
        if first == 6 && (self.suffixed || self.heading.prints_wrong_file_rates()) {
            // Builds that were fixed print decimals.
            let wrong = run.phases[6..]
                .iter_mut()
                .filter(|phase| phase.rate.is_some() && phase.rounding > 0.5);
            run.lost_file_rates = wrong.map(|phase| phase.rate = None).count() > 0;
        }
        self.last_row = Some((index, first));
    }

    /// The I/O row that a row of the file table belongs to: the next of its name, or else the next.
    fn partner(&mut self, name: &str) -> Option<usize> {
        let is_named = |index: &usize| {
            self.run(*index).is_some_and(|run| !run.name.is_empty() && name.starts_with(&run.name))
        };
        let passed = self.waiting.iter().take(64).position(is_named).unwrap_or(0);
        self.waiting.drain(..passed);
        self.waiting.pop_front().filter(|index| self.run(*index).is_some())
    }

    fn add_latencies(&mut self, at: usize) -> usize {
        let words = &self.words[at..];
        let times = words.iter().take(6).map_while(|word| row::latency_us(word.text)).collect_vec();
        let places = match times.len() {
            6 => &[0, 1, 2, 3, 4, 5][..],
            4 => &FAST_PHASES,
            _ => return 0,
        };
        // A row of the HTML has both halves, and then the latencies of each.
        let is_first_half = self.heading.is_html
            && words.get(times.len()).is_some_and(|next| next.text == "Latency");
        let row = if is_first_half {
            self.last_row.map(|(index, _)| (index, 0))
        } else {
            self.last_row.take()
        };
        let fits = |(index, first): &(_, _)| {
            self.run(*index).is_some() && (*first == 0 || times.len() == 6)
        };
        if let Some((index, first)) = row.filter(fits) {
            for (place, time) in places.iter().zip(&times) {
                self.runs[index - self.handed_over].phases[first + place].latency_us = Some(*time);
            }
        }
        times.len()
    }
}
