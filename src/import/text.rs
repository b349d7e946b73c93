//! Undoes what mail, wikis and web pages do to pasted output, keeping the line numbers.

use std::borrow::Cow;

use itertools::Itertools;
use quoted_printable::ParseMode;

use crate::model::spelling;

/// Of an introduction.
const LONGEST: usize = 300;

/// Each has the file's own line feeds. A line break that was added is a carriage return.
pub struct Pasted {
    /// Without quoted-printable's line breaks and escapes, and without marks of quoting or comment.
    pub unquoted: String,
    /// Also without markup.
    pub plain: String,
}

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).unwrap());
        &*PATTERN
    }};
}
pub(super) use pattern;

impl Pasted {
    pub fn new(text: String) -> Self {
        let unquoted = unquoted(&console::strip_ansi_codes(&text));
        drop(text);
        let mut plain = String::with_capacity(unquoted.len());
        for line in unquoted.split_inclusive(['\n', '\r']) {
            plain += &without_markup(line);
        }
        Self { unquoted, plain }
    }
}

fn unquoted(text: &str) -> String {
    let is_soft_break =
        |line: &str| line.len() <= 77 && line.ends_with('=') && !line.ends_with("==");
    let ends_encoded =
        |line: &&str| line.len() >= 70 && is_soft_break(line) || line.ends_with("=20");
    let signs = text.lines().filter(ends_encoded).count();
    // fio's `samples=20` is no escape, as its `groupid=0,` shows.
    let bare_signs = || pattern!(r"[a-z]=(?: |\d[^\dA-F])").find_iter(text).count();
    let encoded = signs > 0 && signs + text.matches("=3D").count() > bare_signs();
    let (mut lines, mut unquoted) = (text.lines(), String::with_capacity(text.len() + 1));
    while let Some(first) = lines.next() {
        let (mut text, mut last, mut count) = (Cow::from(first), first, 1);
        while encoded && is_soft_break(last) {
            (last, count) = (lines.next().unwrap_or_default(), count + 1);
            text.to_mut().pop();
            text += last;
        }
        if encoded && text.contains('=') {
            let decoded = quoted_printable::decode(text.as_bytes(), ParseMode::Robust);
            let decoded = decoded.map(|bytes| String::from_utf8_lossy(&bytes).replace('\n', "\r"));
            text = decoded.map_or(text, Cow::from);
        }
        for part in text.split_inclusive('\r') {
            let marks = pattern!(r"^(?:[ \t]*(?:[A-Za-z]{0,4}>|&gt;|#+(?: |$)|//|[*;] ))+");
            let may_have_marks = part.contains(['>', '&', '#', '/', '*', ';']);
            let marks = may_have_marks.then(|| marks.find(part)).flatten();
            unquoted += &part[marks.map_or(0, |marks| marks.end())..];
        }
        unquoted.extend(std::iter::repeat_n('\n', count));
    }
    unquoted
}

/// The end of the prose before a result, back to a rule or to other output.
pub fn introduction(before: &str) -> Option<String> {
    let output = pattern!(
        r"(?x)[\w)]=\s*[\d\[(].*=|\d\s*=\s*[\d.]+%|\S=[\d./]+\w*%?,?$|^\s*(?:stdev|iodepth)=|^[=_-]{4,}$|\{.*:.*\}
        |^(?:Starting\ \d|Jobs:\ |Disk\ stats|Run\ status|iozone\ test|(?:Parent|Min|Max|Avg)\ .*=|fsync/fdatasync)
        |:\ Laying\ out|IOPS\]|\[eta\ |^(?:\s*(?:random|bkwd|record|stride))+$|^\w{3}\ \w{3}\ +\d+\ [\d:]+\ \d+$"
    );
    // A command is prose, although it is full of options.
    let is_output =
        |line: &str| output.is_match(line) && !pattern!(r"(?:^|\s)--?\w+[= ]").is_match(line);
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(4 * LONGEST))..];
    let lines = before.rsplit(['\n', '\r']).map(str::trim).take_while(|line| !is_output(line));
    let words = lines.flat_map(|line| line.split_whitespace().rev());
    let words =
        words.take_while(|word| word.len() < 4 || !word.bytes().all(|letter| letter == b'-'));
    let mut length = 0;
    let words = words.take_while(|word| {
        length += word.len() + 1;
        length <= LONGEST
    });
    let text = words.collect_vec().into_iter().rev().join(" ");
    text.contains(char::is_alphabetic).then(|| spelling::printable(&text))
}

/// Without HTML and Markdown. Their cell borders become tabs.
fn without_markup(text: &str) -> Cow<'_, str> {
    if !text.contains(['<', '&', '|', '`', '*', '\\', ';']) && !text.contains("%%%") {
        return text.into();
    }
    let text = pattern!(r"(?i)</?(?:br|tr|p|div|pre|li|verbatim|code)\b[^<>]*>|%%%|^\s*```\w*")
        .replace_all(text, "\r");
    let text = pattern!(r"(?i)</?t[dh]\b[^<>]*>|\|").replace_all(&text, "\t");
    let text = pattern!(r"</?[A-Za-z][^<>]*>|`|\*\*|\\").replace_all(&text, "");
    let text = html_escape::decode_html_entities(&text);
    // bonnie's CSV, saved again where the comma is the decimal mark. fio's has percentages.
    let semicolons =
        text.matches(';').count() >= 26 && !text.contains('%') && !text.contains(";fio");
    if semicolons { text.replace(',', ".").replace(';', ",") } else { text.into_owned() }.into()
}
