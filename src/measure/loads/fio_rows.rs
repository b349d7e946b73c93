//! What fio reported of one stage, held against the disks' counters.

use std::time::Duration;

use anyhow::{Context, Result};

use super::{SHALLOW, Watcher, fio_log, timeline::RateOverTime, workspace::Workspace};
use crate::{
    measure::checks::{Asked, Demand},
    model::{Fio, FioJob, Flag, Fsync, Measurement, Method, Size},
};

pub struct Outcome<'a> {
    pub stage: &'a Fio,
    pub reported: Vec<Measurement>,
    /// How long it then took to write out what the jobs had left in memory.
    pub drain: Duration,
}

impl Outcome<'_> {
    fn seconds(&self) -> f64 {
        self.reported.iter().filter_map(|row| row.seconds).fold(1e-3, f64::max)
    }

    fn total(&self, direction: &str, rate: fn(&Measurement) -> Option<f64>) -> u64 {
        let rows = self.reported.iter().filter(|row| row.workload.ends_with(direction));
        rows.filter_map(|row| Some(rate(row)? * row.seconds?)).sum::<f64>() as u64
    }

    fn demand(&self) -> Demand {
        let jobs = self.stage.jobs();
        let [read, written] = [":read", ":write"].map(|way| self.total(way, |row| row.bytes_per_s));
        let writers = || jobs.iter().filter(|job| job.writes());
        let mut demand = Demand {
            compressible_percent: jobs.iter().map(FioJob::compressible_percent).fold(0.0, f64::max),
            direct_writes: writers().any(FioJob::is_direct),
            lone_write: writers()
                .any(FioJob::writes_one_by_one)
                .then(|| Size(written / self.total(":write", |row| row.ops_per_s).max(1))),
            fsync: [Fsync::Each, Fsync::End]
                .into_iter()
                .find(|one| jobs.iter().any(|job| job.fsync() == *one))
                .unwrap_or_default(),
            ..Demand::of_program(Asked::Data { read, written })
        };
        if jobs.iter().all(FioJob::is_random) {
            demand.scattered.reads = self.total(":read", |row| row.ops_per_s);
        }
        demand
    }

    /// What holds for all the rows of the stage.
    fn checked(&self, watcher: &Watcher) -> Measurement {
        let (elapsed, jobs) = (Duration::from_secs_f64(self.seconds()), self.stage.jobs());
        let mut checked = watcher.inspector.conclude(&self.demand(), elapsed + self.drain);
        // fio knows this for each job.
        checked.flags.remove(&Flag::CpuBound);
        let meant: Option<u64> = jobs.iter().map(FioJob::concurrency).sum();
        let at_disks = watcher.inspector.concurrency(elapsed);
        if let Some((meant, reached)) =
            meant.zip(at_disks).filter(|_| !checked.flags.contains(&Flag::Cached))
        {
            checked.concurrency = Some(reached.min(meant as f64));
            // A real program that made such requests would fare no better, so it is no flag.
            checked.notes.extend((meant > 2 && reached < SHALLOW * meant as f64).then(|| {
                format!(
                    "the disks had {reached:.1} of its {meant} requests in hand, on average; libaio \
                     makes one at a time on ZFS, and wherever it is not direct"
                )
            }));
        }
        if watcher.setup.has_own_pool && jobs.iter().all(FioJob::is_direct) {
            checked.notes.push(
                "a job file whose jobs are all direct runs with primarycache=metadata".into(),
            );
        }
        checked
    }

    /// In the order of the stage's own rows.
    pub fn rows(
        &self,
        workload: &str,
        workspace: &Workspace,
        watcher: &Watcher,
    ) -> Result<Vec<Measurement>> {
        let checked = self.checked(watcher);
        let reported = |name: &str| {
            self.reported.iter().find(|row| name == format!("{workload}-{}", row.workload))
        };
        let jobs = self.stage.jobs().iter().enumerate();
        let flows = jobs.flat_map(|(place, job)| {
            job.directions().iter().map(move |way| (place, job, *way == "write"))
        });
        let row = |((place, job, is_write), name): ((usize, &FioJob, bool), &String)| {
            let own = reported(name).with_context(|| format!("fio reported nothing for {name}"))?;
            let seconds = own.seconds.unwrap_or(self.seconds());
            // As in a built-in workload, the final sync is inside the timing.
            let drain = if job.fsync() == Fsync::End { self.drain.as_secs_f64() } else { 0.0 };
            let slowed = |rate: f64| rate * seconds / (seconds + drain);
            let mut row = Measurement {
                bytes_per_s: own.bytes_per_s.map(slowed),
                ops_per_s: own.ops_per_s.map(slowed),
                seconds: Some(seconds + drain),
                cpu_percent: own.cpu_percent,
                // The disks' own counters know more of the cache than fio does.
                flags: &(&own.flags - &[Flag::Cached].into()) | &checked.flags,
                write_amplification: checked.write_amplification.filter(|_| is_write),
                ..checked.clone()
            };
            let syncs = name.strip_suffix("write").and_then(|job| reported(&format!("{job}sync")));
            let syncs =
                syncs.zip(job.sync_interval()).filter(|_| watcher.setup.method == Method::Current);
            add_latencies(&mut row, own, syncs);
            let bytes = own.bytes_per_s.unwrap_or_default() * seconds;
            let course = RateOverTime {
                own: &fio_log::series(workspace.path(), place, is_write, bytes),
                elapsed: Duration::from_secs_f64(seconds + drain),
                usual_latency: Duration::from_secs_f64(
                    row.latency_p50_us.unwrap_or_default() / 1e6,
                ),
            };
            course.judge(&mut row, &watcher.inspector);
            Ok(row)
        };
        flows.zip(self.stage.row_names()).map(row).collect()
    }
}

/// fio times a write apart from the sync after it. A percentile gets the sync's own added if enough
/// of the writes have one: `syncs` comes with the number of writes for each.
fn add_latencies(row: &mut Measurement, own: &Measurement, syncs: Option<(&Measurement, u64)>) {
    let whole = |one_in: u64, figure: fn(&Measurement) -> Option<f64>| {
        let sync =
            syncs.filter(|(_, interval)| *interval <= one_in).and_then(|(syncs, _)| figure(syncs));
        Some(figure(own)? + sync.unwrap_or_default())
    };
    row.latency_p50_us = whole(2, |one| one.latency_p50_us);
    row.latency_p99_us = whole(100, |one| one.latency_p99_us);
    row.latency_p999_us = whole(1000, |one| one.latency_p999_us);
    row.latency_max_us = whole(u64::MAX, |one| one.latency_max_us);
}
