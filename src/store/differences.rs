//! What keeps two sets of trials from standing in one ranking. Resuming and pooling both ask.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::SweepRecord;
use crate::model::{DeviceKind, Disk, Machine, Workload};

/// Each is what differs, its earlier value and its later one.
#[derive(Default)]
pub struct Differences(Vec<[String; 3]>);

impl Differences {
    /// In what a trial does. The matrix, the repeats and the goal only say which trials there are.
    pub fn between(was: &SweepRecord, is: &SweepRecord) -> Self {
        let mut differences = Self::default();
        differences.compare("being a rehearsal", was.rehearsal, is.rehearsal);
        differences.compare("devices", was.devices, is.devices);
        differences.compare_workloads(&was.benchmark.workloads, &is.benchmark.workloads);
        differences.compare_fields("hook", &was.hooks, &is.hooks);
        differences
    }

    pub fn compare(&mut self, what: &str, was: impl ToString, is: impl ToString) {
        let (was, is) = (was.to_string(), is.to_string());
        if was != is {
            self.0.push([what.into(), was, is]);
        }
    }

    /// Only the tools that both have on record count, since each sweep notes just those it needs.
    pub fn compare_software(&mut self, was: &Machine, is: &Machine) {
        self.compare("kernel", &was.kernel, &is.kernel);
        for (tool, version) in &was.tools {
            self.compare(tool, version, is.tools.get(tool).unwrap_or(version));
        }
    }

    pub fn compare_hardware(&mut self, was: &Machine, is: &Machine, devices: DeviceKind) {
        self.compare("host", &was.host, &is.host);
        // What the kernel keeps for itself differs a little from boot to boot.
        if was.memory.0.abs_diff(is.memory.0) > was.memory.0 / 20 {
            self.compare("memory", was.memory.rounded(), is.memory.rounded());
        }
        if devices != DeviceKind::Vm {
            self.compare("processor", &was.cpu, &is.cpu);
        }
        if devices == DeviceKind::Directory {
            for (old, new) in was.disks.iter().cartesian_product(&is.disks) {
                if let (true, Some(was), Some(is)) =
                    (old.path == new.path, &old.mounted_from, &new.mounted_from)
                {
                    self.compare(&format!("what {} is on", old.path), was, is);
                }
            }
        } else {
            // `members: 3` takes the first three, and a disk's place decides what it holds.
            let [was, is] = [was, is].map(|one| one.disks.iter().map(describe).collect_vec());
            let reordered = was.iter().sorted().eq(is.iter().sorted());
            let what = if reordered { "the order of the disks" } else { "disks" };
            self.compare(what, was.join(" "), is.join(" "));
        }
    }

    /// All of them in one sentence.
    pub fn in_brief(&self) -> String {
        self.0
            .iter()
            .unique()
            .map(|[what, was, is]| format!("{what} ({was} against {is})"))
            .join(", ")
    }

    fn compare_workloads(&mut self, was: &[Workload], is: &[Workload]) {
        for name in was.iter().chain(is).map(|workload| &workload.name).unique() {
            let what = format!("workload {name}");
            let both = [was, is].map(|list| list.iter().find(|one| one.name == *name));
            let [was, is] = both.map(|one| one.map_or("absent".into(), Workload::to_string));
            // A description reads better, but leaves some settings out.
            if was == is {
                self.compare_fields(&what, &both[0], &both[1]);
            } else {
                self.compare(&what, was, is);
            }
        }
    }

    fn compare_fields<T: Serialize>(&mut self, what: &str, was: &T, is: &T) {
        let [was, is] = [was, is].map(|one| serde_json::to_value(one).unwrap_or_default());
        self.compare_values(what, &was, &is);
    }

    fn compare_values(&mut self, what: &str, was: &Value, is: &Value) {
        let (Value::Object(old), Value::Object(new)) = (was, is) else {
            return self.compare(what, was, is);
        };
        for key in old.keys().chain(new.keys()).unique() {
            self.compare_values(&format!("{what} {key}"), &was[key], &is[key]);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn describe(disk: &Disk) -> String {
    let details = disk.model.iter().chain(&disk.firmware).map(|detail| format!(", {detail}"));
    format!("{} ({}{})", disk.id, disk.size, details.format(""))
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|[what, was, is]| {
            write!(f, "\n  {what}: was {was}\n  {:1$}  is  {is}", "", what.len())
        })
    }
}
