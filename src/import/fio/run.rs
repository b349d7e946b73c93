//! One run of fio, whatever it was printed as.

use std::time::{Duration, UNIX_EPOCH};

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    import::{Shape, Shapes},
    model::{Flag, Measurement, Size, Status, Trial},
};

pub const DIRECTIONS: [&str; 4] = ["read", "write", "trim", "mixed"];
pub const TOTAL: &str = "All clients";
/// No disk is asked for more at once.
const LARGEST_REQUEST: f64 = Size::mib(4).0 as f64;

#[derive(Default)]
pub struct Run {
    pub introduction: Option<String>,
    pub version: Option<String>,
    pub host: Option<String>,
    /// In seconds since 1970.
    pub ended: Option<f64>,
    pub jobs: Vec<Job>,
    /// By fio's statistics, summed over every layer of the devices.
    pub disk_requests: Option<DiskRequests>,
}

#[derive(Default, Clone, Copy)]
pub struct DiskRequests {
    pub reads: f64,
    pub writes: f64,
}

#[derive(Default)]
pub struct Job {
    pub name: String,
    pub group: Option<u64>,
    pub error: i64,
    pub shape: Shape,
    /// All that is known of its options.
    pub settings: String,
    /// Its results were quoted without the lines that say what it did.
    pub is_excerpt: bool,
    pub engine: Option<String>,
    pub is_direct: bool,
    pub cpu_percent: Option<f64>,
    /// In the order of [`DIRECTIONS`].
    pub flows: [Option<Flow>; 4],
    pub sync: Latency,
}

#[derive(Default, Clone, Copy)]
pub struct Flow {
    pub bytes_per_s: f64,
    pub ops_per_s: Option<f64>,
    pub seconds: Option<f64>,
    pub latency: Latency,
}

/// In microseconds.
#[derive(Default, Clone, Copy, PartialEq)]
pub struct Latency {
    /// At each of [`Self::PERCENTILES`].
    pub percentiles: [Option<f64>; 3],
    pub max: Option<f64>,
}

impl Latency {
    pub const PERCENTILES: [f64; 3] = [50.0, 99.0, 99.9];

    pub fn set(&mut self, percentile: f64, microseconds: f64) {
        if let Some(place) = Self::PERCENTILES.iter().position(|one| *one == percentile) {
            self.percentiles[place] = sane(microseconds).or(self.percentiles[place]);
        }
    }

    /// The percentiles of several copies of a job cannot be combined.
    fn measurement(workload: String, copies: &[Self]) -> Measurement {
        let [p50, p99, p999] = copies.iter().exactly_one().map_or([None; 3], |one| one.percentiles);
        Measurement {
            workload,
            latency_p50_us: p50,
            latency_p99_us: p99,
            latency_p999_us: p999,
            latency_max_us: copies.iter().filter_map(|one| one.max).reduce(f64::max),
            ..Measurement::default()
        }
    }
}

/// fio prints 0, or the largest integer, for what it did not measure.
pub fn sane(figure: f64) -> Option<f64> {
    (figure > 0.0 && figure < 1e18).then_some(figure)
}

impl Flow {
    fn bytes(&self) -> f64 {
        self.bytes_per_s * self.seconds.unwrap_or_default()
    }
}

impl Run {
    fn flows(&self) -> impl Iterator<Item = &Flow> {
        self.jobs.iter().flat_map(|job| job.flows.iter().flatten())
    }

    pub fn seconds(&self) -> f64 {
        self.flows().filter_map(|flow| flow.seconds).fold(0.0, f64::max)
    }

    pub fn bytes(&self) -> f64 {
        self.flows().map(Flow::bytes).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.flows().next().is_none() && self.error().is_none()
    }

    fn error(&self) -> Option<i64> {
        self.jobs.iter().map(|job| job.error).find(|error| *error != 0)
    }

    pub fn has_the_jobs_of(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|run| run.jobs.iter().map(|job| (&job.name, &job.settings)));
        own.eq(others)
    }

    /// Only where the text shows it. With other words before it, something may have been changed.
    pub fn repeats(&self, previous: &Self) -> bool {
        let is_said_again =
            self.introduction.is_some() && self.introduction == previous.introduction;
        let is_shown = self.introduction.is_none() && !self.jobs.iter().any(|job| job.is_excerpt);
        let request = |flow: &Flow| Some(flow.bytes_per_s / flow.ops_per_s?);
        // A job's options need not be printed, but its requests' size shows in its rates.
        let is_alike = |(one, other): (&Flow, &Flow)| {
            request(one)
                .zip(request(other))
                .is_none_or(|(one, other)| (0.75..1.33).contains(&(one / other)))
        };
        let directions = |run: &Self| {
            run.jobs.iter().map(|job| job.flows.map(|flow| flow.is_some())).collect_vec()
        };
        self.has_the_jobs_of(previous)
            && (is_said_again || is_shown)
            && self.host == previous.host
            && (self.error().or(previous.error()).is_some()
                || directions(self) == directions(previous)
                    && self.flows().zip(previous.flows()).all(is_alike))
    }

    /// `fio --client` ends with a sum of its clients' jobs, which counts only where those are missing.
    pub fn without_needless_total(mut self) -> Self {
        if self.jobs.iter().any(|job| job.name != TOTAL) {
            self.jobs.retain(|job| job.name != TOTAL);
        }
        self
    }

    /// What stays the same however the run is printed.
    pub fn identity(&self) -> impl std::hash::Hash {
        (self.jobs.iter().map(|job| &job.name).collect_vec(), self.seconds().to_bits())
    }

    /// Takes the place of an earlier dump of `--status-interval`, whose figures its own include.
    pub fn supersede(self, earlier: &mut Self) {
        *earlier = Self { introduction: earlier.introduction.take(), ..self };
    }

    pub fn trial(&self) -> (Trial, Shapes) {
        // The copies of a job run at once. A namesake in a later group runs after them.
        let mut names: IndexMap<&str, IndexMap<Option<u64>, Vec<&Job>>> = IndexMap::new();
        for job in &self.jobs {
            names.entry(&job.name).or_default().entry(job.group).or_default().push(job);
        }
        let (mut measurements, mut shapes) = (Vec::new(), Shapes::new());
        let reads_were_cached = self.reads_were_cached();
        for (name, groups) in &names {
            for (index, copies) in groups.values().enumerate() {
                let name =
                    if index == 0 { (*name).into() } else { format!("{name}#{}", index + 1) };
                for mut one in measure(&name, copies) {
                    if reads_were_cached && one.workload.ends_with(":read") {
                        one.flags.insert(Flag::Cached);
                    }
                    let mut shape = copies[0].shape.clone();
                    shape.jobs = shape.jobs.max(Some(copies.len() as u64));
                    shapes.push((one.workload.clone(), shape));
                    measurements.push(one);
                }
            }
        }
        let start = self.ended.and_then(|end| (end as u64).checked_sub(self.seconds() as u64));
        let start = start.map(|start| UNIX_EPOCH + Duration::from_secs(start));
        let trial = Trial {
            introduction: self.introduction.clone(),
            host: self.host.clone(),
            started_at: start.map(|start| humantime::format_rfc3339_seconds(start).to_string()),
            tool: Some(self.version.as_deref().unwrap_or("fio").replacen("fio-", "fio ", 1)),
            engine: self.jobs.iter().find_map(|job| job.engine.clone()),
            status: if self.error().is_some() { Status::Failed } else { Status::Ok },
            reason: self.error().map(|error| format!("fio reported error {error}")),
            measurements,
            ..Trial::default()
        };
        (trial, shapes)
    }

    /// Whether the disks saw under half of the requests that the reads must have taken.
    fn reads_were_cached(&self) -> bool {
        let Some(disks) = self.disk_requests else { return false };
        // Some devices count nothing, and fio looks at the counters only four times a second.
        let wrote = self.jobs.iter().any(|job| job.flows[1].is_some());
        let is_mute = disks.reads + disks.writes == 0.0 && wrote;
        let fewest_requests = |job: &Job| {
            let flow = job.flows[0].filter(|_| !job.is_direct)?;
            let is_random = job.shape.pattern.as_ref().is_some_and(|rw| rw.starts_with("rand"));
            let each = flow.ops_per_s.filter(|_| is_random).zip(flow.seconds);
            Some(each.map_or(flow.bytes() / LARGEST_REQUEST, |(rate, seconds)| rate * seconds))
        };
        let needed: f64 = self.jobs.iter().filter_map(fewest_requests).sum();
        !is_mute && self.seconds() >= 1.0 && disks.reads < needed / 2.0
    }
}

/// What the copies of a job did together in each direction, and how long their syncs took.
fn measure(name: &str, copies: &[&Job]) -> Vec<Measurement> {
    let cpu = copies.iter().filter_map(|job| sane(job.cpu_percent?)).collect_vec();
    let cpu_bound = !cpu.is_empty() && cpu.iter().all(|one| *one >= Flag::CPU_BOUND_PERCENT);
    let direction = |(index, direction): (usize, &str)| {
        let flows = copies.iter().filter_map(|job| job.flows[index]).collect_vec();
        let seconds = flows.iter().filter_map(|flow| flow.seconds).reduce(f64::max);
        // A copy that ended early counts for the share of the time that it ran.
        let together = |rate: fn(&Flow) -> Option<f64>| {
            let share = |flow: &Flow| flow.seconds.zip(seconds).map_or(1.0, |(own, all)| own / all);
            flows.iter().filter_map(|flow| Some(rate(flow)? * share(flow))).sum1()
        };
        let latencies = flows.iter().map(|flow| flow.latency).collect_vec();
        Some(Measurement {
            bytes_per_s: Some(together(|flow| Some(flow.bytes_per_s))?),
            ops_per_s: together(|flow| flow.ops_per_s),
            seconds,
            cpu_percent: cpu.iter().sum1(),
            flags: cpu_bound.then_some(Flag::CpuBound).into_iter().collect(),
            ..Latency::measurement(format!("{name}:{direction}"), &latencies)
        })
    };
    let syncs = copies.iter().map(|job| job.sync).filter(|one| *one != Latency::default());
    let syncs = Some(syncs.collect_vec()).filter(|syncs| !syncs.is_empty());
    let sync = syncs.map(|syncs| Latency::measurement(format!("{name}:sync"), &syncs));
    DIRECTIONS.into_iter().enumerate().filter_map(direction).chain(sync).collect()
}
