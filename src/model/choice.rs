//! What the user has asked of a result folder beyond its sweep file, with `choose` or `report`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Allowance, Assume, Axis, Configuration, MountPoint, Requirement, Site, StackName, Weights,
};

/// Each part takes the place of the sweep's own, if it is given.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub goal: Weights,
    pub require: Vec<Requirement>,
    pub tolerance: Option<f64>,
    pub allow: Vec<Allowance>,
    /// Each takes the place of the sweep's assumption of the same key, and the others stay.
    pub assume: Assume,
    pub pick: Option<Pick>,
    pub name: Option<StackName>,
    pub mount: Option<MountPoint>,
}

/// The values that the recommendation must have, whatever the rules say.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pick(pub BTreeMap<Axis, String>);

impl Choice {
    /// Whether it changes which configuration is recommended, and not just what that is called.
    pub fn asks_a_question(&self) -> bool {
        *self != self.without_question()
    }

    pub fn without_question(&self) -> Self {
        Self { name: self.name.clone(), mount: self.mount.clone(), ..Self::default() }
    }

    /// With what `later` gives in place of this one's. A new question ends a pick, which would
    /// otherwise hide its answer.
    pub fn then(&self, later: &Self) -> Self {
        let side = |is_given: bool| if is_given { later } else { self };
        Self {
            goal: side(!later.goal.is_empty()).goal.clone(),
            require: side(!later.require.is_empty()).require.clone(),
            tolerance: later.tolerance.or(self.tolerance),
            allow: side(!later.allow.is_empty()).allow.clone(),
            assume: self.assume.clone().into_iter().chain(later.assume.clone()).collect(),
            pick: side(Self { assume: Assume::new(), ..later.clone() }.asks_a_question())
                .pick
                .clone(),
            name: side(later.name.is_some()).name.clone(),
            mount: side(later.mount.is_some()).mount.clone(),
        }
    }

    pub fn site(&self) -> Site {
        Site::new(self.name.clone().unwrap_or_default(), self.mount.clone())
    }

    /// The command line's words that ask its question.
    pub fn arguments(&self) -> Vec<String> {
        let mut options = Vec::new();
        options.extend(self.goal.iter().map(|(key, weight)| ("goal", format!("{key}={weight}"))));
        options.extend(self.require.iter().map(|rule| ("require", rule.to_string())));
        let percent = |share: f64| format!("{}%", (share * 1e8).round() / 1e6);
        options.extend(self.tolerance.map(|share| ("tolerance", percent(share))));
        options.extend(self.allow.iter().map(|what| ("allow", what.to_string())));
        options.extend(self.assume.iter().map(|(key, text)| ("assume", format!("{key}={text}"))));
        options.extend(self.pick.iter().map(|pick| ("pick", pick.to_string())));
        options.into_iter().flat_map(|(name, value)| [format!("--{name}"), value]).collect()
    }
}

impl Pick {
    /// From `level=raid6 filesystem=zfs`, or from the bare words of a label, such as `raid6 zfs`.
    pub fn parse(text: &str, among: &[&Configuration]) -> Result<Self, String> {
        let words = shlex::split(text).filter(|words| !words.is_empty());
        let words = words.ok_or("write it like 'level=raid6 filesystem=zfs'")?;
        let values = among.iter().flat_map(|one| one.iter()).unique().collect_vec();
        let mut pick = BTreeMap::new();
        for word in &words {
            let (axis, value) = Self::value(word.trim_end_matches(','), &values)?;
            if axis.is_condition() {
                return Err(format!("`{axis}` is a condition of the test, and nothing to build"));
            }
            if pick.insert(axis.clone(), value).is_some() {
                return Err(format!("it names `{axis}` twice"));
            }
        }
        Ok(Self(pick))
    }

    fn value(word: &str, known: &[(&Axis, &str)]) -> Result<(Axis, String), String> {
        use super::spelling::{hint, same_name};
        let axes = known.iter().map(|(axis, _)| *axis).unique().collect_vec();
        let has = |axis: &Axis, text: &str| {
            axis.parse(text).ok().filter(|value| known.contains(&(axis, value)))
        };
        let (name, text) = word.split_once('=').unwrap_or_default();
        let is_named =
            |axis: &&&Axis| [axis.name(), axis.short_name()].iter().any(|own| same_name(own, name));
        if let Some(axis) = axes.iter().find(is_named) {
            let values = known.iter().filter(|one| one.0 == *axis).map(|one| one.1);
            // An empty value is a setting that was left alone.
            let value = has(axis, text).or(axis.parse(text).ok().filter(String::is_empty));
            return value.map(|value| ((*axis).clone(), value)).ok_or_else(|| {
                format!(
                    "no `{axis}` of `{text}` was measured; there is {}",
                    axis.sorted(values).join(", ")
                )
            });
        }
        let holders = axes.iter().filter_map(|axis| Some(((*axis).clone(), has(axis, word)?)));
        match &holders.collect_vec()[..] {
            [one] => Ok(one.clone()),
            [] if name.is_empty() => Err(format!("no axis has the value `{word}` here")),
            [] => {
                let names = axes.iter().map(|axis| axis.short_name()).collect_vec();
                Err(format!("`{name}` is no axis here; {}", hint(name, &names)))
            }
            several => Err(format!(
                "`{word}` is ambiguous; write {}",
                several.iter().map(|(axis, value)| format!("{axis}={value}")).join(" or ")
            )),
        }
    }

    pub fn matches(&self, configuration: &Configuration) -> bool {
        self.0.iter().all(|(axis, value)| configuration.get(axis) == value)
    }
}

impl std::fmt::Display for Pick {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let word = |(axis, value): (&Axis, &String)| match value.as_str() {
            "" => format!("{axis}=default"),
            _ if value.contains(' ') => format!("{axis}={value:?}"),
            _ => format!("{axis}={value}"),
        };
        self.0.iter().map(word).format(" ").fmt(f)
    }
}
