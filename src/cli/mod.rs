//! The command line: one file for each command.

mod bench;
mod choose;
mod claim;
mod clean;
mod compare;
mod destination;
mod disks;
#[cfg(test)]
mod examples;
mod export;
mod generate;
mod guest;
mod import;
mod init;
mod output;
mod plan;
mod progress;
mod publish;
mod question;
mod record;
mod reference;
mod release;
mod replay;
mod report;
mod run;
mod status;
mod survey;
mod verify;
mod watch;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::model::exit_status;

/// Measures md, ZFS, filesystems and SSD caches on your disks, and says which to build
#[derive(Parser)]
#[command(name = "raidsweep", version, max_term_width = 100)]
#[command(after_help = "\
Example:
  raidsweep init sweep.yaml
  raidsweep plan sweep.yaml
  raidsweep run sweep.yaml

Exit status: 0 done, 1 failed, 2 bad input, 3 refused for safety, 130 interrupted")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Record(record::Args),
    Init(init::Args),
    Disks(disks::Args),
    Claim(claim::Args),
    Release(release::Args),
    Plan(plan::Args),
    Run(run::Args),
    Status(status::Args),
    Clean(clean::Args),
    Bench(bench::Args),
    Report(report::Args),
    Choose(choose::Args),
    Verify(verify::Args),
    Compare(compare::Args),
    Export(export::Args),
    Import(import::Args),
    Replay(replay::Args),
    Generate(generate::Args),
    #[command(hide = true)]
    Guest(guest::Args),
    /// The process that runs the benchmark
    #[command(hide = true)]
    Worker,
    /// The process that ends the programs of a killed run
    #[command(hide = true)]
    Watchdog,
    /// The process that runs trials in a guest
    #[command(hide = true)]
    Agent,
}

/// For the commands that print either words or data.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum TextOrJson {
    Text,
    Json,
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Record(args) => args.run(),
            Self::Init(args) => args.run(),
            Self::Disks(args) => args.run(),
            Self::Claim(args) => args.run(),
            Self::Release(args) => args.run(),
            Self::Plan(args) => args.run(),
            Self::Run(args) => args.run(),
            Self::Status(args) => args.run(),
            Self::Clean(args) => args.run(),
            Self::Bench(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Choose(args) => args.run(),
            Self::Verify(args) => args.run(),
            Self::Compare(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Import(args) => args.run(),
            Self::Replay(args) => args.run(),
            Self::Generate(args) => args.run(),
            Self::Guest(args) => args.run(),
            Self::Worker => crate::measure::worker::serve(),
            Self::Watchdog => crate::trial::watchdog::serve(),
            Self::Agent => crate::vm::agent::serve(),
        }
    }
}

pub fn main() -> ExitCode {
    let Err(error) = Cli::parse().command.run() else { return ExitCode::SUCCESS };
    output::error(&error);
    exit_status(&error).into()
}
