//! Reads a configuration's values as types, and notes which axes were asked for.

use std::{collections::BTreeSet, str::FromStr};

use crate::model::{Axis, Configuration};

pub struct Axes<'a> {
    configuration: &'a Configuration,
    /// An axis that was never asked for does not apply to the configuration.
    pub asked: BTreeSet<Axis>,
}

impl<'a> Axes<'a> {
    pub fn of(configuration: &'a Configuration) -> Self {
        Self { configuration, asked: BTreeSet::new() }
    }

    /// The value as it is, or else the axis's default.
    pub fn text(&mut self, axis: Axis) -> &'a str {
        let text = match self.configuration.get(&axis) {
            "" => self.configuration.default_of(&axis),
            given => given,
        };
        self.asked.insert(axis);
        text
    }

    /// `None` where the setting is left alone.
    pub fn optional<T: FromStr>(&mut self, axis: Axis) -> Result<Option<T>, String> {
        let text = self.text(axis.clone());
        if text.is_empty() || text == axis.default() && ["default", "all"].contains(&text) {
            return Ok(None);
        }
        let invalid = || format!("`{text}` is no `{axis}`");
        let canonical = axis.parse(text).map_err(|_| invalid())?;
        canonical.trim_end_matches('%').parse().map(Some).map_err(|_| invalid())
    }

    pub fn get<T: FromStr>(&mut self, axis: Axis) -> Result<T, String> {
        self.optional(axis.clone())?.ok_or_else(|| format!("there is no `{axis}`"))
    }

    /// `None` too where the axis does not apply.
    pub fn when<T: FromStr>(&mut self, applies: bool, axis: Axis) -> Result<Option<T>, String> {
        if applies { self.optional(axis) } else { Ok(None) }
    }
}
