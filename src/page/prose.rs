//! A sentence as HTML or Markdown: what stands between backticks is code, and the rest is text.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::model::printable;

/// A date, or a number with a sign or a unit, at which a browser might break the line.
const FIGURE: &str = concat!(
    r"\d{4}-\d\d-\d\d(?:T[\d:]+Z)?|\B[-+]\d[\d.]*%|",
    r"\b\d[\d.]* (?:[KMGTP]i?B(?:/s)?|IOPS|ops/s|µs|ms|s|min|h|°C)\b"
);
static BREAKABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(FIGURE).ok());
/// A narrow column would also break a value such as `scheduler=mq-deadline`.
static BREAKABLE_IN_A_CELL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(r"{FIGURE}|\b[\w=]{{1,16}}(?:-\w{{1,12}}){{1,2}}\b")).ok()
});
/// A longer word must be able to break, or it would not fit a phone.
const LONGEST_WHOLE_WORD: usize = 32;

/// Its parts, each with whether it is code. A backtick without a partner is text.
fn parts(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let most = if is_paired { usize::MAX } else { 1 };
    text.splitn(most, '`').zip([false, true].into_iter().cycle())
}

pub fn escape_html(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

/// Commands, whose options a browser would break at their hyphens.
pub fn code(text: &str) -> String {
    let word = |piece: &str| {
        let word = piece.trim_end();
        match word.contains('-') && word.len() <= LONGEST_WHOLE_WORD {
            true => format!("<span>{}</span>{}", escape_html(word), &piece[word.len()..]),
            false => escape_html(piece),
        }
    };
    text.split_inclusive(char::is_whitespace).map(word).collect()
}

pub fn html(text: &str) -> String {
    marked_up(text, BREAKABLE.as_ref())
}

pub fn cell(text: &str) -> String {
    marked_up(text, BREAKABLE_IN_A_CELL.as_ref())
}

fn marked_up(text: &str, breakable: Option<&Regex>) -> String {
    // Such a command has no backticks, so that it can be copied from a terminal.
    if let Some((lead, command)) = text.split_once(": raidsweep ") {
        return format!("{}: <code>raidsweep {}</code>", html(lead), code(command));
    }
    let part = |(part, is_code): (&str, bool)| match breakable {
        _ if is_code => format!("<code>{}</code>", code(part)),
        Some(breakable) => {
            breakable.replace_all(&escape_html(part), "<span>$0</span>").into_owned()
        }
        None => escape_html(part),
    };
    parts(text).map(part).collect()
}

pub fn markdown(text: &str) -> String {
    // Renderers disagree on what these mean in code, so such a part is left as text.
    let part = |(part, is_code): (&str, bool)| match is_code && !part.contains(['<', '|']) {
        true => format!("`{}`", printable(part)),
        false => escape_markdown(part),
    };
    parts(text).map(part).collect()
}

pub fn escape_markdown(text: &str) -> String {
    let letters = printable(text).chars().collect_vec();
    let inside_a_word = |at: usize| {
        at > 0
            && letters[at - 1].is_alphanumeric()
            && letters.get(at + 1).is_some_and(|next| next.is_alphanumeric())
    };
    let escape = |(at, letter): (usize, &char)| match letter {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '_' if inside_a_word(at) => "_".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    letters.iter().enumerate().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_make_code_and_markup_stays_text() {
        assert_eq!(
            html("Set `<b>` to -5% of 3.0 MiB/s"),
            "Set <code>&lt;b&gt;</code> to <span>-5%</span> of <span>3.0 MiB/s</span>"
        );
        assert_eq!(html("a ` <i>"), "a ` &lt;i&gt;");
        assert_eq!(markdown("`a_*` and `<b>|` *"), r"`a_*` and &lt;b&gt;\| \*");
    }
}
