//! raidsweep. Each folder imports only from those before it: model, host, recorder, sweep, stack, plan,
//! scratch, bench, store, import, analysis, search, run, production, vm, report, cli.

mod analysis;
mod bench;
mod cli;
mod host;
mod import;
mod model;
mod plan;
mod production;
mod recorder;
mod report;
mod run;
mod scratch;
mod search;
mod stack;
mod store;
mod sweep;
mod vm;

fn main() -> std::process::ExitCode {
    cli::main()
}
