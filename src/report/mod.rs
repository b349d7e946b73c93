//! Says what the analysis found: as a page for people, and as JSON.

mod brief;
mod charts;
pub mod compare;
mod findings;
pub mod planned;
mod sections;
pub mod single;
mod statements;
mod summary;
mod units;

use std::path::Path;

use anyhow::Result;
use charts::Charts;
use findings::Finding;
pub use findings::Report;
use itertools::Itertools;
use sections::{best, causes, descriptions, pairs, provenance, ranking, trade_offs};
use statements::{
    across, building, drives, flags, headroom, rules,
    standing::{OF_THE_HIGHEST, standing},
    tiers, warnings,
};
use units::{Units, factor, figure_in, rate_in};

use crate::{
    host::files,
    page::{Block, Depth, Format, Page, templates},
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

    /// The answer alone, on one screen of a terminal.
    pub fn summary(&self) -> String {
        summary::text(self)
    }

    /// The first screen: what to build, the script, and the cautions.
    fn decision(&self, depth: Depth) -> Page {
        let mut page = Page::new(self.name, provenance::subtitle(self), depth);
        let answers = self.answers();
        answers.iter().for_each(|(title, answer)| page.add(answer.block(title.clone())));
        building::offer(&mut page, &self.script, self.detour.as_ref(), self.results);
        page.add(Block::Warnings { items: self.cautions.clone() });
        let background = answers.iter().flat_map(|(_, answer)| &answer.background);
        page.text(background.chain(&self.question).unique().join(" "));
        page
    }

    fn page(&self, depth: Depth) -> Page {
        let mut page = self.decision(depth);
        if let Some(overall) = &self.across {
            let (mut table, rows) = across::table(overall.table, self.names, usize::MAX);
            table.note("These are expected scores, and so may differ from the measured ones.");
            table.filter = Some("conditions");
            page.section("Under each condition", table, rows);
        }
        let charts = Charts::new(self);
        for finding in &self.verdicts {
            page.scope = finding.title.clone();
            page.heading("Ranking");
            // Where there is one configuration, the table across the conditions has said it all.
            let Finding { verdict, answer, .. } = finding;
            if self.across.is_some() && (verdict.ranking.len() > 1 || verdict.recommended.is_none())
            {
                page.text(answer.paragraph());
            }
            match depth {
                Depth::Terminal => ranking::add(&mut page, self, finding.verdict),
                Depth::Full => page.tabs([charts.ranking(finding)]),
            }
            ranking::add_levels(&mut page, finding.verdict);
            trade_offs::add(&mut page, self, finding, &charts);
            tiers::add(&mut page, &finding.tiers);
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
        tiers::add_cache_sizes(&mut page, self.results.declared());
        if depth == Depth::Full {
            pairs::add(&mut page, self);
        }
        self.script.iter().for_each(|script| building::add_steps(&mut page, script));
        trade_offs::add_grounds(&mut page, self);
        descriptions::add(&mut page, self);
        provenance::add(&mut page, self);
        page
    }
}
