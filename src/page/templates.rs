//! Renders handlebars templates: our own over a page, or a lab's over the report's JSON.

use std::path::Path;

use anyhow::Result;
use handlebars::{Handlebars, handlebars_helper};
use serde::Serialize;
use serde_json::json;

use super::{Block, Format, Page, prose};
use crate::model::{Trial, bad_input, printable};

const SCRIPT: &str = concat!(
    include_str!("../../reports/address.js"),
    include_str!("../../reports/tips.js"),
    include_str!("../../reports/rules.js"),
    include_str!("../../reports/filter.js"),
    include_str!("../../reports/tables.js"),
    include_str!("../../reports/ratios.js"),
    include_str!("../../reports/pairs.js"),
    include_str!("../../reports/page.js"),
);

handlebars_helper!(html_prose: |text: str| prose::html(text));
handlebars_helper!(html_cell: |text: str| prose::cell(text));
handlebars_helper!(html_code: |text: str| prose::code(text));
handlebars_helper!(markdown_prose: |text: str| prose::markdown(text));

pub fn html(mut page: Page) -> Result<String> {
    for block in &mut page.blocks {
        if let Block::Plots { tabs, .. } = block {
            tabs.iter_mut().flat_map(|tab| &mut tab.plots).try_for_each(|plot| plot.embed())?;
        }
    }
    let style = include_str!("../../reports/page.css");
    let model = json!({"page": page, "style": style, "script": SCRIPT, "tool": Trial::OUR_TOOL});
    render(include_str!("../../reports/page.html.hbs"), &model, Format::Html)
}

pub fn markdown(mut page: Page, plots: Option<&Path>) -> Result<String> {
    page.blocks.retain(|block| match block {
        Block::Plots { .. } => plots.is_some(),
        Block::Pairs { .. } => false,
        _ => true,
    });
    let is_heading = |block: &Block| matches!(block, Block::Heading { .. });
    let has_body = page.blocks.iter().skip(1).map(|next| !is_heading(next)).collect::<Vec<_>>();
    let mut has_body = has_body.into_iter();
    page.blocks.retain(|block| has_body.next() == Some(true) || !is_heading(block));
    for block in &mut page.blocks {
        // An indented block has no fence for users' text to close.
        if let Block::Code { text, .. } = block {
            *text = text.lines().map(|line| format!("    {}\n", printable(line))).collect();
        }
    }
    let model = json!({"page": page, "plots": plots.map(Path::to_string_lossy)});
    render(include_str!("../../reports/page.md.hbs"), &model, Format::Markdown)
}

/// `format` says how values are escaped.
pub fn render(template: &str, model: &impl Serialize, format: Format) -> Result<String> {
    let mut engine = Handlebars::new();
    match format {
        Format::Html => {
            engine.register_escape_fn(prose::escape_html);
            engine.register_helper("prose", Box::new(html_prose));
            engine.register_helper("cell", Box::new(html_cell));
            engine.register_helper("code", Box::new(html_code));
        }
        Format::Markdown => {
            engine.register_escape_fn(prose::escape_markdown);
            engine.register_helper("prose", Box::new(markdown_prose));
        }
        Format::Text | Format::Json => engine.register_escape_fn(printable),
    }
    engine
        .render_template(template, model)
        .map_err(|error| bad_input!("the template fails: {error}"))
}
