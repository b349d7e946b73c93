//! What keeps two sets of trials from standing in one ranking. Resuming and pooling both ask.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::SweepRecord;
use crate::model::{DeviceKind, Disk, Machine, Workload};

/// One line for each, or two.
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

    pub fn compare_machines(&mut self, was: &Machine, is: &Machine, devices: DeviceKind) {
        self.compare("host", &was.host, &is.host);
        self.compare("kernel", &was.kernel, &is.kernel);
        if devices == DeviceKind::Vm {
            self.compare("memory", was.memory.rounded(), is.memory.rounded());
        }
        if devices != DeviceKind::Directory {
            // `members: 3` takes the first three, and a disk's place decides what it holds.
            let [was, is] = [was, is].map(|one| one.disks.iter().map(describe).collect_vec());
            let reordered = was.iter().sorted().eq(is.iter().sorted());
            let what = if reordered { "the order of the disks" } else { "disks" };
            self.compare(what, was.join(" "), is.join(" "));
        }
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
