//! Finds a distribution kernel that the user can read and that can boot our guest.

use std::{
    collections::BTreeSet,
    env,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::host::drivers;

pub struct Kernel {
    pub release: String,
    /// What `boot` and `lib/modules` are under.
    pub root: PathBuf,
    pub image: PathBuf,
    pub drivers: BTreeSet<String>,
}

fn cache() -> Option<PathBuf> {
    let home = || Some(PathBuf::from(env::var_os("HOME")?).join(".cache"));
    Some(env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(home)?.join("raidsweep/kernel"))
}

impl Kernel {
    /// The one with the most of what a sweep can ask for; of those, the unpacked and the newest.
    pub fn find() -> Result<Self> {
        let roots: Vec<PathBuf> = match env::var_os("RAIDSWEEP_KERNEL") {
            Some(root) => vec![std::path::absolute(root)?],
            None => std::iter::once("/".into()).chain(cache()).collect(),
        };
        let kernels = roots.iter().flat_map(|root| Self::under(root));
        kernels.max_by_key(|kernel| kernel.drivers.len()).with_context(|| {
            let places: Vec<_> =
                roots.iter().map(|root| root.join("boot").display().to_string()).collect();
            format!(
                "no kernel for the guest in {}: it must be readable, and have the md and 9p \
                 modules. Unpack the distribution's with scripts/unpack-kernel (in the package: \
                 /usr/share/raidsweep/unpack-kernel)",
                places.join(" or ")
            )
        })
    }

    fn under(root: &Path) -> Vec<Self> {
        let entries = fs::read_dir(root.join("lib/modules")).into_iter().flatten().flatten();
        let mut releases: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let numbers = |release: &String| -> Vec<u64> {
            release.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect()
        };
        releases.sort_by_key(numbers);
        releases.into_iter().filter_map(|release| Self::usable(root, release)).collect()
    }

    fn usable(root: &Path, release: String) -> Option<Self> {
        let modules = root.join("lib/modules").join(&release);
        let images = [root.join(format!("boot/vmlinuz-{release}")), modules.join("vmlinuz")];
        let image = images.into_iter().find(|image| File::open(image).is_ok())?;
        let drivers = drivers::in_modules(&modules);
        (drivers.contains("raid456") && drivers.contains("9p")).then(|| Self {
            release,
            root: root.into(),
            image,
            drivers,
        })
    }

    /// The whole system that it came with, if it has one, which a guest lays over the host's.
    pub fn system(&self) -> Option<&Path> {
        (self.root != Path::new("/") && self.root.join("usr/bin/sh").exists()).then_some(&self.root)
    }

    /// Programs that were built for it, which a guest lays over the host's.
    pub fn tools(&self) -> PathBuf {
        self.root.join("tools")
    }

    pub fn tool_versions(&self) -> Vec<(String, String)> {
        let list = fs::read_to_string(self.tools().join("versions")).unwrap_or_default();
        let pairs = list.lines().filter_map(|line| line.split_once(' '));
        pairs.map(|(program, version)| (program.into(), version.into())).collect()
    }

    pub fn modules(&self) -> Result<PathBuf> {
        Ok(self.root.join("lib/modules").join(&self.release).canonicalize()?)
    }
}
