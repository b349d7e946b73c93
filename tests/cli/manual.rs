//! The manual: its sweep files, its links, the man page and the completions.

use std::fs;

use itertools::Itertools;
use regex::Regex;
use serde_yaml::Mapping;

use crate::{
    harness::{
        Desk, assert_has,
        manual::{blocks, examples, pages},
    },
    project,
};

const COMMANDS: [&str; 18] = [
    "init", "disks", "claim", "release", "plan", "run", "clean", "bench", "report", "compare",
    "export", "import", "replay", "generate", "verify", "record", "status", "choose",
];

#[test]
fn every_command_has_a_man_section_and_completions() {
    let desk = Desk::new();
    let [man, bash, zsh, fish] =
        ["man", "bash", "zsh", "fish"].map(|what| desk.run(&format!("generate {what}")).ok());
    for command in COMMANDS {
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
            "{devices: {vm: {count: 6, size: 100G, memory: 8G}}, matrix: {level: raid5, filesystem: xfs}}",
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
fn the_reference_names_every_key() {
    let schema: serde_json::Value =
        serde_json::from_str(&Desk::new().run("generate schema").ok()).unwrap();
    let reference = fs::read_to_string(project("docs/reference.md")).unwrap();
    for keys in [&schema["properties"], &schema["properties"]["matrix"]["properties"]] {
        keys.as_object()
            .unwrap()
            .keys()
            .for_each(|key| assert_has(&reference, &format!("`{key}`")));
    }
}

#[test]
fn every_link_within_the_project_leads_to_its_file_and_heading() {
    let links = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |heading: &str| {
        heading.trim_start_matches(['#', ' ']).replace(' ', "-").replace(['.', '\''], "")
    };
    for (path, page) in pages() {
        for link in links.captures_iter(&page) {
            let file = if link[1].is_empty() { &path } else { &path.with_file_name(&link[1]) };
            assert!(file.exists(), "{}", &link[0]);
            let Some(wanted) = link.get(2) else { continue };
            let text = fs::read_to_string(file).unwrap().to_lowercase();
            let mut anchors = text.lines().filter(|line| line.starts_with('#')).map(anchor);
            assert!(anchors.contains(wanted.as_str()), "{}", &link[0]);
        }
    }
}

#[test]
fn the_manual_has_the_tables_that_the_declarations_give() {
    let manual: String = pages().into_iter().map(|(_, page)| page).collect();
    for table in Desk::new().run("generate tables").ok().split("\n\n") {
        assert!(manual.contains(&format!("\n\n{}\n\n", table.trim_end())), "paste this:\n{table}");
    }
}

#[test]
fn the_manual_is_short() {
    let pages = pages();
    let bytes: usize = pages.iter().map(|(_, page)| page.len()).sum();
    assert!(pages.len() <= 8 && bytes <= 80_000, "{} pages, {bytes} bytes", pages.len());
}

#[test]
fn the_readmes_sweep_is_the_demo() {
    let read = |path| fs::read_to_string(project(path)).unwrap();
    let readme = read("README.md");
    let shown: Mapping = serde_yaml::from_str(blocks(&readme, "yaml")[0]).unwrap();
    let mut demo: Mapping = serde_yaml::from_str(&read("sweeps/demo.yaml")).unwrap();
    demo.remove("description");
    assert_eq!(shown, demo);
}
