//! The examples in the README, the docs and `--help`.

use std::fs;

use itertools::Itertools;
use regex::Regex;
use serde_yaml::Mapping;

use crate::{
    files_in,
    harness::{Desk, RAIDSWEEP, assert_has},
    project,
};

const COMMANDS: [&str; 14] = [
    "init", "disks", "claim", "release", "plan", "run", "clean", "bench", "report", "compare",
    "export", "import", "replay", "generate",
];

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let paths = files_in("docs", "md").into_iter().chain([project("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn examples(language: &str) -> Vec<String> {
    let fenced = Regex::new(&format!("(?s)```{language}\n(.*?)```")).unwrap();
    let all = pages()
        .iter()
        .flat_map(|(_, page)| fenced.captures_iter(page).map(|block| block[1].to_owned()))
        .collect_vec();
    assert!(!all.is_empty());
    all
}

/// Some would erase disks, so each is parsed and none is run.
fn assert_commands_parse(desk: &Desk, script: &str) {
    desk.program("bash", &["-n", "-c", script])
        .run()
        .map(|output| assert!(output.status.success(), "{script}"))
        .unwrap();
    for line in script.replace("\\\n", " ").lines() {
        let words = shlex::split(&line.replace("{#}", "1")).unwrap();
        let words = words
            .iter()
            .take_while(|word| ![">", "|", ":::"].contains(&word.as_str()))
            .collect_vec();
        if let Some(start) = words
            .iter()
            .position(|word| *word == "raidsweep")
            .filter(|start| *start == 0 || words[start - 1] == "sudo")
        {
            let arguments = [&[&"parse".to_owned()], &words[start..]]
                .concat()
                .into_iter()
                .cloned()
                .collect_vec();
            crate::harness::Ran::from(&desk.program(RAIDSWEEP, &arguments).run().unwrap()).ok();
        } else if let ["make", target] = words.iter().map(|word| word.as_str()).collect_vec()[..] {
            assert_has(&fs::read_to_string(project("Makefile")).unwrap(), &format!(" {target}:"));
        }
    }
}

#[test]
fn every_command_in_the_manual_parses() {
    let desk = Desk::new();
    desk.run("parse raidsweep report --no-such-flag").exits(2, "--no-such-flag");
    examples("sh").iter().for_each(|script| assert_commands_parse(&desk, script));
}

#[test]
fn every_command_has_an_example_a_man_section_and_completions() {
    let desk = Desk::new();
    let [man, bash, zsh, fish] =
        ["man", "bash", "zsh", "fish"].map(|what| desk.run(&format!("generate {what}")).ok());
    for command in COMMANDS {
        let help = desk.run(&format!("{command} --help")).ok();
        let (_, example) = help.split_once("Example:\n").unwrap();
        assert_has(example, &format!("raidsweep {command}"));
        assert_commands_parse(&desk, example);
        assert_has(&man, &format!("RAIDSWEEP {}", command.to_uppercase()));
        [&bash, &zsh, &fish].iter().for_each(|completions| assert_has(completions, command));
    }
}

#[test]
fn every_yaml_example_plans() {
    let desk = Desk::new();
    for example in examples("yaml") {
        // A fragment is completed with the keys that it lacks.
        let mut sweep: Mapping = serde_yaml::from_str(&example).unwrap();
        let base: Mapping = serde_yaml::from_str(
            "{devices: {vm: {count: 6, size: 100G}}, matrix: {level: raid5, filesystem: xfs}}",
        )
        .unwrap();
        for (key, value) in base.into_iter().filter(|_| !example.contains("directory:")) {
            sweep.entry(key).or_insert(value);
        }
        desk.write("sweep.yaml", serde_yaml::to_string(&sweep).unwrap());
        desk.run("plan sweep.yaml").ok();
    }
}

#[test]
fn the_reference_names_every_key_and_every_link_leads_somewhere() {
    let schema: serde_json::Value =
        serde_json::from_str(&Desk::new().run("generate schema").ok()).unwrap();
    let reference = fs::read_to_string(project("docs/sweeps.md")).unwrap();
    for keys in [&schema["properties"], &schema["properties"]["matrix"]["properties"]] {
        keys.as_object()
            .unwrap()
            .keys()
            .for_each(|key| assert_has(&reference, &format!("`{key}`")));
    }
    let links = Regex::new(r"\]\(([^)#]+)").unwrap();
    for (path, page) in pages() {
        links
            .captures_iter(&page)
            .for_each(|link| assert!(path.with_file_name(&link[1]).exists(), "{}", &link[1]));
    }
}
