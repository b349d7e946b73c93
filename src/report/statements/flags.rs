//! What each flag means, its remedy, and how it shows beside a figure.

use itertools::Itertools;

use crate::{
    analysis::{Entry, Figures},
    model::{Flag, Goal},
};

/// Virtual disks lie under every figure alike, so they are told of once.
pub fn shown<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> impl Iterator<Item = &'a Flag> {
    flags.into_iter().filter(|flag| **flag != Flag::Emulated).unique()
}

/// Those on the workloads that make up an entry's score.
pub fn of_score<'a>(entry: &'a Entry, goal: &'a Goal) -> impl Iterator<Item = (&'a str, &'a Flag)> {
    let workloads = goal.0.iter().map(|term| &*term.workload).unique();
    let scored = workloads.filter_map(|name| Some((name, entry.workloads.get(name)?)));
    scored.flat_map(|(name, figures)| shown(&figures.flags).map(move |flag| (name, flag)))
}

/// What stands before a figure.
pub fn mark(figures: &Figures) -> &'static str {
    match shown(&figures.flags).next() {
        _ if figures.spoiled => "!",
        Some(_) => "*",
        None => "",
    }
}

/// For the caption of a table that has these figures.
pub fn legend<'a>(figures: impl Iterator<Item = &'a Figures>) -> String {
    let sentence = |mark| match mark {
        "!" => Some("A figure marked ! cannot be trusted, and cannot win."),
        "*" => Some("A figure marked * has a flag."),
        _ => None,
    };
    let marks = figures.map(mark).unique().sorted().filter_map(sentence).join(" ");
    if marks.is_empty() { marks } else { marks + " Flags, below, says why." }
}

/// The lines that follow a figure for whoever points at it.
pub fn hint<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> String {
    shown(flags).map(|flag| format!("\nFlagged {flag}: it {}", flag.meaning())).join("")
}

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
            "This was measured on virtual disks or loop devices, which do not say what real disks \
             will do. Before you build, run the sweep on your own."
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
