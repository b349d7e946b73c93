//! The `benchmark:` section, and the workloads that its lists expand to.

mod command;
mod fio;
mod maintenance;
pub(super) mod recorded;
pub(super) mod synthetic;
#[cfg(test)]
mod tests;

use std::{collections::HashSet, time::Duration};

use anyhow::Result;
use itertools::Itertools;

use super::{Document, Node, criteria, data_size, file_count};
use crate::model::{
    Available, Benchmark, BuiltIn, Load, Settling, Size, Task, Workload, bad_input, spelling,
};

/// The keys that every kind of workload takes.
const COMMON: [&str; 2] = ["name", "beside"];
const MOST_WORKLOADS: usize = 256;
const USUAL_SIZE: Size = Size::mib(2048);
/// ZFS keeps unwritten data in a tenth of the memory, up to this.
const LARGEST_ZFS_BUFFER: Size = Size::mib(4096);

/// The benchmark as typed. The default data size is chosen once the devices are known.
#[derive(Debug, Clone)]
pub struct BenchmarkDraft {
    pub size: Option<Size>,
    pub repeats: u32,
    pub settling: Settling,
    pub(super) workloads: Vec<Workload>,
}

#[derive(Clone, Copy)]
struct Defaults {
    duration: Duration,
    files: u64,
}

impl BenchmarkDraft {
    const DEFAULTS: Defaults = Defaults { duration: Duration::from_secs(10), files: 16384 };

    pub(super) fn parse(node: Option<&Node>) -> Result<Self> {
        let mut settings =
            Self { size: None, repeats: 3, settling: Settling::default(), workloads: Vec::new() };
        let mut defaults = Self::DEFAULTS;
        let mut listed = Vec::new();
        if let Some(node) = node {
            let fields =
                node.fields(&["size", "duration", "files", "repeats", "max_repeats", "workloads"])?;
            settings.size = fields.parse("size", data_size)?;
            (settings.repeats, settings.settling) = criteria::repeats(&fields, settings.repeats)?;
            defaults.duration =
                fields.parse("duration", spelling::duration)?.unwrap_or(defaults.duration);
            defaults.files = fields.parse("files", file_count)?.unwrap_or(defaults.files);
            listed = fields.items("workloads")?;
        }
        settings.add_all(&listed, defaults)?;
        Ok(settings)
    }

    /// From the command line, where each workload is a name or a YAML map.
    pub fn from_arguments(
        workloads: &[String],
        size: Option<Size>,
        duration: Option<Duration>,
        files: Option<u64>,
    ) -> Result<Self> {
        let defaults = Defaults {
            duration: duration.unwrap_or(Self::DEFAULTS.duration),
            files: files.unwrap_or(Self::DEFAULTS.files),
        };
        let documents: Vec<_> =
            workloads.iter().map(|text| Document::parse("--workload", text)).try_collect()?;
        let mut settings =
            Self { size, repeats: 1, settling: Settling::default(), workloads: Vec::new() };
        settings.add_all(&documents.iter().map(Document::root).collect_vec(), defaults)?;
        let task = settings.tasks().next();
        task.map_or(Ok(settings), |task| Err(bad_input!("{}", needs_own_array(task))))
    }

    fn add_all(&mut self, nodes: &[Node], defaults: Defaults) -> Result<()> {
        let bonnie = || BuiltIn::BONNIE.map(|kind| synthetic::built_in(kind, defaults)).to_vec();
        let (mut names, mut companions) = (HashSet::new(), Vec::new());
        for node in nodes {
            let made = match node.is_map() {
                _ if let Some(task) = maintenance::task(node) => {
                    vec![maintenance::parse(node, task, defaults)?]
                }
                true if node.entry("command").is_some() => vec![command::parse(node)?],
                true if node.entry("fio").is_some() => vec![fio::parse(node)?],
                true if node.entry("recorded").is_some() => recorded::parse(node, defaults)?,
                true => synthetic::parse(node, defaults)?,
                false if node.text()?.eq_ignore_ascii_case("bonnie") => bonnie(),
                false => vec![synthetic::built_in(node.parse(synthetic::built_in_kind)?, defaults)],
            };
            for workload in made {
                if !names.insert(workload.name.to_lowercase().replace('-', "_")) {
                    return Err(node.error(format!("two workloads are named `{}`", workload.name)));
                }
                companions.push(node.entry("beside"));
                self.workloads.push(workload);
            }
            if self.workloads.len() > MOST_WORKLOADS {
                return Err(node.error(format!("the limit is {MOST_WORKLOADS} workloads")));
            }
        }
        if nodes.is_empty() {
            self.workloads = bonnie();
        }
        self.pair_up(&companions)
    }

    /// `companions` has each workload's `beside`.
    fn pair_up(&mut self, companions: &[Option<Node>]) -> Result<()> {
        let names = self.workloads.iter().map(|one| one.name.clone()).collect_vec();
        for (index, node) in companions.iter().enumerate() {
            let Some(node) = node else { continue };
            let wanted = node.text()?;
            let Some(other) = names.iter().position(|name| spelling::same_name(name, wanted))
            else {
                let hint = spelling::hint(wanted, &names);
                return Err(node.error(format!("no workload is named `{wanted}`; {hint}")));
            };
            if companions.get(other).is_some_and(Option::is_some) {
                return Err(
                    node.error(format!("`{wanted}` has a `beside` itself; name one without"))
                );
            }
            if let Some(task) = self.workloads[other].task() {
                return Err(node.error(format!(
                    "a {task} cannot run beside another workload; give it the `beside`, or sweep `state: rebuilding`"
                )));
            }
            self.workloads[index].beside = Some(self.workloads[other].clone().into());
        }
        Ok(())
    }

    pub fn available(&self) -> Available<'_> {
        let workloads =
            self.workloads.iter().flat_map(Workload::rows).map(String::as_str).collect();
        Available { workloads, declared: &self.workloads }
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = Task> {
        self.workloads.iter().filter_map(Workload::task)
    }

    pub(super) fn longest_duration(&self) -> Duration {
        self.workloads.iter().map(Workload::duration).max().unwrap_or_default()
    }

    pub fn uses_many_files(&self) -> bool {
        self.workloads.iter().any(Workload::needs_filesystem)
    }

    /// The most that a recorded load has touched.
    pub fn footprint(&self) -> Option<Size> {
        self.workloads.iter().filter_map(|one| one.recording()?.footprint).max()
    }

    pub fn uses_fio(&self) -> bool {
        let mut parts = self.workloads.iter().flat_map(Workload::parts);
        parts.any(|part| matches!(part.load, Load::Fio(_)))
    }

    /// A power of two. With ZFS it is four times its write buffer. It takes half of the `room` at
    /// most, because btrfs and f2fs overwrite into new space.
    pub fn default_size(has_zfs: bool, memory: Size, room: Option<Size>) -> Size {
        let buffer = match memory {
            _ if !has_zfs => 0,
            Size(0) => LARGEST_ZFS_BUFFER.0,
            known => LARGEST_ZFS_BUFFER.0.min(known.0 / 10),
        };
        let wanted = USUAL_SIZE.0.max((4 * buffer).next_power_of_two());
        Size(room.map_or(wanted, |room| wanted.min(1 << (room.0 / 2).max(Size::mib(1).0).ilog2())))
    }

    pub fn with_size(&self, size: Size) -> Result<Benchmark> {
        let mut workloads = self.workloads.clone();
        for workload in &mut workloads {
            workload.take_size(size).map_err(|cause| bad_input!("{cause}"))?;
        }
        Ok(Benchmark { size, repeats: self.repeats, workloads })
    }
}

pub(super) fn needs_own_array(task: Task) -> String {
    format!("a {task} needs an array that raidsweep has built, so it cannot run in a directory")
}
