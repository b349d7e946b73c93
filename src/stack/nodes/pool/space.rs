//! The space that a pool offers. This follows OpenZFS 2's own arithmetic.

use super::{Properties, properties::USUAL_RECORD};
use crate::{
    host::zfs::{Vdev, VdevKind},
    model::{Defaults, Size},
};

/// Four labels and the boot area.
const LABELS: Size = Size::kib(4608);
/// dRAID keeps so much of each disk aside, and deals out the rest in rows of that height.
const DRAID_RESERVE: Size = Size::mib(32);
const DRAID_ROW: Size = Size::mib(16);

/// What a block holds, over the space that it takes on all of a vdev's devices. A mirror counts as one.
fn efficiency(properties: Properties, block: Size, vdev: &Vdev) -> f64 {
    let sector = 1 << properties.ashift.unwrap_or(Defaults::LEAST_ASHIFT.into());
    let data = block.0.div_ceil(sector);
    let sectors = match vdev.kind {
        VdevKind::Raidz(parity) => {
            let rows = data.div_ceil(vdev.width.saturating_sub(parity).max(1));
            // Padding leaves no gap too small to use.
            (data + parity * rows).next_multiple_of(parity + 1)
        }
        // A block fills whole stripes, with zeros if need be.
        VdevKind::Draid { parity, data: disks, .. } => data.div_ceil(disks) * (disks + parity),
        _ => data,
    };
    block.0 as f64 / (sectors * sector) as f64
}

/// ZFS gives its figures as if every block had 128K.
fn assumed_efficiency(properties: Properties, vdev: &Vdev) -> f64 {
    (512.0 * efficiency(properties, USUAL_RECORD, vdev)).floor() / 512.0
}

/// How much of the space that ZFS calls available can be filled with such blocks.
pub fn fit(properties: Properties, block: Size, vdev: &Vdev) -> f64 {
    efficiency(properties, block, vdev) / assumed_efficiency(properties, vdev)
}

/// What a vdev has before parity, on devices of which each has so many bytes between its labels.
fn raw_size(vdev: &Vdev, each: u64) -> u64 {
    match vdev.kind {
        VdevKind::Raidz(_) => each * vdev.width,
        VdevKind::Draid { parity, data, children, spares } => {
            let rows = each.saturating_sub(DRAID_RESERVE.0) / DRAID_ROW.0
                * children.saturating_sub(spares);
            rows / (data + parity) * (data + parity) * DRAID_ROW.0
        }
        _ => each,
    }
}

/// The data that fits, in blocks of this size, on vdevs whose devices have these sizes.
pub fn usable(properties: Properties, block: Size, vdev: &Vdev, devices: &[Size]) -> Size {
    let (mut raw, mut log) = (0, 0);
    for group in devices.chunks(vdev.width.max(1) as usize) {
        let least = group.iter().min().map_or(0, |size| size.round_down(Size::kib(256)).0);
        let size = raw_size(vdev, least.saturating_sub(LABELS.0));
        let slab = metaslab(size);
        // Of many metaslabs, one is set aside for the intent log.
        let aside = if size / slab > 64 { slab } else { 0 };
        (raw, log) = (raw + size / slab * slab - aside, log + aside);
    }
    let assumed = assumed_efficiency(properties, vdev);
    let space = raw as f64 * assumed;
    let slop = (space / 32.0).min(Size::mib(128 << 10).0 as f64);
    let slop = (slop - (log as f64 * assumed).min(slop / 2.0))
        .max((space / 2.0).min(Size::mib(128).0 as f64));
    Size(((space - slop) * fit(properties, block, vdev)) as u64)
}

fn metaslab(vdev: u64) -> u64 {
    let shift = match vdev >> 29 {
        ..16 => (vdev / 16).max(1).ilog2() + 1,
        16..=200 => 29,
        _ => (vdev / 200).ilog2() + 1,
    };
    1 << shift.clamp(24, 34)
}
