//! A report as blocks of plain text, which the terminal, HTML and Markdown each lay out.

use serde::Serialize;

use super::plot::Plot;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What fits a terminal.
    Brief,
    Full,
}

#[derive(Serialize)]
pub struct Page {
    pub title: String,
    pub subtitle: String,
    pub blocks: Vec<Block>,
    #[serde(skip)]
    pub depth: Depth,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Answer { title: Option<String>, headline: String, details: Vec<String>, cautions: Vec<String> },
    Heading { text: String },
    Text { text: String },
    Warnings { items: Vec<String> },
    Code { text: String },
    Table(Table),
    Plots { tabs: Vec<Tab> },
}

#[derive(Serialize)]
pub struct Tab {
    pub name: String,
    pub caption: String,
    pub plots: Vec<Plot>,
}

#[derive(Default, Serialize)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// It can be sorted and filtered.
    pub interactive: bool,
    /// A narrow terminal may drop the columns from this one on.
    #[serde(skip)]
    pub optional_from: Option<usize>,
}

#[derive(Serialize)]
pub struct Column {
    pub name: String,
    pub numeric: bool,
}

#[derive(Serialize)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub chosen: bool,
}

#[derive(Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// What it sorts by, if it is a number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Page {
    pub(super) fn new(title: &str, subtitle: String, depth: Depth) -> Self {
        Self { title: title.into(), subtitle, blocks: Vec::new(), depth }
    }

    /// Leaves out what is empty.
    pub(super) fn add(&mut self, mut block: Block) {
        let is_empty = match &mut block {
            Block::Warnings { items } => items.is_empty(),
            Block::Table(table) => table.rows.is_empty(),
            Block::Plots { tabs } => {
                tabs.retain(|tab| !tab.plots.is_empty());
                tabs.is_empty()
            }
            Block::Text { text } => text.is_empty(),
            _ => false,
        };
        self.blocks.extend(Some(block).filter(|_| !is_empty));
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.add(Block::Heading { text: text.into() });
    }

    pub(super) fn text(&mut self, text: impl Into<String>) {
        self.add(Block::Text { text: text.into() });
    }

    /// Cuts a long table short, and says so.
    pub(super) fn table(&mut self, mut table: Table, rows: impl ExactSizeIterator<Item = Row>) {
        let (count, most) = (rows.len(), if self.depth == Depth::Brief { 24 } else { 2500 });
        table.rows.extend(rows.take(most));
        self.add(Block::Table(table));
        if count > most {
            let rest = if self.depth == Depth::Brief {
                "the HTML report has more"
            } else {
                "the JSON has them all"
            };
            self.text(format!("These are the first {most} of {count} rows; {rest}."));
        }
    }

    pub(super) fn plots(&self) -> impl Iterator<Item = &Plot> {
        let tabs = self.blocks.iter().flat_map(|block| match block {
            Block::Plots { tabs } => &tabs[..],
            _ => &[],
        });
        tabs.flat_map(|tab| &tab.plots)
    }
}

impl Table {
    /// A name that starts with `>` heads a column of numbers.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let column = |name: &str| Column {
            name: name.strip_prefix('>').unwrap_or(name).into(),
            numeric: name.starts_with('>'),
        };
        Self {
            columns: names.into_iter().map(|name| column(name.as_ref())).collect(),
            ..Self::default()
        }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) {
        self.rows.push(Row::new(cells));
    }
}

impl Row {
    pub fn new(cells: impl IntoIterator<Item: Into<Cell>>) -> Self {
        Self { cells: cells.into_iter().map(Into::into).collect(), chosen: false }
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
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
