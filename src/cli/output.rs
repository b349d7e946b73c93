//! Data goes to stdout and everything else to stderr. A reader that has gone is no error.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Error, Result};
use console::style;
use itertools::Itertools;

use crate::model::spelling::printable;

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

/// To `file`, or else to stdout.
pub fn deliver(data: impl AsRef<[u8]>, file: Option<&Path>) -> Result<()> {
    let Some(path) = file else { return print(data) };
    // Writing through a device's name would be the one way around every check.
    if crate::host::BlockDevice::at(path).is_ok() {
        return Err(crate::model::refuse!("{} is a block device; name a file", path.display()));
    }
    fs::write(path, data).with_context(|| format!("cannot write {}", path.display()))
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
    writeln!(io::stderr(), "{} {}", style("warning:").for_stderr().yellow().bold(), plain(text))
        .ok();
}

pub fn error(error: &Error) {
    writeln!(
        io::stderr(),
        "{} {}",
        style("error:").for_stderr().red().bold(),
        plain(&format!("{error:#}"))
    )
    .ok();
}
