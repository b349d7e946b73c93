//! A sweep file, from YAML to typed values, with errors that point at the line.

mod amounts;
mod criteria;
mod devices;
mod document;
mod matrix;
pub mod recording;
pub mod schema;
mod skew;
#[cfg(test)]
mod tests;
mod virtual_disks;
mod workloads;
mod yaml;

use std::{path::Path, time::Duration};

pub use amounts::{data_size, file_count};
use anyhow::{Error, Result};
pub use devices::Devices;
use document::{Document, Fields, Node};
pub use matrix::{Matrix, Selector};
pub use virtual_disks::{Batch, HardDisk, Pace, VirtualDisks};
pub use workloads::BenchmarkDraft;
use workloads::needs_own_array;

use crate::{
    host::files,
    model::{
        Axis, Budget, Criteria, DeviceKind, Goal, Hooks, Metric, Size, Term, Weights, Workload,
        spelling,
    },
};

const LARGEST_FILE: Size = Size::mib(1);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);

const KEYS: [&str; 18] = [
    "name",
    "description",
    "seed",
    "timeout",
    "devices",
    "matrix",
    "parameters",
    "exclude",
    "include",
    "benchmark",
    "goal",
    "baseline",
    "tolerance",
    "require",
    "allow",
    "assume",
    "budget",
    "hooks",
];

#[derive(Debug)]
pub struct Sweep {
    pub name: String,
    pub description: Option<String>,
    pub seed: u64,
    /// For one step or workload.
    pub timeout: Duration,
    pub devices: Devices,
    pub matrix: Matrix,
    pub settings: BenchmarkDraft,
    pub goal: Weights,
    pub baseline: Vec<(Axis, String)>,
    pub criteria: Criteria,
    pub budget: Option<Budget>,
    pub hooks: Hooks,
    document: Document,
}

impl Sweep {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &files::read_text(path, LARGEST_FILE)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Document::parse(&path.display().to_string(), text)?;
        let top = document.root().fields(&KEYS)?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = top.parse("name", name)?.unwrap_or(stem);
        let devices = Devices::parse(top.require("devices")?)?;
        let matrix = Matrix::parse(&top, &devices)?;
        let settings = BenchmarkDraft::parse(top.get("benchmark"))?;
        let baseline = top.read("baseline", |node| matrix.point(node))?.unwrap_or_default();
        // Taken from the name, so that every shard of a sweep deals the trials alike.
        let default_seed = crc32fast::hash(name.as_bytes()).into();
        let seed = top.parse("seed", |text| spelling::count(text, 0..=u64::MAX))?;
        let default_timeout = DEFAULT_TIMEOUT.max(settings.longest_duration() * 2);
        let sweep = Self {
            name,
            description: top.read("description", Node::text)?.map(str::to_owned),
            seed: seed.unwrap_or(default_seed),
            timeout: top.parse("timeout", spelling::duration)?.unwrap_or(default_timeout),
            goal: top.read("goal", |node| goal(node, &settings))?.unwrap_or_default(),
            criteria: criteria::parse(&top, &settings.available(), &baseline)?,
            baseline,
            budget: top.read("budget", budget)?,
            hooks: top.read("hooks", hooks)?.unwrap_or_default(),
            devices,
            matrix,
            settings,
            document,
        };
        if let Some(task) =
            sweep.settings.tasks().next().filter(|_| sweep.devices.kind() == DeviceKind::Directory)
        {
            return Err(sweep.error(&["benchmark", "workloads"], needs_own_array(task)));
        }
        sweep.require_figures(Workload::lacks)?;
        Ok(sweep)
    }

    /// Refuses a goal or a rule on a figure that no trial can give. `lacks` says why there is none.
    pub fn require_figures(
        &self,
        lacks: impl Fn(&Workload, Metric) -> Option<&'static str>,
    ) -> Result<()> {
        let names = self.settings.available();
        let weighed = self.goal.iter().filter(|(_, weight)| **weight > 0.0);
        let goals = weighed.map(|(key, _)| ("goal", Goal::terms(key, 1.0, &names)));
        let rules = self.criteria.require.iter().map(|rule| ("require", rule.terms(&names)));
        for (key, terms) in goals.chain(rules) {
            for Term { workload: row, figure, .. } in terms.unwrap_or_default() {
                let workload = self.settings.workloads.iter().find(|one| one.rows().contains(&row));
                if let Some(cause) = workload.and_then(|workload| lacks(workload, figure)) {
                    return Err(self
                        .error(&[key], format!("no trial can give this figure: `{row}` {cause}")));
                }
            }
        }
        Ok(())
    }

    pub fn text(&self) -> &str {
        self.document.text()
    }

    /// An error found after parsing, shown at a path of keys and list positions.
    pub fn error(&self, path: &[&str], message: impl AsRef<str>) -> Error {
        self.document.error(path, message)
    }
}

fn name(text: &str) -> Result<String, String> {
    let escapes = text.contains(['/', '\\']) || text.starts_with('.');
    if escapes || text.contains(char::is_control) || text.len() > 200 {
        return Err("the name also names the result folder, so it is one line of at most 200 \
                    bytes, with no slash and no leading dot"
            .into());
    }
    Ok(text.into())
}

fn goal(node: &Node, settings: &BenchmarkDraft) -> Result<Weights> {
    let weights: Weights = if node.is_map() {
        let weigh = |(key, node): (&str, Node)| Ok((key.into(), node.parse(Goal::parse_weight)?));
        node.entries()?.into_iter().map(weigh).collect::<Result<_>>()?
    } else {
        node.items()?.iter().map(|item| Ok((item.text()?.into(), 1.0))).collect::<Result<_>>()?
    };
    Goal::new(&weights, &settings.available()).map_err(|cause| node.error(cause))?;
    Ok(weights)
}

fn budget(node: &Node) -> Result<Budget> {
    match node.fields(&["time", "trials"])?.only()? {
        ("time", time) => time.parse(spelling::duration).map(Budget::Time),
        (_, trials) => {
            Ok(Budget::Trials(trials.parse(|text| spelling::count(text, 1..=1_000_000))? as usize))
        }
    }
}

fn hooks(node: &Node) -> Result<Hooks> {
    let fields = node.fields(&["before_trial", "after_mount", "after_trial"])?;
    Ok(Hooks {
        before_trial: fields.texts("before_trial")?,
        after_mount: fields.texts("after_mount")?,
        after_trial: fields.texts("after_trial")?,
    })
}
