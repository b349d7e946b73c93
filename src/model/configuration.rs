//! One point of the matrix: a canonical value for each axis that applies.

use std::{
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
    sync::Arc,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Axis, Filesystem, Level, Tier};

#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "BTreeMap<Axis, Arc<str>>")]
pub struct Configuration(BTreeMap<Axis, Arc<str>>);

impl From<BTreeMap<Axis, Arc<str>>> for Configuration {
    fn from(values: BTreeMap<Axis, Arc<str>>) -> Self {
        Self(values).normalised()
    }
}

impl Configuration {
    /// Gives a stack's configuration the default of each axis that is newer than it. All that is
    /// planned, read or imported passes through here, so a new axis changes no trial's identity.
    pub fn normalised(mut self) -> Self {
        // Every stack of ours has this. A directory, or a table of someone's own, has not.
        if self.0.contains_key(&Axis::Precondition) {
            for axis in Axis::BUILT_IN.iter().filter(|axis| axis.is_added()) {
                if !self.0.contains_key(axis) {
                    self.set(axis.clone(), self.default_of(axis));
                }
            }
        }
        self
    }

    /// What the axis is when left out, beside the other values here.
    pub fn default_of(&self, axis: &Axis) -> &'static str {
        match axis {
            Axis::RaidBy if self.typed(&Axis::Filesystem).is_some_and(Filesystem::is_zfs) => {
                "filesystem"
            }
            Axis::RaidBy => "md",
            Axis::Spares if self.typed(&Axis::Level).is_some_and(Level::is_draid) => "1",
            Axis::TierMode if self.typed(&Axis::Tier).is_some_and(|it: Tier| it.has_mode()) => {
                "writethrough"
            }
            _ => axis.default(),
        }
    }

    /// Whether the filesystem's name says it already.
    fn has_usual_raid(&self) -> bool {
        ["", self.default_of(&Axis::RaidBy)].contains(&self.get(&Axis::RaidBy))
    }

    /// Empty where the axis does not apply.
    pub fn get(&self, axis: &Axis) -> &str {
        self.0.get(axis).map_or("", |value| value)
    }

    /// `None` where the axis does not apply, or holds a word such as `default`.
    pub fn typed<T: FromStr>(&self, axis: &Axis) -> Option<T> {
        self.0.get(axis)?.parse().ok()
    }

    pub fn set(&mut self, axis: Axis, value: impl Into<Arc<str>>) {
        let value = value.into();
        if value.is_empty() {
            self.0.remove(&axis);
        } else {
            self.0.insert(axis, value);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Axis, &str)> + Clone {
        self.0.iter().map(|(axis, value)| (axis, &**value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn only(&self, keep: impl Fn(&Axis) -> bool) -> Self {
        let kept = self.0.iter().filter(|(axis, _)| keep(axis));
        Self(kept.map(|(axis, value)| (axis.clone(), value.clone())).collect())
    }

    /// With these values for the axes that it leaves out.
    pub fn or(&self, others: impl IntoIterator<Item = (Axis, String)>) -> Self {
        let own = self.iter().map(|(axis, value)| (axis.clone(), value.to_owned()));
        others.into_iter().chain(own).collect()
    }

    pub fn conditions(&self) -> Self {
        self.only(Axis::is_condition)
    }

    pub fn choices(&self) -> Self {
        self.only(|axis| !axis.is_condition())
    }

    fn has_default_layout(&self) -> bool {
        let default = self.typed(&Axis::Level).and_then(Level::default_layout);
        self.get(&Axis::Layout) == default.map(|layout| layout.to_string()).unwrap_or_default()
    }

    /// A short name made of the given axes.
    pub fn label(&self, axes: &[Axis]) -> String {
        let is_implied = |axis: &Axis| *axis == Axis::RaidBy && self.has_usual_raid();
        let shown = self.iter().filter(|(axis, _)| axes.contains(axis) && !is_implied(axis));
        let mut words = shown.map(|(axis, value)| axis.label(value)).peekable();
        if words.peek().is_some() {
            return words.join(" ");
        }
        let essential = [Axis::Level, Axis::Chunk, Axis::Filesystem, Axis::Directory];
        if axes.is_empty() && essential.iter().any(|axis| self.0.contains_key(axis)) {
            return self.label(&essential);
        }
        "defaults".into()
    }
}

impl<V: Into<Arc<str>>> FromIterator<(Axis, V)> for Configuration {
    fn from_iter<I: IntoIterator<Item = (Axis, V)>>(values: I) -> Self {
        let mut configuration = Self::default();
        for (axis, value) in values {
            configuration.set(axis, value);
        }
        configuration
    }
}

/// The axes needed to tell these configurations apart. An axis that has one value wherever it
/// applies adds nothing, unless leaving it out is itself a choice.
pub fn varying_axes<'a>(configurations: impl IntoIterator<Item = &'a Configuration>) -> Vec<Axis> {
    let configurations: Vec<_> = configurations.into_iter().collect();
    let mut axes: BTreeSet<_> = configurations.iter().flat_map(|one| one.0.keys()).collect();
    // Each level has a default of its own, which nobody chose.
    if configurations.iter().all(|one| one.has_default_layout()) {
        axes.remove(&Axis::Layout);
    }
    if configurations.iter().all(|one| one.has_usual_raid()) {
        axes.remove(&Axis::RaidBy);
    }
    let values = |axis| configurations.iter().map(move |one| one.get(axis));
    let mut varying: Vec<Axis> = axes
        .iter()
        .filter(|axis| !values(axis).filter(|value| !value.is_empty()).all_equal())
        .map(|axis| (*axis).clone())
        .collect();
    let distinct = |axes: &[Axis]| {
        let keys = configurations.iter().map(|one| axes.iter().map(|a| one.get(a)).collect_vec());
        keys.unique().count()
    };
    for axis in axes {
        if !varying.contains(axis) && !values(axis).all_equal() {
            let before = distinct(&varying);
            varying.push(axis.clone());
            if distinct(&varying) == before {
                varying.pop();
            }
        }
    }
    varying.sort();
    varying
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaving_an_axis_out_can_be_what_varies() {
        let plain: Configuration = [(Axis::Filesystem, "xfs")].into_iter().collect();
        let mut tuned = plain.clone();
        tuned.set(Axis::MkfsOptions, "-m crc=0");
        assert_eq!(varying_axes([&plain, &tuned]), [Axis::MkfsOptions]);
    }
}
