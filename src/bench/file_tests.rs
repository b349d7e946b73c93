//! Bonnie's six tests on empty files. Names are computed, so memory does not grow with the count.

use std::{
    fmt::Write,
    fs::{self, File},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use nix::{
    NixPath,
    dir::Dir,
    fcntl::{AtFlags, OFlag, openat},
    sys::stat::{Mode, fstatat},
    unistd::{UnlinkatFlags, unlinkat},
};

use super::{Bench, Stopwatch, Tally, stopwatch::Gate};
use crate::model::{BuiltIn, Fsync, Synthetic};

/// The files of one test: a folder for each job.
#[derive(Clone, Copy, PartialEq)]
pub struct FileSet {
    shuffled: bool,
    per_job: u64,
    jobs: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    Create,
    Stat,
    Delete,
}

/// A counter and up to twelve letters. With the counter last, names sort in no useful order.
pub(super) fn name(index: u64, shuffled: bool, name: &mut String) -> &str {
    let noise = (index + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let (width, letters) = ((noise >> 60) as usize % 12 + 1, noise >> 12 & ((1 << 48) - 1));
    let letters = letters >> (48 - 4 * width);
    name.clear();
    match shuffled {
        true => write!(name, "{letters:0width$x}{index:010x}"),
        false => write!(name, "{index:010x}{letters:0width$x}"),
    }
    .ok();
    name
}

/// Each of `0..count` once, in long leaps.
fn scattered(count: u64) -> impl Iterator<Item = u64> {
    let coprime = |leap: &u64| {
        let (mut a, mut b) = (*leap, count);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let leap = ((count as f64 * 0.618) as u64..).find(coprime).unwrap_or(1);
    (0..count).map(move |index| index * leap % count)
}

pub(super) fn job_folders(root: &Path, jobs: u64) -> Result<Vec<File>> {
    let open = |job: u64| {
        let folder = root.join(job.to_string());
        fs::create_dir_all(&folder).and_then(|()| File::open(&folder))
    };
    (0..jobs).map(open).try_collect().context("cannot make a folder for the files")
}

impl Verb {
    fn apply(self, folder: &File, name: &(impl NixPath + ?Sized), sync: bool) -> Result<()> {
        match self {
            Self::Create => {
                let flags = OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_WRONLY;
                let file = File::from(
                    openat(folder, name, flags, Mode::S_IRUSR | Mode::S_IWUSR).context("create")?,
                );
                if sync {
                    file.sync_all().context("fsync")?;
                }
            }
            Self::Stat => return fstatat(folder, name, AtFlags::empty()).map(drop).context("stat"),
            Self::Delete => unlinkat(folder, name, UnlinkatFlags::NoRemoveDir).context("unlink")?,
        }
        if sync { folder.sync_all().context("fsync") } else { Ok(()) }
    }
}

impl FileSet {
    fn each(self, verb: Verb, folder: &File, sync: bool, tally: &mut Tally) -> Result<()> {
        let mut text = String::with_capacity(32);
        let mut start = Instant::now();
        let mut count = |outcome: Result<()>| {
            let end = Instant::now();
            tally.count(std::mem::replace(&mut start, end), end);
            outcome
        };
        if verb == Verb::Create {
            let mut create =
                |index| count(verb.apply(folder, name(index, self.shuffled, &mut text), sync));
            (0..self.per_job).try_for_each(&mut create)?;
        } else if self.shuffled {
            scattered(self.per_job).try_for_each(|index| {
                count(verb.apply(folder, name(index, true, &mut text), sync))
            })?;
        } else {
            for entry in Dir::openat(folder, ".", OFlag::O_DIRECTORY, Mode::empty())? {
                let entry = entry.context("readdir")?;
                if !entry.file_name().to_bytes().starts_with(b".") {
                    count(verb.apply(folder, entry.file_name(), sync))?;
                }
            }
        }
        ensure!(
            tally.operations == self.per_job,
            "the folder listed {} of {} files",
            tally.operations,
            self.per_job
        );
        Ok(())
    }
}

impl Bench {
    fn files_root(&self) -> Result<PathBuf> {
        Ok(self.folder()?.join("files"))
    }

    pub(super) fn file_pass(
        &mut self,
        workload: &Synthetic,
        stopwatch: &mut Stopwatch,
    ) -> Result<()> {
        let (verb, shuffled) = match workload.kind {
            BuiltIn::SeqCreate => (Verb::Create, false),
            BuiltIn::SeqStat => (Verb::Stat, false),
            BuiltIn::SeqDelete => (Verb::Delete, false),
            BuiltIn::RandomCreate => (Verb::Create, true),
            BuiltIn::RandomStat => (Verb::Stat, true),
            _ => (Verb::Delete, true),
        };
        let jobs = workload.jobs;
        let set = FileSet { shuffled, per_job: (workload.files / jobs).max(1), jobs };
        let root = self.files_root()?;
        if self.files.take_if(|present| verb == Verb::Create || *present != set).is_some() {
            fs::remove_dir_all(&root)?;
        }
        if verb != Verb::Create && self.files.is_none() {
            for folder in job_folders(&root, jobs)? {
                set.each(Verb::Create, &folder, false, &mut Tally::new(Default::default())?)?;
            }
        }
        self.flush()?;
        if verb != Verb::Create {
            stopwatch.observer.evict_metadata()?;
        }
        let folders = job_folders(&root, jobs)?;
        let sync = workload.fsync == Fsync::Each;
        let lanes = folders.iter().map(|folder| {
            move |gate: Gate, tally: &mut Tally| {
                gate.wait();
                set.each(verb, folder, sync, tally)
            }
        });
        let flushes = workload.writes() && workload.fsync != Fsync::Never;
        stopwatch.time(lanes.collect(), |_| if flushes { self.flush() } else { Ok(()) })?;
        drop(folders);
        self.files = (verb != Verb::Delete).then_some(set);
        if self.files.is_none() {
            fs::remove_dir_all(&root)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scattering_visits_every_file_once() {
        for count in [1, 2, 10, 1000, 16384] {
            assert!(scattered(count).sorted().eq(0..count), "{count}");
        }
    }
}
