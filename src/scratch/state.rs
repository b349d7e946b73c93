//! The folder that holds claims, locks and undo journals.

use std::{
    env, fs,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::PathBuf,
};

use anyhow::{Context, Result};

use crate::{host::machine, model::refuse};

const SYSTEM: &str = "/var/lib/raidsweep";

fn chosen() -> Option<PathBuf> {
    env::var_os("RAIDSWEEP_STATE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Where root keeps its state. Anyone may read the claims there.
pub fn system() -> PathBuf {
    chosen().unwrap_or(SYSTEM.into())
}

/// A subfolder of the user's own state, made if need be. It is on this machine's own disk, since
/// a journal means nothing on another.
pub fn folder(name: &str) -> Result<PathBuf> {
    let user = nix::unistd::geteuid().as_raw();
    let personal = || format!("/var/tmp/raidsweep-{user}").into();
    let root = if machine::is_root() { system() } else { chosen().unwrap_or_else(personal) };
    let root = std::path::absolute(root)?;
    let create = |path: &PathBuf| {
        let made = fs::DirBuilder::new().recursive(true).mode(0o755).create(path);
        made.with_context(|| format!("cannot create {}", path.display()))
    };
    create(&root)?;
    // A journal says what to delete, so nobody else may have had a hand in it.
    if fs::symlink_metadata(&root)?.uid() != user {
        return Err(refuse!("{} belongs to another user; set RAIDSWEEP_STATE_DIR", root.display()));
    }
    let folder = root.join(name);
    create(&folder)?;
    Ok(folder)
}

pub fn require_root(purpose: &str) -> Result<()> {
    if machine::is_root() { Ok(()) } else { Err(refuse!("{purpose} needs root; use sudo")) }
}
