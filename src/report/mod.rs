//! Says what the analysis found: as a page for people, and as JSON.

mod brief;
mod charts;
pub mod compare;
mod findings;
pub mod planned;
mod sections;
pub mod single;
mod statements;
mod units;

use std::path::Path;

use anyhow::Result;
use charts::Charts;
use findings::Finding;
pub use findings::Report;
use sections::{best, causes, pairs, provenance, ranking, trade_offs};
use statements::{
    across, building, drives, flags, headroom, rules,
    standing::{OF_THE_HIGHEST, standing},
    warnings,
};
use units::{Units, factor, figure_in, rate_in};

use crate::{
    host::files,
    page::{Block, Depth, Format, Page, templates, terminal},
    store::Ledger,
};

impl Report<'_> {
    /// Markdown shows the plots only if they are saved, in the folder `plots`.
    pub fn render(&self, format: Format, plots: Option<&Path>) -> Result<String> {
        format.render(self, |depth| self.page(depth), plots)
    }

    /// The decision alone, on one page.
    pub fn render_brief(&self, format: Format) -> Result<String> {
        let brief = brief::Brief::of(self);
        format.render(&brief, |depth| brief.page(depth), None)
    }

    pub fn render_template(&self, template: &str, format: Option<Format>) -> Result<String> {
        templates::render(template, self, format.unwrap_or(Format::Html))
    }

    pub fn save_plots(&self, folder: &Path, ledger: &mut Ledger) -> Result<()> {
        files::create_folder(folder)?;
        self.page(Depth::Full).plots().try_for_each(|plot| plot.save(folder, ledger))
    }

    /// The answer alone, for a terminal.
    pub fn summary(&self) -> String {
        terminal::page(&self.answer(Depth::Terminal))
    }

    fn answer(&self, depth: Depth) -> Page {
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
            page.add(answer.block(title.clone()));
        }
        let notice = self.detour.iter().filter_map(|detour| detour.notice.clone());
        page.add(Block::Warnings { items: notice.chain(self.warnings.clone()).collect() });
        page.text(self.question.clone().unwrap_or_default());
        page
    }

    fn page(&self, depth: Depth) -> Page {
        let mut page = self.answer(depth);
        building::add(&mut page, &self.script, self.detour.as_ref(), self.results);
        let charts = Charts::new(self);
        for finding in &self.verdicts {
            page.scope = finding.title.clone();
            page.heading("Ranking");
            match depth {
                Depth::Terminal => ranking::add(&mut page, self, finding.verdict),
                Depth::Full => page.tabs([charts.ranking(finding)]),
            }
            ranking::add_levels(&mut page, finding.verdict);
            trade_offs::add(&mut page, self, finding, &charts);
            best::add(&mut page, self, finding.verdict);
            headroom::add(&mut page, &finding.headroom);
            rules::add(&mut page, finding.verdict);
            causes::add(&mut page, finding, &charts);
            if depth == Depth::Full {
                page.heading("Each workload");
                page.tabs(charts.by_workload(finding));
                page.heading("All figures");
                ranking::add(&mut page, self, finding.verdict);
            }
        }
        page.scope = None;
        if depth == Depth::Full {
            pairs::add(&mut page, self);
        }
        trade_offs::add_grounds(&mut page, self);
        provenance::add(&mut page, self);
        page
    }
}
