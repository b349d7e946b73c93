//! raidsweep's own code. It is a library only so that tests can reach it, and is no public API.
//!
//! docs/contributing.md has the order in which the folders may import each other.

mod analysis;
mod bench;
pub mod cli;
mod export;
mod host;
mod import;
mod measure;
pub mod model;
pub mod outlook;
mod page;
mod plan;
mod production;
mod recorder;
mod report;
mod run;
mod scratch;
mod search;
pub mod stack;
mod store;
mod sweep;
mod trial;
mod vm;
