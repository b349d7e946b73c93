//! A `command` workload, as typed.

use anyhow::Result;
use regex::bytes::Regex;

use super::COMMON;
use crate::{
    model::{Command, Load, Workload, spelling},
    sweep::document::Node,
};

const KEYS: [&str; 5] = ["command", "prepare", "cleanup", "user", "metric"];

pub(super) fn parse(node: &Node) -> Result<Workload> {
    let fields = node.fields(&[&COMMON[..], &KEYS].concat())?;
    let command = Command {
        prepare: fields.texts("prepare")?,
        command: fields.require("command")?.text()?.into(),
        cleanup: fields.texts("cleanup")?,
        user: fields.parse("user", user)?,
        metric: fields.parse("metric", metric)?,
    };
    let name = fields.parse("name", spelling::identifier)?.unwrap_or("command".into());
    Ok(Workload::new(name, Load::Command(command)))
}

fn user(text: &str) -> Result<String, String> {
    match text.contains(|letter: char| letter.is_control() || letter == ':') {
        true => Err(format!("`{text}` is no user's name")),
        false => Ok(text.into()),
    }
}

fn metric(text: &str) -> Result<String, String> {
    match Regex::new(text) {
        Ok(pattern) if pattern.captures_len() > 1 => Ok(text.into()),
        Ok(_) => Err("put a group around the number, as in 'tps = ([0-9.]+)'".into()),
        Err(error) => {
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Err(format!("this is not a regular expression: {cause}"))
        }
    }
}
