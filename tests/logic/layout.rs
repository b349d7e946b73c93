//! Imports between the folders of src/, and within each of them, run one way.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use regex::Regex;
use walkdir::WalkDir;

/// A module or an item, from the root of the crate.
type Item = Vec<String>;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every path in a `use` tree, or in a line of code, that starts with `crate` or `super`.
fn imports(module: &Item, source: &str) -> Vec<Item> {
    let tokens = Regex::new(r"\w+|::|\S").unwrap();
    let mut found = Vec::new();
    for start in Regex::new(r"[^:\w]((?:crate|super)::)").unwrap().captures_iter(source) {
        let (mut path, mut open, mut wants_name) = (module.clone(), Vec::new(), true);
        for token in tokens.find_iter(&source[start.get(1).unwrap().start()..]) {
            match token.as_str() {
                "::" => wants_name = true,
                "{" if wants_name => open.push(path.clone()),
                name if wants_name && !["}", ","].contains(&name) => {
                    match name {
                        "crate" => path.clear(),
                        "super" => drop(path.pop()),
                        _ => path.push(name.into()),
                    }
                    wants_name = false;
                }
                other => {
                    if !wants_name {
                        found.push(path.clone());
                    }
                    if other == "}" {
                        open.pop();
                    }
                    let Some(prefix) = open.last() else { break };
                    (path, wants_name) = (prefix.clone(), true);
                }
            }
        }
    }
    found
}

/// The code of each module, without its tests.
fn modules() -> BTreeMap<Item, String> {
    let files = WalkDir::new(project("src")).into_iter().map(|entry| entry.unwrap().into_path());
    let is_code =
        |file: &PathBuf| file.extension() == Some("rs".as_ref()) && !file.ends_with("tests.rs");
    let module = |file: PathBuf| {
        let path = file.strip_prefix(project("src")).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_string_lossy().into_owned());
        let source = fs::read_to_string(&file).unwrap();
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned();
        (names.filter(|name| name != "mod").collect(), code)
    };
    files.filter(is_code).map(module).collect()
}

/// What each file or subfolder of `folder` takes from the others.
fn needs(folder: &Item, modules: &BTreeMap<Item, String>) -> BTreeMap<String, BTreeSet<String>> {
    let home = |name: &String| {
        let name = regex::escape(name);
        let passed_on = format!(r"use (\w+)::[^;]*\b{name}\b|mod ({name});");
        let found = Regex::new(&passed_on).unwrap().captures(&modules[folder])?;
        Some(found.get(1).or(found.get(2))?.as_str().to_owned())
    };
    let (mut needs, mut homes) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::new());
    for (module, source) in modules {
        let Some([child, ..]) = module.strip_prefix(&folder[..]) else { continue };
        for item in imports(module, source) {
            let Some([name, ..]) = item.strip_prefix(&folder[..]) else { continue };
            let home = homes.entry(name.clone()).or_insert_with(|| home(name)).clone();
            needs.entry(child.clone()).or_default().extend(home.filter(|home| home != child));
        }
    }
    needs
}

/// What is left once all that needs nothing else has been taken away, again and again.
fn circle(mut needs: BTreeMap<String, BTreeSet<String>>) -> BTreeMap<String, BTreeSet<String>> {
    loop {
        let is_leaf = |file: &&String| {
            needs[*file].iter().all(|need| !needs.contains_key(need))
                || needs.values().all(|own| !own.contains(*file))
        };
        let Some(leaf) = needs.keys().find(is_leaf).cloned() else { return needs };
        needs.remove(&leaf);
    }
}

#[test]
fn a_folder_imports_only_from_those_above_it_in_the_architectures_table() {
    let page = fs::read_to_string(project("docs/contributing.md")).unwrap();
    let table = page.split("| folder |").nth(1).unwrap().split("\n\n").next().unwrap();
    let order: Vec<_> =
        table.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
    let place = |item: &Item| order.iter().position(|folder| *folder == item[0]).expect(&item[0]);
    for (module, source) in
        modules().iter().filter(|(module, _)| !["lib", "main"].contains(&&*module[0]))
    {
        for item in imports(module, source) {
            assert!(place(&item) <= place(module), "{module:?} imports {item:?}");
        }
    }
}

/// A file may use what its own folder's `mod.rs` defines.
#[test]
fn the_files_of_every_folder_import_one_way() {
    let modules = modules();
    let folders = modules.keys().filter(|one| project("src").join(one.join("/")).is_dir());
    let circles = folders.map(|folder| (folder, circle(needs(folder, &modules))));
    let circles: Vec<_> = circles.filter(|(_, circle)| !circle.is_empty()).collect();
    assert!(circles.is_empty(), "{circles:?}");
}

#[test]
fn a_circle_is_seen_however_the_imports_are_spelled() {
    let modules = [
        ("top", "mod a; mod b; mod c; pub use b::{Other, Thing};"),
        ("top/a", " use super::{Thing, c::{self, Deep}};"),
        ("top/b/inner", " fn f() { crate::top::a::g() }"),
        ("top/c", ""),
    ];
    let modules =
        modules.map(|(path, code)| (path.split('/').map(Into::into).collect(), code.into()));
    assert!(circle(needs(&vec!["top".into()], &modules.into())).keys().eq(["a", "b"]));
}
