//! The guest's initramfs: busybox, the modules that reach the host's files, and two scripts.

use std::{
    fs::{self, File},
    io::{Cursor, Seek},
};

use anyhow::{Context, Result};
use cpio::NewcBuilder;
use itertools::Itertools;

use super::Kernel;
use crate::{
    host::{Program, machine},
    model::shell_word,
};

const MODULES: [&str; 6] =
    ["virtio_pci", "virtio_blk", "virtio_console", "9pnet_virtio", "9p", "overlay"];
const FOLDER: u32 = 0o040_755;
const PROGRAM: u32 = 0o100_755;

/// `command` is a shell script, for which descriptor 3 is the line to the host.
pub fn build(kernel: &Kernel, command: &str) -> Result<File> {
    let busybox =
        Program::find("busybox").context("`vm` devices need the package busybox-static")?;
    let settings = [
        ("release", kernel.release.clone()),
        ("modules", kernel.modules()?.display().to_string()),
        ("tools", kernel.tools().canonicalize().unwrap_or_default().display().to_string()),
        ("system", kernel.system().map_or("", |_| "/system:").into()),
        ("host", machine::host_name()?),
    ];
    let settings =
        settings.iter().map(|(name, value)| format!("{name}={}\n", shell_word(value))).join("");
    let mut entries: Vec<(String, u32, Vec<u8>)> = vec![
        ("bin".into(), FOLDER, Vec::new()),
        ("dev".into(), FOLDER, Vec::new()),
        ("modules".into(), FOLDER, Vec::new()),
        ("bin/busybox".into(), PROGRAM, fs::read(busybox)?),
        ("init".into(), PROGRAM, include_bytes!("init.sh").into()),
        ("settings".into(), PROGRAM, settings.into()),
        ("command".into(), PROGRAM, command.into()),
    ];
    for (index, module) in boot_modules(kernel)?.iter().enumerate() {
        let unpacked = match module.rsplit('.').next() {
            Some(tool @ "xz") => Program::new(tool, ["-dc", module]).bytes()?,
            Some("zst") => Program::new("zstd", ["-dc", module]).bytes()?,
            Some("gz") => Program::new("gzip", ["-dc", module]).bytes()?,
            _ => fs::read(module)?,
        };
        entries.push((format!("modules/{index:03}.ko"), PROGRAM, unpacked));
    }
    let entries = entries
        .into_iter()
        .map(|(name, mode, bytes)| (NewcBuilder::new(&name).mode(mode), Cursor::new(bytes)));
    let mut archive = cpio::write_cpio(entries, tempfile::tempfile()?)?;
    archive.rewind()?;
    Ok(archive)
}

/// In the order in which they must be loaded.
fn boot_modules(kernel: &Kernel) -> Result<Vec<String>> {
    let root = format!("--dirname={}", kernel.root.display());
    let flags =
        ["--config=/dev/null", "--all", "--show-depends", &root, "--set-version", &kernel.release];
    let listing = Program::new("modprobe", flags.iter().chain(&MODULES)).run()?;
    let files = listing.lines().filter_map(|line| line.strip_prefix("insmod "));
    Ok(files.map(|file| file.trim().to_owned()).unique().collect())
}
