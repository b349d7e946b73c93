//! A starter sweep: a general one, or a night's work for a kind of server or a recorded load.

mod candidates;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use candidates::Candidates;
use itertools::Itertools;
use serde::Serialize;

use super::{output, survey::Survey};
use crate::{
    model::{Role, Size, shell_word},
    page,
    plan::Plan,
    sweep::{BenchmarkDraft, Sweep, recording},
};

const HOT: &str = ", hot: {data: 10%, requests: 90%}";
const NIGHT: Duration = Duration::from_secs(8 * 3600);
/// From the most thorough down: each workload's data and seconds, and the most repeats.
const EFFORTS: [(Size, u64, u32); 7] = [
    (Size::mib(16384), 60, 12),
    (Size::mib(8192), 30, 12),
    (Size::mib(4096), 20, 12),
    (Size::mib(4096), 20, 8),
    (Size::mib(2048), 10, 8),
    (Size::mib(2048), 10, 5),
    (Size::mib(2048), 10, 3),
];

/// Write a commented starter sweep that fits this machine
#[derive(clap::Args)]
#[command(long_about = include_str!("../help/init.txt").trim_end())]
#[command(after_help = "\
Example:
  raidsweep init sweep.yaml
  raidsweep init sweep.yaml --for file_server --for backup
  raidsweep init sweep.yaml --load prod.load.yaml")]
pub struct Args {
    /// The file to make, or - for stdout
    #[arg(default_value = "sweep.yaml")]
    file: PathBuf,
    /// Start from the workloads of this kind of server. Several count alike
    #[arg(long = "for", ignore_case = true, value_delimiter = ',')]
    preset: Vec<Preset>,
    /// Start from a load file that `record` wrote
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Preset {
    Database,
    #[value(alias = "virtual-machines")]
    VirtualMachines,
    #[value(alias = "file-server")]
    FileServer,
    Backup,
    Mail,
}

impl Preset {
    /// The lines of its workloads, and those of a goal whose weights add up to 10.
    fn lines(self) -> (Vec<&'static str>, Vec<&'static str>) {
        let text = match self {
            Self::Database => include_str!("presets/database.yaml"),
            Self::VirtualMachines => include_str!("presets/virtual_machines.yaml"),
            Self::FileServer => include_str!("presets/file_server.yaml"),
            Self::Backup => include_str!("presets/backup.yaml"),
            Self::Mail => include_str!("presets/mail.yaml"),
        };
        let (workloads, goal) = text.split_once("\n\ngoal:").unwrap_or_default();
        (workloads.lines().collect(), goal.lines().skip(1).collect())
    }
}

/// What the template is filled with.
#[derive(Serialize)]
struct Starter {
    #[serde(flatten)]
    candidates: Candidates,
    workloads: Vec<String>,
    /// What a random workload's line gains where there are fast devices.
    hot: &'static str,
    goal: Vec<&'static str>,
    /// Quoted for YAML.
    load: Option<String>,
    size: Option<String>,
    seconds: Option<u64>,
    max_repeats: Option<u32>,
    fits_a_night: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        output::check_creatable(&self.file)?;
        let has_purpose = !self.preset.is_empty() || self.load.is_some();
        let load = self.load.as_deref().map(|load| self.refer_to(load)).transpose()?;
        let (workloads, goal): (Vec<_>, Vec<_>) =
            self.preset.iter().unique().map(|one| one.lines()).unzip();
        let candidates = Candidates::here(has_purpose, self.preset == [Preset::VirtualMachines])?;
        let hot = if candidates.fast.is_empty() { "" } else { HOT };
        let skewed = |line: &str| match line.strip_suffix('}') {
            Some(start) if line.contains("pattern: random") => format!("{start}{hot}}}"),
            _ => line.to_owned(),
        };
        let mut starter = Starter {
            candidates,
            workloads: workloads.concat().into_iter().map(skewed).collect(),
            hot,
            goal: goal.concat(),
            load,
            size: None,
            seconds: None,
            max_repeats: None,
            fits_a_night: false,
        };
        if !starter.candidates.disks.is_empty() {
            starter.fit_into_a_night(&self.file)?;
        }
        output::create(&self.file, &starter.render()?)?;
        let Candidates { unlike, in_use, .. } = &starter.candidates;
        for (disks, cause) in [(unlike, "unlike the others"), (in_use, "in use")] {
            if !disks.is_empty() {
                let disks = disks.join(", ");
                output::note(&format!(
                    "These claimed disks are {cause}, and are left out: {disks}"
                ));
            }
        }
        if self.file != Path::new("-") {
            let path = self.file.to_string_lossy();
            let word = shell_word(&path);
            output::note(&format!("Wrote {path}. Edit it, and then: raidsweep plan {word}"));
        }
        Ok(())
    }

    /// Checks the load file, and gives its path as the sweep file must have it.
    fn refer_to(&self, load: &Path) -> Result<String> {
        recording::load(load)?;
        let load = std::path::absolute(load)?;
        let sweep = std::path::absolute(&self.file)?;
        let below = sweep.parent().and_then(|folder| load.strip_prefix(folder).ok());
        Ok(serde_json::to_string(below.unwrap_or(&load))?)
    }
}

impl Starter {
    fn render(&self) -> Result<String> {
        page::render_template(include_str!("starter.yaml.hbs"), self, page::Format::Text)
    }

    /// Takes the first effort that fits the night even if no verdict settles early.
    fn fit_into_a_night(&mut self, path: &Path) -> Result<()> {
        let machine = Survey::of(&Sweep::parse(path, &self.render()?)?)?.machine;
        let smallest =
            Role::Member.among(&machine.disks).map(|disk| disk.size).min().unwrap_or_default();
        // Less would fit into ZFS's write buffer.
        let least = BenchmarkDraft::default_size(self.candidates.has_zfs(), machine.memory, None);
        for (size, seconds, max_repeats) in EFFORTS {
            let size = size.max(least);
            // On small disks the default is whatever fits.
            self.size = (size.0 <= smallest.0 / 4).then(|| size.to_string());
            (self.seconds, self.max_repeats) = (Some(seconds), Some(max_repeats));
            let sweep = Sweep::parse(path, &self.render()?)?;
            // Disks that are too small for it are for `plan` to explain, with the line to change.
            let Ok(plan) = Plan::new(&sweep, &machine) else { continue };
            let longest = plan.seconds_per_round(&machine) * f64::from(max_repeats);
            self.fits_a_night = longest <= NIGHT.as_secs_f64();
            if self.fits_a_night {
                break;
            }
        }
        Ok(())
    }
}
