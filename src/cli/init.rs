use std::{fs::File, io::Write, path::PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::{output, survey::Survey};
use crate::{
    host::machine,
    model::{Filesystem, Machine, Size, bad_input},
    report,
    scratch::inventory::{self, Standing},
    stack::{self, filesystems, shell_word},
    sweep::VirtualDisks,
};

/// Write a commented starter sweep that fits this machine
#[derive(clap::Args)]
#[command(after_help = "Example:\n  raidsweep init sweep.yaml")]
pub struct Args {
    /// The file to make, or - for stdout
    #[arg(default_value = "sweep.yaml")]
    file: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let text = starter()?;
        if self.file.as_os_str() == "-" {
            return output::print(text);
        }
        let path = self.file.display().to_string();
        let mut file = File::create_new(&self.file)
            .map_err(|error| bad_input!("cannot create {path}: {error}; name another file"))?;
        file.write_all(text.as_bytes())?;
        output::note(&format!(
            "Wrote {path}. Edit it, and then: raidsweep plan {}",
            shell_word(&path)
        ));
        Ok(())
    }
}

/// Only claimed disks go in as they are, and only virtual ones without any.
fn starter() -> Result<String> {
    let entries = inventory::list()?;
    let with = |standing| {
        entries.iter().filter(move |entry| entry.standing == standing).map(|entry| &entry.disk)
    };
    let claimed = with(Standing::Claimed).collect_vec();
    let machine = match claimed.len() {
        0 => Survey::of_guest(VirtualDisks::new(4, Size::mib(1024)), stack::programs())?.machine,
        _ => Machine { tools: machine::tool_versions(stack::programs()), ..machine::describe()? },
    };
    let is_usable = |filesystem: &&Filesystem| {
        let installed = filesystems::driver(**filesystem)
            .is_some_and(|driver| machine.tools.contains_key(driver.program));
        installed && machine.drivers.contains(&filesystem.to_string())
    };
    let usable = [Filesystem::Ext4, Filesystem::Xfs, Filesystem::Btrfs]
        .iter()
        .filter(is_usable)
        .take(2)
        .join(", ");
    let level = match claimed.len() {
        1 => "none",
        2 => "raid10",
        3 => "raid5",
        _ => "raid6",
    };
    let schedulers = ["mq-deadline", "bfq", "kyber"]
        .iter()
        .filter(|one| machine.drivers.contains(**one))
        .chain(&["none"])
        .join(", ");
    let model = json!({
        "claimed": claimed.iter().map(|disk| json!(disk.path).to_string()).collect_vec(),
        "free": with(Standing::Free).map(|disk| &disk.path).collect_vec(),
        "level": level,
        "striped": level != "none",
        "filesystems": if usable.is_empty() { "ext4" } else { &usable },
        "schedulers": schedulers,
        "large": claimed.iter().any(|disk| disk.size > Size::mib(100 << 10)),
    });
    report::render_template(include_str!("starter.yaml.hbs"), &model, report::Format::Text)
}
