//! A lock that says "I am alive". Unlike `flock`, it can be seen without being taken, by anyone who
//! may read the file, and the kernel drops it however its holder dies.

use std::{fs::File, path::Path};

use nix::{
    fcntl::{FcntlArg, fcntl},
    libc,
};

const WHOLE_FILE: libc::flock =
    libc::flock { l_type: libc::F_WRLCK as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };

/// It lasts while the file is open.
pub fn announce(file: &File) -> nix::Result<()> {
    fcntl(file, FcntlArg::F_OFD_SETLK(&WHOLE_FILE)).map(drop)
}

pub fn is_announced(path: &Path) -> bool {
    let mut lock = WHOLE_FILE;
    File::open(path).is_ok_and(|file| fcntl(&file, FcntlArg::F_OFD_GETLK(&mut lock)).is_ok())
        && i32::from(lock.l_type) != libc::F_UNLCK
}
