//! The directory in which an outside program works.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, chown},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use nix::{
    fcntl::{PosixFadviseAdvice, posix_fadvise},
    libc::{O_NOFOLLOW, O_NONBLOCK},
    unistd::{User, syncfs},
};
use walkdir::WalkDir;

pub struct Workspace(PathBuf);

impl Workspace {
    /// The name is short, since a socket's whole path must fit 107 bytes.
    fn within(folder: &Path) -> Self {
        Self(folder.join("work"))
    }

    pub fn left_in(folder: &Path) -> Option<Self> {
        Some(Self::within(folder)).filter(|workspace| workspace.0.is_dir())
    }

    pub fn create(folder: &Path, owner: Option<&User>) -> Result<Self> {
        let workspace = Self::within(folder);
        fs::create_dir(&workspace.0).context("cannot create the test directory")?;
        if let Some(User { name, uid, gid, .. }) = owner {
            let_through(folder)?;
            chown(&workspace.0, Some(uid.as_raw()), Some(gid.as_raw()))
                .with_context(|| format!("cannot give the test directory to {name}"))?;
        }
        Ok(workspace)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn flush(&self) -> Result<()> {
        syncfs(File::open(&self.0)?).context("syncfs")
    }

    /// Writes out its files, and evicts their pages. A server may be changing them meanwhile.
    pub fn evict_data(&self) -> Result<()> {
        self.flush()?;
        let entries = WalkDir::new(&self.0).same_file_system(true).into_iter().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            let flags = O_NOFOLLOW | O_NONBLOCK;
            if let Ok(file) = File::options().read(true).custom_flags(flags).open(entry.path()) {
                posix_fadvise(&file, 0, 0, PosixFadviseAdvice::POSIX_FADV_DONTNEED).ok();
            }
        }
        Ok(())
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_dir_all(&self.0).context("cannot remove the test directory")
    }
}

/// Lets other users pass through a folder of ours, without listing it.
pub fn let_through(folder: &Path) -> Result<()> {
    let mode = fs::metadata(folder)?.mode() | 0o011;
    Ok(fs::set_permissions(folder, Permissions::from_mode(mode))?)
}
