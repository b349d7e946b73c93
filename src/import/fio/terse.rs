//! fio's terse output, of versions 2 to 5: a line for each job, with its fields by position.

use itertools::Itertools;

use super::{DiskRequests, Flow, Job, Latency, Printed, Run, Runs, sane};
use crate::import::{introduction, pattern};

/// Places in a direction's fields.
const COMPLETION_MAX: usize = 9;
const PERCENTILES: std::ops::Range<usize> = 12..32;
const LATENCY_MAX: usize = 33;
const SHARE: usize = 38;
/// The processor, the depths and the latency histogram, which follow the directions.
const TAIL: usize = 34;
const DISK_FIELDS: usize = 9;
const MOST_FIELDS: usize = 2000;
/// Twice what one fio can run. A run is held in memory whole.
const MOST_JOBS: usize = 8192;

struct Line {
    version: Option<String>,
    job: Job,
    /// Its percentage of its group's rate.
    share: f64,
    /// The same in each line of a run.
    disks: Vec<String>,
}

pub fn read(text: &str, runs: &mut Runs) {
    // The rest of a wrapped line has no spaces.
    let opening = pattern!(r"(?m)(?:^[ \t]*2|(?-u:\b)[3-5];fio[^;\n]*);[^;\n]*;\d+;\d+;\d+;\d+;");
    let line = pattern!(r"^[^\n\r]*(?:\s*[\n\r][ \t]*[\w.%=-]*[;%][\w.%=;-]*)*");
    let bounds = opening.find_iter(text).map(|found| found.start()).chain([text.len()]);
    let (mut open, mut unread, mut follows_a_dump) = (None::<(Run, Vec<Line>)>, 0, false);
    for (start, end) in bounds.tuple_windows() {
        let whole = line.find(&text[start..end]).map_or("", |found| found.as_str());
        let introduction = introduction(&text[unread..start]);
        unread = start + whole.len();
        let joined: String = whole.split(['\n', '\r']).map(str::trim).collect();
        let Some(line) = parse(&joined.split(';').take(MOST_FIELDS).collect_vec()) else {
            let cause = "this line of fio's terse output is cut short, or has other fields";
            runs.found.problems.at(text, start, || cause.into());
            continue;
        };
        let lines = open.as_mut().map(|(_, lines)| lines);
        let lines = lines.filter(|lines| introduction.is_none() && line.belongs_with(lines));
        if lines.as_ref().is_some_and(|lines| lines.len() == MOST_JOBS) {
            let cause = || format!("a run may have {MOST_JOBS} jobs, so this line starts another");
            runs.found.problems.at(text, start, cause);
        }
        match lines {
            Some(lines) if lines.len() < MOST_JOBS => lines.push(line),
            _ => {
                if let Some(ended) =
                    open.replace((Run { introduction, ..Run::default() }, vec![line]))
                {
                    push_unless_dump(complete(ended), runs, &mut follows_a_dump);
                }
            }
        }
    }
    if let Some(ended) = open {
        push_unless_dump(complete(ended), runs, &mut follows_a_dump);
    }
}

fn complete((run, lines): (Run, Vec<Line>)) -> Run {
    let disks = lines[0].disks.chunks_exact(DISK_FIELDS);
    let sum = |at: usize| disks.clone().filter_map(|disk| disk[at].parse::<f64>().ok()).sum1();
    Run {
        version: lines[0].version.clone(),
        disk_requests: sum(1).zip(sum(2)).map(|(reads, writes)| DiskRequests { reads, writes }),
        jobs: lines.into_iter().map(|line| line.job).collect(),
        ..run
    }
}

/// Between repeats either the time or the bytes stay the same. Between dumps both grow, except
/// that the last may come just after another.
fn push_unless_dump(run: Run, runs: &mut Runs, follows_a_dump: &mut bool) {
    let growth = if *follows_a_dump { 0.999 } else { 1.02 };
    match &mut runs.last {
        _ if run.is_empty() => {}
        Some(dump)
            if run.has_the_jobs_of(dump)
                && run.introduction.is_none()
                && run.seconds() >= growth * dump.seconds()
                && run.bytes() >= growth * dump.bytes() =>
        {
            run.supersede(dump);
            *follows_a_dump = true;
        }
        _ => {
            runs.push(run);
            *follows_a_dump = false;
        }
    }
}

impl Line {
    /// A namesake is a copy that ran beside the others, or else the start of the next run.
    fn belongs_with(&self, lines: &[Self]) -> bool {
        let Some(last) = lines.last() else { return true };
        let group = || lines.iter().rev().take_while(|line| line.job.group == self.job.group);
        let shares = || self.share + group().map(|line| line.share).sum::<f64>();
        let is_namesake = || group().take(1024).any(|line| line.job.name == self.job.name);
        // The disks' counters may stand still from one dump to the next.
        let each_has_it_all = self.job.name == last.job.name && self.share.min(last.share) >= 99.0;
        let may_be_a_copy =
            || !self.disks.is_empty() && !each_has_it_all || self.share > 0.0 && shares() < 150.0;
        self.disks == last.disks
            && self.job.group >= last.job.group
            && (!is_namesake() || may_be_a_copy() && self.share < 100.0_f64.max(shares() - 1.0))
    }
}

fn parse(fields: &[&str]) -> Option<Line> {
    let (version, rest) = match fields {
        ["2", rest @ ..] => (None, rest),
        [_, version, rest @ ..] => (Some((*version).to_owned()), rest),
        _ => return None,
    };
    let (directions, width) = match fields[0] {
        "3" => (2, 41),
        "5" => (3, 47),
        _ => (3, 41),
    };
    let [name, group, error, rest @ ..] = rest else { return None };
    let (each, rest) = rest.split_at_checked(directions * width)?;
    let (tail, rest) = rest.split_at_checked(TAIL)?;
    let percent = |field: &str| field.strip_suffix('%')?.parse::<f64>().ok();
    let mut job = Job {
        name: (*name).into(),
        group: Some(group.parse().ok()?),
        error: error.parse().ok()?,
        cpu_percent: Some(percent(tail[0])? + percent(tail[1])?),
        ..Job::default()
    };
    let mut share = 0.0;
    for (place, fields) in job.flows.iter_mut().zip(each.chunks(width)) {
        *place = Some(flow(fields)?).filter(|flow| sane(flow.bytes_per_s).is_some());
        share = percent(fields[SHARE])?.max(share);
    }
    let is_disk = |disk: &&[&str]| disk[DISK_FIELDS - 1].ends_with('%');
    let disks = rest.chunks_exact(DISK_FIELDS).take_while(is_disk).flatten();
    Some(Line { version, job, share, disks: disks.map(|field| (*field).into()).collect() })
}

fn flow(fields: &[&str]) -> Option<Flow> {
    let [total, rate] = [0, 1].map(|at| Printed::new(fields[at], 1024.0));
    let number = |at: usize| fields[at].parse::<f64>().ok();
    let max = sane(number(LATENCY_MAX)?).or(sane(number(COMPLETION_MAX)?));
    let mut latency = Latency { max, ..Latency::default() };
    for field in &fields[PERCENTILES] {
        let (percentile, time) = field.split_once("%=")?;
        latency.set(percentile.parse().ok()?, time.parse().ok()?);
    }
    Some(Flow {
        bytes_per_s: rate?.refined([total?.over(Printed::new(fields[3], 1e-3)?)]).value,
        ops_per_s: sane(number(2)?),
        seconds: sane(number(3)? / 1e3),
        latency,
    })
}
