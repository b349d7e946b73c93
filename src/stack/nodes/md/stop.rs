//! Finding a trial's md arrays, and stopping them.

use std::{
    fs,
    os::unix::fs::FileTypeExt,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use super::{create, shape::FAST_MIRROR};
use crate::{
    host::{BlockDevice, files::ignore_missing, md, udev},
    model::Token,
    scratch::array_uuid,
    stack::Teardown,
};

/// Which group a trial's array is; `None` for the array on top.
pub fn group_of(array: &BlockDevice, token: Token) -> Option<u16> {
    token.group_in(&array_uuid(array)?)
}

pub fn stop(teardown: &mut Teardown) -> Result<()> {
    let token = teardown.token;
    let has_groups = !arrays(teardown, true).is_empty();
    stop_all(teardown, &[false])?;
    if has_groups {
        // udev may assemble the array again for as long as the groups bear its superblocks.
        stop_all(teardown, &[false, true])?;
    }
    let groups = (0..teardown.members.len() as u16).chain([FAST_MIRROR]).map(Some);
    let mut links = groups.chain([None]).map(|group| token.array_link() + &create::suffix(group));
    links.try_for_each(|link| remove_array_names(Path::new(&link)))
}

/// udev can assemble the members into several arrays, under any name.
fn arrays(teardown: &Teardown, are_groups: bool) -> Vec<BlockDevice> {
    teardown.made(|one| md::is_array(one) && group_of(one, teardown.token).is_some() == are_groups)
}

/// `are_groups` says for each turn whether it stops the groups or the array on top.
fn stop_all(teardown: &mut Teardown, are_groups: &[bool]) -> Result<()> {
    are_groups.iter().try_for_each(|turn| teardown.check_and_wipe(&arrays(teardown, *turn)))?;
    // udev probes what was written, and opening a stopping array's node makes an empty array.
    udev::settle();
    // Until the superblocks are gone, udev would assemble the array again.
    teardown.keep_udev_away()?;
    let standing =
        || are_groups.iter().flat_map(|turn| arrays(teardown, *turn)).collect::<Vec<_>>();
    teardown.patience.retry(|| {
        let stop = |array: &BlockDevice| teardown.run("mdadm", &["--stop", &array.to_string()]);
        standing().iter().try_for_each(stop)?;
        ensure!(standing().is_empty(), "the array is still there after mdadm --stop");
        Ok(())
    })
}

/// Without udev, mdadm makes a link and a node itself, and leaves them.
fn remove_array_names(link: &Path) -> Result<()> {
    let is_dead = |node: &PathBuf| {
        let is_device = fs::metadata(node).is_ok_and(|file| file.file_type().is_block_device());
        is_device && BlockDevice::at(node).is_err()
    };
    if let Some(node) = link.canonicalize().ok().filter(is_dead) {
        ignore_missing(fs::remove_file(&node), &node)?;
    }
    ignore_missing(fs::remove_file(link), link)
}
