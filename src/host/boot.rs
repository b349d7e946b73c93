//! The files that say what is opened and mounted at boot. Everything here only reads.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use itertools::Itertools;

use super::{BlockDevice, Program, files};

pub const FSTAB: &str = "/etc/fstab";
pub const CRYPTTAB: &str = "/etc/crypttab";

/// The lines of a file without its comments. A file that is missing has none.
fn lines(path: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let is_idle = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    text.lines().filter(|line| !is_idle(line)).map(str::to_owned).collect()
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = files::paths_in(folder);
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// The fields of each line of fstab or crypttab.
pub fn table(path: &str) -> Vec<Vec<String>> {
    let fields =
        |line: String| line.split_whitespace().map(|field| field.replace("\\040", " ")).collect();
    lines(Path::new(path)).into_iter().map(fields).collect()
}

pub fn mdadm_conf() -> &'static str {
    let (debian, upstream) = ("/etc/mdadm/mdadm.conf", "/etc/mdadm.conf");
    let exists = |path| Path::new(path).exists();
    if exists(debian) || exists("/etc/mdadm") && !exists(upstream) { debian } else { upstream }
}

/// The words after a keyword of mdadm.conf, for each line that has it. An indented line continues
/// the one before it, and three letters of a keyword are enough.
pub fn md_entries(keyword: &str) -> Vec<Vec<String>> {
    let parts = files_in(Path::new(&format!("{}.d", mdadm_conf())), "conf");
    let mut entries: Vec<Vec<String>> = Vec::new();
    for line in std::iter::once(mdadm_conf().into()).chain(parts).flat_map(|path| lines(&path)) {
        let words =
            line.split_whitespace().take_while(|word| !word.starts_with('#')).map(str::to_owned);
        match entries.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
            Some(entry) => entry.extend(words),
            None => entries.push(words.collect()),
        }
    }
    let is_keyword = |word: String| word.len() >= 3 && keyword.starts_with(&word.to_uppercase());
    entries.retain_mut(|entry| entry.len() > 1 && is_keyword(entry.remove(0)));
    entries
}

/// The administrator's own, and not those of packages.
pub fn udev_rules() -> Vec<String> {
    files_in(Path::new("/etc/udev/rules.d"), "rules").iter().flat_map(|path| lines(path)).collect()
}

/// Whether a package has installed udev rules with this word in the name of their file.
pub fn has_packaged_rule(word: &str) -> bool {
    let folders = ["/usr/lib/udev/rules.d", "/lib/udev/rules.d"].map(Path::new);
    let mut files = folders.iter().flat_map(|folder| files_in(folder, "rules"));
    files.any(|file| file.to_string_lossy().contains(word))
}

pub fn has_systemd() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

pub fn reads_crypttab() -> bool {
    let generator = |lib: &&str| {
        Path::new(lib).join("systemd/system-generators/systemd-cryptsetup-generator").exists()
    };
    ["/usr/lib", "/lib"].iter().any(generator)
        || !has_systemd() && Path::new("/etc/init.d/cryptdisks").exists()
}

/// What blkid finds on the device itself, whatever udev remembers.
pub fn probe(device: &BlockDevice) -> Result<BTreeMap<String, String>> {
    let args = ["--probe", "--output=export", &device.to_string()];
    let listing = Program::new("blkid", args).run()?;
    let pairs = listing.lines().filter_map(|line| line.split_once('='));
    Ok(pairs.map(|(key, value)| (key.into(), value.into())).collect())
}

/// Whether a source in fstab or crypttab is one of these devices, and will be after a reboot.
pub fn names_for_good(source: &str, devices: &[BlockDevice]) -> Result<bool> {
    let source = source.replace('"', "");
    if let Some((tag, value)) = source.split_once('=') {
        let tag =
            tag.replace("PARTUUID", "PART_ENTRY_UUID").replace("PARTLABEL", "PART_ENTRY_NAME");
        let found: Vec<_> = devices.iter().map(probe).try_collect()?;
        return Ok(found.iter().any(|tags| tags.get(&tag).is_some_and(|own| own == value)));
    }
    // A name such as /dev/sdb or /dev/md127 can be another device's at the next boot.
    let is_lasting = source.matches('/').count() > 2;
    Ok(is_lasting && BlockDevice::at(Path::new(&source)).is_ok_and(|one| devices.contains(&one)))
}
