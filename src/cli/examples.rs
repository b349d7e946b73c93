//! The commands in the README, the docs and `--help`. Other tests run the manual's, in a guest.

use std::{fs, path::Path};

use clap::{CommandFactory, Parser};
use itertools::Itertools;
use regex::Regex;

use super::Cli;

fn project(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Returns how many calls of raidsweep the script has.
fn assert_parses(script: &str) -> usize {
    duct::cmd!("bash", "-n", "-c", script).run().unwrap();
    let mut calls = 0;
    for line in script.replace("\\\n", " ").replace("{}", "1").lines() {
        let words = shlex::split(line).unwrap();
        let words =
            words.iter().map(String::as_str).take_while(|word| ![">", ":::"].contains(word));
        let words = words.collect_vec();
        if let ["make", target, ..] = words[..] {
            let makefile = fs::read_to_string(project("Makefile")).unwrap();
            assert!(makefile.contains(&format!("\n{target}:")), "{line}");
        } else if let Some(start) = words.iter().position(|word| *word == "raidsweep") {
            Cli::try_parse_from(&words[start..]).unwrap_or_else(|error| panic!("{line}\n{error}"));
            calls += 1;
        }
    }
    calls
}

#[test]
fn every_command_in_the_manual_parses() {
    let fenced = Regex::new("(?s)```sh\n(.*?)```").unwrap();
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain([project("README.md")]).map(|path| fs::read_to_string(path).unwrap());
    let manual = pages.collect::<String>();
    let scripts = fenced.captures_iter(&manual).map(|block| block[1].to_owned()).collect_vec();
    let parsed: usize = scripts.iter().map(|script| assert_parses(script)).sum();
    assert!(parsed > 0);
    assert_eq!(parsed, scripts.concat().matches("raidsweep ").count());
}

#[test]
fn every_command_has_an_example_that_parses() {
    let cli = Cli::command();
    for command in cli.get_subcommands().filter(|command| !command.is_hide_set()) {
        let help = command.get_after_help().unwrap().to_string();
        assert!(help.contains(&format!("raidsweep {}", command.get_name())), "{help}");
        assert!(assert_parses(help.strip_prefix("Example:\n").unwrap()) > 0);
    }
}
