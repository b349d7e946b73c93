//! Which files raidsweep has written, known by their contents. No other file is replaced or deleted,
//! and neither is one of ours that has been edited since.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{DISCARDED, LOG, MANIFEST, Manifest, STATE, TORN, TRIALS};
use crate::{
    host::files,
    model::{Trial, bad_input},
    scratch::state,
};

pub const PAGE: &str = "report.html";
pub const SCRIPT: &str = "build.sh";
pub(super) const OUTPUT: &str = "programs.log";
pub const PLOTS: &str = "plots";
pub const SCRIPT_START: &str = "#!/bin/sh\n# Builds the stack that raidsweep recommends";
const OLD_SCRIPT: &str = "build.sh.old";
/// How the plotting library paints the background, near the start of each SVG.
const PLOT_SIGN: &str = r##"opacity="1" fill="#FFFFFF" stroke="none""##;
const LEDGER: &str = ".written";
/// What only `run`, `import` and `choose` write in a result folder.
pub(super) const RESERVED: [&str; 9] =
    [MANIFEST, TRIALS, TORN, DISCARDED, LOG, STATE, SCRIPT, LEDGER, OUTPUT];

/// A file with a line for each file's name and contents. It is only appended to.
pub struct Ledger {
    path: Option<PathBuf>,
    known: HashSet<String>,
    /// A script from before there were ledgers, of which nothing shows whether it was edited.
    old_script: Option<Vec<u8>>,
}

fn fingerprint(path: &Path, contents: &[u8]) -> String {
    format!("{:08x} {}", crc32fast::hash(contents), length_and_name(path, contents.len() as u64))
}

fn length_and_name(path: &Path, length: u64) -> String {
    format!("{length} {:?}", path.file_name().unwrap_or_default())
}

impl Ledger {
    fn at(path: Option<PathBuf>) -> Self {
        let text = path.as_ref().and_then(|path| fs::read_to_string(path).ok());
        let known = text.unwrap_or_default().lines().map(str::to_owned).collect();
        Self { path, known, old_script: None }
    }

    /// A result folder has its own, which moves with it.
    pub fn of_folder(folder: &Path) -> Self {
        let mut ledger = Self::at(Some(folder.join(LEDGER)));
        if ledger.known.is_empty() && Manifest::exists_in(folder) {
            // From before there were ledgers. Each plot was saved in two forms.
            let is_plot = |path: &PathBuf| {
                let twins = ["svg", "png"].map(|extension| path.with_extension(extension));
                twins.contains(path)
                    && twins[1].exists()
                    && fs::read_to_string(&twins[0]).is_ok_and(|svg| svg.contains(PLOT_SIGN))
            };
            let script = folder.join(SCRIPT);
            ledger.old_script =
                fs::read(&script).ok().filter(|text| text.starts_with(SCRIPT_START.as_bytes()));
            let plots = files::paths_in(&folder.join(PLOTS)).filter(is_plot);
            for path in plots.chain(ledger.old_script.as_ref().map(|_| script)) {
                ledger.known.extend(fs::read(&path).map(|contents| fingerprint(&path, &contents)));
            }
        }
        ledger
    }

    /// For a file that the user has named, unless it is part of a result folder's data.
    pub fn for_output(path: &Path) -> Result<Self> {
        let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = real.ancestors().skip(1).take(2).find(|folder| Manifest::exists_in(folder));
        match folder {
            Some(folder) if RESERVED.iter().any(|name| folder.join(name) == real) => {
                Err(bad_input!(
                    "{} belongs to the result folder, so it is not replaced; name another file",
                    path.display()
                ))
            }
            Some(folder) => Ok(Self::of_folder(folder)),
            // Without a ledger the file can still be made, though not replaced later.
            None => {
                Ok(Self::at(state::folder("outputs").ok().map(|folder| folder.join("written"))))
            }
        }
    }

    fn keep_old_script(&self) -> Result<()> {
        let Some((ledger, text)) = self.path.as_ref().zip(self.old_script.as_ref()) else {
            return Ok(());
        };
        let copy = ledger.with_file_name(OLD_SCRIPT);
        if fs::read(&copy).is_ok_and(|kept| kept == *text) {
            return Ok(());
        }
        self.require_replaceable(&copy)?;
        files::replace(&copy, text)
    }

    /// Whether nothing would be lost with the file.
    fn may_replace(&self, path: &Path) -> bool {
        let is_ours = |contents: Vec<u8>| {
            let footer = format!(
                "<footer>Made by {}",
                Trial::OUR_TOOL.split(' ').next().unwrap_or_default()
            );
            let is_our_page = path.ends_with(PAGE)
                && memchr::memmem::find(&contents, footer.as_bytes()).is_some();
            is_our_page || self.known.contains(&fingerprint(path, &contents))
        };
        match fs::metadata(path) {
            Ok(file) if file.len() == 0 => true,
            // The length comes first, so that nobody's disk image is read whole.
            Ok(file) => {
                let length = length_and_name(path, file.len());
                let may_be =
                    path.ends_with(PAGE) || self.known.iter().any(|line| line.ends_with(&length));
                may_be && fs::read(path).is_ok_and(is_ours)
            }
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }

    pub fn require_replaceable(&self, path: &Path) -> Result<()> {
        if self.may_replace(path) {
            return Ok(());
        }
        Err(bad_input!(
            "{} was not written by raidsweep, or has been edited since, so it is not replaced; \
             move it away first",
            path.display()
        ))
    }

    /// Notes contents that are about to be written to `path`, if they may be.
    pub fn announce(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        self.require_replaceable(path)?;
        self.keep_old_script()?;
        let line = fingerprint(path, contents);
        let Some(ledger) = &self.path else { return Ok(()) };
        let mut lines = Vec::from_iter(self.known.insert(line.clone()).then_some(&line));
        if !ledger.exists() {
            lines = self.known.iter().collect();
        }
        let text: String = lines.into_iter().flat_map(|line| [line, "\n"]).collect();
        let file = File::options().create(true).append(true).open(ledger);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", ledger.display()))
    }

    pub fn write(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        self.announce(path, contents)?;
        files::replace(path, contents)
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        self.require_replaceable(path)?;
        self.keep_old_script()?;
        files::ignore_missing(fs::remove_file(path), path)
    }

    /// Removes our files from a folder, and leaves all others.
    pub fn clear(&self, folder: &Path) {
        for path in
            files::paths_in(folder).filter(|path| path.metadata().is_ok_and(|file| file.len() > 0))
        {
            self.remove(&path).ok();
        }
    }
}
