//! Mounting, which a filesystem and a pool do alike.

pub mod fstab;

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::{
    host::{
        files::{self, ignore_missing},
        mounts,
    },
    model::{Filesystem, Size, shell_word},
    stack::{
        Action, Arg, Check, Mismatch, Output, Port, ReadBack, Step, Teardown,
        filesystems::{Driver, Options},
    },
};

/// `fast` are the devices of a pool beside its members.
pub fn step(
    driver: &Driver,
    options: &Options,
    on: &Output,
    fast: Vec<Port>,
    source: Vec<Arg>,
) -> Step {
    let (filesystem, all) = (options.kind, options.all_mount_options().unwrap_or_default());
    let is_checked =
        |option: &&str| driver.shows(option) || !options.given_mount_options().contains(*option);
    let check = IsMounted {
        on: on.port,
        fast,
        filesystem,
        options: all.split(',').filter(is_checked).map(str::to_owned).collect(),
        at_most: on.limit.map(|each| Size(each.0 * on.count())),
    };
    let options = match driver.quiet_option {
        Some(quiet) => Arg::either(format!("{quiet},{all}"), all),
        None => all.into(),
    };
    Step::new(Action::Mount { source, filesystem, options }).check(check)
}

/// The filesystem as the last part of a stack's name.
pub fn words(options: &Options) -> String {
    match (options.kind, options.mount.as_str()) {
        (Filesystem::None, _) => "no filesystem".into(),
        (filesystem, "defaults") => filesystem.to_string(),
        (filesystem, options) => format!("{filesystem} with {options}"),
    }
}

pub fn unmount(teardown: &Teardown) -> Result<()> {
    let name = teardown.token.mount_point();
    let (point, unmount) = (Path::new(&name), |_| teardown.run("umount", &[&name]));
    teardown.patience.retry(|| mounts::at(point)?.map_or(Ok(()), unmount))?;
    // This also detaches any copy of the mount in another namespace.
    teardown.patience.retry(|| ignore_missing(fs::remove_dir(point), point))
}

/// The filesystem is mounted for writing, and shows each of `options`.
struct IsMounted {
    on: Port,
    fast: Vec<Port>,
    filesystem: Filesystem,
    options: Vec<String>,
    at_most: Option<Size>,
}

impl Check for IsMounted {
    fn compare(&self, read_back: &mut ReadBack) -> Result<Vec<Mismatch>> {
        let (filesystem, on) = (self.filesystem, read_back.filesystem_on(self.on));
        let mount = mounts::at(read_back.mount_point)?.context("nothing is mounted")?;
        let fast = self.fast.iter().flat_map(|port| read_back.devices.of(*port));
        let fast = fast.filter(|_| !read_back.is_production);
        let all = read_back.devices.of(on).iter().chain(fast).sorted().collect_vec();
        let device = read_back.devices.first(on)?;
        let is_ours = mount.backing().iter().sorted().eq(all.iter().copied());
        ensure!(is_ours, "what is mounted is not {} alone", all.iter().join(" and "));
        if mount.filesystem != filesystem.to_string() {
            let finding = format!("{device} is mounted as {}, not {filesystem}", mount.filesystem);
            return Ok(vec![Mismatch::new("the filesystem", finding)]);
        }
        let in_force = mount.options.into_iter().chain(mounts::ext4_options(device));
        let in_force = in_force.unique().collect_vec();
        read_back.effective.insert("mount_options".into(), in_force.join(","));
        let wanted = self.options.iter().map(String::as_str).chain(["rw"]);
        let absent = wanted.filter(|option| !in_force.iter().any(|one| one == option));
        let mismatch = |option| Mismatch {
            setting: format!("the mount option `{option}`"),
            finding: format!("the kernel shows {}", in_force.join(",")),
            remedy: remount(option, read_back.mount_point),
        };
        let mut mismatches = absent.map(mismatch).collect_vec();
        let (size, _) = files::space(read_back.mount_point)?;
        if self.at_most.is_some_and(|most| size > most) {
            mismatches.push(Mismatch::new("member_size", format!("{filesystem} has {size}")));
        }
        Ok(mismatches)
    }
}

/// The command that switches on an option of a mounted filesystem, where that can be done.
fn remount(option: &str, point: &Path) -> Option<String> {
    let is_fixed =
        ["data=", "journal_", "logbufs=", "dirsync", "noalign", "wsync", "largeio", "swalloc"];
    let point = point.to_string_lossy();
    (!is_fixed.iter().any(|fixed| option.starts_with(fixed)))
        .then(|| format!("mount -o remount,{} {}", shell_word(option), shell_word(&point)))
}
