//! What the words above a table say about its rows.

use super::Word;
use crate::{import::pattern, model::Size};

#[derive(Default, Clone, Copy, PartialEq)]
pub enum Section {
    #[default]
    None,
    Io,
    Files,
}

#[derive(Default)]
pub struct Heading {
    pub section: Section,
    /// Bonnie itself, rather than bonnie++.
    pub classic: bool,
    /// Bonnie-64's units.
    pub rates_in_mib: bool,
    /// bon_csv2html's. From 2.00 on it heads every rate M/sec, and means that of the block rates.
    pub is_html: bool,
    sizes_in_gib: bool,
    version: Option<String>,
    /// A version that has been named, and waits for its table.
    announced: Option<String>,
    /// From 1.9x on, the file table's heading repeats the machine's name.
    pub name: String,
}

/// Blogs turn dashes into longer ones.
fn bare(text: &str) -> &str {
    text.trim_matches(['-', '–', '—', '=', '_'])
}

/// The words of bonnie's headings and of its progress lines.
pub fn is_bonnies_own(text: &str) -> bool {
    let vocabulary = pattern!(
        r"(?x)^(?:Version|Concurrency|Sequential|Output|Input|Random|Rnd|Seeks?|Per|Cha?r|CharUnlk|Block|Rewrite
        |Create|Read|Delete|Machine|(?:Name:)?Size(?::chnk)?|etc|[MG]B|[KM]?/sec|%CPU?|files(?::\w+)*|Latency|\((?:no)?sync\)
        |Using|[ug]id:.*|Writing|Reading|Rewriting.*|with|a|byte|at|start|'em.*|Stat|in|sequential|random|Seeker|File|size:
        |Bonnie|volumes:|kB/s|'.*Bonnie.*|.*\.\.\.(?:done.*)?|done:?|\d.*|\P{L}*|(?:name|format_version),.*)$"
    );
    text.len() < 1000 && vocabulary.is_match(bare(text))
}

/// The first words that bonnie prints, of its progress or of a heading.
pub fn opens_a_run(words: &[Word]) -> bool {
    let [first, second] = [0, 1].map(|at| words.get(at).map_or("", |word| bare(word.text)));
    match (first, second) {
        ("Version" | "Bonnie", version) => version.starts_with(['1', '2']) && version.len() < 7,
        ("Sequential", "Output" | "Create")
        | ("Writing", "with" | "a" | "intelligently...done") => true,
        ("Using", user) => user.starts_with("uid:"),
        ("File", name) => name.starts_with('\''),
        _ => first.starts_with("format_version,") || first.starts_with("name,file_size"),
    }
}

/// A row's name cannot begin before such a word.
pub fn ends_a_heading(text: &str) -> bool {
    matches!(text, "%CP" | "%CPU") || bare(text) != text && matches!(bare(text), "Seeks" | "Delete")
}

impl Heading {
    /// Takes in the word at `at`. Says so if it begins a new table.
    pub fn read(&mut self, words: &[Word], at: usize) -> Option<Section> {
        let (text, next) = (words[at].text, words.get(at + 1).map_or("", |next| bare(next.text)));
        let is_version = || pattern!(r"^\d\.\d\d?[a-z]?:?$").is_match(next);
        let section = match (bare(text), next) {
            ("Sequential", "Output") => Some(Section::Io),
            ("Sequential", "Create") => Some(Section::Files),
            // Where the first line of the heading was cut off.
            ("Rewrite", _) if self.section != Section::Io && bare(text) != text => {
                Some(Section::Io)
            }
            ("files", "/sec") if self.section != Section::Files => Some(Section::Files),
            _ => None,
        };
        match bare(text) {
            "Version" | "Bonnie" if is_version() => {
                self.announced = Some(next.trim_end_matches(':').into())
            }
            "Char" | "CharUnlk" if bare(text) != text => self.classic = true,
            "%CPU" | "%CP" if next.ends_with("/sec") => self.classic = text == "%CPU",
            "%" if next == "CPU" => (self.is_html, self.classic) = (true, false),
            "Chr" => self.classic = false,
            "K/sec" | "M/sec" => self.rates_in_mib = text == "M/sec",
            "MB" | "GB" if next.ends_with("/sec") => self.sizes_in_gib = text == "GB",
            "Create" if next == "Read" && at > 0 && !is_bonnies_own(words[at - 1].text) => {
                self.name = words[at - 1].text.into()
            }
            _ => {}
        }
        self.section = section?;
        self.name.clear();
        self.is_html = false;
        if self.section == Section::Io || self.announced.is_some() {
            self.version = self.announced.take();
        }
        self.classic &= self.section == Section::Io;
        section
    }

    pub fn tool(&self, classic: bool) -> String {
        let name = match classic {
            true if self.rates_in_mib => "Bonnie-64",
            true => "Bonnie",
            false => "bonnie++",
        };
        self.version.as_ref().map_or(name.into(), |version| format!("{name} {version}"))
    }

    pub fn prints_wrong_file_rates(&self) -> bool {
        !self.is_html && self.version.as_deref().is_some_and(|version| version >= "1.98")
    }

    /// A size without a unit: `100`, or volumes and their size as in `2*1500`.
    pub fn bare_size(&self, text: &str) -> Option<Size> {
        let count: f64 = text.splitn(2, '*').map(super::row::number).product::<Option<f64>>()?;
        Some(Size((count * Size::mib(if self.sizes_in_gib { 1024 } else { 1 }).0 as f64) as u64))
    }
}
