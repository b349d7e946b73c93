//! Says what the analysis found: as a page for people, as JSON, as plots, and row by row.

mod across;
mod answer;
mod bonnie;
mod causes;
mod charts;
pub mod comparison;
mod drives;
pub mod export;
mod findings;
mod flags;
mod format;
mod headroom;
mod numbers;
mod page;
mod plot;
mod provenance;
mod ranking;
mod recipe;
mod render;
mod rules;
mod settling;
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
use recipe::Recipe;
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
        page.add(Block::Warnings { items: warnings::partial(self.results).into_iter().collect() });
        if let Some(overall) = &self.across {
            across::add(&mut page, overall.table, &overall.answer, self.axes);
        }
        // Where there is one configuration, the table across the conditions has said it all.
        let is_said =
            self.across.as_ref().is_some_and(|overall| overall.table.contenders.len() == 1);
        let adds = |one: &&Finding| {
            !is_said || one.verdict.recommended.is_none() || !one.answer.cautions.is_empty()
        };
        for Finding { answer, title, .. } in self.verdicts.iter().filter(adds) {
            let Answer { headline, details, cautions } = answer.clone();
            page.add(Block::Answer { title: title.clone(), headline, details, cautions });
        }
        page.add(Block::Warnings { items: self.warnings.clone() });
        let overall = self.across.as_ref().filter(|overall| overall.recipe.is_some());
        if let Some(recipe) = overall.and_then(|overall| overall.recipe.as_ref()) {
            add_recipe(&mut page, "How to build it: for all conditions".into(), recipe);
        }
        let charts = Charts::new(self);
        for finding in &self.verdicts {
            ranking::add_leaders(&mut page, self, finding, || charts.ranking(finding));
            headroom::add(&mut page, &finding.headroom, |text| finding.heading(text));
            rules::add(&mut page, finding.heading("Ruled out"), finding.verdict);
            let is_built_above =
                overall.is_some_and(|one| one.table.recommended == finding.verdict.recommended);
            if let Some(recipe) = finding.recipe.as_ref().filter(|_| !is_built_above) {
                add_recipe(&mut page, finding.heading("How to build it"), recipe);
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

fn add_recipe(page: &mut Page, heading: String, recipe: &Recipe) {
    page.heading(heading);
    page.add(Block::Code { text: recipe.script.clone() });
    page.add(Block::Warnings { items: recipe.warnings.clone() });
}
