//! One job of a fio job file, and what its options say that it does.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Fsync;
use crate::model::{Size, spelling};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FioJob {
    pub name: String,
    /// As `key` or `key=value`, the global ones first. A later one overrides an earlier.
    pub options: Vec<String>,
}

impl FioJob {
    /// The last that is set of these options, with its value. One without a value is switched on.
    fn last_of(&self, keys: &[&str]) -> Option<(&str, &str)> {
        let pairs =
            self.options.iter().map(|option| option.split_once('=').unwrap_or((option, "1")));
        pairs.rev().find(|(key, _)| keys.contains(key))
    }

    pub(super) fn value(&self, key: &str) -> Option<&str> {
        self.last_of(&[key]).map(|(_, value)| value)
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.value(key).is_some_and(|value| !["0", "none"].contains(&value))
    }

    fn count(&self, key: &str) -> u64 {
        self.value(key).and_then(|count| count.parse().ok()).unwrap_or(1).clamp(1, 1 << 20)
    }

    fn pattern(&self) -> &str {
        let pattern = self.last_of(&["rw", "readwrite"]).map_or("read", |(_, pattern)| pattern);
        pattern.split(':').next().unwrap_or_default()
    }

    pub fn directions(&self) -> &'static [&'static str] {
        let mix = self.last_of(&["rwmixread", "rwmixwrite"]);
        match (self.pattern(), mix.map(|(key, share)| (key, share.parse::<u8>()))) {
            ("read" | "randread", _) => &["read"],
            ("write" | "randwrite", _) => &["write"],
            (_, Some(("rwmixread", Ok(100)) | ("rwmixwrite", Ok(0)))) => &["read"],
            (_, Some(("rwmixread", Ok(0)) | ("rwmixwrite", Ok(100)))) => &["write"],
            _ => &["read", "write"],
        }
    }

    pub fn writes(&self) -> bool {
        self.directions().contains(&"write")
    }

    pub fn is_random(&self) -> bool {
        self.pattern().starts_with("rand")
    }

    pub fn is_direct(&self) -> bool {
        self.last_of(&["direct", "buffered"])
            .is_some_and(|(key, value)| (key == "direct") == (value != "0"))
    }

    /// After how many writes it calls fsync or fdatasync, if it does.
    pub fn sync_interval(&self) -> Option<u64> {
        ["fsync", "fdatasync"]
            .into_iter()
            .filter(|key| self.is_on(key))
            .map(|key| self.count(key))
            .min()
    }

    /// Its writes count as synced at the end at least, since raidsweep then writes them out.
    pub fn fsync(&self) -> Fsync {
        match self.writes() {
            false => Fsync::Never,
            true if self.sync_interval().is_some() || self.is_on("sync") => Fsync::Each,
            true => Fsync::End,
        }
    }

    /// Each write goes to the disks on its own, which may force it through their caches.
    pub fn writes_one_by_one(&self) -> bool {
        self.is_direct() || self.is_on("sync") || self.sync_interval() == Some(1)
    }

    pub fn compressible_percent(&self) -> f64 {
        let given = self.value("buffer_compress_percentage").and_then(|share| share.parse().ok());
        let is_uniform = self.is_on("zero_buffers")
            || self.value("buffer_pattern").is_some()
            || self.value("refill_buffers") == Some("0");
        given.unwrap_or(if is_uniform { 100.0 } else { 0.0 })
    }

    /// How many requests its copies are meant to keep in flight, unless it holds itself back.
    pub fn concurrency(&self) -> Option<u64> {
        let is_paced = ["rate", "rate_iops", "thinktime", "latency_target", "flow", "startdelay"]
            .iter()
            .any(|key| self.is_on(key));
        let queues = self
            .value("ioengine")
            .is_some_and(|engine| ["libaio", "io_uring", "posixaio"].contains(&engine));
        (!is_paced).then(|| self.count("numjobs") * if queues { self.count("iodepth") } else { 1 })
    }

    /// With a `filename`, its copies share their files.
    fn sets_of_files(&self) -> u64 {
        if self.value("filename").is_some() { 1 } else { self.count("numjobs") }
    }

    /// Of all its copies; zero where fio's spelling is beyond ours.
    pub(super) fn size(&self) -> u64 {
        let bytes = |key| {
            let text = self.value(key)?;
            text.parse().ok().or(text.parse().ok().map(|Size(bytes)| bytes))
        };
        let names = self.value("filename").map_or(1, |names| names.split(':').count() as u64);
        let files = || Some(bytes("filesize")?.saturating_mul(self.count("nrfiles").max(names)));
        // In a shared file, each copy may start further in.
        let further = bytes("offset_increment").filter(|_| self.value("filename").is_some());
        let further = further.unwrap_or(0).saturating_mul(self.count("numjobs") - 1);
        let each = bytes("size").or_else(files).unwrap_or(0).saturating_add(further);
        each.saturating_mul(self.sets_of_files()).min(1 << 53)
    }

    /// A job that was written for a whole device has no size, or gives it in percent.
    pub(super) fn take_size(&mut self, whole: Size) {
        let percent = match self
            .value("size")
            .and_then(|size| spelling::percentage(size).ok().filter(|_| size.ends_with('%')))
        {
            None if self.last_of(&["size", "filesize"]).is_none() => 100.0,
            Some(percent) if self.value("filesize").is_none() => percent,
            _ => return,
        };
        let share = Size((whole.0 as f64 * percent / 100.0) as u64 / self.sets_of_files());
        // fio would remember the percentage, and apply it to the new size.
        self.options.retain(|option| !option.starts_with("size="));
        self.options.push(format!("size={}", share.round_down(Size::kib(4)).0));
    }

    fn span(&self, key: &str) -> Option<Duration> {
        let text = self.value(key)?;
        spelling::duration(text).or(spelling::duration(&format!("{text}s"))).ok()
    }

    pub fn ramp(&self) -> Duration {
        self.span("ramp_time").unwrap_or_default()
    }

    pub(super) fn runtime(&self) -> Option<Duration> {
        Some(self.span("runtime")? + self.ramp())
    }

    /// Whether it starts only once all the jobs before it have ended.
    pub(super) fn is_stonewalled(&self) -> bool {
        self.is_on("stonewall") || self.is_on("wait_for_previous")
    }

    /// With what makes every stack get the same work from it. Its own options come later, and win.
    pub(super) fn evened(&self) -> Self {
        // Otherwise it writes into holes, which spares a copy-on-write filesystem its reads.
        let overwrites = self.writes()
            && self.pattern() != "write"
            && !self.is_on("create_on_open")
            && !self.is_on("file_append");
        // Otherwise it writes one block again and again, which compresses to nearly nothing.
        let refills = self.compressible_percent() == 0.0;
        let added = [("overwrite=1", overwrites), ("refill_buffers=1", refills)];
        let added = added.into_iter().filter(|one| one.1).map(|one| one.0.into());
        Self { name: self.name.clone(), options: added.chain(self.options.clone()).collect() }
    }
}
