//! Whether a cache served what the storage was meant to.

use super::{Asked, Backing, Demand, meter::Interval};
use crate::model::Size;

/// The share of a workload's bytes that must have reached the device.
const UNCACHED: f64 = 0.9;
/// No filesystem keeps an inode in fewer bytes.
const SMALLEST_INODE: u64 = 16;

/// The requests that each landed anywhere.
#[derive(Default, Clone, Copy)]
pub struct Scattered {
    pub reads: u64,
    /// With their size.
    pub direct_writes: Option<(u64, Size)>,
}

/// `None` where no counter can tell. It is judged at the top device, at the members where only
/// they keep counters, or by what crossed the network.
pub fn served(demand: &Demand, backing: &Backing, total: &Interval) -> Option<bool> {
    let members = total.traffic(&backing.drives());
    let network = total.network.filter(|_| !matches!(demand.asked, Asked::Inodes { .. }));
    let device = total.traffic(&backing.written_by_filesystem()).or(members).or(network);
    let (read, written) = match demand.asked {
        Asked::Unknown => return device.map(|_| false),
        Asked::Data { read, written } => (read, written),
        // Deleting a whole block of inodes may log less than one byte for each.
        Asked::Inodes { changed: true, .. } => return Some(device?.written == 0),
        Asked::Inodes { count, .. } => return Some(device?.read < count * SMALLEST_INODE),
    };
    // A small read pulls in a whole record, so a few misses outweigh many hits in bytes.
    if let Some((record, fetched)) = backing.record_size.zip(total.records_fetched) {
        let Scattered { reads, direct_writes } = demand.scattered;
        // A write of part of a record must read it, unless it is still in memory from the last.
        let partial =
            direct_writes.filter(|(_, size)| *size < record).map_or(0, |(count, _)| count);
        if (fetched as f64) < UNCACHED * (reads.max(read / record.0) + partial) as f64 {
            return Some(true);
        }
    }
    let kept = if backing.may_compress() { 1.0 - demand.compressible_percent / 100.0 } else { 1.0 };
    let short = |reached: u64, asked: u64| (reached as f64) < UNCACHED * kept * asked as f64;
    // A degraded array serves reads from its stripe cache, which only the members can show.
    let members_short = members.is_some_and(|members| short(members.read, read));
    device.map(|device| short(device.read, read) || short(device.written, written) || members_short)
}
