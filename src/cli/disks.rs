use anyhow::Result;

use super::{TextOrJson, output};
use crate::{
    page::{Table, terminal},
    scratch::inventory,
};

/// List the block devices, what is on each, and whether it is free or claimed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sudo raidsweep disks")]
pub struct Args {
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let entries = inventory::list()?;
        if self.format == TextOrJson::Json {
            return output::json(&entries);
        }
        let mut table = Table::new(["device", "stable name", ">size", "state", "what is on it"]);
        for inventory::Entry { name, disk, standing, detail, .. } in entries {
            let stable = if disk.path.starts_with("/dev/disk/") { disk.path } else { disk.id };
            table.push([
                name,
                stable,
                disk.size.rounded(),
                standing.to_string().replace('_', " "),
                detail,
            ]);
        }
        output::print(terminal::table(&table) + "\n")
    }
}
