//! The HTML report in headless Chromium.

mod chromium;
mod controls;
mod filters;
mod layout;
mod truth;

use itertools::{Itertools, iproduct};

use crate::{harness::Desk, synthetic::Dice};
use chromium::Browser;

/// A table to import. xfs is a tenth ahead at `db`, each larger chunk doubles it, and `backup`
/// is the same everywhere. `factor` is what became of `db` on xfs.
fn sweep(states: &[&str], factor: f64) -> String {
    let chunks = [("16K", 100.0), ("64K", 200.0), ("256K", 400.0)];
    let filesystems = [("ext4", 1.0), ("xfs", 1.1 * factor)];
    let trials = iproduct!(states, chunks, filesystems, [0.99, 1.0, 1.0 / 0.99]).enumerate();
    let rows = trials.map(|(trial, (state, (chunk, rate), (filesystem, gain), noise))| {
        let (whose, rate) =
            (format!("{trial},raid6,4,{state},{chunk},{filesystem}"), rate * gain * noise);
        format!(
            "{whose},db,{},{rate},{}\n{whose},backup,{},,\n",
            rate * 4096.0,
            1e6 / rate,
            5e7 * noise
        )
    });
    let head =
        "trial,level,members,state,chunk,filesystem,workload,bytes_per_s,ops_per_s,latency_p99_us";
    format!("{head}\n{}", rows.format(""))
}

/// 108 configurations with 3% of noise, in which the scheduler makes no difference. `factor` is what
/// became of `db` on xfs, and `backup` on RAID5 with bfq and 16K fares worse still.
fn large_sweep(factor: f64) -> String {
    let levels = [("raid5", 1.0), ("raid6", 1.3), ("raid10", 1.1)];
    let chunks = [("16K", 1.0), ("64K", 1.1), ("256K", 1.3), ("512K", 1.2)];
    let filesystems = [("btrfs", 1.0), ("ext4", 1.005), ("xfs", 1.01)];
    let mut dice = Dice::new(factor.to_bits());
    let trials = iproduct!(0..3, levels, chunks, filesystems, ["none", "mq-deadline", "bfq"]);
    let rows = trials.enumerate().map(|(trial, (_, level, chunk, filesystem, scheduler))| {
        let whose = format!("{trial},{},6,1T,{},{},{scheduler}", level.0, chunk.0, filesystem.0);
        let mut speed = || level.1 * chunk.1 * filesystem.1 * (0.03 * dice.normal()).exp();
        let db = 1000.0 * speed() * if filesystem.0 == "xfs" { factor } else { 1.0 };
        let is_hit = (level.0, scheduler) == ("raid5", "bfq") && chunk.0 == "16K";
        let backup = 400.0 * speed() * if is_hit { factor.powi(3) } else { 1.0 };
        format!(
            "{whose},db,{},{db},{}\n{whose},backup,{},{backup},\n",
            db * 8192.0,
            4e7 / db,
            backup * 1048576.0
        )
    });
    let head = "trial,level,members,member_size,chunk,filesystem,scheduler,workload,bytes_per_s,ops_per_s,latency_p99_us";
    format!("{head}\n{}", rows.format(""))
}

/// Runs of bonnie++ as people post them: a machine is described once, and then only what changed.
fn posted_runs() -> String {
    let figures =
        "2G,10000,80,30000,40,10000,20,10000,80,35000,30,80.0,2,16,50,2,60,3,40,1,50,2,60,3,40,1";
    let others = ('a'..='g').map(|letter| format!("{letter}-box,{figures}\n")).join("");
    format!("\
Hardware: a Xeon with 24 GB of RAM and one SSD, which was filled twice before these runs so that it has no fresh cells left to write to. Filesystem: xfs
store,48G,90000,80,400000,40,200000,20,80000,80,450000,30,900.0,2,16,500,2,600,3,400,1,500,2,600,3,400,1
Now with ext3:
store,48G,80000,80,300000,40,100000,20,70000,80,350000,30,800.0,2,16,500,2,600,3,400,1,500,2,600,3,400,1
And a quick one, of the writes alone:
store,1G,,,2000000,100,,,,,,,,,16,500,2,600,3,400,1,500,2,600,3,400,1
Hardware: an old laptop with 1 GB of RAM. Filesystem: jfs
laptop,{figures}
{others}")
}

fn reader_of(desk: &Desk, results: &str) -> Browser {
    desk.import("old", results);
    desk.run("report old --output old.html").ok();
    let mut browser = Browser::start(desk);
    browser.open(desk, "old.html");
    browser
}

/// Of the large sweep, before and after a loss.
fn reader_of_a_comparison(desk: &Desk) -> Browser {
    desk.import("old", large_sweep(1.0));
    desk.import("new", large_sweep(0.8));
    desk.run("compare old new --output changes.html").ok();
    let mut browser = Browser::start(desk);
    browser.open(desk, "changes.html");
    browser
}

impl Browser {
    /// Types it in the place of the first filter's text, and returns what the page says to that.
    fn filter(&mut self, typed: &str) -> String {
        self.click("$('input')");
        self.read("$('input').select()");
        self.call("Input.insertText", serde_json::json!({"text": typed}));
        self.texts(".filter").remove(0)
    }

    fn choose(&mut self, name: &str, value: &str) {
        let menu = format!("$('select[name={name}]')");
        self.read(&format!("{menu}.value = {value:?}; {menu}.dispatchEvent(new Event('change'))"));
    }

    /// The first row under `selector` that starts so, with a space between its cells.
    fn row(&mut self, selector: &str, start: &str) -> String {
        let cells = "row => [...row.cells].map(cell => cell.textContent).join(' ')";
        let rows = self.read(&format!("$$({:?}).map({cells})", format!("{selector} tr")));
        let rows: Vec<String> = serde_json::from_value(rows).unwrap();
        rows.iter().find(|row| row.starts_with(start)).unwrap_or_else(|| panic!("{rows:?}")).clone()
    }
}
