//! A `rebuild` or a `scrub`, as typed.

use anyhow::Result;

use super::{COMMON, Defaults};
use crate::{
    model::{Load, Maintenance, Task, Workload, spelling},
    sweep::{Node, data_size},
};

/// The task that a workload names, alone or after `use`.
pub(super) fn task(node: &Node) -> Option<Task> {
    let named = if node.is_map() { node.entry("use")?.text() } else { node.text() };
    spelling::variant(named.ok()?).ok()
}

pub(super) fn parse(node: &Node, task: Task, defaults: Defaults) -> Result<Workload> {
    let mut load = Maintenance { task, duration: defaults.duration, size: None };
    let mut name = task.to_string();
    if node.is_map() {
        let fields = node.fields(&[&COMMON[..], &["use", "duration", "size"]].concat())?;
        name = fields.parse("name", spelling::identifier)?.unwrap_or(name);
        load.duration = fields.parse("duration", spelling::duration)?.unwrap_or(load.duration);
        load.size = fields.parse("size", data_size)?;
    }
    Ok(Workload::new(name, Load::Maintenance(load)))
}
