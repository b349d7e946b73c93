//! The processes that the user's commands started, daemons too, and how they are ended.
//!
//! A process is ours if it bears our tag, or descends from one that does. A process number proves
//! nothing, so none is ever stored.

use std::{
    collections::HashSet,
    ffi::OsStr,
    thread,
    time::{Duration, Instant},
};

use nix::{
    sys::{
        prctl,
        wait::{Id, WaitPidFlag, waitid, waitpid},
    },
    unistd::getpid,
};
use procfs::process::{LimitValue, Process, Stat, StatFlags, all_processes};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use serde::{Deserialize, Serialize};

/// How long a process gets to end after each signal.
const PATIENCE: [(Signal, Duration); 2] =
    [(Signal::TERM, Duration::from_secs(5)), (Signal::KILL, Duration::from_secs(30))];

/// A random number that children inherit in two places, since programs lose one or the other. It
/// is a variable, which `env -i` drops and a server's process title overwrites; and it is the limit
/// on file locks, which Linux ignores and `su` may reset.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Tag(pub u64);

/// The programs that were found running, by name.
#[derive(Default)]
pub struct Ending {
    pub found: Vec<String>,
    /// They are another user's, or stuck in the kernel.
    pub survivors: Vec<String>,
}

impl Tag {
    pub(super) const VARIABLE: &str = "RAIDSWEEP_MARK";

    fn is_on(self, process: &Process) -> bool {
        let in_limits = process.limits().is_ok_and(|limits| {
            matches!(limits.max_file_locks.soft_limit, LimitValue::Value(limit) if limit == self.0)
        });
        in_limits
            || process.environ().is_ok_and(|variables| {
                variables.get(OsStr::new(Self::VARIABLE)) == Some(&self.0.to_string().into())
            })
    }

    pub fn is_running(self) -> bool {
        families(|process| self.is_on(process)).iter().any(is_alive)
    }

    pub fn end_all(self) -> Ending {
        end(|| families(|process| self.is_on(process)))
    }
}

/// From now on a daemon that our children start stays among our descendants.
pub fn adopt_orphans() -> nix::Result<()> {
    prctl::set_child_subreaper(true)
}

/// Those that have ended and not been waited for are among them.
pub(super) fn descendants() -> Vec<Stat> {
    match ended_child() {
        Err(nix::Error::ECHILD) => Vec::new(),
        _ => families(|process| process.pid == getpid().as_raw()),
    }
}

pub fn end_descendants() -> Ending {
    let ending = end(descendants);
    reap_orphans(&[]);
    ending
}

/// A script that waits for its daemon to go would take a zombie for a living process.
pub(super) fn reap_orphans(awaited_elsewhere: &[u32]) {
    while prctl::get_child_subreaper() == Ok(true)
        && let Ok(Some(child)) = ended_child()
        && !awaited_elsewhere.contains(&child.as_raw().cast_unsigned())
        && waitpid(child, None).is_ok()
    {}
}

fn ended_child() -> nix::Result<Option<nix::unistd::Pid>> {
    let peek = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    Ok(waitid(Id::All, peek)?.pid())
}

/// The founders and their descendants, except for this process.
fn families(is_founder: impl Fn(&Process) -> bool) -> Vec<Stat> {
    let (mut all, mut members) = (Vec::new(), HashSet::new());
    for process in all_processes().into_iter().flatten().flatten() {
        let is_program = |stat: &Stat| stat.flags & StatFlags::PF_KTHREAD.bits() == 0;
        if let Some(stat) = process.stat().ok().filter(is_program) {
            members.extend(is_founder(&process).then_some(stat.pid));
            all.push(stat);
        }
    }
    let mut known = 0;
    while std::mem::replace(&mut known, members.len()) < members.len() {
        for stat in &all {
            if members.contains(&stat.ppid) {
                members.insert(stat.pid);
            }
        }
    }
    all.retain(|stat| members.contains(&stat.pid) && stat.pid != getpid().as_raw());
    all
}

/// Whether that very process still runs, and not another with its number.
fn is_alive(then: &Stat) -> bool {
    Process::new(then.pid).and_then(|process| process.stat()).is_ok_and(|now| {
        now.starttime == then.starttime && (now.state != 'Z' || now.num_threads > 1)
    })
}

/// False if we may not signal it.
fn send(process: &Stat, signal: Signal) -> bool {
    // The descriptor stays with one process, so the check after opening it cannot be overtaken.
    let handle = Pid::from_raw(process.pid).map(|pid| pidfd_open(pid, PidfdFlags::empty()));
    match handle {
        Some(Ok(handle)) if is_alive(process) => {
            pidfd_send_signal(handle, signal) != Err(rustix::io::Errno::PERM)
        }
        _ => true,
    }
}

/// Looks again and again, since they may start others meanwhile. One that was found stays ours when
/// its tagged parent has gone.
fn end(find: impl Fn() -> Vec<Stat>) -> Ending {
    let names = |processes: &[Stat]| processes.iter().map(|one| one.comm.clone()).collect();
    let mut running = find();
    running.retain(is_alive);
    let found = names(&running);
    for (signal, patience) in PATIENCE {
        let (start, mut told, mut untouchable) = (Instant::now(), HashSet::new(), HashSet::new());
        while running.iter().any(|one| !untouchable.contains(&one.pid))
            && start.elapsed() < patience
        {
            let news = running.iter().filter(|one| told.insert((one.pid, one.starttime)));
            untouchable.extend(news.filter(|one| !send(one, signal)).map(|one| one.pid));
            thread::sleep(Duration::from_millis(20));
            running.extend(find());
            running.retain(is_alive);
            running.sort_by_key(|one| one.pid);
            running.dedup_by_key(|one| one.pid);
        }
    }
    Ending { found, survivors: names(&running) }
}
