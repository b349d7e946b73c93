//! What other processes hold open, and how much work they and we do.

use std::{
    collections::{HashMap, HashSet},
    fs,
    iter::successors,
    ops::Add,
    os::unix::fs::{FileTypeExt, MetadataExt},
    time::Duration,
};

use anyhow::Result;
use nix::sys::{
    resource::{UsageWho, getrusage},
    time::{TimeVal, TimeValLike},
};
use procfs::{
    CurrentSI, KernelStats,
    process::{Process, StatFlags, all_processes},
};

use super::{Traffic, offspring};

fn others() -> impl Iterator<Item = Process> {
    let me = std::process::id().cast_signed();
    all_processes().into_iter().flatten().flatten().filter(move |process| process.pid != me)
}

pub fn is_running(program: &str) -> bool {
    others().any(|process| process.stat().is_ok_and(|stat| stat.comm == program))
}

/// A block device that another process has open.
pub struct Opener {
    pub device_number: u64,
    pub pid: i32,
    pub program: String,
}

pub fn openers() -> Vec<Opener> {
    let mut openers = Vec::new();
    for process in others() {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", process.pid));
        for descriptor in descriptors.into_iter().flatten().flatten() {
            if let Ok(file) = fs::metadata(descriptor.path())
                && file.file_type().is_block_device()
            {
                let program = process.stat().map(|stat| stat.comm).unwrap_or_default();
                openers.push(Opener { device_number: file.rdev(), pid: process.pid, program });
            }
        }
    }
    openers
}

#[derive(Debug, Default, Clone, Copy, derive_more::Add, derive_more::AddAssign)]
pub struct Work {
    pub user: Duration,
    pub system: Duration,
    /// What it made the block layer read, and what it dirtied.
    pub storage: Traffic,
}

impl Work {
    pub fn since(self, before: Self) -> Self {
        let user = self.user.saturating_sub(before.user);
        let system = self.system.saturating_sub(before.system);
        Self { user, system, storage: self.storage - before.storage }
    }

    pub fn cpu(&self) -> Duration {
        self.user + self.system
    }
}

fn storage(process: &Process) -> Option<Traffic> {
    process.io().ok().map(|io| Traffic { read: io.read_bytes, written: io.write_bytes })
}

fn ticks(count: u64) -> Duration {
    Duration::from_secs_f64(count as f64 / procfs::ticks_per_second() as f64)
}

/// Ours and our descendants', since a workload may be a program with its server. The kernel adds a
/// child's work to its parent's once it has been waited for. Looking at /proc takes time of its own,
/// so this is for the end of a span, and [`own_work_at_start`] for its start.
pub fn own_work() -> Result<Work> {
    Ok(by_the_clock()? + by_procfs()?)
}

pub fn own_work_at_start() -> Result<Work> {
    Ok(by_procfs()? + by_the_clock()?)
}

fn by_the_clock() -> Result<Work> {
    let span = |time: TimeVal| Duration::from_micros(time.num_microseconds().unsigned_abs());
    let work = |who| {
        let usage = getrusage(who)?;
        let (user, system) = (span(usage.user_time()), span(usage.system_time()));
        anyhow::Ok(Work { user, system, ..Work::default() })
    };
    Ok(work(UsageWho::RUSAGE_SELF)? + work(UsageWho::RUSAGE_CHILDREN)?)
}

fn by_procfs() -> Result<Work> {
    let own = Work { storage: storage(&Process::myself()?).unwrap_or_default(), ..Work::default() };
    let theirs = offspring::descendants().into_iter().map(|stat| Work {
        user: ticks(stat.utime + stat.cutime.unsigned_abs()),
        system: ticks(stat.stime + stat.cstime.unsigned_abs()),
        storage: Process::new(stat.pid).ok().as_ref().and_then(storage).unwrap_or_default(),
    });
    Ok(theirs.fold(own, Add::add))
}

/// What each of the others has done so far, by its number. Kernel threads are left out: md's and the
/// filesystem's work on our behalf.
pub struct OthersWork(HashMap<i32, Other>);

struct Other {
    name: String,
    parent: i32,
    work: Work,
}

impl OthersWork {
    pub fn read() -> Self {
        let ours: HashSet<_> = offspring::descendants().iter().map(|stat| stat.pid).collect();
        let other = |process: Process| {
            let stat = process.stat().ok()?;
            if stat.flags & StatFlags::PF_KTHREAD.bits() != 0 || ours.contains(&stat.pid) {
                return None;
            }
            let storage = storage(&process).unwrap_or_default();
            let work = Work { user: ticks(stat.utime), system: ticks(stat.stime), storage };
            Some((process.pid, Other { name: stat.comm, parent: stat.ppid, work }))
        };
        Self(others().filter_map(other).collect())
    }

    /// By process number and name. When a process ends, such as an idle worker of udev, the kernel
    /// adds the I/O of its whole life to its parent's. What it had done `before` is taken off again.
    pub fn since(&self, before: &Self) -> impl Iterator<Item = ((i32, String), Work)> {
        let mut earlier = HashMap::<i32, Work>::new();
        for (pid, Other { work, .. }) in &before.0 {
            let line = successors(Some(*pid), |pid| Some(before.0.get(pid)?.parent));
            // The bound is against a circle, which reused numbers could make.
            match line.take(before.0.len()).find(|pid| self.0.contains_key(pid)) {
                Some(heir) if heir == *pid => *earlier.entry(heir).or_default() += *work,
                Some(heir) => {
                    *earlier.entry(heir).or_default() +=
                        Work { storage: work.storage, ..Work::default() }
                }
                None => {}
            }
        }
        self.0.iter().map(move |(pid, Other { name, work, .. })| {
            ((*pid, name.clone()), work.since(earlier.get(pid).copied().unwrap_or_default()))
        })
    }
}

/// The whole machine's time in user code, which counts short-lived and hidden processes too.
pub fn machine_user_time() -> Duration {
    KernelStats::current()
        .map_or(Duration::ZERO, |stats| ticks(stats.total.user + stats.total.nice))
}

/// How many processes the kernel has killed for lack of memory since it started, in any cgroup.
pub fn out_of_memory_kills() -> Option<i64> {
    procfs::vmstat().ok()?.get("oom_kill").copied()
}
