//! The files of a history, on a filesystem.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    os::unix::fs::MetadataExt,
    path::PathBuf,
};

use anyhow::{Context, Result};
use nix::fcntl::{FallocateFlags, fallocate};

use super::history::{Growth, OldFile};
use crate::{bench::Buffer, model::Size};

/// Directories in a directory.
const BRANCHES: u32 = 16;
/// The most that is written with one call.
const PIECE: Size = Size::mib(1);

pub struct Tree {
    root: PathBuf,
    /// Blocks are written, rather than only allocated.
    solid: bool,
    buffer: Buffer,
}

impl Tree {
    pub fn new(root: PathBuf, solid: bool) -> Self {
        Self { root, solid, buffer: Buffer::compressible(PIECE.0, 0.0) }
    }

    fn directory(&self, number: u32) -> PathBuf {
        let parent = number.checked_sub(BRANCHES).map(|rest| self.directory(rest / BRANCHES));
        parent.unwrap_or_else(|| self.root.clone()).join(format!("d{number}"))
    }

    fn path(&self, file: OldFile) -> PathBuf {
        self.directory(file.directory).join(file.number.to_string())
    }

    /// False if there is no room.
    pub fn append(&mut self, growth: Growth) -> Result<bool> {
        match self.try_append(growth) {
            Err(error) if error.kind() == ErrorKind::StorageFull => Ok(false),
            outcome => outcome.map(|()| true).context("cannot add a file"),
        }
    }

    fn try_append(&mut self, Growth { file: old, length }: Growth) -> io::Result<()> {
        let path = self.path(old);
        let open = || File::options().write(true).create(true).truncate(false).open(&path);
        let file = open()
            .or_else(|_| fs::create_dir_all(self.directory(old.directory)).and_then(|()| open()))?;
        if !self.solid {
            let flags = FallocateFlags::empty();
            match fallocate(&file, flags, old.size.cast_signed(), length.cast_signed()) {
                // The first file shows whether allocating takes real blocks here.
                Ok(()) if old.size > 0 || file.metadata()?.blocks() > 0 => return Ok(()),
                Ok(()) | Err(nix::Error::EOPNOTSUPP) => self.solid = true,
                Err(error) => return Err(error.into()),
            }
        }
        self.buffer.write_over(&file, old.size..old.size + length)?;
        // Or delayed allocation would join the appends that came hours apart.
        if old.size > 0 || length >= Size::kib(256).0 {
            nix::fcntl::posix_fadvise(
                &file,
                0,
                0,
                nix::fcntl::PosixFadviseAdvice::POSIX_FADV_DONTNEED,
            )?;
        }
        Ok(())
    }

    /// It may never have been created, for lack of room.
    pub fn delete(&self, file: OldFile) -> Result<()> {
        match fs::remove_file(self.path(file)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome.context("cannot delete a file"),
        }
    }
}
