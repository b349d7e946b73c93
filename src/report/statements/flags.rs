//! What each flag means, and its remedy.

use crate::model::Flag;

pub fn explain(flag: Flag) -> &'static str {
    match flag {
        Flag::Cached => {
            "Far fewer bytes reached the disks than the workload moved, so this is the speed of \
             RAM. Use fsync or direct I/O, or a filesystem that honours it; in a directory, file \
             tests need root. On ZFS, raise `size`."
        }
        Flag::CpuBound => {
            "The processor set the pace, not the disks. That is usual for per-character and file \
             tests; elsewhere, use larger blocks or more jobs."
        }
        Flag::TooShort => {
            "It was over in under half a second. Raise `size`, `files` or `duration`."
        }
        Flag::Syncing => {
            "The array was syncing or rebuilding. Unless that is the test, wait for it to end."
        }
        Flag::Busy => {
            "Something else used the disks or the processors meanwhile. Stop it, and measure again."
        }
        Flag::Misaligned => {
            "The file began in mid-stripe, so whole-stripe writes cost parity reads. On xfs, try \
             the mount option `swalloc`; on ext4, `stride: aligned`."
        }
        Flag::Emulated => {
            "Measured on virtual disks or loop devices. Such figures test a sweep file and show \
             how requests spread over disks; they do not say what your own disks will do."
        }
        Flag::Unchecked => {
            "No disk counters lie under this (tmpfs, file tests on NFS, or `queue/iostats` at 0), so a cache may \
             have served it. Make `size` larger than the server's RAM, or switch the counters on."
        }
        Flag::Unflushed => {
            "The workload synced, but no flush reached a disk whose write cache is on, so a power \
             cut would lose synced data and the figure is too good. `nobarrier` does that, and jfs \
             always. Remove the cause, or compare with `write_cache: off`."
        }
        Flag::Degraded => {
            "The array lacks a member, so it does not perform as a whole one would. See /proc/mdstat \
             or `zpool status`."
        }
        Flag::Unsteady => {
            "The rate fell off a cliff, kept drifting or stalled, so its mean depends on how long \
             it ran. Give the workload `until: steady` and a longer `duration`, or a `warmup`."
        }
        Flag::Shallow => {
            "Under half of its `depth` and `jobs` were in flight, so this stack got a lighter load \
             than the others. Leave RAIDSWEEP_ENGINE unset; on ZFS, raise `size`."
        }
        Flag::SlowMember => {
            "One member took much longer than its peers over the same work, and an array waits for \
             its slowest. Check that drive, its cable and its write cache, or replace it."
        }
    }
}
