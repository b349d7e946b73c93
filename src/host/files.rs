//! Reading users' files, and writing our own so that a crash leaves the old or the new.

use std::{
    fs::{self, File, TryLockError},
    io::{Read, Write},
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use nix::sys::memfd::{MFdFlags, memfd_create};

use crate::model::{Size, bad_input};

pub fn read_text(path: &Path, limit: Size) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes))
        .map_err(|error| bad_input!("cannot read {}: {error}", path.display()))?;
    if bytes.len() as u64 > limit.0 {
        return Err(bad_input!("{} is over the limit of {}", path.display(), limit.rounded()));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Nothing, if the folder cannot be read.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    let write = || -> Result<()> {
        let readable = fs::Permissions::from_mode(0o644);
        let mut draft = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
        draft.write_all(contents)?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        Ok(File::open(folder)?.sync_all()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn make_executable(path: &Path) {
    // Where the filesystem has no modes, `sh` still runs it.
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).ok();
}

/// `None` if another process has the lock. It lasts until the file is dropped, or we die.
pub fn try_lock(path: &Path) -> Result<Option<File>> {
    let cannot = || format!("cannot lock {}", path.display());
    let file = File::options().create(true).append(true).open(path).with_context(cannot)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).with_context(cannot),
    }
}

/// A file that is on no disk, and a path by which our children can read it while it lives.
pub fn in_memory(contents: &[u8]) -> Result<(File, String)> {
    let mut file = File::from(memfd_create("raidsweep", MFdFlags::MFD_CLOEXEC)?);
    file.write_all(contents)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
    Ok((file, path))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// The size of the filesystem that holds `path`, and the part of it that we may still use.
pub fn space(path: &Path) -> Result<(Size, Size)> {
    let filesystem = nix::sys::statvfs::statvfs(path)?;
    let bytes = |blocks| Size(blocks * filesystem.fragment_size());
    Ok((bytes(filesystem.blocks()), bytes(filesystem.blocks_available())))
}

/// Of an attempt to remove `path`, which has done its job if that was not there.
pub fn ignore_missing(outcome: std::io::Result<()>, path: &Path) -> Result<()> {
    match outcome {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}
