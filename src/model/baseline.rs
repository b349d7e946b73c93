//! The configuration that gains are measured against.

use indexmap::IndexMap;

use super::{Axis, Configuration, Defaults, varying_axes};

/// The baseline under each combination of conditions: what `wanted` says, completed with each
/// axis's default where that was swept, else its first value.
pub fn baselines<'a>(
    configurations: impl IntoIterator<Item = &'a Configuration>,
    wanted: &[(Axis, String)],
    defaults: &Defaults,
) -> Vec<Configuration> {
    let mut groups: IndexMap<Configuration, Vec<&Configuration>> = IndexMap::new();
    for configuration in configurations {
        groups.entry(configuration.conditions()).or_default().push(configuration);
    }
    let complete = |mut candidates: Vec<&Configuration>| {
        for (axis, value) in wanted.iter().filter(|(axis, _)| !axis.is_condition()) {
            if candidates.iter().any(|one| !one.get(axis).is_empty()) {
                candidates.retain(|one| one.get(axis) == value);
            }
        }
        for axis in varying_axes(candidates.iter().copied()) {
            let swept = |value: &&str| candidates.iter().any(|one| one.get(&axis) == *value);
            let first = *candidates.first()?;
            let default = match axis {
                Axis::Members => {
                    let counts = candidates.iter().filter_map(|one| one.typed::<u64>(&axis));
                    counts.max().unwrap_or_default().to_string()
                }
                Axis::Layout if swept(&"n2") => "n2".into(),
                Axis::Layout => "left-symmetric".into(),
                _ => defaults.beside(first, &axis).into(),
            };
            let value = Some(default.as_str()).filter(swept).unwrap_or(first.get(&axis));
            candidates.retain(|one| one.get(&axis) == value);
        }
        candidates.first().map(|one| (*one).clone())
    };
    groups.into_values().filter_map(complete).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn matrix() -> Vec<Configuration> {
        let pairs = ["16K", "512K"].into_iter().cartesian_product(["jfs", "xfs"]);
        let configuration = |(chunk, filesystem)| {
            let stride = if filesystem == "xfs" { "aligned" } else { "" };
            [(Axis::Chunk, chunk), (Axis::Filesystem, filesystem), (Axis::Stride, stride)]
                .into_iter()
                .collect()
        };
        pairs.map(configuration).collect()
    }

    #[test]
    fn the_baseline_takes_swept_defaults_and_else_first_values() {
        let label = |wanted| {
            baselines(&matrix(), wanted, &Defaults::default())[0].label(&varying_axes(&matrix()))
        };
        assert_eq!(label(&[]), "512K jfs");
        let wanted = [(Axis::Filesystem, "xfs".to_owned())];
        assert_eq!(label(&wanted), "512K xfs");
    }
}
