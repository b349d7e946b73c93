//! Undoes what mail, wikis and web pages do to pasted output, keeping the line numbers.

use std::borrow::Cow;

use quoted_printable::ParseMode;

pub struct Line<'a> {
    pub number: usize,
    pub text: Cow<'a, str>,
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

/// Without quoted-printable's line breaks and escapes, and without marks of quoting or comment.
pub fn unquoted_lines(text: &str) -> Vec<Line<'_>> {
    let is_soft_break =
        |line: &str| line.len() <= 77 && line.ends_with('=') && !line.ends_with("==");
    let encoded =
        text.lines().any(|line| line.len() >= 70 && is_soft_break(line) || line.ends_with("=20"));
    let mut physical = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split('\r').map(move |part| (number, part)));
    let mut lines = Vec::new();
    while let Some((number, first)) = physical.next() {
        let (mut text, mut last) = (Cow::from(first), first);
        while encoded && is_soft_break(last) {
            last = physical.next().map_or("", |(_, next)| next);
            text.to_mut().pop();
            text += last;
        }
        if encoded && text.contains('=') {
            let decoded = quoted_printable::decode(text.as_bytes(), ParseMode::Robust);
            text =
                decoded.map_or(text, |bytes| String::from_utf8_lossy(&bytes).into_owned().into());
        }
        let marks = pattern!(r"^(?:[ \t]*(?:[A-Za-z]{0,4}>|&gt;|#+(?: |$)|//|[*;] ))+")
            .find(&text)
            .map_or(0, |marks| marks.end());
        let text = match text {
            Cow::Borrowed(text) => text[marks..].into(),
            Cow::Owned(text) => text[marks..].to_owned().into(),
        };
        lines.extend(Some(Line { number, text }).filter(|line| !line.text.trim().is_empty()));
    }
    lines
}

/// Without HTML and Markdown. Their line breaks become real ones, and their cell borders tabs.
pub fn without_markup(text: &str) -> Cow<'_, str> {
    if !text.contains(['<', '&', '|', '`', '*', '\\', ';']) {
        return text.into();
    }
    let text =
        pattern!(r"(?i)</?(?:br|tr|p|div|pre|li|verbatim|code)\b[^<>]*>").replace_all(text, "\n");
    let text = pattern!(r"(?i)</?t[dh]\b[^<>]*>|\|").replace_all(&text, "\t");
    let text = pattern!(r"</?[A-Za-z][^<>]*>|`|\*\*|\\").replace_all(&text, "");
    let text = html_escape::decode_html_entities(&text);
    // bonnie's CSV, saved again where the comma is the decimal mark.
    let semicolons = text.matches(';').count() >= 26;
    if semicolons { text.replace(',', ".").replace(';', ",") } else { text.into_owned() }.into()
}
