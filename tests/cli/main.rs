//! Tests through the binary that need no root.
#![cfg(test)]

mod bench;
mod browser;
mod choose;
mod compare;
mod export;
#[path = "../harness/mod.rs"]
mod harness;
mod hooks;
mod import;
mod import_sweeps;
mod loads;
#[path = "../../src/model/mangle.rs"]
mod mangle;
mod manual;
mod old_folders;
mod outlook;
mod outputs;
mod plan;
mod power_cut;
mod production;
mod record;
mod report;
mod require;
mod resume;
mod run;
mod search;
mod settle;
mod slurm;
mod status;
#[allow(dead_code, reason = "shared with the unit tests and the benchmark")]
#[path = "../harness/synthetic.rs"]
mod synthetic;
mod tiers;
mod verdict;
mod vm;

fn project(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files of a folder of the project, by their extension.
fn files_in(folder: &str, extension: &str) -> Vec<std::path::PathBuf> {
    let paths = std::fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension() == Some(extension.as_ref())).collect();
    assert!(!paths.is_empty(), "no .{extension} in {folder}");
    paths
}
