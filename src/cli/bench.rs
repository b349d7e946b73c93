use std::time::Duration;

use anyhow::{Result, anyhow};

use super::{clean, output, progress::Progress, survey};
use crate::{
    bench::{self, BenchTarget},
    export,
    host::{machine, signals},
    measure::Backing,
    model::{Axis, BuiltIn, Hooks, Method, Size, Status, Workload, bad_input, spelling},
    report::single,
    sweep::{self, BenchmarkDraft},
    trial::{Event, Local, Rig, TrialOutcome, TrialRequest},
};

/// Run the benchmark alone in a directory. Needs no root, and removes its files afterwards
#[derive(clap::Args)]
#[command(long_about = include_str!("help/bench.txt").trim_end())]
#[command(
    after_help = "Example:\n  raidsweep bench /mnt/data --size 1G --workload block_write \\\n    \
                        --workload '{name: db, pattern: random, read: 70%, depth: 16}'"
)]
pub struct Args {
    /// Where to measure
    #[arg(value_name = "DIR")]
    directory: String,
    /// A built-in workload, or a YAML map as in a sweep file [default: bonnie]
    #[arg(long, value_name = "W")]
    workload: Vec<String>,
    /// The data of each workload [default: 2G, on ZFS up to 16G, or less where that does not fit]
    #[arg(long, value_name = "S", value_parser = sweep::data_size)]
    size: Option<Size>,
    /// Of the timed workloads [default: 10s]
    #[arg(long, value_name = "D", value_parser = spelling::duration)]
    duration: Option<Duration>,
    /// Of the file workloads [default: 16384]
    #[arg(long, value_name = "N", value_parser = sweep::file_count)]
    files: Option<u64>,
    /// The time limit of one workload
    #[arg(long, value_name = "D", value_parser = spelling::duration, default_value = "24h")]
    timeout: Duration,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    /// The CSV of bonnie++ 2.00
    Bonnie,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let settings =
            BenchmarkDraft::from_arguments(&self.workload, self.size, self.duration, self.files)?;
        signals::catch()?;
        clean::recover_before_a_run()?;
        let request = TrialRequest {
            host: machine::host_name()?,
            configuration: [(Axis::Directory, &*self.directory)].into_iter().collect(),
            disks: Vec::new(),
            repeat: 1,
            workloads: self.workloads(&settings)?,
            engine: bench::named_engine()?.unwrap_or_default(),
            method: Method::Current,
            timeout: self.timeout,
            hooks: Hooks::default(),
            emulated: false,
            rehearsal: false,
        };
        let backing = Backing::of(&BenchTarget::Folder(self.directory.clone().into()))?.describe();
        let backing = backing.map(|backing| spelling::printable(&format!("This is {backing}.")));
        let mut local = Box::new(Local::without_devices()?);
        let mut progress = Progress::new(&format!("Measuring in {}", self.directory));
        let outcome = local.trial(&request, &mut |event| {
            let done = match &event {
                Event::Activity(name) => request.workloads.iter().position(|one| one.name == *name),
                _ => None,
            };
            progress.show(event);
            done.inspect(|done| progress.count(*done, request.workloads.len()));
        });
        let finished = local.finish();
        drop(progress);

        let TrialOutcome { trial, stop } = outcome?;
        if let Some(trial) = trial.as_ref().filter(|trial| !trial.measurements.is_empty()) {
            let mut bytes = Vec::new();
            let mut rows =
                |format| export::write(std::slice::from_ref(trial), &[], format, &mut bytes);
            match self.format {
                Format::Text => {
                    bytes = single::text(&self.directory, backing.as_deref(), trial).into()
                }
                Format::Json => rows(export::Format::Json)?,
                Format::Csv => rows(export::Format::Csv)?,
                Format::Bonnie => rows(export::Format::Bonnie)?,
            }
            backing.filter(|_| self.format != Format::Text).inspect(|text| output::note(text));
            output::print(bytes)?;
        }
        match (trial.filter(|trial| trial.status != Status::Ok), stop) {
            (Some(failed), _) => Err(anyhow!(failed.reason.unwrap_or_default())),
            (None, Some(stop)) => Err(stop.into_error()),
            (None, None) => finished,
        }
    }

    fn workloads(&self, settings: &BenchmarkDraft) -> Result<Vec<Workload>> {
        let directory = survey::directory(&self.directory)?;
        let (free, memory) = (directory.size, machine::describe()?.memory);
        let usual = BenchmarkDraft::default_size(directory.is_zfs(), memory, Some(free));
        let workloads = settings.with_size(self.size.unwrap_or(usual))?.workloads;
        let needed = Workload::space_for(&workloads);
        if needed > free && free.0 > 0 {
            let (needed, free) = (needed.rounded(), free.rounded());
            return Err(bad_input!(
                "the data will not fit: it needs {needed}, and {} has {free} free; lower --size",
                self.directory
            ));
        }
        let has_a_column =
            |one: &Workload| BuiltIn::BONNIE.iter().any(|kind| kind.to_string() == one.name);
        if self.format == Format::Bonnie && !workloads.iter().any(has_a_column) {
            return Err(bad_input!(
                "bonnie's CSV holds only the twelve `bonnie` workloads; use --format json"
            ));
        }
        Ok(workloads)
    }
}
