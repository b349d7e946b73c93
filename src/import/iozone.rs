//! iozone's tables, and its throughput mode.

use itertools::Itertools;
use regex::Captures;

use super::{
    Import,
    shape::Shapes,
    text::{introduction, pattern},
};
use crate::model::{Measurement, Size, Trial};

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
/// What the throughput mode calls them, and the tests that only it has.
const WORKERS: [(&str, &str); 13] = [
    ("initial writers", "write"),
    ("rewriters", "rewrite"),
    ("readers", "read"),
    ("re-readers", "reread"),
    ("random readers", "random_read"),
    ("random writers", "random_write"),
    ("reverse readers", "bkwd_read"),
    ("stride readers", "stride_read"),
    ("fwriters", "fwrite"),
    ("freaders", "fread"),
    ("mixed workload", "mixed"),
    ("pwrite writers", "pwrite"),
    ("pread readers", "pread"),
];
/// A longer figure is two that ran together.
const MOST_DIGITS: usize = 9;

/// What iozone says before its figures. It holds until the next banner or command line.
#[derive(Default)]
struct Preamble {
    version: Option<String>,
    command: String,
    unit: Unit,
}

#[derive(Default, Clone, Copy)]
enum Unit {
    #[default]
    Kilobytes,
    Operations,
    Microseconds,
}

#[derive(Default)]
struct Reader {
    preamble: Preamble,
    introduction: Option<String>,
    /// The last run's results are over, and the next one's introduction has not been taken.
    is_between: bool,
    measurements: Vec<Measurement>,
    workers: String,
    previous: Option<(String, Vec<String>, Option<String>)>,
}

pub fn read(text: &str, import: &mut Import) {
    if !text.contains("reclen") && !text.contains("Children see") {
        return;
    }
    let phrases = pattern!(
        r"(?x)(?<banner>Iozone:\ Performance\ Test) | \$Revision:\s*(?<version>[\d.]+)
        | Command\ line\ used:(?<command>[^\n\r]*) | Output\ is\ in\ (?<unit>\w+)
        | (?<throughput>Throughput\ test\ with)
        | Children\ see\ throughput\ for\s+(?<count>\d+)\s+(?<workers>[a-z\x20-]+?)\s*=\s*(?<rate>[\d.]+)\s*(?<per>\w+)/sec
        | (?<table>[kK]B\s+reclen(?:\s+(?:f|p)?(?:re)?(?:write|read)v?(?-u:\b))+)"
    );
    let (mut reader, mut unread) = (Reader { is_between: true, ..Reader::default() }, 0);
    while let Some(found) = phrases.captures_at(text, unread) {
        let whole = found.get_match();
        if found.name("count").is_none() {
            reader.finish(import);
        }
        if std::mem::take(&mut reader.is_between) {
            reader.introduction = introduction(&text[unread..whole.start()]);
        }
        unread = whole.end();
        if found.name("table").is_some() {
            unread = reader.table(text, whole.range(), import);
            reader.finish(import);
        } else if found.name("count").is_some() {
            if reader.throughput(&found, import).is_none() {
                let cause = || format!("iozone's test of `{}` is not known", &found["workers"]);
                import.problems.at(text, whole.start(), cause);
            }
        } else {
            reader.preamble.take(&found);
        }
    }
    reader.finish(import);
}

impl Preamble {
    fn take(&mut self, found: &Captures) {
        let text = |name| found.name(name).map(|found| found.as_str());
        if text("banner").is_some() {
            *self = Self::default();
        }
        self.version = text("version").map(str::to_owned).or(self.version.take());
        if let Some(command) = text("command") {
            self.command = command.into();
        }
        self.unit = match text("unit") {
            Some("operations") => Unit::Operations,
            Some("microseconds") => Unit::Microseconds,
            // After -N, older versions go on to name their usual unit.
            Some(_) if !self.command.contains(" -N") && !self.command.contains(" -O") => {
                Unit::Kilobytes
            }
            _ => self.unit,
        };
    }

    /// The places of the columns that the command line asked for.
    fn columns(&self) -> Vec<usize> {
        let tests = pattern!(r"-i\s*(\d+)").captures_iter(&self.command);
        let tests: Vec<u32> = tests.filter_map(|test| test[1].parse().ok()).collect();
        COLUMNS.iter().positions(|(_, test)| tests.contains(test)).collect()
    }
}

impl Unit {
    /// iozone prints 0 for a test that it left out.
    fn measurement(
        self,
        workload: String,
        figure: f64,
        record: Option<Size>,
    ) -> Option<Measurement> {
        let record = record.map(|record| record.0 as f64);
        let (bytes_per_s, ops_per_s) = match self {
            Self::Kilobytes => (Some(figure * 1024.0), record.map(|one| figure * 1024.0 / one)),
            Self::Operations => (record.map(|one| figure * one), Some(figure)),
            Self::Microseconds => (record.map(|one| 1e6 / figure * one), Some(1e6 / figure)),
        };
        (figure > 0.0 && figure < 1e15).then(|| Measurement {
            workload,
            bytes_per_s,
            ops_per_s,
            ..Measurement::default()
        })
    }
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

/// The sizes of the file and of its records, if a row can begin with these cells.
fn sizes(first: &Cell, second: &Cell) -> Option<[Size; 2]> {
    let [file, record] = [first, second].map(|cell| cell.text.parse::<u64>().ok());
    let (file, record) = (file.filter(|kib| *kib < 1 << 40)?, record?);
    (record > 0 && file >= record && file % record == 0).then(|| [file, record].map(Size::kib))
}

impl Reader {
    fn finish(&mut self, import: &mut Import) {
        if self.measurements.is_empty() {
            return;
        }
        let version = self.preamble.version.as_deref();
        let trial = Trial {
            introduction: self.introduction.take(),
            tool: Some(std::iter::once("iozone").chain(version).join(" ")),
            measurements: std::mem::take(&mut self.measurements),
            ..Trial::default()
        };
        let command = format!("{} {}", self.preamble.command, std::mem::take(&mut self.workers));
        let workloads =
            trial.measurements.iter().map(|one| format!("{} {:?}", one.workload, one.size));
        let own = (command, workloads.collect(), trial.introduction.clone());
        let repeats = self.previous.as_ref().is_some_and(|previous| {
            (&previous.0, &previous.1) == (&own.0, &own.1)
                && (own.2.is_none() || own.2 == previous.2)
        });
        import.push_run(trial, repeats, Shapes::new());
        (self.previous, self.is_between) = (Some(own), true);
    }

    fn throughput(&mut self, found: &Captures, import: &mut Import) -> Option<()> {
        let workers = found["workers"].split_whitespace().join(" ");
        let (_, workload) = WORKERS.iter().find(|(name, _)| *name == workers)?;
        if self.measurements.iter().any(|one| one.workload == *workload) {
            self.finish(import);
        }
        let unit = if &found["per"] == "ops" { Unit::Operations } else { Unit::Kilobytes };
        (self.workers, self.is_between) = (found["count"].into(), false);
        self.measurements.extend(unit.measurement(
            (*workload).into(),
            found["rate"].parse().ok()?,
            None,
        ));
        Some(())
    }

    /// Reads the rows under a heading, and says where they end.
    fn table(&mut self, text: &str, heading: std::ops::Range<usize>, import: &mut Import) -> usize {
        let titles = cells(text, heading.start).take_while(|cell| cell.offset < heading.end);
        let titles = titles.take(64).collect_vec();
        let is_figure = |cell: &Cell| cell.text.bytes().all(|letter| letter.is_ascii_digit());
        let mut rest = cells(text, heading.end).take_while(is_figure);
        let (mut rows, mut end) = (Vec::new(), heading.end);
        while let Some((first, second)) = rest.next_tuple() {
            let Some([file, record]) = sizes(&first, &second) else { break };
            let mut row = vec![first, second];
            // A wrapped row goes on in the next line.
            while row.len() < titles.len() {
                let mut ahead = rest.clone();
                let Some(next) = ahead.next() else { break };
                if next.starts_line
                    && ahead.next().is_some_and(|after| sizes(&next, &after).is_some())
                {
                    break;
                }
                row.extend(rest.next());
            }
            end = row.last().map_or(end, |cell| cell.offset + cell.text.len());
            match self.places(&row, &titles) {
                Some(places) => {
                    let figures = row[2..].iter().map(|cell| cell.text.parse().unwrap_or(0.0));
                    rows.push((file, record, places.into_iter().zip(figures).collect_vec()));
                }
                None => import.problems.at(text, first.offset, || {
                    "this row of iozone's cannot be read: its figures run together, or some are \
                     missing and nothing tells which"
                        .into()
                }),
            }
        }
        if let Some(cell) =
            cells(text, end).next().filter(|_| rows.is_empty() && end == heading.end)
        {
            import.problems.at(text, cell.offset, || "iozone's table has no row".into());
        }
        let is_single = rows.iter().map(|row| (row.0, row.1)).all_equal();
        let mut seen = std::collections::HashSet::new();
        for (file, record, figures) in rows {
            if !seen.insert((file, record)) {
                self.finish(import);
                seen = [(file, record)].into();
            }
            for (place, figure) in figures {
                let name = COLUMNS.get(place).map_or(titles[place + 2].text, |column| column.0);
                let name = if is_single { name.into() } else { format!("{name}-{file}-{record}") };
                let one = self.preamble.unit.measurement(name, figure, Some(record));
                self.measurements.extend(one.map(|one| Measurement { size: Some(file), ..one }));
            }
        }
        end
    }

    /// The column of each figure. Tests that were not run leave blanks, or nothing.
    fn places(&self, row: &[Cell], titles: &[Cell]) -> Option<Vec<usize>> {
        let (figures, columns) = (&row[2..], &titles[2..]);
        let in_order =
            columns.iter().zip(COLUMNS).all(|(title, (name, _))| name.ends_with(title.text));
        if !in_order
            || figures.is_empty()
            || figures.iter().any(|cell| cell.text.len() > MOST_DIGITS)
        {
            return None;
        }
        let asked = self.preamble.columns();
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
}
