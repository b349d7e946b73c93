//! A `command` workload, as typed.

use anyhow::Result;
use regex::bytes::Regex;

use super::COMMON;
use crate::{
    model::{Better, Command, Load, Printed, Workload, spelling},
    sweep::Node,
};

const KEYS: [&str; 7] = ["command", "prepare", "cleanup", "user", "metric", "metrics", "duration"];

pub(super) fn parse(node: &Node) -> Result<Workload> {
    let fields = node.fields(&[&COMMON[..], &KEYS].concat())?;
    let metrics = fields.read("metrics", Node::entries)?.unwrap_or_default();
    let command = Command {
        prepare: fields.texts("prepare")?,
        command: fields.require("command")?.text()?.into(),
        cleanup: fields.texts("cleanup")?,
        user: fields.parse("user", user)?,
        metric: fields.parse("metric", metric)?,
        metrics: metrics.into_iter().map(printed).collect::<Result<_>>()?,
        duration: fields.parse("duration", spelling::duration)?,
    };
    let name = fields.parse("name", spelling::identifier)?.unwrap_or("command".into());
    Ok(Workload::new(name, Load::Command(command)))
}

fn printed((name, node): (&str, Node)) -> Result<Printed> {
    if spelling::same_name(name, "rate") {
        return Err(node.error("`metric` gives the rate, so name this one otherwise"));
    }
    let fields = node.fields(&["match", "unit", "better"])?;
    let better =
        fields.require("better")?.parse(|text| spelling::word(text, &["higher", "lower"]))?;
    Ok(Printed {
        name: spelling::identifier(name).map_err(|cause| node.error(cause))?,
        pattern: fields.require("match")?.parse(metric)?,
        unit: fields.parse("unit", |text| Ok(spelling::printable(text)))?,
        better: if better == "lower" { Better::Lower } else { Better::Higher },
    })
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
