mod bench;
mod host;
mod model;
mod plan;
mod run;
mod scratch;
mod search;
mod stack;
mod store;
mod sweep;
mod vm;
fn main() {}
