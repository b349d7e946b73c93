//! fio's JSON, of versions 2 and 3, with any text around it.

use std::time::{Duration, UNIX_EPOCH};

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::{
    Import,
    text::{Line, pattern},
};
use crate::model::{Flag, Measurement, Status, Trial};

const DIRECTIONS: [&str; 4] = ["read", "write", "trim", "mixed"];

pub fn read(lines: &[Line], import: &mut Import) {
    if !lines.iter().any(|line| line.text.contains("fio version")) {
        return;
    }
    let text = lines.iter().map(|line| &line.text).join("\n");
    let text = if text.contains("&quot;fio version") {
        html_escape::decode_html_entities(&text).into_owned()
    } else {
        text
    };
    // Old versions print these, which are not JSON.
    let text = pattern!(r#"" ?: -?(?:nan|inf)\b"#).replace_all(&text, r#"" : null"#);
    let opening = pattern!(r#"\{\s*"(?:fio version|disk_util|client_stats|global options|jobs)""#);
    let bounds = opening.find_iter(&text).map(|found| found.start()).chain([text.len()]);
    let (mut counted, mut line, mut last_jobs) = (0, 0, None);
    for (start, end) in bounds.tuple_windows() {
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        let document =
            serde_json::Deserializer::from_str(&text[start..end]).into_iter::<Value>().next();
        let document =
            document.unwrap_or(Ok(Value::Null)).map_err(|error| format!("{error} of the document"));
        match document.and_then(|document| Ok((trial(&document)?, document))) {
            Ok((trial, document)) => {
                let settings = jobs(&document)
                    .into_iter()
                    .flat_map(|job| [&job["jobname"], &job["job options"]]);
                let settings =
                    Some(settings.chain([&document["global options"]]).cloned().collect_vec());
                import.push_run(trial, settings == last_jobs);
                last_jobs = settings;
            }
            Err(cause) => {
                let number = lines.get(line).map_or(0, |line| line.number);
                import.problems.push((number, format!("this fio result cannot be read: {cause}")));
            }
        }
    }
}

fn jobs(document: &Value) -> Vec<&Value> {
    let all = ["jobs", "client_stats"].iter().filter_map(|key| document[key].as_array()).flatten();
    let (total, each): (Vec<_>, Vec<_>) = all.partition(|job| job["jobname"] == "All clients");
    if each.is_empty() { total } else { each }
}

fn trial(document: &Value) -> Result<Trial, String> {
    let jobs = jobs(document);
    // The copies of a job run at once, and add up. A namesake in a later group runs after them.
    let mut names: IndexMap<&str, IndexMap<Option<u64>, Vec<&Value>>> = IndexMap::new();
    for job in &jobs {
        let name = job["jobname"].as_str().unwrap_or("job");
        names.entry(name).or_default().entry(job["groupid"].as_u64()).or_default().push(job);
    }
    let mut measurements = Vec::new();
    for (name, groups) in &names {
        for ((index, copies), direction) in
            groups.values().enumerate().cartesian_product(DIRECTIONS)
        {
            let name = if index == 0 {
                format!("{name}:{direction}")
            } else {
                format!("{name}#{}:{direction}", index + 1)
            };
            measurements.extend(measurement(name, copies, direction));
        }
    }
    let error = jobs.iter().find_map(|job| job["error"].as_i64().filter(|error| *error != 0));
    if measurements.is_empty() && error.is_none() {
        return Err("no job in it moved any data".into());
    }
    let longest = measurements.iter().filter_map(|one| one.seconds).fold(0.0, f64::max);
    let start = document["timestamp"]
        .as_u64()
        .filter(|end| *end < u32::MAX.into())
        .and_then(|end| end.checked_sub(longest as u64));
    let engine = |options: &Value| options["ioengine"].as_str().map(str::to_owned);
    Ok(Trial {
        host: jobs
            .iter()
            .map(|job| job["hostname"].as_str())
            .all_equal_value()
            .ok()
            .flatten()
            .map(str::to_owned),
        started_at: start.map(|start| {
            humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(start)).to_string()
        }),
        tool: Some(document["fio version"].as_str().unwrap_or("fio").replacen("fio-", "fio ", 1)),
        engine: jobs
            .iter()
            .find_map(|job| engine(&job["job options"]))
            .or(engine(&document["global options"])),
        status: if error.is_some() { Status::Failed } else { Status::Ok },
        reason: error.map(|error| format!("fio reported error {error}")),
        measurements,
        ..Trial::default()
    })
}

fn measurement(workload: String, copies: &[&Value], direction: &str) -> Option<Measurement> {
    let each = |read: &dyn Fn(&Value) -> Option<f64>| {
        copies
            .iter()
            .filter_map(|job| read(job))
            .filter(|value| *value > 0.0 && *value < 1e18)
            .collect_vec()
    };
    let sum = |values: Vec<f64>| values.into_iter().reduce(|sum, value| sum + value);
    let most = |values: Vec<f64>| values.into_iter().reduce(f64::max);
    let bytes = |job: &Value| {
        job[direction]["bw_bytes"]
            .as_f64()
            .or(job[direction]["bw"].as_f64().map(|kib| kib * 1024.0))
    };
    // Version 2 counts microseconds, and version 3 nanoseconds.
    let latency = |job: &Value, pick: &dyn Fn(&Value) -> Option<f64>| {
        let objects = [("lat_ns", 1e3), ("lat", 1.0), ("clat_ns", 1e3), ("clat", 1.0)];
        objects.iter().find_map(|(key, per_us)| {
            pick(&job[direction][key]).filter(|time| *time > 0.0).map(|time| time / per_us)
        })
    };
    // The percentiles of several jobs cannot be combined.
    let percentile = |wanted: f64| {
        let pick = |times: &Value| {
            times["percentile"]
                .as_object()?
                .iter()
                .find(|(key, _)| key.parse() == Ok(wanted))?
                .1
                .as_f64()
        };
        latency(copies.iter().exactly_one().ok()?, &pick)
    };
    let cpu = each(&|job| Some(job["usr_cpu"].as_f64()? + job["sys_cpu"].as_f64()?));
    let cpu_bound =
        !cpu.is_empty() && cpu.iter().all(|percent| *percent >= Flag::CPU_BOUND_PERCENT);
    Some(Measurement {
        workload,
        bytes_per_s: Some(sum(each(&bytes))?),
        ops_per_s: sum(each(&|job| job[direction]["iops"].as_f64())),
        seconds: most(each(&|job| job[direction]["runtime"].as_f64()))
            .map(|milliseconds| milliseconds / 1e3),
        cpu_percent: sum(cpu),
        latency_p50_us: percentile(50.0),
        latency_p99_us: percentile(99.0),
        latency_p999_us: percentile(99.9),
        latency_max_us: most(each(&|job| latency(job, &|times| times["max"].as_f64()))),
        flags: cpu_bound.then_some(Flag::CpuBound).into_iter().collect(),
        ..Measurement::default()
    })
}
