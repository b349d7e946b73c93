//! The system calls that have no safe wrapper.
#![allow(unsafe_code)]

use std::{
    ffi::CStr,
    fs::File,
    io,
    ops::Range,
    os::{
        fd::{AsRawFd, FromRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::Command,
};

use nix::{
    errno::Errno,
    libc, request_code_none,
    sys::{
        prctl,
        resource::{Resource, getrlimit, setrlimit},
        signal::Signal,
    },
    unistd::{Gid, Uid, setgid, setgroups, setuid},
};

/// From here on this process runs at the lowest priority, and on a fifth of a core at most.
pub fn tread_lightly() -> io::Result<()> {
    rustix::process::setpriority_process(None, 19)?;
    let (work, rest) = (10_000, std::time::Duration::from_millis(40));
    // SAFETY: the handler only sleeps, which is async-signal-safe.
    unsafe { signal_hook::low_level::register(libc::SIGPROF, move || std::thread::sleep(rest)) }?;
    let period = libc::timeval { tv_sec: 0, tv_usec: work };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    // SAFETY: `timer` outlives the call, and the old value is not asked for.
    let outcome =
        unsafe { libc::syscall(libc::SYS_setitimer, libc::ITIMER_PROF, &raw const timer, 0_usize) };
    Ok(Errno::result(outcome).map(drop)?)
}

/// Linux ties this to the spawning thread, so programs are started from the main one.
pub(super) fn die_with_parent(command: &mut Command) {
    let parent = nix::unistd::getpid();
    let request = move || {
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        let orphaned = nix::unistd::getppid() != parent;
        if orphaned { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    };
    // SAFETY: between fork and exec it makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(request) };
}

/// Sets the child's soft limit, where the hard one allows that.
pub(super) fn limit_file_locks(command: &mut Command, limit: u64) {
    let request = move || {
        let (_, hard) = getrlimit(Resource::RLIMIT_LOCKS)?;
        Ok(setrlimit(Resource::RLIMIT_LOCKS, limit.min(hard), hard)?)
    };
    // SAFETY: between fork and exec it makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(request) };
}

pub(super) fn become_user(command: &mut Command, user: Uid, group: Gid, groups: Vec<Gid>) {
    let request = move || {
        setgroups(&groups)?;
        setgid(group)?;
        Ok(setuid(user)?)
    };
    // SAFETY: between fork and exec it makes the calls that `Command::uid` itself would make.
    unsafe { command.pre_exec(request) };
}

/// `struct loop_info64`, of which only the start is read.
#[repr(C)]
#[derive(Default, PartialEq)]
pub struct LoopBacking {
    pub file_device: u64,
    pub file_inode: u64,
    /// Non-zero if the backing file is itself a device.
    pub device: u64,
    pub offset: u64,
    /// Zero for the whole file.
    pub size_limit: u64,
    rest: [u64; 24],
}

const EXTENTS_PER_CALL: usize = 32;

#[repr(C)]
#[derive(Default)]
struct Fiemap {
    start: u64,
    length: u64,
    flags: u32,
    mapped_extents: u32,
    extent_count: u32,
    reserved: u32,
    extents: [Extent; EXTENTS_PER_CALL],
}

/// `struct fiemap_extent`, in bytes.
#[repr(C)]
#[derive(Default, Clone, Copy)]
pub struct Extent {
    pub logical: u64,
    pub physical: u64,
    pub length: u64,
    rest: [u64; 4],
}

mod ioctl {
    nix::ioctl_readwrite!(btrfs_scrub_progress, 0x94, 29, [u64; 128]);
    use nix::{ioctl_read, ioctl_read_bad, ioctl_readwrite_bad, ioctl_write_ptr_bad};

    use super::{Fiemap, LoopBacking, request_code_none};

    ioctl_read_bad!(loop_get_status64, 0x4C05, LoopBacking);
    ioctl_write_ptr_bad!(blkdiscard, request_code_none!(0x12, 119), [u64; 2]);
    ioctl_readwrite_bad!(fiemap, nix::request_code_readwrite!(b'f', 11, 32), Fiemap);
    ioctl_readwrite_bad!(fibmap, request_code_none!(0, 1), u32);
    ioctl_read!(shutdown, b'X', 125, u32);
    ioctl_read!(blkzname, 0x12, 125, [u8; 256]);
}

pub(super) fn zvol_name(device: &File) -> Option<String> {
    let mut name = [0; 256];
    // SAFETY: the kernel writes a name of 256 bytes at most.
    unsafe { ioctl::blkzname(device.as_raw_fd(), &raw mut name) }.ok()?;
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?.to_owned())
}

pub fn loop_backing(device: &File) -> io::Result<LoopBacking> {
    let mut backing = LoopBacking::default();
    // SAFETY: the kernel writes one loop_info64, and LoopBacking has its 232 bytes.
    unsafe { ioctl::loop_get_status64(device.as_raw_fd(), &raw mut backing) }?;
    Ok(backing)
}

pub fn discard(device: &File, bytes: Range<u64>) -> io::Result<()> {
    let range = [bytes.start, bytes.end - bytes.start];
    // SAFETY: the kernel reads two u64 from the pointer.
    unsafe { ioctl::blkdiscard(device.as_raw_fd(), &raw const range) }?;
    Ok(())
}

/// The next few extents of a file from `start` on; none at its end.
pub fn extents(file: &File, start: u64) -> io::Result<Vec<Extent>> {
    let extent_count = EXTENTS_PER_CALL as u32;
    let mut map = Fiemap { start, length: u64::MAX, extent_count, ..Fiemap::default() };
    // SAFETY: the kernel writes the header and at most `extent_count` extents, all inside `map`.
    unsafe { ioctl::fiemap(file.as_raw_fd(), &raw mut map) }?;
    Ok(map.extents.into_iter().take(map.mapped_extents as usize).collect())
}

/// Where one block of a file lies, for filesystems that report no extents. Needs root.
pub fn extent_of_block(file: &File, block: u32, block_size: u64) -> io::Result<Extent> {
    let mut place = block;
    // SAFETY: the kernel reads and writes one int through the pointer.
    unsafe { ioctl::fibmap(file.as_raw_fd(), &raw mut place) }?;
    let (logical, physical) = (u64::from(block) * block_size, u64::from(place) * block_size);
    Ok(Extent { logical, physical, length: block_size, ..Extent::default() })
}

/// Makes ext3, ext4, xfs or f2fs drop what it has not yet written. For scratch filesystems only.
pub fn shut_down_filesystem(root: &File) -> io::Result<()> {
    let mut without_log_flush = 2;
    // SAFETY: the kernel reads one u32 from the pointer.
    unsafe { ioctl::shutdown(root.as_raw_fd(), &raw mut without_log_flush) }?;
    Ok(())
}

/// Mounts a filesystem that needs no device, in no folder. It lasts as long as the descriptor.
pub(super) fn mount_detached(filesystem: &CStr) -> io::Result<OwnedFd> {
    const CLOSE_ON_EXEC: libc::c_long = 1;
    const CREATE: libc::c_long = 6;
    const NONE: libc::c_long = 0;
    // SAFETY: the only pointer is to the name, and each descriptor is new and gets one owner.
    unsafe {
        let own = |result| Errno::result(result).map(|new| OwnedFd::from_raw_fd(new as i32));
        let context = own(libc::syscall(libc::SYS_fsopen, filesystem.as_ptr(), CLOSE_ON_EXEC))?;
        let context = libc::c_long::from(context.as_raw_fd());
        Errno::result(libc::syscall(libc::SYS_fsconfig, context, CREATE, NONE, NONE, NONE))?;
        Ok(own(libc::syscall(libc::SYS_fsmount, context, CLOSE_ON_EXEC, NONE))?)
    }
}

/// How many bytes of a member btrfs has gone over, in a scrub or in its replacement. It is an error
/// if neither is under way. `btrfs scrub status` knows this only every five seconds.
pub fn btrfs_progress(folder: &File, member: u64) -> io::Result<u64> {
    let mut arguments = [0; 128];
    arguments[0] = member;
    // SAFETY: the kernel reads and writes one btrfs_ioctl_scrub_args, which has these 1024 bytes.
    unsafe { ioctl::btrfs_scrub_progress(folder.as_raw_fd(), &raw mut arguments) }?;
    let [data, metadata] = [arguments[6], arguments[7]];
    Ok(data + metadata)
}
