use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::{output, publish};
use crate::{
    analysis::Analysis,
    import::{self, Import, PathPattern},
    model::{Axis, bad_input, counted, shell_word},
    report::Report,
    store::{Manifest, PAGE, Results, Writer},
};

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

impl Args {
    pub fn run(self) -> Result<()> {
        let (mut files, mut skipped) = (Vec::new(), Vec::new());
        for path in self.files.iter().unique() {
            let (mut import, problems) = Import::read(path)?;
            problems.iter().for_each(|problem| output::warn(problem));
            output::note(&format!("{}: {}", path.display(), counted(import.trials.len(), "run")));
            skipped.append(&mut import.skipped);
            files.push((&**path, import));
        }
        let (found, warnings) = import::arrange(files, self.axes.as_ref())?;
        warnings.iter().for_each(|warning| output::warn(warning));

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
        manifest.skipped.append(&mut skipped);
        let correct = |path: &PathBuf| {
            import::remove_corrected(&mut earlier, &found, &path.to_string_lossy())
        };
        let corrected: usize = self.files.iter().map(correct).sum();
        let (count, new) = (found.len(), import::after(found, &earlier));
        if new.len() < count {
            output::note(&format!("{} of them already imported", count - new.len()));
        }
        publish::withdraw_script(&self.out)?;
        writer.save(&manifest)?;
        if corrected > 0 {
            writer.keep_only(&earlier)?;
            output::note(&format!(
                "The table has corrected {}. trials.discarded has all trials as they were before.",
                counted(corrected, "run")
            ));
        }
        writer.append(&new)?;
        let names_a_stack = earlier.iter().chain(&new).any(|trial| {
            [Axis::Level, Axis::Filesystem]
                .iter()
                .all(|axis| !trial.configuration.get(axis).is_empty())
        });
        if names_a_stack || self.out.join(PAGE).exists() {
            drop((earlier, new));
            let results = Results::merge(std::slice::from_ref(&self.out))?;
            let analysis = Analysis::as_decided(&results)?;
            let report = Report::new(&analysis);
            publish::all(&report, &self.out)?;
            output::note(&publish::paths(&report, &self.out));
        }
        output::note(&format!(
            "Next: raidsweep report {}",
            shell_word(&self.out.to_string_lossy())
        ));
        Ok(())
    }
}
