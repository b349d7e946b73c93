//! Says what the analysis found: as a page for people, as JSON, as plots, and row by row.

mod answer;
mod bonnie;
mod causes;
mod charts;
pub mod comparison;
pub mod export;
mod findings;
mod flags;
mod format;
mod numbers;
mod page;
mod plot;
mod provenance;
mod ranking;
mod recipe;
mod render;
pub mod single;
mod templates;
pub mod terminal;
mod warnings;

use std::path::Path;

use answer::Answer;
use anyhow::Result;
use charts::Charts;
use findings::Finding;
pub use findings::Report;
pub use format::Format;
use page::{Block, Depth};
pub use page::{Page, Table};
pub use templates::render as render_template;

use crate::host::files;

impl Report<'_> {
    /// Markdown shows the plots only if they are saved, in the folder `plots`.
    pub fn render(&self, format: Format, plots: Option<&Path>) -> Result<String> {
        format.render(self, |depth| self.page(depth), plots)
    }

    pub fn render_template(&self, template: &str, format: Option<Format>) -> Result<String> {
        templates::render(template, self, format.unwrap_or(Format::Html))
    }

    pub fn save_plots(&self, folder: &Path) -> Result<()> {
        files::create_folder(folder)?;
        self.page(Depth::Full).plots().try_for_each(|plot| plot.save(folder))
    }

    fn page(&self, depth: Depth) -> Page {
        let mut page = Page::new(self.name, provenance::subtitle(self), depth);
        for Finding { answer, title, .. } in &self.verdicts {
            let Answer { headline, details, cautions } = answer.clone();
            page.add(Block::Answer { title: title.clone(), headline, details, cautions });
        }
        page.add(Block::Warnings { items: self.warnings.clone() });
        let charts = Charts::new(self);
        for finding in &self.verdicts {
            ranking::add_leaders(&mut page, self, finding, || charts.ranking(finding));
            if let Some(recipe) = &finding.recipe {
                page.heading(finding.heading("How to build it"));
                page.add(Block::Code { text: recipe.script.clone() });
                page.add(Block::Warnings { items: recipe.warnings.clone() });
            }
            causes::add(&mut page, finding, &charts);
            if depth == Depth::Full {
                page.heading(finding.heading("Each workload"));
                page.add(Block::Plots { tabs: charts.by_workload(finding) });
                ranking::add_everything(&mut page, self, finding);
            }
        }
        provenance::add(&mut page, self);
        page
    }
}
