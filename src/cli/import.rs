use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use super::output;
use crate::{
    import::Import,
    model::{bad_input, spelling::counted},
    stack::shell_word,
    store::{Manifest, Writer},
};

/// Make a result folder from Bonnie, bonnie++ or fio output, or from an exported CSV
#[derive(clap::Args)]
#[command(after_help = "Example:\n  raidsweep import old-mail.txt fio.json --out results/history")]
pub struct Args {
    /// Files with results anywhere in them, of 64 MiB at most
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The result folder. One that holds earlier imports is added to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let imports: Vec<_> = self.files.iter().map(|path| Import::read(path)).try_collect()?;
        let (mut writer, earlier) = Writer::open(&self.out)?;
        let name = self.out.file_name().unwrap_or("imported".as_ref()).to_string_lossy();
        let (mut manifest, mut trials) = earlier
            .map_or((Manifest::new(&name), Vec::new()), |folder| (folder.manifest, folder.trials));
        if manifest.sweep.is_some() {
            return Err(bad_input!(
                "{} holds a sweep's results; choose another --out",
                self.out.display()
            ));
        }
        let before = trials.len();
        for (path, (mut import, problems)) in self.files.iter().zip(imports) {
            problems.iter().for_each(|problem| output::warn(problem));
            manifest.skipped.append(&mut import.skipped);
            let (found, new) = (import.trials.len(), import.after(&trials));
            let known = if new.len() < found {
                format!(", {} of them already imported", found - new.len())
            } else {
                String::new()
            };
            output::note(&format!("{}: {}{known}", path.display(), counted(found, "run")));
            trials.extend(new);
        }
        writer.save(&manifest)?;
        writer.append(&trials[before..])?;
        output::note(&format!(
            "Next: raidsweep report {}",
            shell_word(&self.out.to_string_lossy())
        ));
        Ok(())
    }
}
