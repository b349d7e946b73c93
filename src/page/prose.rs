//! A sentence as HTML or Markdown: what stands between backticks is code, and the rest is text.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::model::printable;

/// A date, or a number with a sign or a unit, at which a browser might break the line.
static BREAKABLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let unit = r" (?:[KMGTP]iB(?:/s)?|IOPS|ops/s|µs|ms|s|min|h|°C)\b";
    Regex::new(&format!(r"\d{{4}}-\d\d-\d\d(?:T[\d:]+Z)?|\B[-+]\d[\d.]*%|\b\d[\d.]*{unit}")).ok()
});

/// Its parts, each with whether it is code. A backtick without a partner is text.
fn parts(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let most = if is_paired { usize::MAX } else { 1 };
    text.splitn(most, '`').zip([false, true].into_iter().cycle())
}

pub fn escape_html(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into_owned()
}

pub fn html(text: &str) -> String {
    // Such a command has no backticks, so that it can be copied from a terminal.
    if let Some((lead, command)) = text.split_once(": raidsweep ") {
        return format!("{}: <code>raidsweep {}</code>", html(lead), escape_html(command));
    }
    let part = |(part, is_code): (&str, bool)| match (escape_html(part), &*BREAKABLE) {
        (part, _) if is_code => format!("<code>{part}</code>"),
        (part, Some(breakable)) => breakable.replace_all(&part, "<span>$0</span>").into_owned(),
        (part, None) => part,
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
