//! iozone's tables, and its throughput mode.

mod table;

use std::{collections::HashSet, ops::Range};

use itertools::Itertools;
use regex::Captures;
use table::Row;

use super::{Found, Shapes, introduction, pattern};
use crate::model::{Measurement, Size, Trial};

/// What the throughput mode calls the table's columns, and the tests that only it has.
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

pub fn read(text: &str, import: &mut Found) {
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

impl Reader {
    fn finish(&mut self, import: &mut Found) {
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

    fn throughput(&mut self, found: &Captures, import: &mut Found) -> Option<()> {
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

    /// Says where it ends.
    fn table(&mut self, text: &str, heading: Range<usize>, import: &mut Found) -> usize {
        let (rows, end) = table::read(text, heading, &self.preamble.command, &mut import.problems);
        let is_single = rows.iter().map(|row| (row.file, row.record)).all_equal();
        let mut seen = HashSet::new();
        for Row { file, record, figures } in rows {
            if !seen.insert((file, record)) {
                self.finish(import);
                seen = [(file, record)].into();
            }
            for (name, figure) in figures {
                let name = if is_single { name.into() } else { format!("{name}-{file}-{record}") };
                let one = self.preamble.unit.measurement(name, figure, Some(record));
                self.measurements.extend(one.map(|one| Measurement { size: Some(file), ..one }));
            }
        }
        end
    }
}
