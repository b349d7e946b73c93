//! Says what the analysis found: as a page for people, as JSON, as plots, and row by row.

mod answer;
mod bonnie;
mod causes;
mod charts;
pub mod comparison;
pub mod export;
mod flags;
mod numbers;
mod page;
mod plot;
mod provenance;
mod ranking;
mod recipe;
pub mod single;
mod templates;
pub mod terminal;

use std::path::Path;

use answer::Answer;
use anyhow::Result;
use charts::Charts;
use itertools::Itertools;
use page::{Block, Depth};
pub use page::{Format, Page, Table};
use recipe::Recipe;
use serde::Serialize;
pub use templates::render as render_template;

use crate::{
    analysis::{Analysis, LeftOut, Verdict},
    host::files,
    model::{Axis, Goal, Machine, Skip},
    store::{Results, SweepRecord},
};

/// The one model behind every format. It is also the JSON.
#[derive(Serialize)]
pub struct Report<'a> {
    name: &'a str,
    goal: &'a Goal,
    workloads: &'a [&'a str],
    axes: &'a [Axis],
    verdicts: Vec<Finding<'a>>,
    warnings: Vec<String>,
    trials: usize,
    left_out: &'a [LeftOut],
    skipped: &'a [Skip],
    missing_shards: Vec<String>,
    machines: &'a [Machine],
    sweep: Option<&'a SweepRecord>,
    #[serde(skip)]
    results: &'a Results,
}

#[derive(Serialize)]
struct Finding<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict<'a>,
    #[serde(flatten)]
    answer: Answer,
    recipe: Option<Recipe>,
    /// Its conditions, where the sweep had several.
    #[serde(skip)]
    title: Option<String>,
}

impl<'a> Report<'a> {
    pub fn new(results: &'a Results, analysis: &'a Analysis<'a>) -> Self {
        let finding = |verdict: &'a Verdict<'a>| Finding {
            verdict,
            answer: Answer::of(verdict, analysis, results),
            recipe: verdict
                .recommendation()
                .and_then(|entry| Recipe::of(entry.trial, results.machines.first())),
            title: (analysis.verdicts.len() > 1).then(|| verdict.conditions.label(&analysis.axes)),
        };
        Self {
            name: &results.name,
            goal: &analysis.goal,
            workloads: &analysis.workloads,
            axes: &analysis.axes,
            verdicts: analysis.verdicts.iter().map(finding).collect(),
            warnings: provenance::warnings(results, analysis),
            trials: results.trials.len(),
            left_out: &analysis.left_out,
            skipped: &results.skipped,
            missing_shards: results.missing_shards.iter().map(ToString::to_string).collect(),
            machines: &results.machines,
            sweep: results.sweep.as_ref(),
            results,
        }
    }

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
            ranking::add_leaders(&mut page, self, finding, &charts);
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

impl Finding<'_> {
    fn heading(&self, text: &str) -> String {
        std::iter::once(text).chain(self.title.as_deref()).join(": ")
    }
}
