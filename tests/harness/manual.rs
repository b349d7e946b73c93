//! The manual's pages, and the examples in them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;

pub fn pages() -> Vec<(PathBuf, String)> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(project.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([project.join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks of one page in that language.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

pub fn examples(language: &str) -> Vec<String> {
    let pages = pages();
    let all = pages.iter().flat_map(|(_, page)| blocks(page, language)).map_into().collect_vec();
    assert!(!all.is_empty());
    all
}
