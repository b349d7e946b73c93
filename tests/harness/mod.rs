//! Runs the binary as a user would, in a folder of its own.

pub mod manual;

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use itertools::Itertools;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::TempDir;

pub const RAIDSWEEP: &str = env!("CARGO_BIN_EXE_raidsweep");

/// A working folder, with the claims and journals in it too.
pub struct Desk(TempDir);

pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A raidsweep in the background. It is killed if the test ends first.
pub struct Running(pub duct::Handle);

impl Desk {
    pub fn new() -> Self {
        // Unlike /tmp, this is on a disk.
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Any program, with this raidsweep first on its path.
    pub fn program(&self, program: &str, args: &[impl AsRef<str>]) -> duct::Expression {
        let folder = Path::new(RAIDSWEEP).parent().unwrap().display();
        duct::cmd(program, args.iter().map(AsRef::as_ref))
            .dir(self.path(""))
            .env("PATH", format!("{folder}:{}:/usr/sbin:/sbin", std::env::var("PATH").unwrap()))
            .env("RAIDSWEEP_STATE_DIR", self.path("state"))
            .env("COLUMNS", "1000")
            .stdin_null()
            .stdout_capture()
            .stderr_capture()
            .unchecked()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.start(arguments).wait()
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running(self.program(RAIDSWEEP, &shlex::split(arguments).unwrap()).start().unwrap())
    }

    pub fn shell(&self, script: &str) -> Ran {
        Ran::from(&self.program("sh", &["-ec", script]).run().unwrap())
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --format json")).ok()).unwrap()
    }

    pub fn rows(&self, folders: &str) -> Vec<Value> {
        serde_json::from_value(self.json(&format!("export {folders}"))).unwrap()
    }

    /// Each exported trial as `label/repeat`, sorted. Every one must be ok.
    pub fn trials(&self, folders: &str) -> Vec<String> {
        let rows = self.rows(folders);
        assert_eq!(rows.iter().find(|row| row["status"] != "ok"), None);
        let trials = rows.iter().unique_by(|row| row["trial"].as_u64());
        trials.map(|row| format!("{}/{}", text(&row["label"]), row["repeat"])).sorted().collect()
    }
}

impl Running {
    pub fn signal(&self, signal: Signal) -> &Self {
        kill(Pid::from_raw(self.0.pids()[0].cast_signed()), signal).unwrap();
        self
    }

    pub fn wait(&self) -> Ran {
        self.0.wait().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
    }
}

impl From<&std::process::Output> for Ran {
    fn from(output: &std::process::Output) -> Self {
        let [stdout, stderr] = [&output.stdout, &output.stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { status: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    /// Its standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0, "").stdout
    }

    #[track_caller]
    pub fn exits(self, status: i32, complaint: &str) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}", self.stdout, self.stderr);
        assert_has(&self.stderr, complaint);
        self
    }
}

/// Wherever its lines were wrapped.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.split_whitespace().join(" ").contains(part), "no `{part}` in:\n{text}");
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

pub fn has_flag(row: &Value, flag: &str) -> bool {
    text(&row["flags"]).split(' ').contains(&flag)
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(180), "it never happened");
        thread::sleep(Duration::from_millis(30));
    }
}

/// Where `scripts/build-debian-13` has put that system.
pub fn debian_13_folder() -> std::path::PathBuf {
    let home = || std::path::Path::new(&std::env::var("HOME").unwrap()).join(".cache");
    std::env::var_os("XDG_CACHE_HOME").map_or_else(home, Into::into).join("raidsweep/debian-13")
}

/// The shell's words that make a command's guests Debian 13.
pub fn debian_13() -> String {
    format!("RAIDSWEEP_KERNEL='{}/root'", debian_13_folder().display())
}

/// The same for a test that needs ZFS, unless the caller has named a kernel.
pub fn zfs_guest() -> String {
    std::env::var("RAIDSWEEP_KERNEL").map_or_else(|_| debian_13(), |_| String::new())
}
