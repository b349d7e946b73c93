//! The matrix's product, less what is excluded, plus what is included, with equals merged.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;
use itertools::Itertools;

use crate::{
    model::{Axis, Configuration, Defaults},
    stack::{self, Stack, Usage},
    sweep::{Matrix, Selector, Sweep},
};

const MOST_CONFIGURATIONS: usize = 100_000;

/// The values of each axis under one level and filesystem.
type Block = Vec<(Axis, Vec<Arc<str>>)>;

pub fn expand(sweep: &Sweep, devices: usize, defaults: &Defaults) -> Result<Vec<Configuration>> {
    let matrix = &sweep.matrix;
    let pairs = levels_and_filesystems(sweep)?;
    let blocks = pairs
        .iter()
        .map(|(level, filesystem)| block(matrix, defaults, level, filesystem))
        .collect_vec();
    let size = |block: &Block| block.iter().map(|(_, values)| values.len() as f64).product::<f64>();
    let count = blocks.iter().map(size).sum::<f64>() + matrix.include.len() as f64;
    if count > MOST_CONFIGURATIONS as f64 {
        return Err(sweep.error(
            &["matrix"],
            format!(
                "it makes {count} configurations, and the limit is 100,000; sweep fewer values"
            ),
        ));
    }

    let mut configurations = IndexSet::new();
    let mut keep = |mut configuration: Configuration, path: &[&str]| {
        // The user's own `-o ashift=13` takes the place of the default.
        if configuration.get(&Axis::MkfsOptions).contains("ashift=")
            && !matrix.names(&Axis::Ashift, configuration.get(&Axis::Ashift))
        {
            configuration.set(Axis::Ashift, "");
        }
        let configuration = stack::normalise(configuration, devices)
            .map_err(|cause| sweep.error(&path[..1], cause))?;
        if let Some(Stack { filesystem, .. }) = Stack::of(&configuration, &[], Usage::TRIAL) {
            let refusal = |cause| sweep.error(path, format!("on {}, {cause}", filesystem.kind));
            filesystem.settings().map_err(refusal)?;
        }
        configurations.insert(configuration);
        anyhow::Ok(())
    };
    let mut used = vec![false; matrix.exclude.len()];
    for block in &blocks {
        for values in block.iter().map(|(_, values)| values).multi_cartesian_product() {
            let axes = block.iter().map(|(axis, _)| axis.clone());
            let mut configuration: Configuration = axes.zip(values.into_iter().cloned()).collect();
            stack::fill_defaults(&mut configuration, devices);
            let matching =
                matrix.exclude.iter().positions(|selector| selects(selector, &configuration));
            if matching.inspect(|index| used[*index] = true).count() == 0 {
                keep(configuration, &["matrix", "mkfs_options"])?;
            }
        }
    }
    if let Some(index) = used.iter().position(|used| !used) {
        let path = ["exclude", &index.to_string()];
        return Err(sweep.error(&path, "it matches no configuration; use values that are swept"));
    }
    for (index, given) in matrix.include.iter().enumerate() {
        keep(included(matrix, defaults, &pairs, given), &["include", &index.to_string()])?;
    }
    if configurations.is_empty() {
        return Err(sweep.error(&["exclude"], "it excludes every configuration"));
    }
    Ok(configurations.into_iter().collect())
}

fn selects(selector: &Selector, configuration: &Configuration) -> bool {
    selector
        .iter()
        .all(|(axis, values)| values.iter().any(|value| value == configuration.get(axis)))
}

/// Either of the two may be keyed by the other. A directory sweep has neither.
fn levels_and_filesystems(sweep: &Sweep) -> Result<Vec<(&str, &str)>> {
    let matrix = &sweep.matrix;
    let flipped = matrix.is_keyed(&Axis::Level);
    let (outer, inner) =
        if flipped { (Axis::Filesystem, Axis::Level) } else { (Axis::Level, Axis::Filesystem) };
    let mut pairs = Vec::new();
    for key in matrix.all_values(&outer) {
        let values = matrix.values(&inner, key, key);
        if values.is_empty() {
            return Err(
                sweep.error(&["matrix", inner.name()], format!("it needs a value for {key}"))
            );
        }
        pairs.extend(
            values.iter().map(|value| if flipped { (&**value, key) } else { (key, &**value) }),
        );
    }
    Ok(if pairs.is_empty() { vec![("", "")] } else { pairs })
}

fn block(matrix: &Matrix, defaults: &Defaults, level: &str, filesystem: &str) -> Block {
    let built_in = if level.is_empty() { &[] } else { Axis::BUILT_IN };
    let is_swept =
        |axis: Axis| matrix.all_values(&axis).iter().any(|one| !["", axis.default()].contains(one));
    let filled_member =
        defaults.filled_member.filter(|_| is_swept(Axis::Fullness) || is_swept(Axis::Age));
    let values = |axis: &Axis| match (axis, matrix.values(axis, level, filesystem)) {
        (Axis::Level, _) => vec![level.into()],
        (Axis::Filesystem, _) => vec![filesystem.into()],
        (Axis::MemberSize, []) if filled_member.is_some() => {
            filled_member.iter().map(|size| size.to_string().into()).collect()
        }
        (_, []) => vec![defaults.of(axis).into()],
        (_, values) => values.iter().map(|value| value.as_str().into()).collect(),
    };
    built_in.iter().chain(matrix.axes()).unique().map(|axis| (axis.clone(), values(axis))).collect()
}

/// Axes that an `include` leaves out take their first value.
fn included(
    matrix: &Matrix,
    defaults: &Defaults,
    pairs: &[(&str, &str)],
    given: &[(Axis, String)],
) -> Configuration {
    let value =
        |wanted: Axis| given.iter().find(|(axis, _)| *axis == wanted).map(|(_, value)| &**value);
    let (level, filesystem) = (value(Axis::Level), value(Axis::Filesystem));
    let nearest = pairs.iter().find(|pair| level == Some(pair.0) || filesystem == Some(pair.1));
    let nearest = nearest.unwrap_or(&pairs[0]);
    let block =
        block(matrix, defaults, level.unwrap_or(nearest.0), filesystem.unwrap_or(nearest.1));
    let firsts = block.into_iter().map(|(axis, values)| (axis, values[0].clone()));
    firsts.chain(given.iter().map(|(axis, value)| (axis.clone(), value.as_str().into()))).collect()
}
