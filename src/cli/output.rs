//! Data goes to stdout and everything else to stderr. A reader that has gone is no error.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Error, Result};
use clap::ValueEnum;
use console::{StyledObject, style};
use itertools::Itertools;
use nix::{
    errno::Errno,
    unistd::{AccessFlags, access},
};

use crate::{
    host::BlockDevice,
    model::{bad_input, printable, refuse},
    store::Ledger,
};

pub fn print(data: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(data.as_ref()).and_then(|()| stdout.flush()) {
        // EIO is a terminal that was closed.
        Err(error)
            if error.kind() == ErrorKind::BrokenPipe
                || error.raw_os_error() == Some(nix::libc::EIO) =>
        {
            Ok(())
        }
        other => other.context("cannot write the output"),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}

/// The format that was asked for, or else the one that a file's extension names.
pub fn format_of<F: ValueEnum>(asked: Option<F>, file: Option<&Path>) -> Result<Option<F>> {
    let Some(extension) = file.and_then(Path::extension).filter(|_| asked.is_none()) else {
        return Ok(asked);
    };
    let extension = extension.to_string_lossy();
    F::from_str(&extension, true).map(Some).map_err(|_| {
        let names = F::value_variants().iter().filter_map(F::to_possible_value);
        let names = names.map(|one| one.get_name().to_owned()).join(", ");
        bad_input!("--output: `.{extension}` names no format; name the file after one of {names}, or add --format")
    })
}

/// Finds out whether [`deliver`] may write a file. A pipe or a terminal has no ledger.
pub fn check_deliverable(path: &Path) -> Result<Option<Ledger>> {
    // Writing through a device's name would be the one way around every check.
    if BlockDevice::at(path).is_ok() {
        return Err(refuse!("{} is a block device; name a file", path.display()));
    }
    if path.exists() && !path.is_file() {
        return Ok(None);
    }
    let ledger = Ledger::for_output(path)?;
    ledger.require_replaceable(path)?;
    Ok(Some(ledger))
}

/// To `file`, which may replace only our own earlier output, or else to stdout.
pub fn deliver(data: impl AsRef<[u8]>, file: Option<&Path>) -> Result<()> {
    let Some(path) = file else { return print(data) };
    if let Some(mut ledger) = check_deliverable(path)? {
        ledger.announce(path, data.as_ref())?;
    }
    fs::write(path, data).with_context(|| format!("cannot write {}", path.display()))
}

/// Finds out early whether [`create`] would work, and writes nothing.
pub fn check_creatable(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    match access(&folder.join("."), AccessFlags::W_OK) {
        _ if path == "-" => Ok(()),
        _ if path.symlink_metadata().is_ok() => Err(cannot_create(path, Errno::EEXIST.into())),
        outcome => outcome.map_err(|errno| cannot_create(path, errno.into())),
    }
}

/// To a file that must be new, or for `-` to stdout.
pub fn create(path: &Path, text: &str) -> Result<()> {
    if path == "-" {
        return print(text);
    }
    let mut file = fs::File::create_new(path).map_err(|error| cannot_create(path, error))?;
    file.write_all(text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

fn cannot_create(path: &Path, error: io::Error) -> Error {
    bad_input!("cannot create {}: {error}; name another file", path.display())
}

/// Call it before rendering text that goes to a file.
pub fn no_colour_in(file: Option<&Path>) {
    if file.is_some() {
        console::set_colors_enabled(false);
    }
}

fn plain(text: &str) -> String {
    text.lines().map(printable).join("\n")
}

pub fn note(text: &str) {
    writeln!(io::stderr(), "{}", plain(text)).ok();
}

pub fn warn(text: &str) {
    complain(style("warning:").yellow(), text);
}

pub fn error(error: &Error) {
    complain(style("error:").red(), &format!("{error:#}"));
}

fn complain(lead: StyledObject<&str>, text: &str) {
    writeln!(io::stderr(), "{} {}", lead.for_stderr().bold(), plain(text)).ok();
}
