//! A fio job file as a workload. Its jobs are kept whole, so that what runs is what was checked.

use std::{collections::HashMap, fmt, time::Duration};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Effort, FioJob, Kind, Space};
use crate::model::{Metric, Size, Unit, spelling};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fio {
    /// The file's name.
    fio: String,
    jobs: Vec<FioJob>,
    rows: Vec<String>,
}

impl Fio {
    /// Its rows are named as by the importer, which numbers a job's later namesakes.
    pub fn new(name: &str, fio: String, jobs: Vec<FioJob>) -> Self {
        let (mut rows, mut seen) = (Vec::new(), HashMap::new());
        for job in &jobs {
            let job_name = match seen.entry(&job.name).and_modify(|seen| *seen += 1).or_insert(1) {
                1 => job.name.clone(),
                number => format!("{}#{number}", job.name),
            };
            rows.extend(job.directions().iter().map(|way| format!("{name}-{job_name}:{way}")));
        }
        Self { fio, jobs, rows }
    }

    /// The job file to run. Each job is a group of its own, so that it reports once for all its
    /// copies, with percentiles.
    pub fn text(&self) -> String {
        self.text_with(|_| Vec::new())
    }

    /// The same with more options for the job at each place.
    pub fn text_with(&self, more: impl Fn(usize) -> Vec<String>) -> String {
        let section = |(place, FioJob { name, options }): (usize, &FioJob)| {
            let options = options.iter().cloned().chain(more(place)).join("\n");
            format!("[{name}]\n{options}\nnew_group\ngroup_reporting\n")
        };
        self.jobs.iter().enumerate().map(section).collect()
    }

    pub fn jobs(&self) -> &[FioJob] {
        &self.jobs
    }

    /// Its jobs as they are run: each set that runs at once is a stage, unless `in_one_piece`.
    pub fn stages(&self, name: &str, in_one_piece: bool) -> Vec<Self> {
        // That option names another job, which must then be in the same run of fio.
        let in_one_piece =
            in_one_piece || self.jobs.iter().any(|job| job.value("wait_for").is_some());
        let together = self.jobs.chunk_by(|_, next| in_one_piece || !next.is_stonewalled());
        together
            .map(|jobs| {
                Self::new(name, self.fio.clone(), jobs.iter().map(FioJob::evened).collect())
            })
            .collect()
    }

    pub fn row_names(&self) -> &[String] {
        &self.rows
    }
}

impl Kind for Fio {
    fn is_direct(&self) -> bool {
        self.jobs.iter().all(FioJob::is_direct)
    }

    fn lacks(&self, metric: Metric) -> Option<&'static str> {
        let is_untimed = |job: &FioJob| {
            job.is_on("gtod_reduce")
                || !job.is_on("lat_percentiles")
                    && (job.is_on("disable_clat") || job.value("clat_percentiles") == Some("0"))
        };
        (metric.unit() == Unit::Microseconds && self.jobs.iter().any(is_untimed))
            .then_some("comes from a job file that switches fio's latencies off")
    }

    fn runs_programs(&self) -> bool {
        true
    }

    fn space(&self) -> Space {
        let owners = self
            .jobs
            .iter()
            .enumerate()
            .map(|(place, job)| (job.value("filename").ok_or(place), job.size()));
        Space { data: Size(owners.into_grouping_map().max().values().sum()), ..Space::default() }
    }

    fn effort(&self) -> Effort {
        match self.duration() {
            Duration::ZERO => Effort::Stream(self.space().data),
            duration => Effort::Time(duration),
        }
    }

    fn duration(&self) -> Duration {
        let together = self
            .jobs
            .chunk_by(|_, next| !next.is_stonewalled() && next.value("wait_for").is_none());
        together.filter_map(|jobs| jobs.iter().filter_map(FioJob::runtime).max()).sum()
    }

    fn take_size(&mut self, size: Size) -> Result<(), String> {
        self.jobs.iter_mut().for_each(|job| job.take_size(size));
        Ok(())
    }

    fn rows(&self) -> Option<&[String]> {
        Some(&self.rows)
    }
}

impl fmt::Display for Fio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let jobs = spelling::counted(self.jobs.len(), "job");
        let checksum = crc32fast::hash(self.text().as_bytes());
        write!(f, "fio {}, {jobs}, checksum {checksum:08x}", spelling::printable(&self.fio))
    }
}
