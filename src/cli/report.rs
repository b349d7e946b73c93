use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::output;
use crate::{
    analysis::{Analysis, Overrides},
    host::{files, machine, syscalls},
    model::{Criteria, Goal, Requirement, Size},
    report::{Format, Report},
    store::{Results, RunState},
};

pub const PAGE: &str = "report.html";
const SCRIPT: &str = "build.sh";

/// Give the verdict on one or more result folders, which are pooled
#[derive(clap::Args)]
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

#[derive(clap::Args)]
pub struct QuestionArgs {
    /// What matters, in place of the sweep's own goal: db=2, or db.p99=1 for a latency
    #[arg(long, value_name = "W=WEIGHT", value_parser = term)]
    goal: Vec<(String, f64)>,
    /// What a configuration must meet, in place of the sweep's own rules: 'survives>=2',
    /// 'usable>=40T', 'db>=2000/s' or 'db.p99<=50ms'
    #[arg(long, value_name = "RULE")]
    require: Vec<Requirement>,
    /// A difference that does not matter [default: the sweep's own, or 3%]
    #[arg(long, value_name = "P%", value_parser = Criteria::parse_tolerance)]
    tolerance: Option<f64>,
}

fn term(text: &str) -> Result<(String, f64), String> {
    let (workload, weight) = text.rsplit_once('=').unwrap_or((text, "1"));
    Ok((workload.trim().into(), Goal::parse_weight(weight.trim())?))
}

impl QuestionArgs {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            weights: self.goal.iter().cloned().collect(),
            require: self.require.clone(),
            tolerance: self.tolerance,
        }
    }
}

/// The format that was asked for, or else the one that a file's name suggests.
pub fn format_of<F: clap::ValueEnum>(asked: Option<F>, file: Option<&Path>) -> Option<F> {
    asked.or_else(|| F::from_str(file?.extension()?.to_str()?, true).ok())
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.output.as_deref();
        let template =
            self.template.as_ref().map(|path| files::read_text(path, Size::mib(8))).transpose()?;
        give_way(&self.results);
        let results = Results::merge(&self.results)?;
        let analysis = Analysis::of(&results, &self.question.overrides())?;
        let report = Report::new(&results, &analysis);
        let format = format_of(self.format, file);
        output::no_colour_in(file);
        let beside = |plots: &'_ Path| {
            file.and_then(Path::parent)
                .and_then(|folder| plots.strip_prefix(folder).ok())
                .unwrap_or(plots)
                .to_owned()
        };
        let text = match template {
            Some(template) => report.render_template(&template, format)?,
            None => report.render(
                format.unwrap_or(Format::Text),
                self.plots.as_deref().map(beside).as_deref(),
            )?,
        };
        self.plots.iter().try_for_each(|folder| report.save_plots(folder))?;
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

/// Writes a result folder's page alone, and returns the leader.
pub fn refresh(results: &Results, folder: &Path) -> Result<Option<String>> {
    let analysis = Analysis::of(results, &Overrides::default())?;
    let page = Report::new(results, &analysis).render(Format::Html, None)?;
    files::replace(&folder.join(PAGE), page.as_bytes())?;
    Ok(analysis.leader())
}

/// Writes a result folder's page, plots and script, and returns the verdict as text.
pub fn save(results: &Results, folder: &Path) -> Result<String> {
    let analysis = Analysis::of(results, &Overrides::default())?;
    let (report, plots) = (Report::new(results, &analysis), folder.join("plots"));
    files::replace(&folder.join(PAGE), report.render(Format::Html, None)?.as_bytes())?;
    let script = folder.join(SCRIPT);
    match report.build_script() {
        Some(text) => files::replace_program(&script, text.as_bytes())?,
        None => drop(fs::remove_file(script)),
    }
    // An earlier run's plots may be of axes that are gone.
    fs::remove_dir_all(&plots).ok();
    report.save_plots(&plots)?;
    report.render(Format::Text, None)
}
