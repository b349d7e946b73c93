//! The space that a pool offers. This follows OpenZFS 2's own arithmetic.

use super::{Properties, properties::USUAL_RECORD};
use crate::{
    host::zfs::{Vdev, VdevKind},
    model::{Defaults, Size},
};

/// Four labels and the boot area.
const LABELS: Size = Size::kib(4608);

/// The file data that fits, in records of `recordsize`, on vdevs whose devices have these sizes.
pub fn usable(properties: Properties, vdev: &Vdev, devices: &[Size]) -> Size {
    let parity = if let VdevKind::Raidz(parity) = vdev.kind { parity } else { 0 };
    let sector = 1 << properties.ashift.unwrap_or(Defaults::LEAST_ASHIFT.into());
    let efficiency = |record: Size| {
        let data = record.0.div_ceil(sector);
        let rows = data.div_ceil(vdev.width.saturating_sub(parity).max(1));
        // Padding leaves no gap too small to use.
        record.0 as f64 / ((data + parity * rows).next_multiple_of(parity + 1) * sector) as f64
    };
    let (mut raw, mut log) = (0, 0);
    for group in devices.chunks(vdev.width.max(1) as usize) {
        let least = group.iter().min().map_or(0, |size| size.round_down(Size::kib(256)).0);
        let size = least.saturating_sub(LABELS.0) * if parity > 0 { vdev.width } else { 1 };
        let slab = metaslab(size);
        // Of many metaslabs, one is set aside for the intent log.
        let aside = if size / slab > 64 { slab } else { 0 };
        (raw, log) = (raw + size / slab * slab - aside, log + aside);
    }
    let assumed = (512.0 * efficiency(USUAL_RECORD)).floor() / 512.0;
    let space = raw as f64 * assumed;
    let slop = (space / 32.0).min(Size::mib(128 << 10).0 as f64);
    let slop = (slop - (log as f64 * assumed).min(slop / 2.0))
        .max((space / 2.0).min(Size::mib(128).0 as f64));
    Size(((space - slop) / assumed * efficiency(properties.record())) as u64)
}

fn metaslab(vdev: u64) -> u64 {
    let shift = match vdev >> 29 {
        ..16 => (vdev / 16).max(1).ilog2() + 1,
        16..=200 => 29,
        _ => (vdev / 200).ilog2() + 1,
    };
    1 << shift.clamp(24, 34)
}
