//! Imports between the folders of src/, and within some, run one way.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;

use crate::{files_in, project};

const LAYERS: [&str; 17] = [
    "model",
    "host",
    "recorder",
    "sweep",
    "stack",
    "plan",
    "scratch",
    "bench",
    "store",
    "import",
    "analysis",
    "search",
    "run",
    "production",
    "vm",
    "report",
    "cli",
];

fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// The folders in which the files, too, import one way.
const WITHOUT_CIRCLES: [&str; 4] = ["analysis", "report", "search", "store"];

/// The first name of each path that starts with `root::`.
fn imports(root: &str, source: &str) -> Vec<String> {
    let paths = Regex::new(&format!(r"(?s)\b{root}::(?:\w+|\{{.*?\}};)")).unwrap();
    let nested = Regex::new(r"::\{[^{}]*\}").unwrap();
    let names = Regex::new(&format!(r"(?:^{root}::|[{{,]\s*)(\w+)")).unwrap();
    let mut found = Vec::new();
    for path in paths.find_iter(source) {
        let mut path = path.as_str().replacen("::{", "{", 1);
        while nested.is_match(&path) {
            path = nested.replace_all(&path, "").into_owned();
        }
        found.extend(names.captures_iter(&path).map(|name| name[1].to_owned()));
    }
    found
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    for (place, layer) in LAYERS.iter().enumerate() {
        for root in imports("crate", &source(&project("src").join(layer))) {
            assert!(LAYERS[..=place].contains(&&*root), "{layer} imports {root}");
        }
    }
}

#[test]
fn the_files_of_a_folder_import_one_way() {
    for folder in WITHOUT_CIRCLES.map(|name| format!("src/{name}")) {
        let index = source(&project(&folder).join("mod.rs"));
        // What `mod.rs` does not pass on from a file is its own, and it imports every file.
        let home = |name: String| {
            let passed_on = format!(r"use (\w+)::[^;]*\b{name}\b|mod ({name});");
            let found = Regex::new(&passed_on).unwrap().captures(&index);
            found.and_then(|found| found.get(1).or(found.get(2))).map_or("mod", |at| at.as_str())
        };
        let mut needs = BTreeMap::from([("mod".to_owned(), vec!["mod"])]);
        let is_code =
            |file: &&PathBuf| !["mod.rs", "tests.rs"].iter().any(|name| file.ends_with(name));
        for file in files_in(&folder, "rs").iter().filter(is_code) {
            let source = source(file);
            let code = source.split("#[cfg(test)]").next().unwrap();
            let homes = imports("super", code).into_iter().map(home).collect();
            needs.insert(file.file_stem().unwrap().to_string_lossy().into(), homes);
        }
        while let Some(leaf) =
            needs.keys().find(|file| needs[*file].iter().all(|need| !needs.contains_key(*need)))
        {
            needs.remove(&leaf.clone());
        }
        needs.remove("mod");
        assert!(needs.is_empty(), "a circle in {folder}, among {needs:?}");
    }
}
