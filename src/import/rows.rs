//! CSV with the columns of `export`: our own, as a spreadsheet saves it again, or a lab's.

use std::{
    collections::{HashMap, HashSet},
    num::NonZeroU32,
};

use csv::StringRecord;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Found, Shapes, Slip, fingerprint};
use crate::model::{Axis, Configuration, Measurement, Metric, Size, Skip, Status, Trial, spelling};

const OTHER_COLUMNS: [&str; 17] = [
    "trial",
    "host",
    "label",
    "repeat",
    "workload",
    "started_at",
    "tool",
    "engine",
    "source",
    "status",
    "reason",
    "flags",
    "size",
    "files",
    "stage",
    "notes",
    "introduction",
];
const MOST_TITLE_LINES: usize = 6;
/// A spreadsheet may pad it to thousands of columns.
const LONGEST_HEADER: usize = 1 << 20;
/// Of one trial, and of skipped configurations. Each of those sets is held in memory whole.
const MOST_ROWS: u32 = 100_000;
/// Of the axes' values. A parameter may have a new one in every row.
const MOST_REMEMBERED: usize = 10_000;

/// What is kept in memory of a trial, whose rows may lie anywhere in the table.
struct Begun {
    slip: Slip,
    configuration: u64,
    /// Counted from 1, which keeps this small: a table may have two million trials.
    series: Option<NonZeroU32>,
    rows: u32,
}

#[derive(Default)]
struct Reader {
    trials: Vec<Begun>,
    header: StringRecord,
    columns: HashMap<&'static str, usize>,
    axes: Vec<(Axis, usize)>,
    /// The names and places of the columns that hold a command's own metrics.
    own_metrics: Vec<(String, usize)>,
    /// Such a file is split by semicolons or tabs.
    may_have_decimal_commas: bool,
    decimal_mark: Option<char>,
    /// Each trial's place among those, and its workloads so far, by their fingerprints.
    places: HashMap<u64, usize>,
    seen: HashSet<u64>,
    /// For rows without axes: each name's latest series and repeat.
    series: HashMap<u64, (NonZeroU32, u32)>,
    canonical: HashMap<(usize, String), String>,
    line: usize,
}

/// The lines above the header: a sheet's title, or else comments and empty lines.
fn preamble(text: &str) -> Vec<&str> {
    let is_header = |line: &str| {
        let cells = line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
        let has = |name| cells.clone().any(|cell| spelling::same_name(cell, name));
        has("trial") && has("workload")
    };
    let is_idle =
        |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.starts_with("sep=");
    let lines = text.split_inclusive('\n');
    match lines.clone().take(MOST_TITLE_LINES).position(is_header) {
        Some(header) => lines.take(header).collect(),
        None => lines.take_while(is_idle).collect(),
    }
}

/// `None` if the text does not start with such a header.
pub fn read(text: &str, found: &mut Found) -> Option<Result<(), (usize, String)>> {
    let preamble = preamble(text);
    let body = &text[preamble.iter().map(|line| line.len()).sum()..];
    body.lines().next().filter(|header| header.len() < LONGEST_HEADER)?;
    let (delimiter, mut records, header) =
        [b',', b';', b'\t'].into_iter().find_map(|delimiter| {
            let mut builder = csv::ReaderBuilder::new();
            let mut records = builder
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .from_reader(body.as_bytes())
                .into_records();
            let header = records.next()?.ok()?;
            let has = |name| header.iter().any(|column| spelling::same_name(column.trim(), name));
            (has("trial") || has("workload") && header.len() > 2)
                .then_some((delimiter, records, header))
        })?;
    let mut reader = Reader {
        may_have_decimal_commas: delimiter != b',',
        line: preamble.len() + 1,
        ..Reader::default()
    };
    let outcome = reader.take_header(header, found).and_then(|()| {
        records.try_for_each(|record| {
            let record = record.map_err(|error| error.to_string())?;
            // A record's position lies before any empty lines, and before the LF of a CRLF.
            let line = |at: &csv::Position| {
                let ends = body.as_bytes()[at.byte() as usize..]
                    .iter()
                    .take_while(|byte| b"\r\n".contains(byte));
                at.line() as usize + ends.filter(|byte| **byte == b'\n').count()
            };
            reader.line = preamble.len() + record.position().map_or(0, line);
            reader.take_row(&record, found)
        })
    });
    let Reader { trials, line, .. } = { reader };
    Some(outcome.map(|()| hand_over(trials, found)).map_err(|cause| (line, cause)))
}

fn hand_over(trials: Vec<Begun>, found: &mut Found) {
    let mut by_series = IndexMap::<_, Vec<_>>::new();
    for Begun { slip, series, .. } in trials {
        match series {
            Some(series) => by_series.entry(series).or_default().push(slip),
            None => found.configured.push((found.source.clone(), slip)),
        }
    }
    by_series.into_values().for_each(|runs| found.push_series(runs, Shapes::new()));
}

impl Reader {
    fn take_header(&mut self, header: StringRecord, found: &mut Found) -> Result<(), String> {
        let known = OTHER_COLUMNS
            .into_iter()
            .chain(Metric::STORED.iter().map(|(_, column)| *column))
            .collect_vec();
        let names = header.iter().map(str::trim).enumerate().filter(|(_, name)| !name.is_empty());
        if let Some((_, twice)) =
            names.clone().duplicates_by(|(_, name)| name.to_lowercase()).next()
        {
            return Err(format!("two columns are named `{twice}`"));
        }
        for (index, name) in names {
            if let Some(axis) = Axis::from_column(name) {
                self.axes.push((axis, index));
            } else if let Ok(name) = spelling::word(name, &known) {
                self.columns.insert(name, index);
            } else if let Some(own) = name.strip_prefix("metric_") {
                self.own_metrics.push((own.into(), index));
            } else {
                found.problems.on_line(
                    self.line,
                    format!(
                        "the column `{name}` is left out; call it param_{name} to make it an axis"
                    ),
                );
            }
        }
        self.header = header;
        let needs: [&[&str]; 3] = [&["trial"], &["workload"], &["bytes_per_s", "ops_per_s"]];
        let missing =
            needs.iter().find(|any| !any.iter().any(|name| self.columns.contains_key(name)));
        missing.map_or(Ok(()), |names| {
            Err(format!("the table needs a column `{}`", names.join("` or `")))
        })
    }

    fn text(&self, row: &StringRecord, column: &str) -> Option<String> {
        let cell = row.get(*self.columns.get(column)?)?.trim();
        (!cell.is_empty()).then(|| spelling::rearm(cell).to_owned())
    }

    fn number(&mut self, row: &StringRecord, column: &str) -> Result<Option<f64>, String> {
        let Some(text) = self.text(row, column) else { return Ok(None) };
        let mark = text.chars().find(|letter| ".,".contains(*letter));
        let mixed = mark.is_some_and(|mark| *self.decimal_mark.get_or_insert(mark) != mark);
        // Between commas, "1,234" is as likely a thousand as one.
        let grouped = text
            .split_once(',')
            .is_some_and(|(whole, rest)| rest.len() == 3 && whole.len() <= 3 && whole != "0");
        let number =
            text.replace(',', ".").parse().ok().filter(|number| (0.0..1e19).contains(number));
        let number = number.filter(|_| !mixed && (self.may_have_decimal_commas || !grouped));
        number.map(Some).ok_or_else(|| {
            format!("{column} is `{text}`; write a plain number, with no unit and no thousands separator")
        })
    }

    fn word<T: strum::VariantNames + std::str::FromStr>(
        &self,
        row: &StringRecord,
        column: &str,
    ) -> Result<Option<T>, String> {
        self.text(row, column)
            .map(|text| spelling::variant(&text))
            .transpose()
            .map_err(|cause| format!("{column}: {cause}"))
    }

    fn configuration(&mut self, row: &StringRecord, found: &mut Found) -> Configuration {
        if self.canonical.len() > MOST_REMEMBERED {
            self.canonical.clear();
        }
        let mut value = |(axis, index): &(Axis, usize)| {
            let text =
                Some(spelling::rearm(row.get(*index)?.trim())).filter(|text| !text.is_empty())?;
            let canonical = self.canonical.entry((*index, text.into())).or_insert_with(|| {
                // pandas writes the whole numbers of a column with gaps as `3.0`.
                let whole = text.strip_suffix(".0").filter(|_| axis.parse(text).is_err());
                let warn = |warning| found.problems.on_line(self.line, warning);
                super::axis_value(axis, whole.unwrap_or(text), warn)
            });
            Some((axis.clone(), canonical.clone()))
        };
        self.axes.iter().filter_map(&mut value).collect::<Configuration>().normalised()
    }

    fn take_row(&mut self, row: &StringRecord, found: &mut Found) -> Result<(), String> {
        if *row == self.header {
            // Two exports in one file each count their trials from 1.
            self.places.clear();
            return Ok(());
        }
        if row.iter().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        if row.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "the row has {} cells, and the header {}; quote cells that hold the separator",
                row.len(),
                self.header.len()
            ));
        }
        let (configuration, status) =
            (self.configuration(row, found), self.word(row, "status")?.unwrap_or_default());
        if status == Status::Skipped {
            if found.skipped.len() >= MOST_ROWS as usize {
                return Err(format!("one import takes {MOST_ROWS} skipped configurations at most"));
            }
            found
                .skipped
                .push(Skip { configuration, reason: self.text(row, "reason").unwrap_or_default() });
            return Ok(());
        }
        let id = self.text(row, "trial").ok_or("the row has no `trial`")?;
        let place = *self.places.entry(fingerprint(&id)).or_insert(self.trials.len());
        match self.trials.get(place) {
            None => self.begin_trial(row, configuration, status, found)?,
            Some(trial) if trial.configuration == fingerprint(&configuration) => {}
            Some(_) => {
                return Err(format!(
                    "trial {id} had other settings in an earlier row; give each trial a number of \
                     its own"
                ));
            }
        }
        let Some(workload) = self.text(row, "workload") else {
            return if status == Status::Ok {
                Err("the row has no `workload`".into())
            } else {
                Ok(())
            };
        };
        if !self.seen.insert(fingerprint((place, &workload))) {
            return Err(format!(
                "trial {id} has {workload} twice; give each repeat a trial number of its own"
            ));
        }
        self.trials[place].rows += 1;
        if self.trials[place].rows > MOST_ROWS {
            return Err(format!("trial {id} has over {MOST_ROWS} workloads, which is the limit"));
        }
        let flags = self.text(row, "flags").unwrap_or_default();
        let mut measurement = Measurement {
            workload,
            flags: flags.split_whitespace().map(spelling::variant).try_collect()?,
            notes: self.text(row, "notes").into_iter().collect(),
            size: self.number(row, "size")?.map(|bytes| Size(bytes as u64)),
            files: self.number(row, "files")?.map(|count| count as u64),
            ..Measurement::default()
        };
        for (metric, column) in Metric::STORED {
            measurement.set(*metric, self.number(row, column)?);
        }
        for (name, index) in self.own_metrics.clone() {
            // `number` finds a column by a fixed name, so this one is lent to each in turn.
            self.columns.insert("metric", index);
            measurement.metrics.extend(self.number(row, "metric")?.map(|value| (name, value)));
        }
        self.trials[place].slip = found.shelf.add(self.trials[place].slip, &measurement);
        Ok(())
    }

    fn begin_trial(
        &mut self,
        row: &StringRecord,
        configuration: Configuration,
        status: Status,
        found: &mut Found,
    ) -> Result<(), String> {
        let repeat = self.number(row, "repeat")?.map_or(0, |repeat| repeat as u32);
        let (host, label) = (self.text(row, "host"), self.text(row, "label"));
        let fresh = NonZeroU32::MIN.saturating_add(self.trials.len() as u32);
        let series = configuration.is_empty().then(|| {
            let latest = self.series.entry(fingerprint([&host, &label])).or_insert((fresh, 0));
            *latest = (if repeat == 0 || repeat > latest.1 { latest.0 } else { fresh }, repeat);
            latest.0
        });
        let [started_at, tool, engine, source, reason, introduction] =
            ["started_at", "tool", "engine", "source", "reason", "introduction"]
                .map(|name| self.text(row, name));
        let stage = self.word(row, "stage")?;
        let trial = Trial {
            host,
            label,
            configuration,
            series: series.map(NonZeroU32::get),
            repeat,
            stage,
            started_at,
            tool,
            engine,
            source,
            status,
            reason,
            introduction,
            ..Trial::default()
        };
        let (slip, configuration) = (found.shelf.put(&trial), fingerprint(&trial.configuration));
        self.trials.push(Begun { slip, configuration, series, rows: 0 });
        Ok(())
    }
}
