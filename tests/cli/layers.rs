//! Imports between the folders of src/ run one way.

use std::{fs, path::Path};

use regex::Regex;

use crate::project;

const LAYERS: [&str; 15] = [
    "model", "host", "sweep", "stack", "plan", "scratch", "bench", "store", "import", "analysis",
    "search", "run", "vm", "report", "cli",
];

fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let paths = Regex::new(r"(?s)crate::(?:\w+|\{.*?\};)").unwrap();
    let nested = Regex::new(r"::\{[^{}]*\}").unwrap();
    let roots = Regex::new(r"(?:^crate::|[{,]\s*)(\w+)").unwrap();
    for (place, layer) in LAYERS.iter().enumerate() {
        for path in paths.find_iter(&source(&project("src").join(layer))) {
            let mut path = path.as_str().replacen("::{", "{", 1);
            while nested.is_match(&path) {
                path = nested.replace_all(&path, "").into_owned();
            }
            for root in roots.captures_iter(&path) {
                assert!(LAYERS[..=place].contains(&&root[1]), "{layer} imports {}", &root[1]);
            }
        }
    }
}
