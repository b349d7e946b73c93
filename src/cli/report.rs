use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{output, question::QuestionArgs};
use crate::{
    analysis::Analysis,
    host::{files, machine, syscalls},
    model::{Choice, Size, bad_input},
    page::Format,
    report::Report,
    store::{Ledger, PAGE, Results, RunState},
};

/// Give the verdict on one or more result folders, which are pooled. Changes nothing in them
#[derive(clap::Args)]
#[command(long_about = include_str!("help/report.txt").trim_end())]
#[command(
    after_help = "Example:\n  raidsweep report results/demo --goal big_reads=3 --goal block_write=1 --output reads.html"
)]
pub struct Args {
    /// Result folders
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// [default: by the output's extension, else text]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    question: QuestionArgs,
    /// Give one page for someone who must approve the choice
    #[arg(long, conflicts_with_all = ["template", "plots"])]
    brief: bool,
    /// Write it to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Render this handlebars template over the JSON. Values are escaped for HTML, unless --format
    /// says otherwise
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Also save the plots in this folder, as SVG and PNG. Markdown links to them
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.output.as_deref();
        let template =
            self.template.as_ref().map(|path| files::read_text(path, Size::mib(8))).transpose()?;
        // What a template makes is up to the template, so any extension will do.
        let format = output::format_of(self.format, file)
            .or_else(|error| template.as_ref().map(|_| None).ok_or(error))?;
        file.map(output::check_deliverable).transpose()?;
        give_way(&self.results);
        let (results, asked) = (Results::merge(&self.results)?, Choice::from(self.question));
        let analysis = Analysis::of(&results, &asked)?;
        let mut report = Report::new(&analysis);
        if self.results.len() > 1 {
            let own = Results::merge(&self.results[..1])?;
            report = report.beside(&analysis, &Analysis::as_decided(&own)?);
        } else if asked.asks_a_question() {
            report = report.beside(&analysis, &Analysis::as_decided(&results)?);
        }
        let real = |path: &Path| path.canonicalize().ok();
        let is_own_page =
            file.and_then(real).is_some_and(|file| Some(file) == real(&self.results[0].join(PAGE)));
        if let Some(notice) = report.other_decision().filter(|_| is_own_page) {
            return Err(bad_input!(
                "{PAGE} shows the folder's decision, so name another file\n{notice}"
            ));
        }
        output::no_colour_in(file);
        let beside = |plots: &'_ Path| {
            file.and_then(Path::parent)
                .and_then(|folder| plots.strip_prefix(folder).ok())
                .unwrap_or(plots)
                .to_owned()
        };
        let text = match template {
            Some(template) => report.render_template(&template, format)?,
            None if self.brief => report.render_brief(format.unwrap_or(Format::Text))?,
            None => report.render(
                format.unwrap_or(Format::Text),
                self.plots.as_deref().map(beside).as_deref(),
            )?,
        };
        if let Some(folder) = &self.plots {
            report.save_plots(folder, &mut Ledger::for_output(&folder.join("plot"))?)?;
        }
        output::deliver(text, file)
    }
}

/// Keeps this process out of the way of a run that is measuring for one of the folders.
pub fn give_way(folders: &[PathBuf]) {
    let mut runs = folders.iter().filter_map(|folder| RunState::if_running(folder));
    if runs.any(|run| run.host == machine::host_name().ok())
        && let Err(error) = syscalls::tread_lightly()
    {
        output::warn(&format!("this may disturb the run that is going on: {error}"));
    }
}
