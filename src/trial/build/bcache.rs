//! Has the kernel take up the two devices that `make-bcache` has signed.

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};

use crate::{
    host::{signals, sysfs, udev},
    model::Token,
    scratch::Owned,
};

pub fn attach(backing: &Owned, cache: &Owned, token: Token) -> Result<()> {
    let folder = |owned: &Owned| owned.device().sysfs().join("bcache");
    // udev may be registering them too, and the kernel may do it in the background.
    signals::retry(Duration::from_secs(30), || {
        for owned in [cache, backing].into_iter().filter(|owned| !folder(owned).exists()) {
            sysfs::write(Path::new("/sys/fs/bcache/register"), &owned.device().to_string())?;
        }
        ensure!(folder(backing).join("cache").exists(), "bcache did not attach its cache");
        Ok(())
    })?;
    sysfs::write(&folder(backing).join("label"), &token.name())?;
    udev::settle();
    Ok(())
}
