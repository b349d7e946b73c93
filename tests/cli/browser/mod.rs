//! The HTML report in headless Chromium.

mod chromium;
mod controls;
mod layout;

use itertools::{Itertools, iproduct};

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
