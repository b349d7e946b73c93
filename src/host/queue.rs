//! A disk's request queue, as far as it limits `nr_requests`.

use std::path::{Path, PathBuf};

use super::BlockDevice;
use crate::model::Queue;

/// The SCSI host or NVMe controller, whose disks draw on one set of tags.
fn controller(disk: &BlockDevice) -> Option<PathBuf> {
    let device = disk.sysfs().join("device").canonicalize().ok()?;
    let host = device.ancestors().find(|folder| folder.join("scsi_host").exists());
    Some(host.unwrap_or(&device).into())
}

impl BlockDevice {
    /// `None` for md, device-mapper and NVMe with several paths.
    pub fn queue(&self) -> Option<Queue> {
        let disk = self.whole_disk();
        let (tags, schedulers) = (disk.count("mq/0/nr_tags")?, disk.text("queue/scheduler")?);
        let shares_tags = controller(&disk).is_some_and(|ours| {
            let mut others = Self::listed_in(Path::new("/sys/block")).into_iter();
            others.any(|other| other != disk && controller(&other).as_ref() == Some(&ours))
        });
        let is_scheduled = schedulers.contains('[') && !schedulers.contains("[none]");
        Some(Queue { tags, shares_tags, is_scheduled })
    }
}
