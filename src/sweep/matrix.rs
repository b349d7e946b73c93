//! The `matrix:`, `parameters:`, `exclude:` and `include:` sections.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::{Devices, Fields, Node};
use crate::model::{Axis, Role, spelling};

const MOST_SELECTORS: usize = 1000;
const MOST_OPTION_SETS: usize = 1000;
const MOST_PARAMETERS: usize = 16;

/// Matches a configuration that has one of the listed values on each of its axes.
pub type Selector = BTreeMap<Axis, Vec<String>>;

#[derive(Debug, Serialize)]
enum Values {
    Plain(Vec<String>),
    Keyed { by: Axis, lists: BTreeMap<String, Vec<String>> },
}

#[derive(Debug, Default, Serialize)]
pub struct Matrix {
    axes: BTreeMap<Axis, Values>,
    pub exclude: Vec<Selector>,
    pub include: Vec<Vec<(Axis, String)>>,
}

impl Matrix {
    pub(super) fn parse(top: &Fields, devices: &Devices) -> Result<Self> {
        let mut matrix = Self::default();
        if let Devices::Directory(directories) = devices {
            if let Some(node) = top.get("matrix") {
                return Err(node.error(
                    "a directory is measured as it is, so no axis applies; remove `matrix:`, or \
                     vary things yourself with `parameters:` and `hooks:`",
                ));
            }
            matrix.axes.insert(Axis::Directory, Values::Plain(directories.clone()));
        } else {
            matrix.parse_axes(top.require("matrix")?, devices)?;
        }
        if let Some(parameters) = top.get("parameters") {
            matrix.parse_parameters(parameters)?;
        }
        let listed = |key| -> Result<Vec<Node>> {
            let Some(node) = top.get(key) else { return Ok(Vec::new()) };
            let items = node.items()?;
            if items.len() > MOST_SELECTORS {
                return Err(node.error(format!("the limit is {MOST_SELECTORS} entries")));
            }
            Ok(items)
        };
        matrix.exclude =
            listed("exclude")?.iter().map(|node| matrix.selector(node)).try_collect()?;
        matrix.include = listed("include")?.iter().map(|node| matrix.point(node)).try_collect()?;
        Ok(matrix)
    }

    fn parse_axes(&mut self, node: &Node, devices: &Devices) -> Result<()> {
        let axes = Axis::BUILT_IN.iter().filter(|axis| **axis != Axis::Directory);
        let fields = node.fields(&axes.clone().map(Axis::name).collect_vec())?;
        for axis in axes {
            if let Some(node) = fields.get(axis.name()) {
                let values = self.parse_values(axis, node)?;
                self.axes.insert(axis.clone(), values);
            }
        }
        fields.require("filesystem")?;
        if devices.count(Role::Member) > 1 && !self.axes.contains_key(&Axis::Level) {
            return Err(
                node.error("`level:` is missing; with several devices give an md level, or `none`")
            );
        }
        self.axes.entry(Axis::Level).or_insert(Values::Plain(vec!["none".into()]));
        if self.is_keyed(&Axis::Level) && self.is_keyed(&Axis::Filesystem) {
            return Err(node.error("`level` and `filesystem` cannot both be keyed"));
        }
        Ok(())
    }

    fn parse_parameters(&mut self, node: &Node) -> Result<()> {
        let entries = node.entries()?;
        if entries.len() > MOST_PARAMETERS {
            return Err(node.error(format!("the limit is {MOST_PARAMETERS} parameters")));
        }
        for (name, node) in entries {
            let name = spelling::identifier(name).map_err(|cause| node.error(cause))?;
            if Axis::from_column(&name).is_some() {
                return Err(node.error("a built-in axis has this name; choose another"));
            }
            let axis = Axis::param(&name);
            let values = self.parse_values(&axis, &node)?;
            self.axes.insert(axis, values);
        }
        Ok(())
    }

    fn parse_values(&self, axis: &Axis, node: &Node) -> Result<Values> {
        if !node.is_map() {
            return list(axis, node).map(Values::Plain);
        }
        let entries = node.entries()?;
        let all_of = |by: &Axis| by != axis && entries.iter().all(|(key, _)| by.parse(key).is_ok());
        let some_of =
            |by: &Axis| by != axis && entries.iter().any(|(key, _)| by.parse(key).is_ok());
        // `none` alone is both a level and a filesystem.
        let mut candidates = [Axis::Filesystem, Axis::Level];
        if self.all_values(&Axis::Level).contains(&"none") {
            candidates.reverse();
        }
        let by =
            candidates.iter().find(|by| all_of(by)).or(candidates.iter().find(|by| some_of(by)));
        let by =
            by.ok_or_else(|| node.error("the keys should be all filesystems or all levels"))?;
        let mut lists = BTreeMap::new();
        for (key, node) in &entries {
            let key = by.parse(key).map_err(|cause| node.error(cause))?;
            if lists.insert(key, list(axis, node)?).is_some() {
                return Err(node.error("this key is given twice"));
            }
        }
        Ok(Values::Keyed { by: by.clone(), lists })
    }

    fn axis_named(&self, name: &str, node: &Node) -> Result<Axis> {
        let known = Axis::BUILT_IN.iter().chain(self.axes.keys()).unique();
        let spells = |axis: &&Axis| {
            spelling::same_name(axis.name(), name) || spelling::same_name(axis.short_name(), name)
        };
        known.clone().find(spells).cloned().ok_or_else(|| {
            let hint = spelling::hint(name, &known.map(Axis::short_name).collect_vec());
            node.error(format!("unknown axis `{name}`; {hint}"))
        })
    }

    fn selector(&self, node: &Node) -> Result<Selector> {
        let condition = |(name, node): (&str, Node)| {
            let axis = self.axis_named(name, &node)?;
            let values = list(&axis, &node)?;
            Ok((axis, values))
        };
        node.entries()?.into_iter().map(condition).collect()
    }

    /// One value for each axis that the map names.
    pub(super) fn point(&self, node: &Node) -> Result<Vec<(Axis, String)>> {
        let value = |(name, node): (&str, Node)| {
            let axis = self.axis_named(name, &node)?;
            let value = node.parse(|text| axis.parse(text))?;
            let on_directories = self.axes.contains_key(&Axis::Directory);
            let fits = match axis {
                Axis::Param(_) => true,
                Axis::Directory => self.all_values(&axis).contains(&value.as_str()),
                _ => !on_directories,
            };
            if fits {
                Ok((axis, value))
            } else {
                Err(node.error("this is not among the `devices:`"))
            }
        };
        node.entries()?.into_iter().map(value).collect()
    }

    /// The axes that the file names.
    pub fn axes(&self) -> impl Iterator<Item = &Axis> + Clone {
        self.axes.keys()
    }

    pub fn is_keyed(&self, axis: &Axis) -> bool {
        matches!(self.axes.get(axis), Some(Values::Keyed { .. }))
    }

    /// The levels or filesystems that an axis is keyed by, each with the axis that it is a value of.
    pub fn keys(&self, axis: &Axis) -> Vec<(&Axis, &str)> {
        match self.axes.get(axis) {
            Some(Values::Keyed { by, lists }) => lists.keys().map(|key| (by, &**key)).collect(),
            _ => Vec::new(),
        }
    }

    /// An axis's values under a level and a filesystem; none where the file gives none.
    pub fn values(&self, axis: &Axis, level: &str, filesystem: &str) -> &[String] {
        match self.axes.get(axis) {
            Some(Values::Plain(values)) => values,
            Some(Values::Keyed { by, lists }) => {
                let key = if *by == Axis::Level { level } else { filesystem };
                lists.get(key).map_or(&[], Vec::as_slice)
            }
            None => &[],
        }
    }

    /// Whether the file gives this value, in the matrix or in an `include`.
    pub fn names(&self, axis: &Axis, value: &str) -> bool {
        self.all_values(axis).contains(&value)
            || self.include.iter().flatten().any(|pair| pair.0 == *axis && pair.1 == value)
    }

    /// An axis's values under any key.
    pub fn all_values(&self, axis: &Axis) -> Vec<&str> {
        let lists: Vec<_> = match self.axes.get(axis) {
            Some(Values::Plain(values)) => vec![values],
            Some(Values::Keyed { lists, .. }) => lists.values().collect(),
            None => Vec::new(),
        };
        lists.into_iter().flatten().map(String::as_str).unique().collect()
    }
}

fn list(axis: &Axis, node: &Node) -> Result<Vec<String>> {
    let items = node.items()?;
    if *axis == Axis::MkfsOptions
        && let Some(empty) = items.iter().find(|item| item.is_empty())
    {
        return Err(empty.error("the value is empty; for no options, write `none`"));
    }
    if matches!(axis, Axis::MountOptions | Axis::MkfsOptions) {
        if items.len() > MOST_OPTION_SETS {
            return Err(node.error(format!("the limit is {MOST_OPTION_SETS} sets of options")));
        }
        for (one, next) in items.iter().tuple_windows() {
            let (first, second) = (one.text()?, next.text()?);
            if next.is_behind_a_comma() {
                return Err(one.error(format!(
                    "YAML reads `{first},{second}` as two values. For one value write \
                     [\"{first},{second}\"]; for two write [{first}, {second}]"
                )));
            }
        }
    }
    let parse = |text: &str| {
        axis.parse(text).map_err(|cause| match text.split_once(',') {
            Some((first, _)) if axis.parse(first).is_ok() && !axis.name().ends_with("options") => {
                format!("several values go in brackets: [{text}]")
            }
            _ => cause,
        })
    };
    let values: Vec<String> = items.iter().map(|item| item.parse(parse)).try_collect()?;
    Ok(values.into_iter().unique().collect())
}
