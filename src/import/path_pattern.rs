//! Axes that a user names in the paths of their files: `{level}/chunk{chunk}/*`.

use std::{path::Path, str::FromStr};

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::pattern;
use crate::model::{Axis, Configuration, bad_input, spelling};

#[derive(Clone)]
pub struct PathPattern {
    text: String,
    regex: Regex,
    axes: Vec<Axis>,
}

impl FromStr for PathPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut source, mut axes) = (String::new(), Vec::new());
        let bare = text.trim_start_matches("./").trim_matches('/');
        for part in pattern!(r"\{[^{}]*\}|[{}*]|[^{}*]+").find_iter(bare).map(|part| part.as_str())
        {
            match part.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
                Some(name) => {
                    let name = spelling::identifier(name.trim())?;
                    axes.push(Axis::from_column(&name).unwrap_or_else(|| Axis::param(&name)));
                    source += "([^/]+?)";
                }
                None if part == "*" => source += "[^/]*",
                None if part == "{" || part == "}" => return Err("a brace has no partner".into()),
                None => source += &regex::escape(part),
            }
        }
        if let Some(twice) = axes.iter().duplicates().next() {
            return Err(format!("it names `{twice}` twice"));
        }
        if axes.is_empty() {
            return Err("it names no axis; write one in braces, as in 'chunk{chunk}/*'".into());
        }
        let regex = Regex::new(&format!(r"^.*/{source}(?:\.[a-zA-Z]+|/[^/]*)?$"));
        Ok(Self { text: text.into(), regex: regex.map_err(|error| error.to_string())?, axes })
    }
}

impl PathPattern {
    /// It must match the end of the path. The extension or the whole file name may be left out.
    pub(super) fn read(&self, path: &Path, warnings: &mut Vec<String>) -> Result<Configuration> {
        let path = path.to_string_lossy();
        let found = self.regex.captures(&path);
        let found = found.ok_or_else(|| bad_input!("{path} does not end like `{}`", self.text))?;
        let value = |(axis, place): (&Axis, usize)| {
            (axis.clone(), super::axis_value(axis, &found[place], |warning| warnings.push(warning)))
        };
        Ok(self.axes.iter().zip(1..).map(value).collect::<Configuration>().normalised())
    }
}
