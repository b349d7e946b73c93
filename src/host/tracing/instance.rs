//! A tracefs instance of our own, which is gone however we end.

use std::{
    fs::{self, File},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};

use crate::host::syscalls;

const PREFIX: &str = "raidsweep-";
/// Its input ends when we do. The kernel may close that before our files in the instance.
const JANITOR: &str = r#"trap '' HUP INT TERM; read -r _
for _ in 1 2 3 4 5; do rmdir "$1" || [ ! -d "$1" ] && exit; sleep 1; done"#;

/// Where the machine has not mounted it, we hold a mount that nobody else sees.
struct Tracefs {
    instances: PathBuf,
    _mount: Option<OwnedFd>,
}

impl Tracefs {
    fn find() -> Result<Self> {
        let instances = PathBuf::from("/sys/kernel/tracing/instances");
        if instances.exists() {
            return Ok(Self { instances, _mount: None });
        }
        let mount = syscalls::mount_detached(c"tracefs").context("cannot mount tracefs")?;
        let instances = format!("/proc/self/fd/{}/instances", mount.as_raw_fd()).into();
        Ok(Self { instances, _mount: Some(mount) })
    }

    /// The kernel refuses to remove one that is being read.
    fn remove_abandoned(&self) -> usize {
        let is_abandoned = |name: &str| {
            name.strip_prefix(PREFIX).is_some_and(|pid| {
                pid.parse::<u32>().is_ok() && !Path::new("/proc").join(pid).exists()
            })
        };
        let entries = fs::read_dir(&self.instances).into_iter().flatten().flatten();
        let abandoned = entries.filter(|one| one.file_name().to_str().is_some_and(is_abandoned));
        abandoned.filter(|one| fs::remove_dir(one.path()).is_ok()).count()
    }
}

/// Removes the instances of recorders that were killed together with their janitor.
pub fn remove_abandoned() -> usize {
    Tracefs::find().map_or(0, |tracefs| tracefs.remove_abandoned())
}

pub(super) struct Instance {
    folder: PathBuf,
    /// When this closes, the kernel stops the tracing and frees its buffers.
    dead_mans_switch: Option<File>,
    janitor: Child,
    _tracefs: Tracefs,
}

impl Instance {
    pub fn create() -> Result<Self> {
        let tracefs = Tracefs::find()?;
        tracefs.remove_abandoned();
        let name = format!("{PREFIX}{}", std::process::id());
        let janitor = Command::new("/bin/sh")
            .args(["-c", JANITOR, "janitor", &name])
            .current_dir(&tracefs.instances)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start a shell in tracefs")?;
        let folder = tracefs.instances.join(name);
        let mut instance = Self { folder, dead_mans_switch: None, janitor, _tracefs: tracefs };
        fs::create_dir(&instance.folder).context("cannot create a tracing instance")?;
        instance.set("tracing_on", "0")?;
        instance.set("options/disable_on_free", "1")?;
        let switch = File::options().write(true).open(instance.path("free_buffer"));
        instance.dead_mans_switch = Some(switch.context("cannot open free_buffer")?);
        Ok(instance)
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.join(file)
    }

    pub fn get(&self, file: &str) -> Result<String> {
        fs::read_to_string(self.path(file)).with_context(|| format!("cannot read tracing's {file}"))
    }

    pub fn set(&self, file: &str, value: &str) -> Result<()> {
        fs::write(self.path(file), value).with_context(|| format!("cannot set tracing's {file}"))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.dead_mans_switch = None;
        // This closes its input first, so every exit takes the same way as kill -9.
        self.janitor.wait().ok();
    }
}
