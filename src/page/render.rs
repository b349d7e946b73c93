//! Hands a page to what lays it out in each format.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::{Depth, Format, Page, templates, terminal};

impl Format {
    pub fn render(
        self,
        model: &impl Serialize,
        page: impl Fn(Depth) -> Page,
        plots: Option<&Path>,
    ) -> Result<String> {
        match self {
            Self::Json => Ok(serde_json::to_string_pretty(model)? + "\n"),
            Self::Text => Ok(terminal::page(&page(Depth::Terminal))),
            Self::Html => templates::html(page(Depth::Full)),
            Self::Markdown => templates::markdown(page(Depth::Full), plots),
        }
    }
}
