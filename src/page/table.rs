//! A table of a page, before it is laid out.

use itertools::Itertools;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{Scale, exact, figure, reading};
use crate::{
    analysis::Estimate,
    model::{Configuration, printable},
};

/// On paper, the rows of a table with more columns than this are folded.
const MOST_COLUMNS_IN_PRINT: usize = 13;

#[derive(Default, Serialize)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// It can be sorted and filtered.
    pub interactive: bool,
    /// A narrow terminal may drop the columns from this one on.
    #[serde(skip)]
    pub optional_from: Option<usize>,
    /// For screen readers, and for the page's address. The page sets these two.
    pub name: String,
    pub id: String,
    /// The settings that all rows share, a line each.
    pub shared: String,
    pub broad: bool,
}

#[derive(Serialize)]
pub struct Column {
    pub name: String,
    pub unit: Option<&'static str>,
    pub numeric: bool,
}

#[derive(Default, Serialize)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub chosen: bool,
    /// Each `axis=value` that a filter finds it by.
    #[serde(serialize_with = "as_lines")]
    pub settings: Vec<String>,
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// What it sorts by, if it is a number.
    pub value: Option<String>,
    /// The value in full, with its interval.
    pub hint: Option<String>,
}

fn as_lines<S: serde::Serializer>(lines: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&lines.join("\n"))
}

impl Table {
    /// A name that starts with `>` heads a column of numbers.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut table = Self::default();
        table.add_columns(names);
        table
    }

    pub fn add_columns(&mut self, names: impl IntoIterator<Item: AsRef<str>>) {
        let column = |name: &str| Column {
            name: name.strip_prefix('>').unwrap_or(name).into(),
            unit: None,
            numeric: name.starts_with('>'),
        };
        self.columns.extend(names.into_iter().map(|name| column(name.as_ref())));
    }

    pub fn add_measure(&mut self, name: impl Into<String>, unit: &'static str) {
        self.columns.push(Column { name: name.into(), unit: Some(unit), numeric: true });
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) {
        self.rows.push(Row::new(cells));
    }

    /// Drops the columns that have nothing in them, and says once what all rows share.
    pub fn tidy(&mut self) {
        for place in (0..self.columns.len()).rev() {
            let mut cells = self.rows.iter().filter_map(|row| row.cells.get(place));
            if cells.all(|cell| cell.text.is_empty()) {
                self.columns.remove(place);
                let rows = self.rows.iter_mut().filter(|row| place < row.cells.len());
                rows.for_each(|row| drop(row.cells.remove(place)));
                self.optional_from =
                    self.optional_from.map(|from| from - usize::from(place < from));
            }
        }
        self.broad = self.columns.len() > MOST_COLUMNS_IN_PRINT;
        let mut shared = self.rows.first().map(|row| row.settings.clone()).unwrap_or_default();
        shared.retain(|setting| self.rows.iter().all(|row| row.settings.contains(setting)));
        self.rows.iter_mut().for_each(|row| row.settings.retain(|own| !shared.contains(own)));
        self.shared = shared.join("\n");
    }
}

impl Row {
    pub fn new(cells: impl IntoIterator<Item: Into<Cell>>) -> Self {
        Self { cells: cells.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub fn about(self, configuration: &Configuration) -> Self {
        let settings = configuration.iter().map(|(axis, value)| format!("{axis}={value}"));
        Self { settings: settings.map(|setting| printable(&setting)).collect_vec(), ..self }
    }
}

impl Cell {
    pub fn number(value: Option<f64>, show: impl Fn(f64) -> String) -> Self {
        Self {
            text: value.map(show).unwrap_or_default(),
            value: value.map(|value| format!("{value:.5e}")),
            hint: None,
        }
    }

    /// A bare number, under a heading that has the unit.
    pub fn scaled(value: Option<f64>, scale: Scale) -> Self {
        let hint = value.map(|value| format!("{} {}", exact(value * scale.factor), scale.name));
        Self { hint, ..Self::number(value, |value| scale.show(value)) }
    }

    /// The same for an estimate that is in that unit already.
    pub fn estimate(value: Option<Estimate>, unit: &str) -> Self {
        let hint = value.map(|value| reading(value, unit));
        Self { hint, ..Self::number(value.map(|value| value.estimate), figure) }
    }

    /// Says whose it is, where the first cell of its row does not.
    pub fn of(self, owner: &str) -> Self {
        Self { hint: self.hint.map(|hint| format!("{hint}\n{owner}")), ..self }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
