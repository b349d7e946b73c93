//! bonnie++'s CSV lines, by position: their headers do not match their rows.

use itertools::{Itertools, izip};

use super::{Run, Word, row};
use crate::import::pattern;

/// A line is never wrapped into more pieces than this.
const MOST_PIECES: usize = 12;

/// Where things are, counted from the field after the name.
struct Layout {
    /// The fields before the name, and in all.
    before: usize,
    fields: usize,
    size: usize,
    io: usize,
    has_latencies: bool,
}

const OLD: Layout = Layout { before: 0, fields: 27, size: 0, io: 1, has_latencies: false };
const MIDDLE: Layout = Layout { before: 2, fields: 48, size: 2, io: 4, has_latencies: true };
const NEW: Layout = Layout { fields: 50, io: 6, ..MIDDLE };

fn layout(text: &str) -> Option<Layout> {
    if !text.contains(',') {
        None
    } else if pattern!(r#"^"?(?:1\.9[89]|2\.0\d)[a-z]?"?,"?\d"#).is_match(text) {
        Some(NEW)
    } else if pattern!(r#"^"?1\.9\d[a-z]?"?,"?\d\.\d"#).is_match(text) {
        Some(MIDDLE)
    } else {
        pattern!(r#"^(?:[^,]*,){1,3}"?[\d.]+[MGT](?::\w+)?"?,[\d+,]|^[^,]*[^,\d][^,]*,{14}\d"#)
            .is_match(text)
            .then_some(OLD)
    }
}

/// Whether a word that begins no known line still looks like a part of one.
pub fn is_lookalike(text: &str) -> bool {
    text.split(',').filter(|field| row::is_figure(field)).count() >= 12 || text.contains(",+++")
}

/// The line that begins at the first word, and how many words it took.
pub fn read(words: &[Word]) -> Option<(Result<Run, String>, usize)> {
    let layout = layout(words[0].text)?;
    let mut text = words[0].text.to_owned();
    let continues = |next: &&Word| next.text.contains(',') && self::layout(next.text).is_none();
    for (taken, word) in (1..=MOST_PIECES).zip(words) {
        let (next, commas) = (words.get(taken), text.matches(',').count());
        let goes_on = next.filter(continues).is_some() && commas < layout.fields - 1;
        // A last cell may stand alone on the next line.
        let last_cell = |next: &&Word| {
            text.ends_with(',')
                && commas == layout.fields - 1
                && next.gap.is_none()
                && !text.ends_with(",,")
        };
        let dangles = next
            .filter(last_cell)
            .is_some_and(|next| row::is_figure(next.text) || row::latency_us(next.text).is_some());
        let in_name = commas == layout.before && word.text.len() < 80;
        if let Some(run) = parse(&text, &layout).filter(|_| !goes_on && !dangles) {
            return Some((Ok(run), taken));
        }
        match next {
            Some(next)
                if taken < MOST_PIECES
                    && (goes_on
                        || in_name
                        || commas == layout.fields - 1
                            && next.gap.is_none()
                            && next.text.len() < 9) =>
            {
                text += if in_name && next.gap.is_some() { " " } else { "" };
                text += next.text;
            }
            _ => {
                let cause = match commas + 1 {
                    count if count == layout.fields => "one of its fields is not a figure".into(),
                    count => format!("it has {count} fields, and should have {}", layout.fields),
                };
                return Some((
                    Err(format!("this bonnie++ CSV line cannot be read: {cause}")),
                    taken,
                ));
            }
        }
    }
    None
}

fn parse(text: &str, layout: &Layout) -> Option<Run> {
    let mut fields = text.splitn(200, ',').map(|field| field.trim_matches('"')).collect_vec();
    // Without the I/O tests, versions before 1.97 write one comma too few.
    if fields.len() == 47
        && layout.fields == 48
        && fields[5..18].iter().all(|field| field.is_empty())
    {
        fields.insert(6, "");
    }
    // More fields are commas in the name, or a spreadsheet's padding.
    let extra = fields.len().checked_sub(layout.fields)?;
    let padding = fields.iter().rev().take(extra).take_while(|field| field.is_empty()).count();
    (extra - padding..=extra).find_map(|commas| {
        let (head, rest) = fields[..layout.fields + commas].split_at(layout.before + commas + 1);
        let run = figures(rest, layout)?;
        let version = if layout.has_latencies { head[1] } else { "1.0x" };
        Some(Run {
            name: head[layout.before..].join(","),
            tool: format!("bonnie++ {version}"),
            ..run
        })
    })
}

fn figures(fields: &[&str], layout: &Layout) -> Option<Run> {
    let (setup, rest) = fields.split_at(layout.io);
    let (io, rest) = rest.split_at(12);
    let (rest, latencies) = rest.split_at(rest.len() - if layout.has_latencies { 12 } else { 0 });
    let (files, file_tests) = rest.split_at(rest.len() - 12);
    fn optional<T>(text: &str, read: impl Fn(&str) -> Option<T>) -> Option<Option<T>> {
        if text.is_empty() { Some(None) } else { read(text).map(Some) }
    }
    let mut run = Run {
        size: optional(setup[layout.size], |text| Some(row::size(text)?.1))?,
        files: optional(files[0], row::files)?,
        settings: setup[layout.size..].iter().chain(files).join(","),
        from_csv: true,
        ..Run::default()
    };
    for (phase, (rate, cpu)) in izip!(&mut run.phases, io.iter().chain(file_tests).tuples()) {
        *phase = row::phase(rate, cpu)?;
    }
    for (phase, latency) in izip!(&mut run.phases, latencies) {
        phase.latency_us = optional(latency, row::latency_us)?;
    }
    run.phases.iter().any(|phase| phase.rate.is_some() || phase.too_fast).then_some(run)
}
