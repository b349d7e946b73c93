//! Runs an outside program: never through a shell, under a time limit, and never outliving us.

use std::{
    env,
    ffi::{CString, OsString},
    fmt,
    fs::File,
    io::{Read, Seek},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{ExitStatus, Output},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;
use nix::{
    sys::{
        memfd::{MFdFlags, memfd_create},
        signal::{Signal, killpg},
    },
    unistd::{Pid, User, getgrouplist},
};
use regex::bytes::Regex;

use super::{
    Transcript, echo,
    offspring::{self, Tag},
    signals, syscalls, sysfs,
    transcript::Listener,
};
use crate::model::spelling;

/// Of what a failed program said.
const LOGGED_BYTES: usize = 4096;

pub struct Program {
    name: OsString,
    args: Vec<OsString>,
    environment: Vec<(String, String)>,
    folder: Option<PathBuf>,
    tag: Option<Tag>,
    user: Option<User>,
    limit: Duration,
    interruptible: bool,
}

impl Program {
    pub fn new(name: impl Into<OsString>, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        // Otherwise LVM waits for device nodes that nobody makes.
        let without_udev = (!sysfs::has_udev()).then(|| ("DM_DISABLE_UDEV".into(), "1".into()));
        // Without the second, zpool waits seconds for udev to name each of our mappings.
        let always = [("LC_ALL", "C"), ("ZFS_VDEV_DEVID_OPT_OUT", "YES")];
        let always = always.map(|(name, value)| (name.into(), value.into()));
        Self {
            name: name.into(),
            args: args.into_iter().map(Into::into).collect(),
            environment: without_udev.into_iter().chain(always).collect(),
            folder: None,
            tag: None,
            user: None,
            limit: Duration::from_secs(120),
            interruptible: true,
        }
    }

    /// This very binary, even if it has been replaced on disk since it started.
    pub fn myself(command: &str) -> Self {
        Self::new(format!("/proc/{}/exe", std::process::id()), [command])
    }

    /// Looks in the sbin folders too, which an ordinary user's PATH lacks.
    pub fn find(name: impl AsRef<Path>) -> Option<PathBuf> {
        let mut path = env::var_os("PATH").unwrap_or_default();
        path.push(":/usr/local/sbin:/usr/sbin:/sbin:/usr/bin:/bin");
        let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
        which::which_in(name.as_ref(), env::join_paths(folders).ok(), "/").ok()
    }

    pub fn limit(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    pub fn folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub fn environment(self, environment: Vec<(String, String)>) -> Self {
        Self { environment, ..self }
    }

    /// Lets all that it starts be found again, even by another raidsweep.
    pub fn tagged(self, tag: Tag) -> Self {
        Self { tag: Some(tag), ..self }
    }

    pub fn user(self, user: Option<User>) -> Self {
        Self { user, ..self }
    }

    /// For teardown, which a second Ctrl-C must not cut short.
    pub fn uninterruptible(self) -> Self {
        Self { interruptible: false, ..self }
    }

    pub(super) fn expression(&self) -> Result<duct::Expression> {
        echo::tell(format_args!("$ {self}"));
        let path = Self::find(&self.name)
            .with_context(|| format!("{} is not installed", self.name.display()))?;
        let name = self.name.clone();
        // With this set, util-linux would wait for the lock that keeps udev away.
        let mut expression = duct::cmd(path, &self.args).env_remove("LOCK_BLOCK_DEVICE");
        for (key, value) in &self.environment {
            expression = expression.env(key, value);
        }
        if let Some(folder) = &self.folder {
            expression = expression.dir(folder);
        }
        let tag = self.tag;
        if let Some(Tag(number)) = tag {
            expression = expression.env(Tag::VARIABLE, number.to_string());
        }
        let mut identity = None;
        if let Some(User { name, uid, gid, dir, .. }) = &self.user {
            expression = expression.env("HOME", dir).env("USER", name).env("LOGNAME", name);
            identity = Some((*uid, *gid, getgrouplist(&CString::new(&**name)?, *gid)?));
        }
        Ok(expression.unchecked().before_spawn(move |command| {
            // A group of its own keeps the terminal's Ctrl-C from reaching it.
            command.arg0(&name).process_group(0);
            if let Some(Tag(number)) = tag {
                syscalls::limit_file_locks(command, number);
            }
            if let Some((user, group, groups)) = identity.clone() {
                syscalls::become_user(command, user, group, groups);
            }
            // Last, since a change of user clears it.
            syscalls::die_with_parent(command);
            Ok(())
        }))
    }

    /// Runs it to its end, whatever its exit status.
    pub fn finish(&self) -> Result<Output> {
        // Files rather than pipes: a daemon that it leaves behind would hold a pipe open.
        let capture = || memfd_create("output", MFdFlags::MFD_CLOEXEC).map(File::from);
        let (stdout, stderr) = (capture()?, capture()?);
        let expression = self.expression()?.stdin_null();
        let status = self.execute(
            &expression.stdout_file(stdout.try_clone()?).stderr_file(stderr.try_clone()?),
        )?;
        let contents = |mut file: File| -> Result<Vec<u8>> {
            let mut bytes = Vec::new();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let (stdout, stderr) = (contents(stdout)?, contents(stderr)?);
        if !status.success() {
            let end = &stderr[stderr.len().saturating_sub(LOGGED_BYTES)..];
            echo::tell(format_args!("{status}: {}", String::from_utf8_lossy(end).trim()));
        }
        Ok(Output { status, stdout, stderr })
    }

    /// Runs a command of the user's, which may print without end. It must succeed.
    pub fn succeed(&self) -> Result<()> {
        self.transcribe(Vec::new())?.failure.map_or(Ok(()), |cause| Err(anyhow!(cause)))
    }

    /// The same, whatever its exit status.
    pub fn transcribe(&self, patterns: Vec<Regex>) -> Result<Transcript> {
        let (listener, pipe) = Listener::start(patterns)?;
        let expression = self.expression()?.stdin_null().stderr_to_stdout().stdout_file(pipe);
        let status = self.execute(&expression)?;
        let mut transcript = listener.finish()?;
        if !status.success() {
            echo::tell(format_args!("{status}: {}", transcript.last_lines()));
            transcript.failure =
                Some(format!("`{self}` failed ({status}): {}", transcript.last_lines()));
        }
        Ok(transcript)
    }

    fn execute(&self, expression: &duct::Expression) -> Result<ExitStatus> {
        let child = expression.start().with_context(|| format!("cannot start `{self}`"))?;
        self.wait(&child).inspect_err(|_| kill(&child))
    }

    fn wait(&self, child: &duct::Handle) -> Result<ExitStatus> {
        let start = Instant::now();
        loop {
            if let Some(output) = child.wait_timeout(signals::GLANCE)? {
                return Ok(output.status);
            }
            offspring::reap_orphans(&child.pids());
            if self.interruptible {
                signals::check()?;
            }
            if start.elapsed() > self.limit {
                let limit = humantime::format_duration(self.limit);
                bail!("`{self}` ran into the time limit of {limit}; `timeout:` sets it");
            }
        }
    }

    /// Its standard output, or an error with the command and the end of what it said.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let Output { status, stdout, stderr } = self.finish()?;
        if status.success() {
            return Ok(stdout);
        }
        let said = String::from_utf8_lossy(if stderr.is_empty() { &stdout } else { &stderr });
        let lines = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect_vec();
        // A usage text follows the complaint, and a log precedes it.
        let shown = match lines.len() {
            ..=6 => lines.join(" "),
            count => format!("{} ... {}", lines[..3].join(" "), lines[count - 2..].join(" ")),
        };
        Err(anyhow!("`{self}` failed ({status}): {}", spelling::printable(&shown)))
    }

    pub fn run(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}

/// Kills the child with all that it started. One stuck in the kernel is left to die later.
pub(super) fn kill(child: &duct::Handle) {
    if matches!(child.try_wait(), Ok(None)) {
        for pid in child.pids() {
            killpg(Pid::from_raw(pid.cast_signed()), Signal::SIGKILL).ok();
        }
        child.wait_timeout(Duration::from_secs(2)).ok();
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = std::iter::once(&self.name).chain(&self.args);
        write!(f, "{}", words.map(|word| word.display()).format(" "))
    }
}
