//! Which md levels, filesystems and schedulers a kernel has, built in or as modules.

use std::{collections::BTreeSet, fs, path::Path};

use super::BlockDevice;

/// The name that a configuration asks for, and the module that provides it.
const MODULES: [(&str, &str); 25] = [
    ("raid0", "raid0"),
    ("raid1", "raid1"),
    ("raid456", "raid456"),
    ("raid10", "raid10"),
    ("dm-mod", "dm-mod"),
    ("dm-crypt", "dm-crypt"),
    ("dm-delay", "dm-delay"),
    ("dm-cache", "dm-cache"),
    ("dm-writecache", "dm-writecache"),
    ("dm-thin-pool", "dm-thin-pool"),
    ("bcache", "bcache"),
    ("zfs", "zfs"),
    ("ext2", "ext2"),
    ("ext2", "ext4"),
    ("ext3", "ext4"),
    ("ext4", "ext4"),
    ("xfs", "xfs"),
    ("reiserfs", "reiserfs"),
    ("jfs", "jfs"),
    ("btrfs", "btrfs"),
    ("f2fs", "f2fs"),
    ("mq-deadline", "mq-deadline"),
    ("kyber", "kyber-iosched"),
    ("bfq", "bfq"),
    ("9p", "9p"),
];

pub fn every() -> BTreeSet<String> {
    MODULES.iter().map(|(driver, _)| (*driver).to_owned()).collect()
}

/// From a kernel's folder of modules, whether or not that kernel is running.
pub fn in_modules(folder: &Path) -> BTreeSet<String> {
    let list = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let listed = list("modules.dep") + &list("modules.builtin");
    let present = MODULES.iter().filter(|(_, module)| listed.contains(&format!("/{module}.ko")));
    present.map(|(driver, _)| (*driver).to_owned()).collect()
}

pub fn of_running_kernel(release: &str) -> BTreeSet<String> {
    let mut loaded = ["/proc/filesystems", "/proc/mdstat", "/proc/misc"]
        .map(|list| fs::read_to_string(list).unwrap_or_default())
        .join(" ");
    for schedulers in BlockDevice::all().iter().filter_map(|disk| disk.text("queue/scheduler")) {
        loaded = loaded + " " + &schedulers;
    }
    let loaded = loaded.replace("[raid6]", "raid456").replace("device-mapper", "dm-mod");
    let words: BTreeSet<_> = loaded.split([' ', '\t', '\n', '[', ']']).collect();
    let mut drivers = in_modules(&Path::new("/lib/modules").join(release));
    drivers.extend(every().into_iter().filter(|driver| words.contains(driver.as_str())));
    let is_loaded = |name: &&str| Path::new("/sys/module").join(name.replace('-', "_")).exists();
    let unlisted =
        MODULES.iter().map(|one| one.0).filter(|one| one.starts_with("dm-") || *one == "bcache");
    drivers.extend(unlisted.filter(is_loaded).map(str::to_owned));
    drivers
}
