//! fio's JSON, of versions 2 and 3, with any text around it.

use std::{borrow::Cow, collections::BTreeMap};

use itertools::Itertools;
use serde::Deserialize;

use super::{DiskRequests, Flow, Job, Latency, Printed, Run, Runs, TOTAL, sane};
use crate::import::{Shape, introduction, pattern};

type Options = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    #[serde(rename = "fio version")]
    version: Option<String>,
    timestamp: Option<f64>,
    timestamp_ms: Option<f64>,
    #[serde(rename = "global options")]
    options: Options,
    #[serde(alias = "client_stats")]
    jobs: Vec<Statistics>,
    disk_util: Vec<Disk>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Disk {
    read_ios: f64,
    write_ios: f64,
    aggr_read_ios: f64,
    aggr_write_ios: f64,
}

#[derive(Deserialize)]
struct Statistics {
    jobname: Option<String>,
    hostname: Option<String>,
    groupid: Option<u64>,
    error: Option<i64>,
    #[serde(default, rename = "job options")]
    options: Options,
    usr_cpu: Option<f64>,
    sys_cpu: Option<f64>,
    read: Option<Box<Direction>>,
    write: Option<Box<Direction>>,
    trim: Option<Box<Direction>>,
    mixed: Option<Box<Direction>>,
    sync: Option<Box<Direction>>,
}

#[derive(Deserialize)]
struct Direction {
    bw_bytes: Option<f64>,
    /// Whole KiB.
    bw: Option<f64>,
    /// Version 2 counts these in KiB too.
    io_bytes: Option<f64>,
    iops: Option<f64>,
    runtime: Option<f64>,
    lat_ns: Option<Times>,
    clat_ns: Option<Times>,
    /// Version 2 counts microseconds.
    lat: Option<Times>,
    clat: Option<Times>,
}

#[derive(Deserialize)]
struct Times {
    max: Option<f64>,
    #[serde(default)]
    percentile: BTreeMap<String, f64>,
}

pub fn read(text: &str, runs: &mut Runs) {
    let text = match text.contains("&quot;fio version") {
        true => html_escape::decode_html_entities(text),
        false if text.contains("fio version") => Cow::from(text),
        false => return,
    };
    // Old versions print these, which are not JSON.
    let text = pattern!(r#"" ?: -?(?:nan|inf)\b"#).replace_all(&text, r#"" : null"#);
    let opening = pattern!(r#"\{\s*"(?:fio version|disk_util|client_stats|global options|jobs)""#);
    let bounds = opening.find_iter(&text).map(|found| found.start()).chain([text.len()]);
    let mut unread = 0;
    for (start, end) in bounds.tuple_windows() {
        let mut documents =
            serde_json::Deserializer::from_str(&text[start..end]).into_iter::<Document>();
        let document = documents.next().unwrap_or_else(|| Ok(Document::default()));
        let introduction = introduction(&text[unread..start]);
        unread = if document.is_ok() { start + documents.byte_offset() } else { end };
        let run = document.map_err(|error| format!("{error} of the document")).and_then(|one| {
            let run = Run { introduction, ..one.into_run() };
            if run.is_empty() { Err("no job in it moved any data".into()) } else { Ok(run) }
        });
        match (run, &mut runs.last) {
            (Ok(run), Some(earlier)) if goes_on_from(&run, earlier) => run.supersede(earlier),
            (Ok(run), _) => runs.push(run),
            (Err(cause), _) => runs
                .found
                .problems
                .at(&text, start, || format!("this fio result cannot be read: {cause}")),
        }
    }
}

/// It has the same jobs, and was under way when the earlier one was printed.
fn goes_on_from(run: &Run, earlier: &Run) -> bool {
    let Some((ended, printed)) = run.ended.zip(earlier.ended) else { return false };
    let unknown = if ended.fract() == 0.0 && printed.fract() == 0.0 { 1.0 } else { 0.0 };
    run.has_the_jobs_of(earlier)
        && (0.0..=run.seconds() - unknown).contains(&(ended - printed))
        && run.seconds() >= earlier.seconds()
        && run.bytes() >= 0.999 * earlier.bytes()
}

impl Document {
    fn into_run(self) -> Run {
        let (total, each): (Vec<_>, Vec<_>) =
            self.jobs.iter().partition(|job| job.jobname.as_deref() == Some(TOTAL));
        let jobs = if each.is_empty() { total } else { each };
        let add = |sum: DiskRequests, disk: &Disk| DiskRequests {
            reads: sum.reads + disk.read_ios + disk.aggr_read_ios,
            writes: sum.writes + disk.write_ios + disk.aggr_write_ios,
        };
        let ended = self.timestamp_ms.map(|milliseconds| milliseconds / 1e3).or(self.timestamp);
        Run {
            host: jobs.iter().map(|job| job.hostname.clone()).all_equal_value().ok().flatten(),
            ended: ended.filter(|end| *end < u32::MAX.into()),
            jobs: jobs.iter().map(|job| job.with(&self.options)).collect(),
            disk_requests: (!self.disk_util.is_empty())
                .then(|| self.disk_util.iter().fold(DiskRequests::default(), add)),
            version: self.version,
            introduction: None,
        }
    }
}

impl Statistics {
    fn with(&self, global: &Options) -> Job {
        let option = |key: &str| self.options.get(key).or(global.get(key)).map(String::as_str);
        // Versions before 2.3 do not tell their options.
        let or_default = |key, default| option(key).or(option("rw").map(|_| default));
        Job {
            name: self.jobname.clone().unwrap_or("job".into()),
            group: self.groupid,
            error: self.error.unwrap_or(0),
            shape: Shape {
                pattern: option("rw").map(str::to_owned),
                block: or_default("bs", "4k").and_then(Shape::block),
                depth: or_default("iodepth", "1").and_then(|depth| depth.parse().ok()),
                jobs: option("numjobs").and_then(|jobs| jobs.parse().ok()),
            },
            settings: format!("{global:?}{:?}", self.options),
            is_excerpt: false,
            engine: option("ioengine").map(str::to_owned),
            is_direct: option("direct") == Some("1") || option("buffered") == Some("0"),
            cpu_percent: self.usr_cpu.zip(self.sys_cpu).map(|(user, system)| user + system),
            flows: [&self.read, &self.write, &self.trim, &self.mixed]
                .map(|direction| direction.as_ref()?.flow()),
            sync: self.sync.as_ref().map(|sync| sync.latency()).unwrap_or_default(),
        }
    }
}

impl Direction {
    fn flow(&self) -> Option<Flow> {
        let seconds = self.runtime.and_then(sane).map(|runtime| runtime / 1e3);
        let total_over_time =
            |unit| Printed::whole(self.io_bytes?, unit).over(Printed::whole(self.runtime?, 1e-3));
        let rate = self.bw_bytes.or_else(|| {
            Some(Printed::whole(self.bw?, 1024.0).refined([1.0, 1024.0].map(total_over_time)).value)
        });
        Some(Flow {
            bytes_per_s: sane(rate?)?,
            ops_per_s: self.iops.and_then(sane),
            seconds,
            latency: self.latency(),
        })
    }

    /// The whole latency where fio has it, and else that of completion.
    fn latency(&self) -> Latency {
        let kinds =
            [(&self.clat, 1.0), (&self.clat_ns, 1e3), (&self.lat, 1.0), (&self.lat_ns, 1e3)];
        let mut latency = Latency::default();
        for (times, per_us) in
            kinds.iter().filter_map(|(times, unit)| Some((times.as_ref()?, unit)))
        {
            latency.max = times.max.and_then(sane).map(|max| max / per_us).or(latency.max);
            for (percentile, time) in &times.percentile {
                latency.set(percentile.parse().unwrap_or_default(), time / per_us);
            }
        }
        latency
    }
}
