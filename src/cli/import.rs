use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;

use super::{output, publish};
use crate::{
    analysis::Analysis,
    import::{self, Arranged, Import, Newcomers, PathPattern},
    model::{Axis, Trial, bad_input, counted, shell_word},
    report::Report,
    store::{Manifest, PAGE, Results, Writer},
};

/// A report holds all rows in memory, so one of more is made only when it is asked for.
const MOST_ROWS_REPORTED: usize = 100_000;

/// Make a result folder from the output of Bonnie, bonnie++, fio or iozone, or from an exported CSV
#[derive(clap::Args)]
#[command(long_about = include_str!("help/import.txt").trim_end())]
#[command(after_help = "\
Example:
  raidsweep import old-mail.txt fio.json --out results/history
  raidsweep import */*/*.txt --axes '{level}/chunk{chunk}/*' --out results/old")]
pub struct Args {
    /// Files with results anywhere in them, of 64 MiB at most
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The result folder. One that holds earlier imports is added to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Where in each file's path its settings are named, as in '{level}/chunk{chunk}/*'
    #[arg(long, value_name = "PATTERN")]
    axes: Option<PathPattern>,
}

/// What the result folder holds.
#[derive(Default)]
struct Tally {
    rows: usize,
    names_a_stack: bool,
}

impl Tally {
    fn count(&mut self, trial: &Trial) {
        self.rows += trial.measurements.len();
        self.names_a_stack |= [Axis::Level, Axis::Filesystem]
            .iter()
            .all(|axis| !trial.configuration.get(axis).is_empty());
    }
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        // The folder for temporary files may itself be in memory.
        let beside = self.out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let mut import = Import::new(beside, self.axes.take());
        for path in self.files.iter().unique() {
            let (runs, problems) = import.read(path)?;
            problems.iter().for_each(|problem| output::warn(problem));
            output::note(&format!("{}: {}", path.display(), counted(runs, "run")));
        }
        let (_locked, tally) = self.store(import.arrange()?)?;
        let folder = self.out.to_string_lossy();
        let (out, is_small) = (shell_word(&folder), tally.rows <= MOST_ROWS_REPORTED);
        if tally.names_a_stack && is_small || self.out.join(PAGE).exists() {
            let results = Results::merge(std::slice::from_ref(&self.out))?;
            let analysis = Analysis::as_decided(&results)?;
            let report = Report::new(&analysis);
            publish::all(&report, &self.out)?;
            output::note(&publish::paths(&report, &self.out));
        } else if tally.names_a_stack {
            output::note(&format!("For the page and build.sh: raidsweep choose {out}"));
        }
        output::note(&format!("Next: raidsweep report {out}"));
        Ok(())
    }

    fn store(&self, mut found: Arranged) -> Result<(Writer, Tally)> {
        let (mut writer, earlier) = Writer::open(&self.out)?;
        let name = self.out.file_name().unwrap_or("imported".as_ref()).to_string_lossy();
        let (mut manifest, mut earlier) = earlier
            .map_or((Manifest::new(&name), Vec::new()), |folder| (folder.manifest, folder.trials));
        if manifest.sweep.is_some() {
            return Err(bad_input!(
                "{} holds a sweep's results; choose another --out",
                self.out.display()
            ));
        }
        manifest.skipped.append(&mut found.skipped);
        let files = self.files.iter().map(|path| path.display().to_string()).collect();
        let corrected = import::remove_corrected(&mut earlier, &found, &files)?;
        publish::withdraw_script(&self.out)?;
        writer.save(&manifest)?;
        if corrected > 0 {
            writer.keep_only(&earlier)?;
            output::note(&format!(
                "The table has corrected {}. trials.discarded has all trials as they were before.",
                counted(corrected, "run")
            ));
        }
        let (mut newcomers, mut tally, mut known) =
            (Newcomers::after(&earlier), Tally::default(), 0);
        earlier.into_iter().for_each(|trial| tally.count(&trial));
        writer.append_from(|write| {
            found.each(|trial| {
                let new = newcomers.admit(trial).inspect(|trial| tally.count(trial));
                known += usize::from(new.is_none());
                new.iter().try_for_each(&mut *write)
            })
        })?;
        if known > 0 {
            output::note(&format!("{known} of them already imported"));
        }
        Ok((writer, tally))
    }
}
