//! Describes the machine that we run on.

use std::{collections::BTreeMap, env, fs, path::Path, sync::LazyLock};

use anyhow::Result;
use procfs::{CpuInfo, Current, Meminfo};
use regex::Regex;

use super::{Program, block::read_attribute, drivers};
use crate::model::{Machine, Size};

/// Without its disks, tools and engine, which depend on the sweep.
pub fn describe() -> Result<Machine> {
    let kernel = nix::sys::utsname::uname()?.release().to_string_lossy().into_owned();
    let processors = CpuInfo::current().ok();
    let cpu = processors.as_ref().and_then(|info| info.model_name(0)).unwrap_or(env::consts::ARCH);
    let memory = Size(Meminfo::current()?.mem_total);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    Ok(Machine {
        host: host_name()?,
        cpu: cpu.into(),
        cores: cores(),
        memory,
        memory_limit: memory_limit(&groups, Path::new("/sys/fs/cgroup"))
            .filter(|limit| *limit < memory),
        page_size: Size(procfs::page_size()),
        drivers: drivers::of_running_kernel(&kernel),
        kernel,
        ..Machine::default()
    })
}

/// The tightest limit on any of these cgroups, or above one. Slurm sets it on the job's.
fn memory_limit(groups: &str, root: &Path) -> Option<Size> {
    let limits = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let files: &[_] = match controllers {
            "" => &["memory.max", "memory.high"],
            "memory" => &["memory.limit_in_bytes"],
            _ => return None,
        };
        let folders = Path::new(group).ancestors().map(|above| root.join(controllers).join(above));
        let paths = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
        paths.filter_map(|path| read_attribute(&path).ok()?.parse().ok()).min()
    };
    groups.lines().filter_map(limits).min().map(Size)
}

pub fn host_name() -> Result<String> {
    match env::var("RAIDSWEEP_HOST") {
        Ok(name) if !name.is_empty() => Ok(name),
        _ => Ok(nix::unistd::gethostname()?.to_string_lossy().into_owned()),
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What the page cache has yet to write, to any disk.
pub fn dirty_cache() -> Size {
    Size(Meminfo::current().map_or(0, |memory| memory.dirty + memory.writeback))
}

pub fn boot_id() -> Result<String> {
    read_attribute(Path::new("/proc/sys/kernel/random/boot_id"))
}

/// On the kernel's command line in every guest that we boot.
pub const GUEST_MARK: &str = "raidsweep.guest";

pub fn is_our_guest() -> bool {
    procfs::cmdline().is_ok_and(|words| words.iter().any(|word| word.trim() == GUEST_MARK))
}

pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

/// /dev/kvm can open where no guest would run, so the processor must say yes too.
pub fn has_kvm() -> bool {
    let virtualises = CpuInfo::current().is_ok_and(|info| {
        info.flags(0).unwrap_or_default().iter().any(|flag| ["vmx", "svm"].contains(flag))
    });
    virtualises && fs::File::options().read(true).write(true).open("/dev/kvm").is_ok()
}

/// The versions of those of `programs` that are installed.
pub fn tool_versions<'a>(programs: impl IntoIterator<Item = &'a str>) -> BTreeMap<String, String> {
    static VERSION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\d+(\.\d+)+").ok());
    let version = |program: &str| {
        let flag = if program.starts_with("mkfs") { "-V" } else { "--version" };
        // Some print it on stderr, and some exit with an error afterwards.
        let output = Program::new(program, [flag]).finish().ok()?;
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let number = VERSION.as_ref()?.find(&said).map_or("installed", |found| found.as_str());
        Some((program.to_owned(), number.to_owned()))
    };
    programs.into_iter().filter_map(version).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_limit_is_the_tightest_above_our_cgroup() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/memory.max", "4096"),
            ("job/step/memory.max", "max"),
            ("other/memory.max", "1"),
            ("memory/job/memory.limit_in_bytes", "8192"),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{limit}\n")).unwrap();
        }
        let limit = |groups| memory_limit(groups, root.path());
        assert_eq!(limit("0::/job/step\n"), Some(Size(4096)));
        assert_eq!(limit("5:cpu:/other\n4:memory:/job/step\n0::/\n"), Some(Size(8192)));
        assert_eq!(limit("0::/\n"), None);
    }
}
