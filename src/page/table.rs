//! A table of a page, before it is laid out.

use itertools::Itertools;
use serde::{Serialize, Serializer, ser::Error};
use serde_with::skip_serializing_none;

use super::{Scale, exact, figure, reading};
use crate::{
    analysis::Estimate,
    model::{Configuration, Unit, printable},
};

/// On paper, the rows of a table that needs more letters than this go over several lines.
const MOST_LETTERS_IN_PRINT: usize = 100;
/// A cell with more letters may take several lines.
const LONG: usize = 40;

#[derive(Default, Serialize)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// With this it can be sorted and filtered. Tables that have the same one are filtered together.
    pub filter: Option<&'static str>,
    /// What a filter's rules can name, whether it is shown or not.
    #[serde(serialize_with = "as_json")]
    pub quantities: Vec<Quantity>,
    /// With this it is folded away under these words.
    pub fold: Option<String>,
    pub caption: String,
    /// A narrow terminal may drop the columns from this one on.
    #[serde(skip)]
    pub optional_from: Option<usize>,
    /// For screen readers, and for the page's address. The page sets these two.
    pub name: String,
    pub id: String,
    /// The settings that all rows share, a line each.
    pub shared: String,
    pub broad: bool,
    /// The letters of the longest cell of the first column.
    pub name_width: usize,
}

#[derive(Serialize)]
pub struct Quantity {
    /// As a rule spells it, such as `db.p99`.
    pub key: String,
    pub unit: Unit,
}

#[derive(Serialize)]
pub struct Column {
    pub name: String,
    pub unit: Option<&'static str>,
    pub numeric: bool,
    /// What a filter calls it, if not by its name.
    pub key: Option<String>,
}

#[derive(Default, Serialize)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub chosen: bool,
    /// Each `axis=value` that a filter finds it by.
    #[serde(serialize_with = "as_lines")]
    pub settings: Vec<String>,
    /// One for each of the table's quantities.
    #[serde(serialize_with = "as_words")]
    pub values: Vec<Option<f64>>,
    /// A filter searches it too, and then shows it.
    pub description: Option<String>,
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// What it sorts by, if it is a number.
    pub value: Option<String>,
    /// The value in full, with its interval.
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_long: bool,
}

fn as_lines<S: Serializer>(lines: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&lines.join("\n"))
}

fn as_words<S: Serializer>(values: &[Option<f64>], serializer: S) -> Result<S::Ok, S::Error> {
    let word =
        |value: &Option<f64>| value.map_or("-".into(), |value| format!("{:e}", value as f32));
    serializer.serialize_str(&values.iter().map(word).join(" "))
}

fn as_json<S: Serializer>(quantities: &[Quantity], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&serde_json::to_string(quantities).map_err(S::Error::custom)?)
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
            key: None,
        };
        self.columns.extend(names.into_iter().map(|name| column(name.as_ref())));
    }

    pub fn add_measure(&mut self, name: impl Into<String>, unit: &'static str) {
        self.columns.push(Column { name: name.into(), unit: Some(unit), numeric: true, key: None });
    }

    /// Gives the last column the name that rules have for it.
    pub fn set_key(&mut self, key: String) {
        if let Some(column) = self.columns.last_mut() {
            column.key = Some(key);
        }
    }

    /// Adds a sentence to the caption.
    pub fn note(&mut self, sentence: &str) {
        self.caption = format!("{} {sentence}", self.caption).trim().into();
    }

    pub(super) fn has_gaps(&self) -> bool {
        let mut cells = self.rows.iter().flat_map(|row| row.cells.iter().zip(&self.columns));
        cells.any(|(cell, column)| column.numeric && cell.text.is_empty())
    }

    /// Notes what the layouts need to know of its widths.
    fn measure(&mut self) {
        let letters = |text: &str| text.chars().count();
        let cells = self.rows.iter_mut().flat_map(|row| &mut row.cells);
        cells.for_each(|cell| cell.is_long = letters(&cell.text) > LONG);
        let texts = |place: usize| {
            self.rows.iter().filter_map(move |row| Some(&*row.cells.get(place)?.text))
        };
        let longest_word = |(place, column): (usize, &Column)| {
            let words = texts(place).flat_map(|text| text.split(' ')).map(letters);
            1 + words.max().max(column.name.split(' ').map(letters).max()).unwrap_or(0)
        };
        let name_width = texts(0).map(letters).max().unwrap_or(0);
        let needed: usize = self.columns.iter().enumerate().map(longest_word).sum();
        self.broad = self.columns.len() > 5 && needed > MOST_LETTERS_IN_PRINT;
        self.name_width = name_width;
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
        self.measure();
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
            ..Self::default()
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
