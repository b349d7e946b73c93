use std::{io::IsTerminal, path::PathBuf};

use anyhow::Result;

use super::{output, report::give_way};
use crate::{
    export::{self, Format},
    model::bad_input,
    store::Results,
};

/// Write every measurement, one row for each workload of each trial
#[derive(clap::Args)]
#[command(long_about = include_str!("help/export.txt").trim_end())]
#[command(after_help = "Example:\n  raidsweep export results/demo --format csv --output demo.csv")]
pub struct Args {
    /// Result folders
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// [default: by the output's extension, else csv]
    #[arg(long)]
    format: Option<Format>,
    /// One row for each point in time, with the rate and the tail latency then
    #[arg(long)]
    timeline: bool,
    /// Write it to this file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let file = self.output.as_deref();
        let format = output::format_of(self.format, file)?.unwrap_or(Format::Csv);
        if format == Format::Parquet && file.is_none() && std::io::stdout().is_terminal() {
            return Err(bad_input!("parquet is not for a terminal; add --output FILE"));
        }
        give_way(&self.results);
        let results = Results::gather(&self.results)?;
        results.warnings.iter().for_each(|warning| output::warn(warning));
        let mut bytes = Vec::new();
        match self.timeline {
            true => export::write_timelines(&results.trials, format, &mut bytes)?,
            false => export::write(&results.trials, &results.skipped, format, &mut bytes)?,
        }
        output::deliver(bytes, file)
    }
}
