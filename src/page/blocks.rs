//! A report as blocks of plain text, which the terminal, HTML and Markdown each lay out.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use serde::Serialize;

use super::{Plot, Row, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What fits a terminal.
    Terminal,
    Full,
}

#[derive(Serialize)]
pub struct Page {
    pub title: String,
    pub subtitle: String,
    pub blocks: Vec<Block>,
    /// The headings, in groups that share their conditions.
    contents: Vec<Chapter>,
    #[serde(skip)]
    pub depth: Depth,
    /// The conditions that the next headings are about.
    #[serde(skip)]
    pub scope: Option<String>,
    #[serde(skip)]
    ids: HashSet<String>,
}

#[derive(Serialize)]
struct Chapter {
    scope: Option<String>,
    links: Vec<Link>,
}

#[derive(Serialize)]
struct Link {
    text: String,
    id: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    Answer {
        title: Option<String>,
        headline: String,
        facts: Vec<Fact>,
        details: Vec<String>,
    },
    /// The contents go before the `first`.
    Heading {
        text: String,
        id: String,
        first: bool,
    },
    Text {
        text: String,
    },
    Warnings {
        items: Vec<String>,
    },
    Code {
        text: String,
        /// What to call it on a button that copies it, if it should have one.
        name: Option<&'static str>,
    },
    /// A file that the page holds, for saving.
    Download {
        file: &'static str,
        address: String,
        /// Stands beside the link, and alone where there can be none.
        text: String,
    },
    Table(Box<Table>),
    Plots {
        id: String,
        tabs: Vec<Tab>,
    },
    /// The figures from which a script sets any two side by side.
    Pairs {
        json: String,
    },
}

/// One of the few figures that an answer shows at a glance.
#[derive(Clone, Serialize)]
pub struct Fact {
    pub name: &'static str,
    pub value: String,
    /// It goes on from the value, and may be empty.
    pub note: String,
}

impl Fact {
    pub fn sentence(&self) -> String {
        format!("Its {}: {}.", self.name, self.text())
    }

    pub fn text(&self) -> String {
        format!("{} {}", self.value, self.note).trim_end().into()
    }
}

impl Block {
    pub fn download(file: &'static str, contents: &str, text: String) -> Self {
        let address = format!("data:application/x-sh;base64,{}", BASE64_STANDARD.encode(contents));
        Self::Download { file, address, text }
    }
}

#[derive(Serialize)]
pub struct Tab {
    pub name: String,
    pub caption: String,
    pub plots: Vec<Plot>,
}

impl Tab {
    pub fn new(name: &str, caption: &str, plots: impl IntoIterator<Item = Plot>) -> Self {
        Self { name: name.into(), caption: caption.into(), plots: plots.into_iter().collect() }
    }
}

impl Page {
    pub fn new(title: &str, subtitle: String, depth: Depth) -> Self {
        let (blocks, contents, ids) = Default::default();
        Self { title: title.into(), subtitle, blocks, contents, depth, scope: None, ids }
    }

    /// Leaves out what is empty.
    pub fn add(&mut self, block: Block) {
        let is_empty = match &block {
            Block::Warnings { items } => items.is_empty(),
            Block::Table(table) => table.rows.is_empty(),
            Block::Plots { tabs, .. } => tabs.is_empty(),
            Block::Text { text } => text.is_empty(),
            _ => false,
        };
        self.blocks.extend(Some(block).filter(|_| !is_empty));
    }

    /// A name for the page's address that nothing else has.
    fn id(&mut self, text: &str) -> String {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
        let stem = words.filter(|word| !word.is_empty()).join("-").to_lowercase();
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut names = std::iter::once(stem.clone()).chain(numbered);
        names.find(|name| self.ids.insert(name.clone())).unwrap_or_default()
    }

    fn last_heading(&self) -> String {
        let heading = |block: &Block| match block {
            Block::Heading { text, .. } => Some(text.clone()),
            _ => None,
        };
        self.blocks.iter().rev().find_map(heading).unwrap_or("Summary".into())
    }

    pub fn heading(&mut self, topic: impl Into<String>) {
        let topic = topic.into();
        let text = std::iter::once(&topic).chain(&self.scope).join(": ");
        let (id, first) = (self.id(&text), self.contents.is_empty());
        let link = Link { text: topic, id: id.clone() };
        match self.contents.last_mut().filter(|chapter| chapter.scope == self.scope) {
            Some(chapter) => chapter.links.push(link),
            None => self.contents.push(Chapter { scope: self.scope.clone(), links: vec![link] }),
        }
        self.add(Block::Heading { text, id, first });
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.add(Block::Text { text: text.into() });
    }

    /// Cuts a long table short, and says so.
    pub fn table(&mut self, mut table: Table, rows: impl ExactSizeIterator<Item = Row>) {
        let (count, most) = (rows.len(), if self.depth == Depth::Terminal { 24 } else { 2500 });
        table.rows.extend(rows.take(most));
        table.tidy();
        if self.depth == Depth::Full && table.has_gaps() {
            table.note("An empty cell was not measured, is not known, or does not apply.");
        }
        table.name =
            [self.last_heading(), table.name].iter().filter(|one| !one.is_empty()).join(", ");
        table.id = self.id(&format!("{} table", table.name));
        if count > most {
            let rest = if self.depth == Depth::Terminal {
                "the HTML report has more"
            } else {
                "the JSON has them all"
            };
            table.note(&format!("These are the first {most} of {count} rows; {rest}."));
        }
        self.add(Block::Table(table.into()));
    }

    /// A table under a heading of its own, or nothing without rows.
    pub fn section(&mut self, topic: &str, table: Table, rows: impl IntoIterator<Item = Row>) {
        let rows = Vec::from_iter(rows);
        if !rows.is_empty() {
            self.heading(topic);
            self.table(table, rows.into_iter());
        }
    }

    pub fn tabs(&mut self, tabs: impl IntoIterator<Item = Tab>) {
        let tabs = tabs.into_iter().filter(|tab| !tab.plots.is_empty()).collect();
        let id = self.id(&format!("{} plots", self.last_heading()));
        self.add(Block::Plots { id, tabs });
    }

    pub fn plots(&self) -> impl Iterator<Item = &Plot> {
        let tabs = self.blocks.iter().flat_map(|block| match block {
            Block::Plots { tabs, .. } => &tabs[..],
            _ => &[],
        });
        tabs.flat_map(|tab| &tab.plots)
    }
}
