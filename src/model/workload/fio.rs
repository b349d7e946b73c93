//! A fio job file as a workload. Its jobs are kept whole, so that what runs is what was checked.

use std::{collections::HashMap, fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Effort, Kind, Space};
use crate::model::{Size, spelling};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fio {
    /// The file's name.
    fio: String,
    jobs: Vec<FioJob>,
    rows: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FioJob {
    pub name: String,
    /// As `key` or `key=value`, the global ones first. A later one overrides an earlier.
    pub options: Vec<String>,
}

impl FioJob {
    /// The last that is set of these options, with its value.
    fn last_of(&self, keys: &[&str]) -> Option<(&str, &str)> {
        let pairs = self.options.iter().filter_map(|option| option.split_once('='));
        pairs.rev().find(|(key, _)| keys.contains(key))
    }

    fn value(&self, key: &str) -> Option<&str> {
        self.last_of(&[key]).map(|(_, value)| value)
    }

    fn count(&self, key: &str) -> u64 {
        self.value(key).and_then(|count| count.parse().ok()).unwrap_or(1).clamp(1, 1 << 20)
    }

    fn directions(&self) -> &'static [&'static str] {
        let pattern = self.last_of(&["rw", "readwrite"]).map_or("read", |(_, pattern)| pattern);
        let mix = self.last_of(&["rwmixread", "rwmixwrite"]);
        match (pattern.split(':').next(), mix.map(|(key, share)| (key, share.parse::<u8>()))) {
            (Some("read" | "randread"), _) => &["read"],
            (Some("write" | "randwrite"), _) => &["write"],
            (_, Some(("rwmixread", Ok(100)) | ("rwmixwrite", Ok(0)))) => &["read"],
            (_, Some(("rwmixread", Ok(0)) | ("rwmixwrite", Ok(100)))) => &["write"],
            _ => &["read", "write"],
        }
    }

    /// Of all its copies; zero where fio's spelling is beyond ours.
    fn size(&self) -> u64 {
        let bytes = |key| {
            let text = self.value(key)?;
            text.parse().ok().or(text.parse().ok().map(|Size(bytes)| bytes))
        };
        let files = || Some(bytes("filesize")?.saturating_mul(self.count("nrfiles")));
        bytes("size").or_else(files).unwrap_or(0).saturating_mul(self.count("numjobs")).min(1 << 53)
    }

    fn runtime(&self) -> Option<Duration> {
        let span = |key| {
            let text = self.value(key)?;
            spelling::duration(text).or(spelling::duration(&format!("{text}s"))).ok()
        };
        Some(span("runtime")? + span("ramp_time").unwrap_or_default())
    }

    fn waits(&self) -> bool {
        let keys = ["stonewall", "wait_for"];
        self.options.iter().any(|option| keys.iter().any(|key| option.starts_with(key)))
    }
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
        let section = |FioJob { name, options }: &FioJob| {
            format!("[{name}]\n{}\nnew_group\ngroup_reporting\n", options.join("\n"))
        };
        self.jobs.iter().map(section).collect()
    }
}

impl Fio {
    /// Whether each request of every job lands anywhere.
    pub fn is_random(&self) -> bool {
        let is_random = |(_, pattern): (_, &str)| pattern.starts_with("rand");
        self.jobs.iter().all(|job| job.last_of(&["rw", "readwrite"]).is_some_and(is_random))
    }
}

impl Kind for Fio {
    fn is_direct(&self) -> bool {
        let says_so = |option: &String| ["direct", "direct=1", "buffered=0"].contains(&&**option);
        self.jobs.iter().all(|job| job.options.iter().any(says_so))
    }

    fn needs_filesystem(&self) -> bool {
        true
    }

    fn runs_programs(&self) -> bool {
        true
    }

    fn space(&self) -> Space {
        Space { data: Size(self.jobs.iter().map(FioJob::size).sum()), ..Space::default() }
    }

    fn effort(&self) -> Effort {
        match self.duration() {
            Duration::ZERO => Effort::Stream(self.space().data),
            duration => Effort::Time(duration),
        }
    }

    fn duration(&self) -> Duration {
        let together = self.jobs.chunk_by(|_, next| !next.waits());
        together.filter_map(|jobs| jobs.iter().filter_map(FioJob::runtime).max()).sum()
    }

    /// A job that was written for a whole device has no size.
    fn take_size(&mut self, size: Size) -> Result<(), String> {
        for job in self.jobs.iter_mut().filter(|job| job.last_of(&["size", "filesize"]).is_none()) {
            let share = Size(size.0 / job.count("numjobs")).round_down(Size::kib(4));
            job.options.push(format!("size={}", share.0));
        }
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
