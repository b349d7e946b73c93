//! fio's ordinary output. Mail wraps its lines anywhere, so it is read as a stream of phrases.

use std::{collections::HashMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{Flow, Job, Latency, Printed, Run, Runs, TOTAL, run::DIRECTIONS, sane};
use crate::import::{Shape, introduction, pattern};

/// Of one `fio --client`. So many runs are held back, in case a total shows them to be one.
const MOST_CLIENTS: usize = 1024;

type Take<'a> = fn(&mut Reader<'a>, &Captures) -> Option<()>;

/// What each phrase looks like, and how it is taken in. A space stands for any run of them.
fn phrases<'a>() -> [(&'static str, Take<'a>); 12] {
    [
        (
            r"\(g=(\d+)\): rw=(\w+), bs=(?:\(R\) )?([\d.]+\w*)-([\d.]+\w*)(?:[^=]*ioengine=([\w./:-]+))?(?:, iodepth=(\d+))?",
            Reader::declare,
        ),
        (
            r"(?:^|[\n\r])[ \t]*(fio[- ]\d+\.\d[\w.-]*)[ \t]*(?:$|[\n\r])|\b(fio-\d+\.\d[\w.-]*) Starting",
            Reader::banner,
        ),
        (
            r"\(groupid=(\d+), jobs=(\d+)\): err= (-?\d+)(?:[^=]*?(?:=[^=]*?){0,3}?pid=(\d+))?",
            Reader::job,
        ),
        (
            r"\b(read|write|trim|mixed) : IOPS=([\d.]+\w?), BW=([\d.]+\w*)(?:/s)? \(([\d.]+\w*)(?:/s)?\) \(([\d.]+\w*)/(\d+)msec\)",
            Reader::flow,
        ),
        (
            r"\b(read|write|trim|mixed) : io= ([\d.]+ \w*), bw= ([\d.]+ \w*) /s, iops= ([\d.]+\w?) , runt= (\d+)msec",
            Reader::old_flow,
        ),
        (r"\b(?:read|write|trim|mixed) : (?:IOPS|io)=", |_, _| None),
        (r"\b(c?lat|sync) \(([num])sec\): min= [\d.]+\w? , max= ([\d.]+\w?)", Reader::longest),
        (
            r"\b(c?lat|sync|slat|\w+ prio \S+ \S+) percentiles \(([num])sec\):((?: [\d.]+th=\[ \d+\],?)+)",
            Reader::percentiles,
        ),
        (r"\bcpu : usr=([\d.]+)%, sys=([\d.]+)%", Reader::cpu),
        (r"\bissued[\w/]* \w* : total=(?:r=)?(\d+)[,/](?:w=)?(\d+)", Reader::issued),
        (r"Run status group \d+", Reader::summary),
        (r"(?:\b|aggr)ios=(\d+)/(\d+)", Reader::disk),
    ]
}

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |(source, _): &(&str, Take)| {
        let source = source.replace("[ \\t]", r"[\x20\t]").replace("[- ]", r"[-\x20]");
        Regex::new(&source.replace(' ', r"\s*").replace(r"\b", r"(?-u:\b)"))
            .expect("a valid phrase")
    };
    phrases().iter().map(compile).collect()
});

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    runs: Vec<Run>,
    run: Run,
    /// The options that fio printed before it started, by job and group.
    declared: HashMap<(String, u64), (Shape, Option<String>, String)>,
    /// The first job's process, in this run and in the one before if no banner came between.
    processes: [Option<String>; 2],
    has_begun: bool,
    is_summed_up: bool,
    /// Those are on several machines, where their processes may have the same number.
    has_clients: bool,
    /// The flow that latencies belong to, and what was printed for each flow of the last job.
    direction: Option<usize>,
    requests: [Option<(Printed, Printed)>; 2],
    unread: usize,
}

pub fn read(text: &str, runs: &mut Runs) {
    if !text.contains("(groupid=") && !pattern!(r"(?:read|write) ?: (?:IOPS|io)=").is_match(text) {
        return;
    }
    let mut reader = Reader { text, has_clients: text.contains(TOTAL), ..Reader::default() };
    let mut next: Vec<_> = PATTERNS.iter().map(|pattern| pattern.find(text)).collect();
    while let Some((start, kind)) =
        (0..next.len()).filter_map(|at| Some((next[at]?.start(), at))).min()
    {
        let Some(found) = PATTERNS[kind].captures_at(text, start) else { break };
        if phrases()[kind].1(&mut reader, &found).is_none() {
            runs.found.problems.at(text, start, || {
                format!("this line of fio's cannot be read: {}", found.get_match().as_str())
            });
        }
        if reader.runs.len() > MOST_CLIENTS {
            runs.push(reader.runs.remove(0));
        }
        reader.unread = found.get_match().end();
        for (pattern, next) in PATTERNS.iter().zip(&mut next) {
            if next.is_some_and(|next| next.start() < reader.unread) {
                *next = pattern.find_at(text, reader.unread);
            }
        }
    }
    reader.finish();
    reader.runs.into_iter().for_each(|run| runs.push(run));
}

fn microseconds(unit: &str) -> f64 {
    match unit {
        "n" => 1e-3,
        "u" => 1.0,
        _ => 1e3,
    }
}

impl Reader<'_> {
    fn finish(&mut self) {
        let run = std::mem::take(&mut self.run).without_needless_total();
        let [process, earlier] = std::mem::take(&mut self.processes);
        match self.runs.last_mut() {
            _ if run.is_empty() => {}
            Some(dump)
                if process.is_some()
                    && process == earlier
                    && !self.has_clients
                    && run.seconds() >= dump.seconds() =>
            {
                Run { version: dump.version.take(), ..run }.supersede(dump)
            }
            _ => self.runs.push(run),
        }
        (self.processes[1], self.has_begun, self.is_summed_up) = (process, false, false);
    }

    /// The words of a run that come before its results end the previous run.
    fn announce(&mut self, at: usize) {
        if !self.run.jobs.is_empty() {
            self.finish();
            self.declared.clear();
        }
        self.processes[1] = None;
        self.begin(at);
    }

    fn begin(&mut self, at: usize) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.run.introduction = introduction(&self.text[self.unread..at]);
        }
    }

    /// The name before a phrase, and where it starts. It may hold spaces where it has a line alone.
    fn name(&self, found: &Captures) -> (String, usize) {
        let before = self.text[self.unread..found.get_match().start()].trim_end();
        let before = before.strip_suffix(':').unwrap_or(before);
        let line = before.rsplit_once(['\n', '\r']).map(|(_, line)| line);
        let line = line.or((self.unread == 0).then_some(before)).filter(|line| line.len() < 60);
        let name = line.or(before.split_whitespace().next_back()).unwrap_or_default().trim_start();
        (name.to_owned(), self.unread + before.len() - name.len())
    }

    fn declare(&mut self, found: &Captures) -> Option<()> {
        let (name, start) = self.name(found);
        self.announce(start);
        let shape = Shape {
            pattern: Some(found[2].into()),
            block: Shape::block(&found[3]).filter(|_| found[3] == found[4]),
            depth: found.get(6).and_then(|depth| depth.as_str().parse().ok()),
            jobs: None,
        };
        let engine = found.get(5).map(|engine| engine.as_str().to_owned());
        let settings = found[0].split_whitespace().collect();
        self.declared.insert((name, found[1].parse().ok()?), (shape, engine, settings));
        Some(())
    }

    fn banner(&mut self, found: &Captures) -> Option<()> {
        let version = found.get(1).or(found.get(2))?;
        self.announce(version.start());
        self.run.version = Some(version.as_str().into());
        Some(())
    }

    fn job(&mut self, found: &Captures) -> Option<()> {
        let ((name, start), group) = (self.name(found), found[1].parse().ok()?);
        // An excerpt has nothing between its runs but the writer's own words.
        let is_introduced = || introduction(&self.text[self.unread..start]).is_some();
        let last_group = self.run.jobs.last().map(|job| job.group);
        let has_total = self.run.jobs.last().is_some_and(|job| job.name == TOTAL);
        if self.is_summed_up
            || has_total
            || last_group.is_some_and(|last| last > Some(group) || is_introduced())
            || name == TOTAL
        {
            self.finish();
        }
        if name == TOTAL {
            self.rejoin_clients(found[2].parse().ok()?);
        }
        self.begin(start);
        if self.run.jobs.is_empty() {
            self.processes[0] = found.get(4).map(|process| process.as_str().into());
        }
        let (shape, engine, settings) =
            self.declared.get(&(name.clone(), group)).cloned().unwrap_or_default();
        let command = self.run.introduction.as_deref().unwrap_or_default();
        self.run.jobs.push(Job {
            name,
            group: Some(group),
            error: found[3].parse().ok()?,
            shape: Shape { jobs: found[2].parse().ok(), ..shape },
            is_excerpt: settings.is_empty(),
            settings: format!("{settings} {}", &found[2]),
            engine,
            is_direct: command.contains("direct=1"),
            ..Job::default()
        });
        (self.direction, self.requests) = (None, [None; 2]);
        Some(())
    }

    /// The clients of `fio --client` each look like a run, until their total counts so many jobs.
    fn rejoin_clients(&mut self, jobs: usize) {
        let mut counted = 0;
        let is_last = |run: &Run| {
            counted += run.jobs.len();
            counted >= jobs
        };
        let first = self.runs.iter().rposition(is_last).filter(|_| counted == jobs);
        let clients = self.runs.split_off(first.unwrap_or(self.runs.len()));
        if clients.iter().flat_map(|client| &client.jobs).any(|job| job.name == TOTAL) {
            return self.runs.extend(clients);
        }
        for client in clients {
            self.run.introduction = self.run.introduction.take().or(client.introduction);
            self.run.version = self.run.version.take().or(client.version);
            self.run.jobs.extend(client.jobs);
            self.has_begun = true;
        }
    }

    fn flow(&mut self, found: &Captures) -> Option<()> {
        let [requests, rate, other_rate, total] =
            [2, 3, 4, 5].map(|at| Printed::parse(&found[at], 1e3));
        let time = Printed::new(&found[6], 1e-3)?;
        let rate = rate?.refined([other_rate, total?.over(time)]);
        self.add_flow(found, rate, requests?, time)
    }

    fn old_flow(&mut self, found: &Captures) -> Option<()> {
        let [total, rate] = [2, 3].map(|at| Printed::parse(&found[at], 1024.0));
        let time = Printed::new(&found[5], 1e-3)?;
        self.add_flow(
            found,
            rate?.refined([total?.over(time)]),
            Printed::parse(&found[4], 1e3)?,
            time,
        )
    }

    fn add_flow(
        &mut self,
        found: &Captures,
        rate: Printed,
        requests: Printed,
        time: Printed,
    ) -> Option<()> {
        let direction = DIRECTIONS.iter().position(|name| *name == &found[1])?;
        let start = found.get_match().start();
        let is_taken = |job: &Job| job.flows[direction..].iter().any(Option::is_some);
        let is_introduced = introduction(&self.text[self.unread..start]).is_some();
        // Often only these lines are quoted, without their job's.
        if self.is_summed_up
            || self
                .run
                .jobs
                .last()
                .is_some_and(|job| is_taken(job) || is_introduced && job.group.is_none())
        {
            self.finish();
        }
        if self.run.jobs.is_empty() {
            self.begin(start);
            self.run.jobs.push(Job { name: "job".into(), is_excerpt: true, ..Job::default() });
        }
        let job = self.run.jobs.last_mut()?;
        let by_block = job
            .shape
            .block
            .filter(|_| job.shape.pattern.as_ref().is_some_and(|rw| !rw.ends_with("rw")));
        let by_block = by_block.and_then(|block| rate.over(Printed::exact(block.0 as f64)));
        job.flows[direction] = sane(rate.value).map(|bytes_per_s| Flow {
            bytes_per_s,
            ops_per_s: sane(requests.refined([by_block]).value),
            seconds: sane((time.value * 1e3).round() / 1e3),
            latency: Latency::default(),
        });
        self.direction = Some(direction);
        if let Some(printed) = self.requests.get_mut(direction) {
            *printed = Some((requests, time));
        }
        Some(())
    }

    fn latency(&mut self, kind: &str) -> Option<&mut Latency> {
        let job = self.run.jobs.last_mut()?;
        match kind {
            "sync" => Some(&mut job.sync),
            "lat" | "clat" => Some(&mut job.flows[self.direction?].as_mut()?.latency),
            _ => None,
        }
    }

    /// The whole latency is printed after that of completion, and so takes its place.
    fn longest(&mut self, found: &Captures) -> Option<()> {
        let max = Printed::parse(&found[3], 1e3)?.value * microseconds(&found[2]);
        self.latency(&found[1]).into_iter().for_each(|latency| latency.max = sane(max));
        Some(())
    }

    fn percentiles(&mut self, found: &Captures) -> Option<()> {
        let Some(latency) = self.latency(&found[1]) else { return Some(()) };
        for one in pattern!(r"([\d.]+)th=\[\s*(\d+)").captures_iter(&found[3]) {
            latency
                .set(one[1].parse().ok()?, one[2].parse::<f64>().ok()? * microseconds(&found[2]));
        }
        Some(())
    }

    fn cpu(&mut self, found: &Captures) -> Option<()> {
        let percent = found[1].parse::<f64>().ok()? + found[2].parse::<f64>().ok()?;
        self.run.jobs.last_mut().into_iter().for_each(|job| job.cpu_percent = Some(percent));
        Some(())
    }

    /// These counts have all their digits.
    fn issued(&mut self, found: &Captures) -> Option<()> {
        let flows = self.run.jobs.last_mut().into_iter().flat_map(|job| &mut job.flows);
        for ((flow, printed), at) in flows.zip(self.requests).zip(1..) {
            if let Some((flow, (requests, time))) = flow.as_mut().zip(printed) {
                let counted = requests.refined([Printed::new(&found[at], 1.0)?.over(time)]).value;
                flow.ops_per_s =
                    sane(counted).filter(|_| counted != requests.value).or(flow.ops_per_s);
            }
        }
        Some(())
    }

    fn summary(&mut self, _: &Captures) -> Option<()> {
        self.is_summed_up = !self.run.jobs.is_empty();
        Some(())
    }

    fn disk(&mut self, found: &Captures) -> Option<()> {
        let disks = self.run.disk_requests.get_or_insert_default();
        disks.reads += found[1].parse::<f64>().ok()?;
        disks.writes += found[2].parse::<f64>().ok()?;
        Some(())
    }
}
