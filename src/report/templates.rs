//! Renders handlebars templates: our own over a page, or a lab's over the report's JSON.

use std::path::Path;

use anyhow::Result;
use handlebars::Handlebars;
use serde_json::json;

use super::{
    format::Format,
    page::{Block, Page},
};
use crate::model::{Trial, bad_input, spelling::printable};

pub fn html(mut page: Page) -> Result<String> {
    for block in &mut page.blocks {
        if let Block::Plots { tabs } = block {
            tabs.iter_mut().flat_map(|tab| &mut tab.plots).try_for_each(|plot| plot.embed())?;
        }
    }
    let (style, script) =
        (include_str!("../../reports/page.css"), include_str!("../../reports/page.js"));
    let model = json!({"page": page, "style": style, "script": script, "tool": Trial::OUR_TOOL});
    render(include_str!("../../reports/page.html.hbs"), &model, Format::Html)
}

pub fn markdown(mut page: Page, plots: Option<&Path>) -> Result<String> {
    if plots.is_none() {
        page.blocks.retain(|block| !matches!(block, Block::Plots { .. }));
        let is_heading = |block: &Block| matches!(block, Block::Heading { .. });
        let has_body = page.blocks.iter().skip(1).map(|next| !is_heading(next)).collect::<Vec<_>>();
        let mut has_body = has_body.into_iter();
        page.blocks.retain(|block| has_body.next() == Some(true) || !is_heading(block));
    }
    for block in &mut page.blocks {
        // An indented block has no fence for users' text to close.
        if let Block::Code { text } = block {
            *text = text.lines().map(|line| format!("    {}\n", printable(line))).collect();
        }
    }
    let model = json!({"page": page, "plots": plots.map(Path::to_string_lossy)});
    render(include_str!("../../reports/page.md.hbs"), &model, Format::Markdown)
}

/// `format` says how values are escaped.
pub fn render(template: &str, model: &impl serde::Serialize, format: Format) -> Result<String> {
    let mut engine = Handlebars::new();
    match format {
        Format::Html => engine
            .register_escape_fn(|text| html_escape::encode_quoted_attribute(text).into_owned()),
        Format::Markdown => engine.register_escape_fn(escape_markdown),
        Format::Text | Format::Json => engine.register_escape_fn(printable),
    }
    engine
        .render_template(template, model)
        .map_err(|error| bad_input!("the template fails: {error}"))
}

fn escape_markdown(text: &str) -> String {
    let letters: Vec<_> = printable(text).chars().collect();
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
